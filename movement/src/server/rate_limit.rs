//! Limits a client's moves to the rate of real time, and evens out their jitter. Times are in
//! moves.

/// A client's clock may run this fast before its moves are held back.
const MAX_CLOCK_RATE: f64 = 1.005;
/// A client's clock may run this slow before the server starts to force moves.
const MIN_CLOCK_RATE: f64 = 0.99;

/// The movement's settings that the limiter uses.
#[derive(Clone, Copy)]
pub(super) struct RateLimits {
    /// How far a client may fall behind before the server forces moves.
    pub patience: f64,
    /// The most moves that stay queued as a jitter buffer.
    pub buffer: usize,
    /// For how many ticks the jitter buffer must have had moves to spare before it shrinks.
    pub review_ticks: u64,
}

pub(super) struct MoveRateLimiter {
    /// How many moves may still run: a token bucket that real time fills.
    allowance: f64,
    /// How far the actor's moves are behind real time. It is zero while the actor is idle.
    moves_behind: f64,
    /// The shortest that the queue has been since the jitter buffer was last reviewed, and the
    /// ticks since then.
    least_queued: (usize, u64),
}

impl MoveRateLimiter {
    pub fn new(limits: RateLimits) -> Self {
        Self { allowance: limits.patience, moves_behind: 0.0, least_queued: (usize::MAX, 0) }
    }

    pub fn add_time(&mut self, elapsed: f64, limits: RateLimits) {
        // Forced moves must follow real time exactly, or their numbers would drift from the
        // client's.
        let is_overdue = self.moves_behind + 1.0 > limits.patience;
        self.moves_behind += elapsed * if is_overdue { 1.0 } else { MIN_CLOCK_RATE };
        let most = self.moves_behind.max(limits.patience) + limits.patience / 3.0 + 1.0;
        self.allowance = (self.allowance + elapsed * MAX_CLOCK_RATE).min(most);
    }

    /// How many of the queued moves run now: one for each tick, and more if too many would be left.
    pub fn quota(&mut self, queued: usize, ticks: u64, limits: RateLimits) -> usize {
        let mut left = queued.saturating_sub(ticks as usize).min(limits.buffer);
        self.least_queued = (self.least_queued.0.min(left), self.least_queued.1 + ticks);
        if self.least_queued.1 >= limits.review_ticks {
            // One spare move stays queued, for a delay a little longer than any seen.
            left -= self.least_queued.0.saturating_sub(1);
            self.least_queued = (usize::MAX, 0);
        }
        (queued - left).min(self.allowance as usize)
    }

    pub fn on_move(&mut self) {
        (self.allowance, self.moves_behind) =
            (self.allowance - 1.0, (self.moves_behind - 1.0).max(0.0));
    }

    pub fn on_idle(&mut self) {
        self.moves_behind = 0.0;
    }

    pub fn moves_behind(&self) -> f64 {
        self.moves_behind
    }
}
