//! Measures delivery rate, loss and round-trip time over a run of packets.

use std::time::{Duration, Instant};

/// When a packet was sent, and when its ack came.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ack {
    pub sent: Instant,
    pub received: Instant,
}

/// What became of a run of consecutive packets.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Round {
    /// The time that the packets took to send.
    pub send_time: Duration,
    /// The time over which their acks came. A queue makes it longer than `send_time`.
    ack_time: Duration,
    pub acked_packets: u32,
    acked_bytes: u64,
    lost_bytes: u64,
    rtt_sum: Duration,
    rtt_samples: u32,
}

impl Round {
    /// Counts a packet that was acked next after `previous`.
    pub fn count_ack(&mut self, previous: Ack, ack: Ack, bytes: u64) {
        self.send_time += ack.sent.saturating_duration_since(previous.sent);
        self.ack_time += ack.received.saturating_duration_since(previous.received);
        self.acked_packets += 1;
        self.acked_bytes += bytes;
    }

    /// Takes the newest packet of an ack frame. The older ones may have waited for a frame that was lost.
    pub fn sample_rtt(&mut self, ack: Ack) {
        self.rtt_sum += ack.received.saturating_duration_since(ack.sent);
        self.rtt_samples += 1;
    }

    pub fn count_loss(&mut self, bytes: u64) {
        self.lost_bytes += bytes;
    }

    /// The two rounds as one.
    pub fn merge(self, other: Self) -> Self {
        Self {
            send_time: self.send_time + other.send_time,
            ack_time: self.ack_time + other.ack_time,
            acked_packets: self.acked_packets + other.acked_packets,
            acked_bytes: self.acked_bytes + other.acked_bytes,
            lost_bytes: self.lost_bytes + other.lost_bytes,
            rtt_sum: self.rtt_sum + other.rtt_sum,
            rtt_samples: self.rtt_samples + other.rtt_samples,
        }
    }

    /// The bytes that arrived in a tick of this length.
    pub fn delivery_rate(&self, tick: Duration) -> f64 {
        self.acked_bytes as f64 / self.send_time.max(self.ack_time).max(tick).div_duration_f64(tick)
    }

    /// The bytes that were sent.
    pub fn bytes(&self) -> f64 {
        (self.acked_bytes + self.lost_bytes) as f64
    }

    /// The bytes that were sent in a tick of this length.
    pub fn send_rate(&self, tick: Duration) -> f64 {
        self.bytes() / self.send_time.max(tick).div_duration_f64(tick)
    }

    /// The share of the bytes that was lost.
    pub fn loss(&self) -> f64 {
        self.lost_bytes as f64 / self.bytes().max(1.0)
    }

    /// Whether more was lost than chance explains, on a link that loses this share at random: over one
    /// and a half packets and two standard deviations more.
    pub fn loses_more_than(&self, share: f64) -> bool {
        let packets = f64::from(self.acked_packets) / (1.0 - self.loss());
        (self.loss() - share) * packets > 1.5 + 2.0 * (packets * share * (1.0 - share)).sqrt()
    }

    /// How much longer the last packet's round trip was than that of the packet before the round.
    pub fn rtt_growth(&self) -> Duration {
        self.ack_time.saturating_sub(self.send_time)
    }

    pub fn mean_rtt(&self) -> Duration {
        self.rtt_sum / self.rtt_samples.max(1)
    }
}
