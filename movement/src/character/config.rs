//! A character's settings, and their limits.

use tickwire_replication::Axis;

use crate::{
    character::{
        clip::Clip,
        clip_id::ClipId,
        error::{CharacterError, check_range},
        tuning::Tuning,
    },
    shared_settings::SharedSettings,
    vector::Vector,
};

const MAX_SLOPE_DEGREES: f64 = 44.765;

/// The settings of a [`Character`](super::Character). Lengths are in the game's unit; the defaults
/// below are in metres.
///
/// ```
/// # use tickwire_movement::character::*;
/// let config = CharacterConfig::new().capsule(0.3, 1.8, 1.0).tune(|it| it.air_control = 0.3);
/// assert_eq!(Character::new(config)?.tuning().air_control, 0.3);
///
/// let error = Character::new(CharacterConfig::new().max_slope_degrees(90.0)).unwrap_err();
/// assert_eq!(error.to_string(), "max_slope_degrees: 90 is outside 1.0..=80.0");
/// # Ok::<(), CharacterError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct CharacterConfig {
    pub(super) radius: f64,
    pub(super) height: f64,
    pub(super) crouched_height: f64,
    pub(super) skin: f64,
    pub(super) step_height: f64,
    max_slope_degrees: f64,
    /// The least upward part of a floor's normal.
    pub(super) floor_cosine: f64,
    up: Axis,
    left_handed: bool,
    pub(super) turns_with_base: bool,
    pub(super) uncontrolled_physics: bool,
    pub(super) tuning: Tuning,
    pub(super) clips: Vec<(ClipId, Clip)>,
}

impl Default for CharacterConfig {
    fn default() -> Self {
        Self::new()
    }
}

impl CharacterConfig {
    /// Unreal's figures in metres, in a right-handed world with Y up.
    pub fn new() -> Self {
        Self::in_units(1.0)
    }

    /// The same figures in Unreal's own world: centimetres, left-handed, Z up.
    pub fn unreal() -> Self {
        Self::in_units(100.0).up(Axis::Z).left_handed(true)
    }

    fn in_units(metre: f64) -> Self {
        Self {
            radius: 0.34 * metre,
            height: 1.76 * metre,
            crouched_height: 0.8 * metre,
            skin: 0.01 * metre,
            step_height: 0.45 * metre,
            max_slope_degrees: MAX_SLOPE_DEGREES,
            floor_cosine: libm::cos(MAX_SLOPE_DEGREES.to_radians()),
            up: Axis::Y,
            left_handed: false,
            turns_with_base: true,
            uncontrolled_physics: false,
            tuning: Tuning::in_units(metre),
            clips: Vec::new(),
        }
    }

    /// The capsule's radius, and its whole height standing and crouched: 0.34, 1.76 and 0.8.
    pub fn capsule(self, radius: f64, height: f64, crouched_height: f64) -> Self {
        Self { radius, height, crouched_height, ..self }
    }

    /// The gap that the capsule keeps from surfaces, so that rounding never puts it inside one:
    /// 0.01. It lies between 0.002 and a tenth of the radius.
    pub fn skin(self, skin: f64) -> Self {
        Self { skin, ..self }
    }

    /// The highest ledge that the character walks up, or down without falling: 0.45.
    pub fn step_height(self, step_height: f64) -> Self {
        Self { step_height, ..self }
    }

    /// The steepest floor, in degrees: 44.765.
    pub fn max_slope_degrees(self, degrees: f64) -> Self {
        Self { max_slope_degrees: degrees, floor_cosine: libm::cos(degrees.to_radians()), ..self }
    }

    /// The axis that points up. Yaw is a rotation about it. At zero yaw the character faces:
    ///
    /// | Up | Right-handed | Left-handed |
    /// |---|---|---|
    /// | Y | -Z, with +X to its right | +Z, with +X to its right |
    /// | Z | +X, with -Y to its right | +X, with +Y to its right |
    /// | X | +Y, with -Z to its right | +Y, with +Z to its right |
    pub fn up(self, up: Axis) -> Self {
        Self { up, ..self }
    }

    /// Whether the world is left-handed, as Unreal's and Unity's are. A growing yaw then turns to
    /// the right, and otherwise to the left.
    pub fn left_handed(self, left_handed: bool) -> Self {
        Self { left_handed, ..self }
    }

    /// Whether a rotating base turns its rider, besides carrying it. It does by default.
    pub fn turns_with_base(self, turns_with_base: bool) -> Self {
        Self { turns_with_base, ..self }
    }

    /// Whether a character that nobody controls still falls and is pushed. By default it is not.
    pub fn uncontrolled_physics(self, uncontrolled_physics: bool) -> Self {
        Self { uncontrolled_physics, ..self }
    }

    /// Changes speeds and rates.
    pub fn tune(mut self, change: impl FnOnce(&mut Tuning)) -> Self {
        change(&mut self.tuning);
        self
    }

    /// Registers a clip of root motion.
    pub fn clip(mut self, id: ClipId, clip: Clip) -> Self {
        self.clips.push((id, clip));
        self
    }

    pub(super) fn check(&self) -> Result<(), CharacterError> {
        check_range("radius", self.radius, 0.02..=1e4)?;
        check_range("height", self.height, 2.0 * self.radius..=1e5)?;
        check_range("crouched_height", self.crouched_height, 2.0 * self.radius..=self.height)?;
        check_range("skin", self.skin, 0.002..=self.radius / 10.0)?;
        check_range("step_height", self.step_height, 0.0..=self.height)?;
        check_range("max_slope_degrees", self.max_slope_degrees, 1.0..=80.0)?;
        for (name, value) in { self.tuning }.fields() {
            check_range(name, *value, 0.0..=Tuning::MAX)?;
        }
        for (at, (id, _)) in self.clips.iter().enumerate() {
            if self.clips[..at].iter().any(|(other, _)| other == id) {
                return Err(CharacterError::DuplicateClip(*id));
            }
        }
        Ok(())
    }

    /// Lists every setting but `uncontrolled_physics`, which only the server uses.
    pub(super) fn list(&self, settings: &mut SharedSettings) {
        settings.add("radius", self.radius);
        settings.add("height", self.height);
        settings.add("crouched_height", self.crouched_height);
        settings.add("skin", self.skin);
        settings.add("step_height", self.step_height);
        settings.add("max_slope_degrees", self.max_slope_degrees);
        settings.add("up", self.up);
        settings.add("left_handed", self.left_handed);
        settings.add("turns_with_base", self.turns_with_base);
        for (name, value) in { self.tuning }.fields() {
            settings.add(name, value);
        }
        for (id, clip) in &self.clips {
            settings.add(format!("clip {}", id.get()), format_args!("{}", clip.summary()));
        }
    }

    pub(super) fn axes(&self) -> Axes {
        let [x, y, z] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(Vector);
        let (up, forward) = match self.up {
            Axis::X => (x, y),
            Axis::Y => (y, if self.left_handed { z } else { -z }),
            Axis::Z => (z, x),
        };
        let right = if self.left_handed { up.cross(forward) } else { forward.cross(up) };
        Axes { forward, right, up }
    }
}

/// The character's own directions in the world.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axes {
    pub forward: Vector,
    pub right: Vector,
    pub up: Vector,
}

impl Axes {
    pub fn turned(self, yaw: f64) -> Self {
        let (sine, cosine) = libm::sincos(yaw);
        let turn = |level: Vector| level * cosine + self.up.cross(level) * sine;
        Self { forward: turn(self.forward), right: turn(self.right), ..self }
    }

    /// Only the forward direction tilts, so that rising stays vertical.
    pub fn pitched(self, pitch: f64) -> Self {
        let (sine, cosine) = libm::sincos(pitch);
        Self { forward: self.forward * cosine + self.up * sine, ..self }
    }

    pub fn combine(self, [forward, right, up]: [f64; 3]) -> Vector {
        self.forward * forward + self.right * right + self.up * up
    }
}
