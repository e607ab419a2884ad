use std::time::Instant;

use tickwire_replication::Time;

use crate::ack_timing::ACK_DELAY;

/// Turns the game's time into the instants that QUIC wants. It follows the game's clock alone, so
/// the two agree on every time-out, and a test may run faster than real time.
#[derive(Debug)]
pub(crate) struct Clock {
    time: Option<Time>,
    instant: Instant,
}

impl Clock {
    pub fn new() -> Self {
        // With this head start, backdating never leaves the range of an instant.
        Self { time: None, instant: Instant::now() + ACK_DELAY }
    }

    /// The instant for the game's time `now`. It never goes back, even if `now` does.
    pub fn advance(&mut self, now: Time) -> Instant {
        let last = self.time.unwrap_or(now);
        self.instant = self.instant.checked_add(now.since(last)).unwrap_or(self.instant);
        self.time = Some(now.max(last));
        self.instant
    }

    pub fn last(&self) -> Instant {
        self.instant
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clock_starts_anywhere_and_never_goes_back() {
        let mut clock = Clock::new();
        let start = clock.last();
        let passed =
            [500, 700, 600, 800].map(|at| clock.advance(Time::from_nanos(at * 1000)) - start);
        assert_eq!(passed.map(|passed| passed.as_micros()), [0, 200, 200, 300]);
    }
}
