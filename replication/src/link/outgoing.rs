//! The sending half's record of its own packets.

use std::{collections::VecDeque, time::Duration};

use super::{
    acks::Delivery,
    header::{Header, HeaderHistory},
    packet_numbers::MAX_UNACKED,
};
use crate::base::{PacketNumber, Tick, Time};

/// After a loss, optimistic baselines wait for this many round trips without another. So their outages,
/// of one round trip each, are a small share of the time on any link.
const CLEAN_ROUND_TRIPS: u64 = 32;

/// The newest tick at which the peer was told that it had everything, by a packet with no loss
/// since its confirmed point.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PeerCompleteTicks {
    /// If the packets in flight arrive.
    pub assumed: Option<Tick>,
    /// By the acks so far.
    pub acked: Option<Tick>,
}

impl PeerCompleteTicks {
    /// The ticks if no packet in flight arrives. Whether an object needs a repeat goes by these, since
    /// the peer extrapolates it until one does.
    pub fn without_assuming(self) -> Self {
        Self { assumed: self.acked, ..self }
    }
}

#[derive(Debug, Default)]
pub(super) struct Outgoing {
    pub next: PacketNumber,
    pub history: HeaderHistory,
    /// The packet with which history last restarted.
    pub origin: Option<PacketNumber>,
    /// Whether the peer has yet to acknowledge a packet from `origin` on.
    pub restarting: bool,
    pub round_trip: Option<Duration>,
    /// The packets sent since the last that had a digest.
    pub since_digest: u32,
    /// The last header sent, probes included.
    pub last: Header,
    pub complete_ticks: PeerCompleteTicks,
    /// The last tick at which all had been sent, and no packet said so.
    pub last_idle: Option<Tick>,
    last_lost: Option<PacketNumber>,
    /// The link is clean once everything before this is confirmed.
    clean_from: PacketNumber,
    in_flight: VecDeque<(Header, Time)>,
}

impl Outgoing {
    /// The confirmed point: the first packet whose ack has not been read.
    pub fn confirmed(&self) -> PacketNumber {
        PacketNumber(self.next.0 - self.in_flight.len() as u64)
    }

    /// Whether the packets in flight are likely to arrive, and are all of one history.
    pub fn is_clean(&self) -> bool {
        !self.restarting && self.confirmed() >= self.clean_from
    }

    pub fn window_left(&self) -> u64 {
        MAX_UNACKED - self.in_flight.len() as u64
    }

    /// When the oldest packet without an ack was sent.
    pub fn waiting_since(&self) -> Option<Time> {
        self.in_flight.front().map(|&(_, sent)| sent)
    }

    /// The tick before `tick`, if all had been sent by then and no packet said so.
    pub fn idle_before(&self, tick: Tick) -> Option<Tick> {
        self.last_idle.filter(|&idle| idle + 1 == tick)
    }

    pub fn on_sent(&mut self, now: Time, header: Header) {
        self.last = header;
        if header.caught_up {
            self.complete_ticks.assumed = header.tick;
        } else if header.was_idle {
            self.complete_ticks.assumed = self.last_idle;
        }
        if header.numbered {
            self.in_flight.push_back((header, now));
            self.next.0 += 1;
        }
    }

    /// Applies the ack of the oldest packet in flight, and returns when that was sent.
    pub fn on_ack(&mut self, delivery: Delivery) -> Time {
        let (header, sent) =
            self.in_flight.pop_front().expect("acks are checked against the window");
        if delivery == Delivery::Received && header.number >= self.origin.unwrap_or_default() {
            self.history.learn(&header);
            self.restarting = false;
        }
        if delivery == Delivery::Lost {
            self.last_lost = Some(header.number);
            self.complete_ticks.assumed = self.complete_ticks.acked;
            let round_trip = header.number.0 - header.confirmed.0 + 1;
            self.clean_from =
                self.clean_from.max(PacketNumber(self.next.0 + CLEAN_ROUND_TRIPS * round_trip));
        } else if header.caught_up && self.last_lost < Some(header.confirmed) {
            self.complete_ticks.acked = header.tick;
        }
        sent
    }

    pub fn measure_round_trip(&mut self, sample: Duration) {
        self.round_trip = Some(self.round_trip.map_or(sample, |mean| (mean * 7 + sample) / 8));
    }

    pub fn restart(&mut self) {
        (self.origin, self.restarting) = (Some(self.next), true);
        self.history = HeaderHistory::default();
    }
}
