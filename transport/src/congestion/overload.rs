//! Tells when a link may be full, without changing the rate.
//!
//! Loss alone does not show that, since a radio link loses packets at any rate. The signs are lasting
//! delay, lasting loss that is heavy or comes with delay, and a rate of delivery that is steadier
//! than random loss would leave it.

use std::time::{Duration, Instant};

use super::round::Round;

/// A share of loss that a radio link seldom exceeds for long.
const HEAVY_LOSS: f64 = 1.0 / 3.0;

/// The loss, beyond the link's random loss, that is not worth backing off for.
pub(super) const SMALL_LOSS: f64 = 0.04;

/// The evidence at which overload is suspected. A round adds at most 1, so one outage or one spike of
/// delay never reaches it.
const ENOUGH_EVIDENCE: f64 = 2.5;

/// The most acked packets whose steadiness is judged together.
const MAX_HISTORY: usize = 384;

/// Bounds on [`DeliveryHistory::spread`]. Random loss gives about 1.25, and less than `STEADY` once in
/// a million times. A full link gives ever less as the history grows.
const STEADY: f64 = 0.5;
const UNSTEADY: f64 = 1.25;

#[derive(Clone, Debug, Default)]
pub(super) struct OverloadDetector {
    /// A cumulative sum over rounds, which delay and heavy loss raise and their absence lowers.
    evidence: f64,
    /// Whether the round-trip time has shown a queue in this round.
    saw_queue: bool,
    /// The least mean round-trip time of a round.
    least_rtt: Option<Duration>,
    history: DeliveryHistory,
}

impl OverloadDetector {
    pub fn on_ack(&mut self, sent: Instant, bytes: u64, shows_queue: bool) {
        self.saw_queue |= shows_queue;
        if self.history.packets.len() < MAX_HISTORY {
            self.history.packets.push((sent, bytes as f64));
        }
    }

    pub fn on_loss(&mut self, sent: Instant, bytes: u64) {
        if self.history.packets.first().is_some_and(|&(first, _)| first < sent) {
            self.history.lost_bytes += bytes as f64;
        }
    }

    /// Ends a round, on a link that is known to lose `random_loss` at any rate. Returns whether the
    /// link may be full. Round-trip times that differ by up to `jitter` count as equal.
    pub fn end_round(&mut self, round: &Round, random_loss: f64, jitter: Duration) -> bool {
        let heavy_loss = HEAVY_LOSS.max(random_loss + 0.15);
        let by_loss = (3.0 * (round.loss() - heavy_loss)).clamp(-1.0, 1.0);
        let rtt = round.mean_rtt();
        let least_rtt = *self.least_rtt.insert(self.least_rtt.unwrap_or(rtt).min(rtt));
        let change = if std::mem::take(&mut self.saw_queue) {
            1.0
        } else if rtt > least_rtt + jitter && round.loss() > random_loss + SMALL_LOSS {
            by_loss.max(0.5)
        } else {
            by_loss
        };
        self.evidence = (self.evidence + change).max(0.0);
        self.evidence >= ENOUGH_EVIDENCE || self.history.end_round(random_loss)
    }
}

/// The packets that have arrived since the link began to lose some.
#[derive(Clone, Debug, Default)]
struct DeliveryHistory {
    /// When each was sent, and its bytes.
    packets: Vec<(Instant, f64)>,
    /// The bytes lost between them.
    lost_bytes: f64,
}

impl DeliveryHistory {
    /// Returns whether the link loses much and delivers steadily. Starts anew if it clearly does not.
    fn end_round(&mut self, random_loss: f64) -> bool {
        let delivered: f64 = self.packets.iter().map(|(_, bytes)| bytes).sum();
        let loss = self.lost_bytes / (self.lost_bytes + delivered);
        let spread = (loss > random_loss + SMALL_LOSS).then(|| self.spread(loss));
        let is_long = self.packets.len() >= MAX_HISTORY / 8;
        if self.packets.len() == MAX_HISTORY
            || (is_long && spread.is_none_or(|spread| spread > UNSTEADY))
        {
            self.packets.clear();
            self.lost_bytes = 0.0;
        }
        spread.is_some_and(|spread| spread < STEADY)
    }

    /// How far the bytes delivered stray from a constant rate, in standard deviations of what random loss
    /// would cause. This is Kuiper's statistic.
    fn spread(&self, loss: f64) -> f64 {
        let [(start, _), rest @ .., (end, _)] = &self.packets[..] else { return f64::INFINITY };
        let total: f64 = self.packets[1..].iter().map(|(_, bytes)| bytes).sum();
        let rate = total / end.saturating_duration_since(*start).as_secs_f64().max(1e-3);
        let (mut delivered, mut squares, mut lowest, mut highest) = (0.0, 0.0, 0.0_f64, 0.0_f64);
        for &(sent, bytes) in rest {
            delivered += bytes;
            squares += bytes * bytes;
            let ahead = delivered - rate * sent.saturating_duration_since(*start).as_secs_f64();
            (lowest, highest) = (lowest.min(ahead), highest.max(ahead));
        }
        // Half a packet makes up for the peaks that fall between two packets.
        let half_packet = total / self.packets.len() as f64 / 2.0;
        (highest - lowest + half_packet) / (squares * loss).sqrt()
    }
}
