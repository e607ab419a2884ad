//! The settings for drawing an object between and after its states.

use std::{fmt, time::Duration};

/// How far an object's motion is extrapolated when its next state is late.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Extrapolation {
    pub(crate) seconds: f64,
    pub(crate) distance: Option<f64>,
}

impl Extrapolation {
    /// No extrapolation: the object waits at its newest state.
    pub const OFF: Self = Self::limited(Duration::ZERO);
    /// Extrapolates for as long as the connection lasts.
    pub const UNLIMITED: Self = Self { seconds: f64::INFINITY, distance: None };

    /// Extrapolates for at most this long.
    pub const fn limited(time: Duration) -> Self {
        Self { seconds: time.as_secs_f64(), distance: None }
    }

    /// Also stops at this distance from the object's newest position, in that field's units.
    pub const fn within(mut self, distance: f64) -> Self {
        self.distance = Some(distance);
        self
    }
}

/// How the objects of a type are drawn between and after their states.
///
/// It is part of the protocol, since the server works out what each client draws.
///
/// ```
/// # use std::time::Duration;
/// # use tickwire_replication::*;
/// # #[derive(Replicate, Clone)] struct Rocket;
/// let briefly = Extrapolation::limited(Duration::from_millis(200)).within(3.0);
/// let protocol = Protocol::builder()
///     .smoothing(Smoothing::new().extrapolation(briefly))
///     .actor_with::<Rocket>(Smoothing::new().extrapolation(Extrapolation::UNLIMITED))
///     .build()?;
/// # Ok::<(), SchemaError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Smoothing {
    pub(crate) interpolates: bool,
    pub(crate) extrapolation: Extrapolation,
    pub(crate) blend_back: Duration,
    pub(crate) handover: Duration,
    pub(crate) snap_distance: Option<f64>,
}

impl Smoothing {
    pub(crate) const LONGEST_BLEND: Duration = Duration::from_secs(2);

    /// The defaults, which each method states.
    pub const fn new() -> Self {
        Self {
            interpolates: true,
            extrapolation: Extrapolation::limited(Duration::from_millis(500)),
            blend_back: Duration::from_millis(150),
            handover: Duration::from_millis(500),
            snap_distance: None,
        }
    }

    /// Turned off, each state is shown as it is from its time on, with no smoothing of any kind.
    pub const fn interpolation(mut self, interpolates: bool) -> Self {
        self.interpolates = interpolates;
        self
    }

    /// How far motion is extrapolated: for half a second unless set.
    pub const fn extrapolation(mut self, extrapolation: Extrapolation) -> Self {
        self.extrapolation = extrapolation;
        self
    }

    /// How long the drawn value takes to reach the true one, once a late state or a correction has
    /// shown it wrong: 150 ms unless set, and at most 2 s.
    pub const fn blend_back(mut self, time: Duration) -> Self {
        self.blend_back = time;
        self
    }

    /// How long the drawn value takes to blend to or from a client's own, when that client gains or
    /// loses [authority](crate::Authority): 500 ms unless set, and at most 2 s.
    pub const fn handover(mut self, time: Duration) -> Self {
        self.handover = time;
        self
    }

    /// Takes a move of more than this from one state to the next for a teleport.
    pub const fn snap_distance(mut self, distance: f64) -> Self {
        self.snap_distance = Some(distance);
        self
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        for distance in [self.extrapolation.distance, self.snap_distance].into_iter().flatten() {
            if !(0.0..f64::INFINITY).contains(&distance) {
                return Err(format!("{distance} is no distance to smooth by"));
            }
        }
        match self.blend_back.max(self.handover) {
            time if time > Self::LONGEST_BLEND => {
                Err(format!("a blend of {time:?} is longer than {:?}", Self::LONGEST_BLEND))
            }
            _ => Ok(()),
        }
    }
}

impl Default for Smoothing {
    fn default() -> Self {
        Self::new()
    }
}

/// The settings that both ends must share.
impl fmt::Display for Smoothing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.interpolates {
            return f.write_str("no smoothing");
        }
        write!(f, "extrapolation for {} s", self.extrapolation.seconds)?;
        self.extrapolation.distance.map_or(Ok(()), |distance| write!(f, " within {distance}"))?;
        write!(f, ", blending back in {} s", self.blend_back.as_secs_f64())?;
        self.snap_distance.map_or(Ok(()), |distance| write!(f, ", snapping beyond {distance}"))
    }
}
