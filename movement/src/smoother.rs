//! Keeps what is drawn from jumping when the simulation does.

use std::time::Duration;

use tickwire_replication::Time;

use crate::{error::MoveError, pose::Pose, vector::Vector};

/// After the smoothing time, exponential smoothing has a twentieth of the way left.
const DECAY: f64 = 3.0;

/// The longest that a replay spreads a jump over.
const LONGEST_GAP: Duration = Duration::from_secs(1);

/// How a drawn pose catches up with a pose that has jumped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SmootherMode {
    /// It jumps too.
    Disabled,
    /// At a steady speed, over the smoothing time.
    Linear,
    /// Faster when further off. A twentieth of the way is left after the smoothing time.
    #[default]
    Exponential,
    /// At a steady speed, over as long as the last two jumps were apart, and with no cap on the
    /// lag. A recording that jumps from state to state is then drawn on the lines between them.
    Replay,
}

/// The difference between where something is drawn and where it is, which fades with time.
///
/// ```
/// # use std::time::Duration;
/// # use tickwire_movement::*;
/// # use tickwire_replication::Time;
/// let mut smoother = Smoother::new(SmootherMode::Linear);
/// let (before, after) = (Pose::IDENTITY, Pose::at([1.0, 0.0, 0.0]));
/// smoother.absorb(Time::ZERO, before, after);
///
/// let at = |millis| smoother.drawn(Duration::from_millis(millis).into(), after).position()[0];
/// assert_eq!([at(0), at(50), at(100)], [0.0, 0.5, 1.0]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Smoother {
    mode: SmootherMode,
    time: Duration,
    max_lag: f64,
    snap_distance: f64,
    max_speed: f64,
    offset: Pose,
    /// When the last jump was, and how long it takes to fade.
    fade: Option<(Time, Duration)>,
}

impl Default for Smoother {
    fn default() -> Self {
        Self::new(SmootherMode::default())
    }
}

impl Smoother {
    /// A smoother with the default settings, and nothing to catch up.
    pub const fn new(mode: SmootherMode) -> Self {
        let time = Duration::from_millis(100);
        Self {
            mode,
            time,
            max_lag: 2.56,
            snap_distance: 3.84,
            max_speed: f64::INFINITY,
            offset: Pose::IDENTITY,
            fade: None,
        }
    }

    /// How long catching up takes. The default is 100 ms.
    pub const fn time(mut self, time: Duration) -> Self {
        self.time = time;
        self
    }

    /// The furthest that the drawn pose lags. The default is 2.56.
    pub const fn max_lag(mut self, distance: f64) -> Self {
        self.max_lag = distance;
        self
    }

    /// A longer jump than this is drawn as one. The default is 3.84.
    pub const fn snap_distance(mut self, distance: f64) -> Self {
        self.snap_distance = distance;
        self
    }

    /// The fastest that the drawn pose catches up, in units a second. A long jump then takes more than
    /// the smoothing time. The default is no limit.
    pub const fn max_speed(mut self, speed: f64) -> Self {
        self.max_speed = speed;
        self
    }

    /// Notes that the simulation has jumped. What is drawn at `now` stays where it was.
    pub fn absorb(&mut self, now: Time, before: Pose, after: Pose) {
        let is_near = before.distance(&after) <= self.snap_distance;
        if self.mode == SmootherMode::Disabled || !is_near {
            return self.snap();
        }
        if before == after {
            return;
        }
        let offset = self.drawn(now, before).offset_from(&after);
        let (mut lag, mut time) = (Vector(offset.position()), self.time);
        if self.mode == SmootherMode::Replay {
            time = self.fade.map_or(time, |(last, _)| now.since(last).min(LONGEST_GAP));
        } else {
            lag = lag.clamp_length(self.max_lag.max(0.0));
        }
        self.offset = Pose::new(lag.0, offset.rotation());
        self.fade = Some((now, time));
    }

    /// Catches up at once, as after a teleport.
    pub fn snap(&mut self) {
        (self.offset, self.fade) = (Pose::IDENTITY, None);
    }

    /// Where to draw something that is at `pose`.
    pub fn drawn(&self, now: Time, pose: Pose) -> Pose {
        let Some((start, time)) = self.fade.filter(|(_, time)| !time.is_zero()) else {
            return pose;
        };
        let passed = now.since(start).div_duration_f64(time);
        // The most of the offset that the speed limit lets go in one smoothing time.
        let limit = self.max_speed * time.as_secs_f64() / Vector(self.offset.position()).length();
        let left = match self.mode {
            SmootherMode::Exponential if limit < DECAY => {
                // It goes at the limit until the exponential curve is slower than that.
                let limited = passed.min(1.0 / limit - 1.0 / DECAY);
                (1.0 - limit * limited) * libm::exp(-DECAY * (passed - limited))
            }
            SmootherMode::Exponential => libm::exp(-DECAY * passed),
            _ => (1.0 - passed * limit.min(1.0)).max(0.0),
        };
        pose.offset_by(&Pose::IDENTITY.blend(&self.offset, left))
    }

    /// A smoother for the gap between a prediction and a proxy, which is larger than a correction.
    /// It takes three times as long as this one, and allows for a `lead` beyond the snap distance.
    pub(crate) fn for_handover(&self, lead: f64) -> Self {
        let smoother = Self::new(self.mode).time(self.time.saturating_mul(3));
        smoother.max_lag(f64::INFINITY).snap_distance(self.snap_distance + lead)
    }

    pub(crate) fn mode(&self) -> SmootherMode {
        self.mode
    }

    pub(crate) fn check(&self) -> Result<(), MoveError> {
        if !(self.max_lag >= 0.0 && self.snap_distance >= 0.0) {
            return Err(MoveError::Setting("a smoother's distances", "zero or more"));
        }
        (self.max_speed > 0.0)
            .then_some(())
            .ok_or(MoveError::Setting("a smoother's speed", "above zero"))
    }
}
