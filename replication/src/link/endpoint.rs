//! Packets between two ends: their numbers, their acks, and the history that both ends agree on.
//!
//! The link knows nothing of what a packet carries. `docs/protocol.md` has its rules.

use std::{collections::VecDeque, time::Duration};

use super::{
    acks::Delivery,
    config::ConnectionConfig,
    incoming::Incoming,
    outgoing::{Outgoing, PeerCompleteTicks},
    packet_numbers::{MAX_UNACKED, PacketRate},
    reorder::ReorderBuffer,
};
use crate::base::{Error, PacketNumber, Tick, TickRate, Time};

/// What the link tells the senders of sections, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LinkEvent {
    Acked(PacketNumber, Delivery),
    /// The two histories differed, and start again from nothing.
    Restart,
}

/// The packets and bytes that a link has sent, what became of the packets, and its restarts.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LinkCounts {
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
    pub counts: LinkCounts,
    tick_rate: TickRate,
    pub(super) outgoing: Outgoing,
    pub(super) incoming: Incoming,
    pub(super) reordered: ReorderBuffer,
    pub(super) packet_rate: PacketRate,
    pub(super) events: VecDeque<LinkEvent>,
    pub(super) last_heard: Time,
    /// Silence and missing acks before this time do not count toward the time-out.
    pub excused_until: Time,
    pub(super) last_sent: Option<Time>,
    /// The tick of the last turn that sent a packet.
    pub(super) last_sent_tick: Option<Tick>,
    /// For how many ticks' share of a budget by the second the turn at hand may send.
    turn_ticks: u64,
    /// Whether the peer still repeats acks, and so must be told that they were read.
    pub(super) owes_confirmation: bool,
    /// Whether the next turn sends a probe if it sends nothing else.
    pub owes_probe: bool,
}

impl Link {
    pub fn new(now: Time, config: ConnectionConfig, tick_rate: TickRate) -> Self {
        Self {
            config,
            tick_rate,
            counts: LinkCounts::default(),
            outgoing: Outgoing::default(),
            incoming: Incoming::default(),
            reordered: ReorderBuffer::new(tick_rate),
            packet_rate: PacketRate::new(now),
            events: VecDeque::new(),
            last_heard: now,
            excused_until: Time::ZERO,
            last_sent: None,
            last_sent_tick: None,
            turn_ticks: 1,
            owes_confirmation: false,
            owes_probe: false,
        }
    }

    /// Changes the settings, unless the new ones are outside their limits.
    pub fn configure(
        &mut self,
        change: impl FnOnce(ConnectionConfig) -> ConnectionConfig,
    ) -> Result<(), Error> {
        let config = change(self.config.clone());
        config.check()?;
        self.config = config;
        Ok(())
    }

    pub fn poll_event(&mut self) -> Option<LinkEvent> {
        self.events.pop_front()
    }

    pub fn round_trip(&self) -> Option<Duration> {
        self.outgoing.round_trip
    }

    /// Whether the next packets may be coded as if those in flight had arrived.
    pub fn is_optimistic(&self) -> bool {
        self.config.is_optimistic() && self.outgoing.is_clean()
    }

    /// The ticks from one send to the next, by the send rate.
    pub fn send_interval(&self) -> u64 {
        self.config.send_interval(self.tick_rate.per_second())
    }

    /// Starts a turn in `tick`, and returns whether the send rate allows one. A turn that `is_urgent` is
    /// always allowed.
    ///
    /// The interval counts from the last packet and not from the last turn. So an idle end has a turn in
    /// every tick, and can tell its peer exactly when a motion began.
    pub fn begin_turn(&mut self, tick: Tick, is_urgent: bool) -> bool {
        let interval = self.send_interval();
        let waited = self.last_sent_tick.map_or(interval, |last| tick.since(last));
        let ticks = waited.clamp(1, interval);
        let is_allowed = is_urgent || ticks == interval;
        // A client's later turns in a tick share the budget of its first.
        if is_allowed && waited > 0 {
            self.turn_ticks = ticks;
        }
        is_allowed
    }

    /// The most bytes in a tick, by the game's budget and the transport's capacity.
    pub fn budget(&self) -> Option<usize> {
        self.config.bytes_per_tick(self.tick_rate.per_second() / self.turn_ticks as f64)
    }

    pub fn largest_packet(&self) -> usize {
        self.config.max_packet_size().min(self.budget().unwrap_or(usize::MAX))
    }

    /// The complete ticks, as the peer will know them once it has a packet of `tick`.
    pub fn complete_ticks(&self, tick: Tick) -> PeerCompleteTicks {
        let complete_ticks = self.outgoing.complete_ticks;
        PeerCompleteTicks {
            assumed: complete_ticks.assumed.max(self.outgoing.idle_before(tick)),
            ..complete_ticks
        }
    }

    /// Notes that all had been sent at `tick`, although no packet said so.
    pub fn note_idle(&mut self, tick: Tick) {
        self.outgoing.last_idle = Some(tick);
    }

    /// The most bytes of queued messages that may go out in one tick. Half the window is left to
    /// state, and a limit of 64 packets keeps a link without a budget from being flooded.
    pub fn message_room(&self) -> usize {
        let packets = self.outgoing.window_left().saturating_sub(MAX_UNACKED / 2).clamp(1, 64);
        self.room().min(packets as usize * self.config.max_packet_size())
    }

    /// Whether the peer has been silent, or has left a packet without an ack, for too long.
    pub fn has_timed_out(&self, now: Time) -> bool {
        let since =
            self.outgoing.waiting_since().map_or(self.last_heard, |sent| sent.min(self.last_heard));
        now.since(since.max(self.excused_until)) > self.config.timeout
    }

    /// Notes that the peer's machine has answered the transport. If its game is silent, it is away.
    pub fn confirm_reachable(&mut self, now: Time) {
        let silence = now.since(self.last_heard);
        if silence > self.config.timeout / 4 && silence <= self.config.max_away {
            self.excused_until = now;
        }
    }

    pub fn is_peer_away(&self) -> bool {
        self.excused_until > self.last_heard
    }

    pub fn is_blocked(&self) -> bool {
        self.config.capacity.is_some_and(|capacity| capacity.is_blocked)
    }

    /// The most bytes that can go out in one tick.
    pub fn room(&self) -> usize {
        let window = self.outgoing.window_left() as usize * self.config.max_packet_size();
        window.min(self.budget().unwrap_or(usize::MAX))
    }

    /// The numbered packets in both directions.
    pub(super) fn packet_count(&self) -> u64 {
        self.outgoing.next.0 + self.incoming.next().0
    }
}
