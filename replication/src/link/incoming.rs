//! The receiving half's record of the peer's packets.

use std::collections::VecDeque;

use super::{
    endpoint::Delivery,
    header::{Header, HeaderHistory},
};
use crate::base::{PacketNumber, Tick};

#[derive(Debug, Default)]
pub(super) struct Incoming {
    /// The peer's newest confirmed point. Everything before it is in `history`.
    pub confirmed: PacketNumber,
    pub history: HeaderHistory,
    /// Where history last started from nothing.
    pub origin: Option<PacketNumber>,
    /// The confirmed point at which the digests differed, until the peer starts again.
    pub diverged: Option<PacketNumber>,
    /// Whether some verdict has not been sent yet.
    pub has_news: bool,
    pub newest_tick: Option<Tick>,
    /// From `confirmed` on, the header of each packet, or nothing if it was lost.
    decided: VecDeque<Option<Header>>,
}

impl Incoming {
    /// The first packet without a verdict.
    pub fn next(&self) -> PacketNumber {
        PacketNumber(self.confirmed.0 + self.decided.len() as u64)
    }

    /// The verdicts that the peer has not confirmed.
    pub fn deliveries(&self) -> impl ExactSizeIterator<Item = Delivery> {
        self.decided.iter().map(|header| header.map_or(Delivery::Lost, |_| Delivery::Received))
    }

    /// Whether every packet from a header's confirmed point up to itself was received.
    pub fn has_all_before(&self, header: &Header) -> bool {
        let mut since = self.decided.iter().skip((header.confirmed.0 - self.confirmed.0) as usize);
        header.number == self.next() && since.all(Option::is_some)
    }

    /// The history of the packets before `confirmed`.
    pub fn history_at(&self, confirmed: PacketNumber) -> HeaderHistory {
        let mut history = self.history;
        let newly_confirmed = self.decided.iter().take((confirmed.0 - self.confirmed.0) as usize);
        let origin = self.origin.unwrap_or_default();
        newly_confirmed
            .flatten()
            .filter(|header| header.number >= origin)
            .for_each(|header| history.learn(header));
        history
    }

    /// All the probes of an idle spell have one number, so only its tick gives an old one away. It
    /// then says nothing about the time.
    pub fn date(&mut self, header: &mut Header) {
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
        self.decided.extend((before.0..header.number.0).map(|_| None));
        self.decided.extend(header.numbered.then_some(Some(*header)));
        self.has_news |= self.next() > before;

        self.decided.drain(..(header.confirmed.0 - self.confirmed.0) as usize);
        (self.confirmed, self.history) = (header.confirmed, history);
        self.decided.iter().all(Option::is_some)
    }
}
