//! A replicated number that is a function of time.

use std::fmt;

use tickwire_codec::Wire;

use super::float_bits::FloatBits;
use crate::base::{Moment, Tick};

/// A number that time drives: a cooldown, a fuse, a door's swing, the hour of the day.
///
/// Only its start, its end and its duration are replicated, so it costs bytes only when the game
/// sets another. Both ends can read it at any moment.
///
/// ```
/// # use tickwire_replication::{Moment, Ramp, Tick};
/// let fuse = Ramp::toward(Tick::new(100), 3.0, 0.0, 90);
/// assert_eq!(fuse.at(Tick::new(130)), 2.0);
/// assert_eq!(fuse.at(Tick::new(500)), 0.0);
///
/// let hour = Ramp::repeating(Tick::new(0), 0.0, 24.0, 2400);
/// assert_eq!(hour.at(Moment::new(Tick::new(2412), 0.5)), 0.125);
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Wire)]
pub struct Ramp {
    #[wire(varint)]
    start: u64,
    #[wire(varint)]
    ticks: u64,
    from: FloatBits,
    to: FloatBits,
    repeats: bool,
}

impl Ramp {
    /// A number that stays as it is.
    pub fn constant(value: f32) -> Self {
        Self::toward(Tick::default(), value, value, 0)
    }

    /// Goes evenly `from` one value at `start` `to` another in so many `ticks`, and stays there.
    pub fn toward(start: Tick, from: f32, to: f32, ticks: u64) -> Self {
        Self { start: start.get(), ticks, from: from.into(), to: to.into(), repeats: false }
    }

    /// Like [`toward`](Self::toward), but starts again each time that it arrives.
    pub fn repeating(start: Tick, from: f32, to: f32, ticks: u64) -> Self {
        Self { repeats: true, ..Self::toward(start, from, to, ticks) }
    }

    /// The value at a tick, or at a client's [render time](crate::Client::render_time).
    pub fn at(&self, moment: impl Into<Moment>) -> f32 {
        let (Self { start, ticks, repeats, .. }, moment) = (*self, moment.into());
        let [from, to] = [self.from, self.to].map(f32::from);
        let Some(passed) = moment.tick().get().checked_sub(start) else { return from };
        if ticks == 0 || (passed >= ticks && !repeats) {
            return to;
        }
        let share = ((passed % ticks) as f64 + moment.fraction()) / ticks as f64;
        (f64::from(from) + (f64::from(to) - f64::from(from)) * share) as f32
    }
}

impl fmt::Debug for Ramp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [from, to] = [self.from, self.to].map(f32::from);
        let again = if self.repeats { ", repeating" } else { "" };
        write!(f, "Ramp({from} to {to} in {} ticks from {}{again})", self.ticks, self.start)
    }
}
