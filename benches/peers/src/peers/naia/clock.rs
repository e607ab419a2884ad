//! naia's test clock.

use std::time::Duration;

use naia_shared::{Instant, TestClock};

/// All the ends on a thread read one clock, so each sets it before it runs.
pub fn set_clock(now: Duration) -> Instant {
    TestClock::init(now.as_millis() as u64);
    Instant::now()
}
