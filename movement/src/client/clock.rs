//! When a client makes its moves, and which ticks they name.

use std::time::Duration;

use tickwire_replication::{Tick, Time};

pub(super) struct MoveClock {
    duration: Duration,
    /// When the last move fell due.
    last: Option<Time>,
    /// The tick that a move made now should name.
    pub target: Tick,
    /// By how many ticks moves may be off their target before they skip or stand still.
    slack: u64,
}

impl MoveClock {
    pub fn new(duration: Duration, slack: u64) -> Self {
        Self { duration, last: None, target: Tick::default(), slack }
    }

    /// The moves that have fallen due, up to `most`. Time beyond those is lost.
    pub fn take_due(&mut self, now: Time, most: u64) -> u64 {
        let length = self.duration.as_nanos() as u64;
        // Starting half a move out keeps frames at the tick rate from falling on the boundaries.
        let start = Time::from_nanos(now.as_nanos().saturating_sub(length / 2));
        let last = self.last.filter(|&last| last <= now).unwrap_or(start).as_nanos();
        let due = (now.as_nanos() - last) / length;
        self.last = Some(Time::from_nanos(last + due * length));
        due.min(most)
    }

    /// When the move fell due that has `left` more after it.
    pub fn due_at(&self, left: u64) -> Time {
        let earlier = self.duration.as_nanos() as u64 * left;
        Time::from_nanos(self.last.unwrap_or_default().as_nanos().saturating_sub(earlier))
    }

    /// The oldest tick that would do for a move with `left` more after it.
    pub fn oldest_tick(&self, left: u64) -> Tick {
        Tick::new(self.target.get().saturating_sub(left + self.slack))
    }

    /// The tick of the move that follows one at `last`, and has `left` more after it.
    pub fn tick_after(&self, last: Tick, left: u64) -> Tick {
        let (next, target) = (last + 1, Tick::new(self.target.get().saturating_sub(left)));
        if next.get().abs_diff(target.get()) <= self.slack { next } else { target.max(last) }
    }
}
