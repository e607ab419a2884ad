use std::time::Duration;

use crate::base::Time;

/// An error larger than this is a jump of one clock or the other.
const SNAP_NANOS: i128 = 500_000_000;
/// A smaller one counts as at most this, so that a few stragglers do little.
const STEP_NANOS: i128 = 100_000_000;
/// Each packet corrects one part in this many of it, which averages jitter out.
const SMOOTHING: i128 = 16;
/// Packets that were only held up stop looking late within this time.
const DOUBT: Duration = Duration::from_millis(200);

/// Which of the sender's times is arriving at a given time of the receiver's.
#[derive(Debug, Default)]
pub(super) struct Clock {
    /// The sender's time less the receiver's, in nanoseconds, once anything has arrived.
    pub offset: Option<i128>,
    samples: i128,
    /// Since when every packet has been far too late.
    late_since: Option<Time>,
}

impl Clock {
    /// Takes in a packet that left at `sent`. Returns by how much the estimate has jumped, if it has.
    pub fn observe(&mut self, sent: i128, arrived: Time) -> Option<i128> {
        let seen = sent - i128::from(arrived.as_nanos());
        let offset = self.offset.get_or_insert(seen);
        let error = seen - *offset;
        if error < -SNAP_NANOS && arrived.since(*self.late_since.get_or_insert(arrived)) < DOUBT {
            return None;
        }
        self.late_since = None;
        if error.abs() > SNAP_NANOS {
            (*offset, self.samples) = (seen, 1);
            return Some(error);
        }
        self.samples = (self.samples + 1).min(SMOOTHING);
        *offset += error.clamp(-STEP_NANOS, STEP_NANOS) / self.samples;
        None
    }
}
