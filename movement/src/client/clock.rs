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

    /// How many moves have fallen due since the last call, up to `most`. The time of any more is
    /// lost.
    pub fn take_due(&mut self, now: Time, most: u64) -> u64 {
        let length = self.duration.as_nanos() as u64;
        // The clock starts half a move early, so that frames at the tick rate do not fall on the
        // boundaries between moves.
        let start = Time::from_nanos(now.as_nanos().saturating_sub(length / 2));
        let last = self.last.filter(|&last| last <= now).unwrap_or(start).as_nanos();
        let due = (now.as_nanos() - last) / length;
        self.last = Some(Time::from_nanos(last + due * length));
        due.min(most)
    }

    /// When the move fell due that has `remaining` more after it.
    pub fn due_at(&self, remaining: u64) -> Time {
        let earlier = self.duration.as_nanos() as u64 * remaining;
        Time::from_nanos(self.last.unwrap_or_default().as_nanos().saturating_sub(earlier))
    }

    /// The oldest tick within the slack, for a move that has `remaining` more after it in this
    /// frame.
    pub fn oldest_tick(&self, remaining: u64) -> Tick {
        Tick::new(self.target.get().saturating_sub(remaining + self.slack))
    }

    /// The tick of the move that follows one at `last`, and has `remaining` more after it.
    pub fn tick_after(&self, last: Tick, remaining: u64) -> Tick {
        let (next, target) = (last + 1, Tick::new(self.target.get().saturating_sub(remaining)));
        if next.get().abs_diff(target.get()) <= self.slack { next } else { target.max(last) }
    }
}
