use std::time::Duration;

use crate::base::Time;

/// A token bucket, which limits the rate of RPCs or requests.
#[derive(Debug)]
pub(crate) struct RateLimiter {
    per_second: f64,
    capacity: f64,
    tokens: f64,
    filled: Time,
}

impl RateLimiter {
    /// The limit that a client keeps to: a second's worth at once.
    pub fn for_sender(now: Time, per_second: u32) -> Self {
        Self::new(now, per_second.into(), 1.0)
    }

    /// The looser limit that the server enforces. RPCs pile up while a link is down, for as long as
    /// the `timeout`, and then come at once. The rate allows for a client's clock that runs fast.
    pub fn for_receiver(now: Time, per_second: u32, timeout: Duration) -> Self {
        let seconds = timeout.as_secs_f64() + 2.0 * f64::from(Self::QUEUE_SECONDS);
        Self::new(now, f64::from(per_second) * 1.1, seconds)
    }

    /// A client queues no more than this many seconds' worth of RPCs.
    pub const QUEUE_SECONDS: u32 = 4;

    fn new(now: Time, per_second: f64, seconds: f64) -> Self {
        let capacity = per_second * seconds;
        Self { per_second, capacity, tokens: capacity, filled: now }
    }

    /// Takes a token, and returns whether there was one.
    pub fn take(&mut self, now: Time) -> bool {
        self.tokens = (self.tokens + now.since(self.filled).as_secs_f64() * self.per_second)
            .min(self.capacity);
        self.filled = self.filled.max(now);
        let is_allowed = self.tokens >= 1.0;
        self.tokens -= f64::from(is_allowed);
        is_allowed
    }
}
