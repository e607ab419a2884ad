//! The setting for a client's interpolation delay.

use std::time::Duration;

/// The interpolation delay: how far behind the arriving states a client draws, so that it has two
/// to draw between.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BackTime {
    pub(super) least: Duration,
    pub(crate) most: Duration,
}

impl BackTime {
    /// As little as the link's jitter and loss, and the rate of updates, allow; at most 300 ms.
    pub const AUTO: Self = Self { least: Duration::ZERO, most: Duration::from_millis(300) };

    /// A back time that never changes.
    pub const fn fixed(time: Duration) -> Self {
        Self { least: time, most: time }
    }

    /// Like [`AUTO`](Self::AUTO), within these two times.
    pub fn between(one: Duration, other: Duration) -> Self {
        Self { least: one.min(other), most: one.max(other) }
    }
}

/// A fixed back time.
impl From<Duration> for BackTime {
    fn from(time: Duration) -> Self {
        Self::fixed(time)
    }
}
