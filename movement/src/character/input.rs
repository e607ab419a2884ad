//! What a player does in one move, in as few bits as will do.

use std::f64::consts::FRAC_PI_2;

use tickwire_replication::Wire;

use crate::{
    character::{angle::Angle, clip_id::ClipId},
    vector::Vector,
};

/// The stick's code at full deflection. There is one more, so that a full diagonal can round outward.
const FULL: f64 = 14.0;

/// Full deflection in any direction has at least the length [`FULL`] when scaled by this and rounded.
const FULL_BEFORE_ROUNDING: f64 = 14.9;

/// One move's input: a stick, an aim, and buttons. Values are rounded as they are set, so any float
/// is harmless, and NaN counts as zero.
///
/// ```
/// # use tickwire_movement::CharacterInput;
/// # use tickwire_replication::codec::encode_delta;
/// let before = CharacterInput::new().with_stick(1.0, 0.0).with_aim(0.5, 0.0);
/// let after = before.with_aim(0.51, -0.002);
/// assert_eq!(encode_delta(&after, &before)?.len(), 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct CharacterInput {
    pub(super) aim: Aim,
    /// Apart from the aim, so that one bit says that none of it has changed.
    keys: Keys,
}

#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Keys {
    #[wire(range = -15..=15)]
    forward: i8,
    #[wire(range = -15..=15)]
    right: i8,
    #[wire(range = -15..=15)]
    rise: i8,
    jump: bool,
    crouch: bool,
    clip: Option<ClipId>,
}

impl CharacterInput {
    /// Hands off, aiming level at zero yaw.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the stick, relative to where the character faces. A length of one is full speed, and a
    /// longer stick gives no more. It has 14 steps each way.
    pub fn with_stick(mut self, forward: f64, right: f64) -> Self {
        let finite = |part: f64| if part.is_nan() { 0.0 } else { part.clamp(-1e9, 1e9) };
        let stick = Vector([finite(forward), finite(right), 0.0]);
        let scale =
            if stick.length() < 0.99 { FULL } else { FULL_BEFORE_ROUNDING / stick.length() };
        [self.keys.forward, self.keys.right, _] = (stick * scale).0.map(|part| part.round() as i8);
        self
    }

    /// Sets how hard a flying character climbs, from -1 to 1.
    pub fn with_rise(mut self, rise: f64) -> Self {
        self.keys.rise = (rise.clamp(-1.0, 1.0) * FULL).round() as i8;
        self
    }

    /// Sets the aim in radians, to 14 bits of a turn. The pitch is positive upward, and stops at the
    /// vertical. The yaw leaves out what bases and clips have
    /// [turned](super::CharacterView::turn) the character by.
    pub fn with_aim(self, yaw: f64, pitch: f64) -> Self {
        let pitch = Angle::new(pitch.clamp(-FRAC_PI_2, FRAC_PI_2));
        Self { aim: Aim { yaw: Angle::new(yaw), pitch }, ..self }
    }

    /// Sets whether the jump button is down. One press is one jump.
    pub fn with_jump(mut self, jump: bool) -> Self {
        self.keys.jump = jump;
        self
    }

    /// Sets whether the player wants to be crouched.
    pub fn with_crouch(mut self, crouch: bool) -> Self {
        self.keys.crouch = crouch;
        self
    }

    /// Asks for a clip that may be played [on request](super::Clip::on_request).
    pub fn with_clip(mut self, clip: Option<ClipId>) -> Self {
        self.keys.clip = clip;
        self
    }

    /// The stick's forward and right parts. Its length is at most one.
    pub fn stick(&self) -> [f64; 2] {
        let stick = Vector([self.keys.forward.into(), self.keys.right.into(), 0.0]);
        let [forward, right, _] = (stick * (1.0 / FULL)).clamp_length(1.0).0;
        [forward, right]
    }

    /// How hard to climb, from -1 to 1.
    pub fn rise(&self) -> f64 {
        (f64::from(self.keys.rise) / FULL).clamp(-1.0, 1.0)
    }

    /// The yaw in radians, within half a turn of zero.
    pub fn yaw(&self) -> f64 {
        self.aim.yaw.radians()
    }

    /// The pitch in radians, within a quarter turn of zero.
    pub fn pitch(&self) -> f64 {
        self.aim.pitch()
    }

    /// Whether the jump button is down.
    pub fn jump(&self) -> bool {
        self.keys.jump
    }

    /// Whether the player wants to be crouched.
    pub fn crouch(&self) -> bool {
        self.keys.crouch
    }

    /// The clip asked for.
    pub fn clip(&self) -> Option<ClipId> {
        self.keys.clip
    }

    pub(super) fn neutral(aim: Aim, crouch: bool) -> Self {
        Self { aim, keys: Keys { crouch, ..Keys::default() } }
    }

    /// What the setters could have made. The stick needs no bound, as its getter has one.
    pub(super) fn bounded(self) -> Self {
        self.with_aim(self.yaw(), self.pitch()).with_rise(self.rise())
    }
}

#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Aim {
    pub yaw: Angle,
    pitch: Angle,
}

impl Aim {
    pub fn pitch(self) -> f64 {
        self.pitch.radians().clamp(-FRAC_PI_2, FRAC_PI_2)
    }
}
