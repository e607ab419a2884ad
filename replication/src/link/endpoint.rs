//! Packets between two ends: their numbers, their fates, and the history that both ends agree on.
//!
//! The link knows nothing of what a packet carries. `docs/protocol.md` has its rules.

use std::{collections::VecDeque, time::Duration};

use super::{
    acks::Acks,
    config::ConnectionConfig,
    hold::Hold,
    incoming::Incoming,
    outgoing::{Outgoing, PeerCompleteTicks},
    pace::Pace,
};
use crate::base::{PacketNumber, Tick, TickRate, Time};

/// The most packets that may be unconfirmed.
pub(crate) const WINDOW: u64 = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Delivery {
    Received,
    Lost,
}

/// What the link tells the senders of sections, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LinkEvent {
    Acked(PacketNumber, Delivery),
    /// The two histories differed, and start again from nothing.
    Restart,
}

/// Counts of a link's life so far.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    pub packets: u64,
    pub bytes: u64,
    pub received: u64,
    pub lost: u64,
    pub restarts: u64,
}

/// One end of a connection.
#[derive(Debug)]
pub(crate) struct Link {
    pub config: ConnectionConfig,
    pub counts: Counts,
    pub(super) rate: TickRate,
    pub(super) outgoing: Outgoing,
    pub(super) incoming: Incoming,
    pub(super) hold: Hold,
    pub(super) pace: Pace,
    /// Room for the verdicts of the packet at hand.
    pub(super) acks: Acks,
    pub(super) notices: VecDeque<LinkEvent>,
    pub(super) last_heard: Time,
    pub(super) last_sent: Option<Time>,
    /// The peer still repeats verdicts, so it does not know that they were read.
    pub(super) owes_answer: bool,
    /// Whether the next turn sends a probe if it sends nothing else.
    pub owes_probe: bool,
}

impl Link {
    pub fn new(now: Time, config: ConnectionConfig, rate: TickRate) -> Self {
        Self {
            config,
            rate,
            counts: Counts::default(),
            outgoing: Outgoing::default(),
            incoming: Incoming::default(),
            hold: Hold::new(rate),
            pace: Pace::new(now),
            acks: Acks::default(),
            notices: VecDeque::new(),
            last_heard: now,
            last_sent: None,
            owes_answer: false,
            owes_probe: false,
        }
    }

    pub fn poll_event(&mut self) -> Option<LinkEvent> {
        self.notices.pop_front()
    }

    pub fn round_trip(&self) -> Option<Duration> {
        self.outgoing.round_trip
    }

    /// Whether the next packets may assume those in flight.
    pub fn is_optimistic(&self) -> bool {
        self.config.is_optimistic() && self.outgoing.is_clean()
    }

    /// The most bytes in a tick, by the game's budget and the transport's capacity.
    pub fn budget(&self) -> Option<usize> {
        self.config.bytes_per_tick(self.rate.per_second())
    }

    pub fn largest_packet(&self) -> usize {
        self.config.max_packet_size().min(self.budget().unwrap_or(usize::MAX))
    }

    /// As the peer will know them once it has a packet of `tick`.
    pub fn complete_ticks(&self, tick: Tick) -> PeerCompleteTicks {
        let complete_ticks = self.outgoing.complete_ticks;
        PeerCompleteTicks {
            assumed: complete_ticks.assumed.max(self.outgoing.idle_before(tick)),
            ..complete_ticks
        }
    }

    /// All had been sent at `tick`, although no packet said so.
    pub fn note_idle(&mut self, tick: Tick) {
        self.outgoing.last_idle = Some(tick);
    }

    /// The most bytes of queued messages that may go out in one tick. They leave half the window
    /// to state, and without a budget they still do not flood the link.
    pub fn message_room(&self) -> usize {
        let packets = self.outgoing.window_left().saturating_sub(WINDOW / 2).clamp(1, 64);
        self.room().min(packets as usize * self.config.max_packet_size())
    }

    /// Whether the peer has been silent, or has left a packet without a verdict, for too long.
    pub fn has_timed_out(&self, now: Time) -> bool {
        let since =
            self.outgoing.waiting_since().map_or(self.last_heard, |sent| sent.min(self.last_heard));
        now.since(since) > self.config.timeout
    }

    /// The most bytes that can go out in one tick.
    pub fn room(&self) -> usize {
        let window = self.outgoing.window_left() as usize * self.config.max_packet_size();
        window.min(self.budget().unwrap_or(usize::MAX))
    }

    /// Packets in both directions, for the pace.
    pub(super) fn total(&self) -> u64 {
        self.outgoing.next.0 + self.incoming.next().0
    }
}
