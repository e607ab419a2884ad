use std::time::Duration;

use crate::base::Time;

/// A token bucket: so many a second, saved up for so long.
#[derive(Debug)]
pub(crate) struct RateLimiter {
    per_second: f64,
    capacity: f64,
    tokens: f64,
    filled: Time,
}

impl RateLimiter {
    /// What an honest client holds itself to.
    pub fn for_sender(now: Time, per_second: u32) -> Self {
        Self::new(now, per_second.into(), 1.0)
    }

    /// What the server holds a client to. Calls pile up while a link is down, for as long as the
    /// `timeout`, and then come at once; and no two clocks run alike.
    pub fn for_receiver(now: Time, per_second: u32, timeout: Duration) -> Self {
        Self::new(
            now,
            f64::from(per_second) * 1.1,
            timeout.as_secs_f64() + 2.0 * f64::from(Self::QUEUE_SECONDS),
        )
    }

    /// A client queues no more than this many seconds' worth.
    pub const QUEUE_SECONDS: u32 = 4;

    fn new(now: Time, per_second: f64, seconds: f64) -> Self {
        Self {
            per_second,
            capacity: per_second * seconds,
            tokens: per_second * seconds,
            filled: now,
        }
    }

    pub fn take(&mut self, now: Time) -> bool {
        self.tokens = (self.tokens + now.since(self.filled).as_secs_f64() * self.per_second)
            .min(self.capacity);
        self.filled = self.filled.max(now);
        let is_allowed = self.tokens >= 1.0;
        self.tokens -= f64::from(is_allowed);
        is_allowed
    }
}
