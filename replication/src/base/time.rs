//! Time as integers. Nothing in this crate reads a clock: the game passes the time in.

use std::{fmt, ops::Add, time::Duration};

use tickwire_codec::Wire;

/// A reading of the game's own clock, in nanoseconds from any start that it likes.
///
/// The server and each client have a clock of their own; they are never compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(u64);

impl Time {
    /// The start of the clock.
    pub const ZERO: Self = Self(0);

    /// The time this many nanoseconds after the start.
    pub const fn from_nanos(nanos: u64) -> Self {
        Self(nanos)
    }

    /// The nanoseconds since the start.
    pub const fn as_nanos(self) -> u64 {
        self.0
    }

    /// The time passed since `earlier`, or zero if that is later.
    pub const fn since(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0))
    }
}

/// The time this long after the start, as from `Instant::elapsed`.
impl From<Duration> for Time {
    fn from(elapsed: Duration) -> Self {
        Self::ZERO + elapsed
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration.as_nanos().try_into().unwrap_or(u64::MAX)))
    }
}

/// The number of one call of [`Server::tick`](crate::Server::tick). It never wraps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Wire)]
pub struct Tick(#[wire(varint)] u64);

impl Tick {
    /// The tick with this number.
    pub const fn new(number: u64) -> Self {
        Self(number)
    }

    /// The tick's number.
    pub const fn get(self) -> u64 {
        self.0
    }

    /// The ticks passed since `earlier`, or zero if that is later.
    pub const fn since(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }
}

/// The low 32 bits of a tick. It saves memory where a server keeps a tick for each actor on each
/// connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ShortTick(pub u32);

impl ShortTick {
    /// The tick with these low bits that is nearest to `now`.
    #[inline(always)]
    pub fn near(self, now: Tick) -> Tick {
        Tick(now.0.saturating_add_signed((self.0.wrapping_sub(now.0 as u32) as i32).into()))
    }
}

impl From<Tick> for ShortTick {
    #[inline(always)]
    fn from(tick: Tick) -> Self {
        Self(tick.0 as u32)
    }
}

impl Add<u64> for Tick {
    type Output = Self;

    fn add(self, ticks: u64) -> Self {
        Self(self.0.saturating_add(ticks))
    }
}

impl fmt::Display for Tick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A point on the server's timeline: a tick, and how far it is from there to the next.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Wire)]
pub struct Moment {
    tick: Tick,
    fraction: u32,
}

const FRACTION_ONE: f64 = (1u64 << 32) as f64;

impl fmt::Debug for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Moment")
            .field("tick", &self.tick)
            .field("fraction", &self.fraction())
            .finish()
    }
}

impl Moment {
    /// The moment `fraction` of a tick after `tick`. The fraction is kept from 0 to just below 1.
    pub fn new(tick: Tick, fraction: f64) -> Self {
        Self { tick, fraction: (fraction * FRACTION_ONE) as u32 }
    }

    /// The last tick at or before this moment.
    pub const fn tick(self) -> Tick {
        self.tick
    }

    /// The part of a tick that has passed since [`tick`](Self::tick).
    pub fn fraction(self) -> f64 {
        f64::from(self.fraction) / FRACTION_ONE
    }

    /// The ticks from `other` to this moment, which are negative if that is later.
    pub fn ticks_since(self, other: impl Into<Self>) -> f64 {
        let other = other.into();
        self.tick.0.wrapping_sub(other.tick.0) as i64 as f64 + (self.fraction() - other.fraction())
    }

    /// The moment so many ticks later, or earlier, but not before tick zero.
    #[must_use]
    pub fn offset(self, ticks: f64) -> Self {
        Self::from_raw(self.raw().saturating_add((ticks * FRACTION_ONE) as i128))
    }

    /// The moment as a count of 2^-32 ticks.
    pub(crate) fn raw(self) -> i128 {
        i128::from(self.tick.0) << 32 | i128::from(self.fraction)
    }

    /// The inverse of [`raw`](Self::raw), clamped to the moments that exist.
    pub(crate) fn from_raw(raw: i128) -> Self {
        let raw = raw.clamp(0, (1 << 96) - 1);
        Self { tick: Tick((raw >> 32) as u64), fraction: raw as u32 }
    }
}

impl From<Tick> for Moment {
    fn from(tick: Tick) -> Self {
        Self { tick, fraction: 0 }
    }
}

/// The sub-tick offset of a state: how far its timestamp is from the tick of its packet, in 64ths
/// of a tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TickOffset(pub i32);

impl TickOffset {
    /// The steps in one tick.
    pub const TICK: i32 = 64;
    /// One step, in the unit of [`Moment::raw`].
    pub const RAW: i128 = (1 << 32) / Self::TICK as i128;

    /// The offset from `tick` to `moment`, rounded down.
    pub fn between(tick: Tick, moment: Moment) -> Self {
        let steps = (moment.raw() - Moment::from(tick).raw()).div_euclid(Self::RAW);
        Self(steps.clamp(i32::MIN.into(), i32::MAX.into()) as i32)
    }

    /// The moment at which a state was true that was sent in `tick` with this offset.
    #[inline]
    pub fn apply(tick: Tick, offset: Option<Self>) -> Moment {
        offset.map_or(tick.into(), |offset| {
            Moment::from_raw(Moment::from(tick).raw() + i128::from(offset.0) * Self::RAW)
        })
    }
}

/// Ticks per second, in thousandths, so that tick times do not drift by rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TickRate(u32);

const NANOS_PER_KILOSECOND: u128 = 1_000_000_000_000;

impl TickRate {
    /// Returns `None` for a rate outside 1 to 1,000.
    pub fn new(per_second: f64) -> Option<Self> {
        (1.0..=1000.0).contains(&per_second).then(|| Self((per_second * 1000.0).round() as u32))
    }

    pub fn per_second(self) -> f64 {
        f64::from(self.0) / 1000.0
    }

    pub fn duration(self, ticks: u64) -> Duration {
        let nanos = self.nanos(ticks);
        Duration::new((nanos / 1_000_000_000) as u64, (nanos % 1_000_000_000) as u32)
    }

    pub fn nanos(self, ticks: u64) -> i128 {
        (u128::from(ticks) * NANOS_PER_KILOSECOND / u128::from(self.0)) as i128
    }

    /// The whole ticks that cover `duration`.
    pub fn ticks(self, duration: Duration) -> u64 {
        let ticks = (duration.as_nanos() * u128::from(self.0)).div_ceil(NANOS_PER_KILOSECOND);
        ticks.try_into().unwrap_or(u64::MAX)
    }

    /// The moment this long after tick zero. The inverse of [`nanos`](Self::nanos), whose rounding
    /// it makes up for.
    pub fn moment(self, nanos: i128) -> Moment {
        let scaled = (nanos.max(0) as u128 + 1) * u128::from(self.0) - 1;
        let tick = Tick((scaled / NANOS_PER_KILOSECOND).try_into().unwrap_or(u64::MAX));
        Moment::new(tick, (scaled % NANOS_PER_KILOSECOND) as f64 / NANOS_PER_KILOSECOND as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tick_times_do_not_drift_over_a_month() {
        let (rate, month) = (TickRate::new(30.0).unwrap(), 30 * 86_400);
        assert_eq!(rate.duration(30 * month), Duration::from_secs(month));
        for tick in [1, 2, 30 * month + 1] {
            assert_eq!(rate.moment(rate.nanos(tick)).tick(), Tick(tick));
            assert_eq!(rate.moment(rate.nanos(tick) - 1).tick(), Tick(tick - 1));
        }
    }
}
