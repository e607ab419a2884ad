//! The receiving half's record of the peer's packets.

use std::collections::VecDeque;

use super::{
    acks::{Acks, Delivery},
    header::{Header, HeaderHistory},
};
use crate::{
    base::{PacketNumber, Tick},
    entropy::Cost,
};

#[derive(Debug, Default)]
pub(super) struct Incoming {
    /// The peer's newest confirmed point. Everything before it is in `history`.
    pub confirmed: PacketNumber,
    pub history: HeaderHistory,
    /// The packet with which history last restarted.
    pub origin: Option<PacketNumber>,
    /// The confirmed point at which the digests differed, until the peer starts again.
    pub diverged: Option<PacketNumber>,
    /// Whether some ack has not been sent yet.
    pub has_unsent_acks: bool,
    pub newest_tick: Option<Tick>,
    /// From `confirmed` on, the header of each packet, or nothing if it was lost.
    unconfirmed: VecDeque<Option<Header>>,
}

impl Incoming {
    /// The first packet that is neither received nor declared lost.
    pub fn next(&self) -> PacketNumber {
        PacketNumber(self.confirmed.0 + self.unconfirmed.len() as u64)
    }

    /// The status of each packet whose ack the peer is not known to have read.
    pub fn deliveries(&self) -> impl ExactSizeIterator<Item = Delivery> {
        self.unconfirmed.iter().map(|header| header.map_or(Delivery::Lost, |_| Delivery::Received))
    }

    /// The acks to send, cut short so that their runs take at most a third of `room` if that can be.
    pub fn acks(&self, room: Cost) -> Acks {
        let mut max_runs = usize::MAX;
        loop {
            let acks = Acks::new(self.confirmed, self.deliveries(), max_runs);
            let cost = Cost::of(|cost| acks.write_runs(cost));
            max_runs = acks.run_count() / 2;
            if cost + cost + cost <= room || max_runs == 0 {
                return acks;
            }
        }
    }

    /// Whether every packet from a header's confirmed point up to itself was received.
    pub fn has_all_before(&self, header: &Header) -> bool {
        let mut since =
            self.unconfirmed.iter().skip((header.confirmed.0 - self.confirmed.0) as usize);
        header.number == self.next() && since.all(Option::is_some)
    }

    /// The history of the packets before `confirmed`.
    pub fn history_at(&self, confirmed: PacketNumber) -> HeaderHistory {
        let mut history = self.history;
        let newly_confirmed =
            self.unconfirmed.iter().take((confirmed.0 - self.confirmed.0) as usize);
        let origin = self.origin.unwrap_or_default();
        newly_confirmed
            .flatten()
            .filter(|header| header.number >= origin)
            .for_each(|header| history.learn(header));
        history
    }

    /// Takes note of the packet's tick, or removes it from a stale probe. Probes in a row have the same
    /// number, so only the tick shows that one is stale.
    pub fn filter_tick(&mut self, header: &mut Header) {
        if header.numbered || header.tick > self.newest_tick {
            self.newest_tick = header.tick;
        } else {
            (header.tick, header.caught_up) = (None, false);
        }
    }

    /// Takes a packet in, and declares those that it skips lost. `history` is the one that it was
    /// read against. Returns whether everything since its confirmed point was received.
    pub fn accept(&mut self, header: &Header, history: HeaderHistory) -> bool {
        let before = self.next();
        self.unconfirmed.extend((before.0..header.number.0).map(|_| None));
        self.unconfirmed.extend(header.numbered.then_some(Some(*header)));
        self.has_unsent_acks |= self.next() > before;

        self.unconfirmed.drain(..(header.confirmed.0 - self.confirmed.0) as usize);
        (self.confirmed, self.history) = (header.confirmed, history);
        self.unconfirmed.iter().all(Option::is_some)
    }
}
