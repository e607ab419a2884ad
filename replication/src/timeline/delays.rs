//! A sliding window of the delays that recent packets needed, from which a buffer's delay is
//! chosen.

use std::collections::VecDeque;

/// The delays in the window: about 13 seconds at 30 packets a second.
const WINDOW: usize = 400;
/// One delay in this many is ignored as an outlier, so that a single outage does not set the
/// result.
const OUTLIER_ONE_IN: usize = 150;
/// Fewer delays than this say little about the next.
const ENOUGH_SAMPLES: usize = 60;

/// For each recent packet, the delay that would have been just enough for its states to be in time.
#[derive(Debug, Default)]
pub(super) struct Delays {
    recent: VecDeque<i128>,
    /// The greatest of the recent delays, in falling order.
    greatest: [Option<i128>; WINDOW / OUTLIER_ONE_IN + 1],
}

impl Delays {
    pub fn push(&mut self, delay: i128) {
        let dropped = if self.recent.len() == WINDOW { self.recent.pop_front() } else { None };
        self.recent.push_back(delay);
        if dropped.is_some() && self.greatest.contains(&dropped) {
            self.greatest = Default::default();
            self.recent.iter().for_each(|&delay| insert_sorted(&mut self.greatest, delay));
        } else {
            insert_sorted(&mut self.greatest, delay);
        }
    }

    /// The greatest recent delay that is no outlier.
    pub fn high_percentile(&self) -> Option<i128> {
        self.greatest[self.recent.len() / OUTLIER_ONE_IN]
    }

    pub fn has_enough_samples(&self) -> bool {
        self.recent.len() >= ENOUGH_SAMPLES
    }
}

/// Inserts `delay` into a list in falling order, and drops the least.
fn insert_sorted(greatest: &mut [Option<i128>], delay: i128) {
    let mut displaced = Some(delay);
    for slot in greatest {
        if displaced > *slot {
            std::mem::swap(slot, &mut displaced);
        }
    }
}
