//! Changes the offset between two clocks gradually, so that time never jumps.

/// A change of the offset is spread over this many seconds, which keeps it from being noticed.
const SLEW_SECONDS: i128 = 2;
/// However large a change is, time runs at most one part in this many fast or slow.
const MAX_SLEW_ONE_IN: i128 = 10;

/// An offset between two clocks that moves evenly to each new target, in any unit of time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slew {
    /// The length of a second in the unit.
    second: i128,
    /// When the offset was `from`, and the target was set to `to`.
    start: i128,
    from: i128,
    to: i128,
}

impl Slew {
    pub fn new(second: i128, now: i128, offset: i128) -> Self {
        Self { second, start: now, from: offset, to: offset }
    }

    pub fn offset_at(&self, now: i128) -> i128 {
        let change = self.to - self.from;
        let duration = (SLEW_SECONDS * self.second).max(MAX_SLEW_ONE_IN * change.abs());
        let share = (now - self.start).clamp(0, duration) as f64 / duration as f64;
        self.from + (change as f64 * share) as i128
    }

    pub fn set_target(&mut self, now: i128, offset: i128) {
        (self.from, self.to, self.start) = (self.offset_at(now), offset, now.max(self.start));
    }
}
