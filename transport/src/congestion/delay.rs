//! The round-trip time, without the time for which an ack has waited at the peer.
//!
//! An ack waits for the peer's next packet, which at a low send rate or on an idle connection comes
//! late. QUIC's own estimate would take that for a queue.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

#[derive(Clone, Debug, Default)]
pub(super) struct Delay {
    /// When each tick's sending began, for the ticks after the newest acked packet.
    unacked_ticks: VecDeque<Instant>,
    /// Whether the ack frame at hand is the first for some tick.
    has_advanced: bool,
    smoothed: Duration,
}

impl Delay {
    pub fn on_sent(&mut self, now: Instant) {
        self.unacked_ticks.push_back(now);
    }

    pub fn on_ack(&mut self, sent: Instant) {
        let acked = self.unacked_ticks.partition_point(|&start| start <= sent);
        self.unacked_ticks.drain(..acked);
        self.has_advanced |= acked > 0;
    }

    /// However long the ack waited, the oldest packet after those that it covers had not arrived when it
    /// left. So that packet's age is at most a round trip, and for a steady sender within a tick of one.
    pub fn on_end_acks(&mut self, now: Instant, tick: Duration) {
        if std::mem::take(&mut self.has_advanced) {
            let oldest = self.unacked_ticks.front().copied().unwrap_or(now);
            self.smoothed = (self.smoothed * 2 + now.saturating_duration_since(oldest) + tick) / 3;
        }
    }

    pub fn smoothed(&self) -> Duration {
        self.smoothed
    }
}
