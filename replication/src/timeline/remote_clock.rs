//! Estimates the offset between the sender's clock and the receiver's.

use std::time::Duration;

use crate::base::Time;

/// An error larger than this is a jump of one clock or the other.
const SNAP_NANOS: i128 = 500_000_000;
/// An error that is no jump counts as at most this, so that a few late packets have little effect.
const MAX_ERROR_NANOS: i128 = 100_000_000;
/// Each packet corrects one part in this many of the error, which averages jitter out.
const SMOOTHING: i128 = 16;
/// Packets must look far too late for this long before that counts as a jump. A burst that was only
/// delayed has passed by then.
const LATE_GRACE: Duration = Duration::from_millis(200);

/// An estimate of which of the sender's times is arriving at a given time of the receiver's.
#[derive(Debug, Default)]
pub(super) struct RemoteClock {
    /// The sender's time less the receiver's, in nanoseconds, once anything has arrived.
    pub offset: Option<i128>,
    /// The packets since the last jump, up to [`SMOOTHING`].
    samples: i128,
    /// Since when every packet has been far too late.
    late_since: Option<Time>,
}

impl RemoteClock {
    /// Updates the estimate with a packet that was `sent` at this time of the sender's. Returns by
    /// how many nanoseconds the estimate has jumped, if it has.
    pub fn observe(&mut self, sent: i128, arrived: Time) -> Option<i128> {
        let measured = sent - i128::from(arrived.as_nanos());
        let offset = self.offset.get_or_insert(measured);
        let error = measured - *offset;
        if error < -SNAP_NANOS
            && arrived.since(*self.late_since.get_or_insert(arrived)) < LATE_GRACE
        {
            return None;
        }
        self.late_since = None;
        if error.abs() > SNAP_NANOS {
            (*offset, self.samples) = (measured, 1);
            return Some(error);
        }
        self.samples = (self.samples + 1).min(SMOOTHING);
        *offset += error.clamp(-MAX_ERROR_NANOS, MAX_ERROR_NANOS) / self.samples;
        None
    }
}
