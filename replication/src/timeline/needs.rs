use std::collections::VecDeque;

/// About 13 seconds at 30 packets a second.
const REMEMBERED: usize = 400;
/// One need in this many may go unmet, so that a single outage does not set the delay.
const ONE_IN: usize = 150;
/// Fewer needs than this say little about the next.
const ENOUGH: usize = 60;

/// The delays that would have been just enough for the last packets' states to come in time.
#[derive(Debug, Default)]
pub(super) struct Needs {
    recent: VecDeque<i128>,
    /// The greatest of those, in falling order.
    greatest: [Option<i128>; REMEMBERED / ONE_IN + 1],
}

impl Needs {
    pub fn push(&mut self, need: i128) {
        let forgotten =
            (self.recent.len() == REMEMBERED).then(|| self.recent.pop_front()).flatten();
        self.recent.push_back(need);
        if forgotten.is_some() && self.greatest.contains(&forgotten) {
            self.greatest = Default::default();
            self.recent.iter().for_each(|&need| rank(&mut self.greatest, need));
        } else {
            rank(&mut self.greatest, need);
        }
    }

    /// The least delay that meets nearly all of them.
    pub fn usual_worst(&self) -> Option<i128> {
        self.greatest[self.recent.len() / ONE_IN]
    }

    pub fn are_few(&self) -> bool {
        self.recent.len() < ENOUGH
    }
}

fn rank(greatest: &mut [Option<i128>], need: i128) {
    let mut moving = Some(need);
    for place in greatest {
        if moving > *place {
            std::mem::swap(place, &mut moving);
        }
    }
}
