//! Keeps a loop to its rate, and counts the ticks that were late.

use std::{
    thread,
    time::{Duration, Instant},
};

/// A late tick is never skipped: those after it follow at once, until the loop has caught up.
pub struct Ticker {
    interval: Duration,
    start: Instant,
    due: Instant,
    pub ticks: u64,
    /// The ticks that began more than a whole tick after they were due.
    pub late_ticks: u64,
    /// The time from the start to the beginning of the last tick.
    pub elapsed: Duration,
}

impl Ticker {
    pub fn new(interval: Duration) -> Self {
        let start = Instant::now();
        Self { interval, start, due: start, ticks: 0, late_ticks: 0, elapsed: Duration::ZERO }
    }

    /// Returns when the next tick is due.
    pub fn wait(&mut self) {
        self.due += self.interval;
        thread::sleep(self.due.saturating_duration_since(Instant::now()));
        self.ticks += 1;
        self.late_ticks += u64::from(self.due.elapsed() > self.interval);
        self.elapsed = self.start.elapsed();
    }

    /// Whether at most one tick in a hundred was late.
    pub fn has_held(&self) -> bool {
        self.late_ticks * 100 <= self.ticks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_that_takes_longer_than_its_ticks_does_not_hold_its_rate() {
        let mut ticker = Ticker::new(Duration::from_millis(1));
        for _ in 0..5 {
            thread::sleep(Duration::from_millis(3));
            ticker.wait();
        }
        assert_eq!((ticker.ticks, ticker.late_ticks, ticker.has_held()), (5, 5, false));
    }
}
