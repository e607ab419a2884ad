//! All that a character's step changes.

use std::time::Duration;

use tickwire_replication::Wire;

use crate::{
    character::{
        clip_id::ClipId,
        input::{Aim, CharacterInput},
    },
    collision::queries::BodyId,
    vector::Vector,
};

/// The largest speed that a state holds, in the game's units.
pub(super) const MAX_SPEED: f64 = 1e6;

/// How a character moves.
#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// On a floor. Without one it falls.
    Walking,
    /// Under gravity, until it lands.
    #[default]
    Falling,
    /// Free of gravity, along the aim. Only the game starts and ends this mode, not an input.
    Flying,
    /// Physics has the body, and the step does nothing until
    /// [`Character::get_up`](super::Character::get_up).
    Ragdoll,
    /// A mode of the game's own, in which only [`Step::slide`](super::Step::slide) moves it.
    Custom(u8),
}

/// A base and a position on it, which mean nothing apart.
#[derive(Wire, Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Place {
    pub base: Option<BodyId>,
    /// The centre of the lower half sphere. Unlike the feet, it stays put on a base that tilts.
    #[wire(step = 0.0001)]
    pub anchor: [f64; 3],
}

impl Place {
    /// Keeps the anchor within what its encoding holds.
    pub fn new(base: Option<BodyId>, anchor: [f64; 3]) -> Self {
        Self { base, anchor: anchor.map(|part| part.clamp(-1e10, 1e10)) }
    }

    pub fn in_world(anchor: Vector) -> Self {
        Self::new(None, anchor.0)
    }
}

#[derive(Wire, Clone, Copy, Debug, PartialEq)]
pub(super) struct Playing {
    pub clip: ClipId,
    #[wire(varint)]
    pub micros: u32,
}

/// A character's state, to a ten-thousandth of the game's unit of length.
///
/// On a moving base it is relative to that base, so a rider at rest has the same state at every
/// tick. [`Character::view`](super::Character::view) says where that is in the world.
#[derive(Wire, Clone, Debug, PartialEq)]
pub struct CharacterState {
    pub(super) place: Place,
    /// Along the world's axes, but less the base's own velocity.
    #[wire(step = 0.0001)]
    pub(super) velocity: [f64; 3],
    pub(super) aim: Aim,
    /// What bases and clips have added to the yaw, less the present base's heading.
    #[wire(angle, bits = 24)]
    pub(super) turn: f64,
    pub(super) mode: Mode,
    pub(super) crouched: bool,
    /// The press that is being held has had its jump.
    pub(super) jump_spent: bool,
    pub(super) playing: Option<Playing>,
    #[wire(varint)]
    pub(super) speed_percent: u16,
}

/// Falling, at about the origin. [`Character::spawn`](super::Character::spawn) gives a position.
impl Default for CharacterState {
    fn default() -> Self {
        Self {
            place: Place::default(),
            velocity: [0.0; 3],
            aim: Aim::default(),
            turn: 0.0,
            mode: Mode::Falling,
            crouched: false,
            jump_spent: false,
            playing: None,
            speed_percent: 100,
        }
    }
}

impl CharacterState {
    /// How the character moves.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Changes the mode. [`Mode::Ragdoll`] also ends a clip.
    pub fn set_mode(&mut self, mode: Mode) {
        self.mode = mode;
        if mode == Mode::Ragdoll {
            self.stop_clip();
        }
    }

    /// The moving body that the position and the velocity are relative to.
    pub fn base(&self) -> Option<BodyId> {
        self.place.base
    }

    /// The velocity along the world's axes, less that of the base. It is level while walking.
    pub fn velocity(&self) -> [f64; 3] {
        self.velocity
    }

    /// Sets the [velocity](Self::velocity). It is cut to a million units a second. A move server
    /// refuses one that is not finite.
    pub fn set_velocity(&mut self, velocity: [f64; 3]) {
        let velocity = Vector(velocity);
        self.velocity =
            if velocity.is_finite() { velocity.clamp_length(MAX_SPEED) } else { velocity }.0;
    }

    /// Adds to the velocity and leaves the ground, as a knock-back does. It ends a clip.
    pub fn launch(&mut self, velocity: [f64; 3]) {
        self.set_velocity((Vector(self.velocity) + Vector(velocity)).0);
        self.stop_clip();
        if self.mode == Mode::Walking {
            self.mode = Mode::Falling;
        }
    }

    /// The input that leaves its aim and its crouch as they are.
    pub(crate) fn neutral_input(&self) -> CharacterInput {
        CharacterInput::neutral(self.aim, self.crouched)
    }

    /// Whether the capsule has its crouched height.
    pub fn is_crouched(&self) -> bool {
        self.crouched
    }

    /// What the top speeds are multiplied by.
    pub fn speed_factor(&self) -> f64 {
        f64::from(self.speed_percent) / 100.0
    }

    /// Sets the [speed factor](Self::speed_factor), in hundredths from 0 to 655, as for a buff.
    pub fn set_speed_factor(&mut self, factor: f64) {
        self.speed_percent = (factor * 100.0).round() as u16;
    }

    /// The clip that is playing, and how far it has got.
    pub fn clip(&self) -> Option<(ClipId, Duration)> {
        self.playing.map(|playing| (playing.clip, Duration::from_micros(playing.micros.into())))
    }

    /// Starts any registered clip from its beginning. The next step drops one that is not registered.
    pub fn play(&mut self, clip: ClipId) {
        self.playing = Some(Playing { clip, micros: 0 });
    }

    /// Ends the clip early, with no event.
    pub fn stop_clip(&mut self) {
        self.playing = None;
    }
}
