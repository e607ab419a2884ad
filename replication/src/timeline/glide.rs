/// A difference is made up over this many seconds, which keeps the change of speed out of sight.
const SECONDS: i128 = 2;
/// However large it is, time runs at most one part in this many fast or slow.
const STEEPEST: i128 = 10;

/// An offset between two clocks that moves to each new value without a jump, in any unit of time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Glide {
    second: i128,
    since: i128,
    from: i128,
    to: i128,
}

impl Glide {
    /// `second` is the length of one in the unit.
    pub fn new(second: i128, now: i128, offset: i128) -> Self {
        Self { second, since: now, from: offset, to: offset }
    }

    pub fn at(&self, now: i128) -> i128 {
        let way = self.to - self.from;
        let length = (SECONDS * self.second).max(STEEPEST * way.abs());
        let share = (now - self.since).clamp(0, length) as f64 / length as f64;
        self.from + (way as f64 * share) as i128
    }

    pub fn steer(&mut self, now: i128, offset: i128) {
        (self.from, self.to, self.since) = (self.at(now), offset, now.max(self.since));
    }
}
