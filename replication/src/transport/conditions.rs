//! The settings of a simulated link.

use std::time::Duration;

/// How a simulated link treats packets, in each direction. Shares are from 0 to 1.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Conditions {
    pub(super) latency: Duration,
    pub(super) jitter: Duration,
    pub(super) loss: f64,
    pub(super) burst: f64,
    pub(super) duplication: f64,
    pub(super) reordering: f64,
    pub(super) reorder_delay: Duration,
}

impl Conditions {
    /// A perfect link, without delay.
    pub fn new() -> Self {
        Self::default()
    }

    /// Delays each packet by half of this.
    pub fn round_trip(mut self, round_trip: Duration) -> Self {
        self.latency = round_trip / 2;
        self
    }

    /// Makes each packet earlier or later by up to this much, evenly and independently, so that
    /// packets can overtake each other. None arrives before it left.
    pub fn jitter(mut self, jitter: Duration) -> Self {
        self.jitter = jitter;
        self
    }

    /// Loses this share of the packets.
    pub fn loss(mut self, share: f64) -> Self {
        self.loss = share;
        self
    }

    /// Makes the losses come in runs of this mean length, keeping their share.
    pub fn bursts(mut self, mean_length: f64) -> Self {
        self.burst = mean_length;
        self
    }

    /// Delivers this share of the packets twice.
    pub fn duplication(mut self, share: f64) -> Self {
        self.duplication = share;
        self
    }

    /// Holds this share of the packets back by up to `delay` more.
    pub fn reordering(mut self, share: f64, delay: Duration) -> Self {
        (self.reordering, self.reorder_delay) = (share, delay);
        self
    }
}
