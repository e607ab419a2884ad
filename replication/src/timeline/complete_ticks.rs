//! The ticks at which a receiver lacked nothing.

use std::collections::VecDeque;

use crate::base::Tick;

/// The ticks at which the receiver is known to have held everything that the sender did.
///
/// They tell an actor that is unchanged from one whose update was lost or put off: an actor with
/// no state at such a tick had not changed.
#[derive(Debug, Default)]
pub(crate) struct CompleteTicks(VecDeque<Tick>);

impl CompleteTicks {
    /// Adds a tick, keeping enough to answer for the last `keep` ticks.
    pub fn push(&mut self, tick: Tick, keep: u64) {
        if self.0.back().is_none_or(|&last| last < tick) {
            while self.0.get(1).is_some_and(|&second| tick.since(second) > keep) {
                self.0.pop_front();
            }
            self.0.push_back(tick);
        }
    }

    /// The newest complete tick at or before `tick`.
    pub fn latest(&self, tick: Tick) -> Option<Tick> {
        self.0
            .partition_point(|&complete| complete <= tick)
            .checked_sub(1)
            .map(|index| self.0[index])
    }
}
