//! The [`Character`] type: its settings, its capsule, and placing a state.

use crate::{
    character::{
        clip::Clip,
        clip_id::ClipId,
        config::{Axes, CharacterConfig},
        error::CharacterError,
        input::CharacterInput,
        state::{CharacterState, Mode, Place},
        tuning::Tuning,
    },
    pose::Pose,
    vector::Vector,
};

/// A character's settings, and its step. The default has Unreal's figures in metres, with Y up.
///
/// ```
/// # #[cfg(feature = "parry")] {
/// use std::time::Duration;
/// use tickwire_movement::{collision::*, *};
/// use tickwire_replication::Tick;
///
/// let mut scene = Scene::new();
/// scene.add_fixed(Shape::cuboid([50.0, 0.5, 50.0])?, Pose::at([0.0, -0.5, 0.0]))?;
///
/// let character = Character::default();
/// let mut state = character.spawn([0.0; 3]);
/// let input = CharacterInput::new().with_stick(1.0, 0.0);
/// for tick in (1..=60).map(Tick::new) {
///     let context = Context::new(&scene as &dyn Collision, tick, Duration::from_secs(1) / 60);
///     character.step(&mut state, &input, &context, &mut Vec::new());
/// }
/// let [_, _, z] = character.view(&state, &scene, Tick::new(60)).unwrap().position;
/// assert!(z < -5.0);
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Character {
    pub(super) config: CharacterConfig,
    pub(super) axes: Axes,
}

impl Default for Character {
    fn default() -> Self {
        Self::new(CharacterConfig::new()).expect("the defaults are in range")
    }
}

impl Character {
    /// A character with these settings, or an error that names the first that is out of range.
    pub fn new(config: CharacterConfig) -> Result<Self, CharacterError> {
        config.check()?;
        Ok(Self { axes: config.axes(), config })
    }

    /// The speeds and rates that each step starts with.
    pub fn tuning(&self) -> &Tuning {
        &self.config.tuning
    }

    /// A new state with its feet at `position`. It falls from there, or lands at once.
    pub fn spawn(&self, position: [f64; 3]) -> CharacterState {
        let mut state = CharacterState::default();
        self.teleport(&mut state, position);
        state
    }

    /// Puts the feet at `position` in the world, at rest and on no base. A rider's yaw loses its
    /// base's heading; [`face`](Self::face) sets a new one. A move server refuses a position that is
    /// not finite.
    pub fn teleport(&self, state: &mut CharacterState, position: [f64; 3]) {
        state.place = Place { base: None, anchor: (Vector(position) + self.feet_to_anchor()).0 };
        state.velocity = [0.0; 3];
        if state.mode == Mode::Walking {
            state.mode = Mode::Falling;
        }
    }

    /// Ends [`Mode::Ragdoll`] with the feet at `position`. The character is crouched until a step
    /// finds room to stand.
    pub fn get_up(&self, state: &mut CharacterState, position: [f64; 3]) {
        self.teleport(state, position);
        (state.mode, state.crouched) = (Mode::Falling, true);
    }

    /// The offset from the feet to the anchor, which is the centre of the capsule's lower half
    /// sphere.
    pub(super) fn feet_to_anchor(&self) -> Vector {
        self.axes.up * (self.config.radius + self.config.skin)
    }

    /// The offset from the centre of the capsule's lower half sphere to that of the upper.
    pub(super) fn capsule_axis(&self, crouched: bool) -> Vector {
        let height = if crouched { self.config.crouched_height } else { self.config.height };
        self.axes.up * (height - 2.0 * self.config.radius)
    }

    pub(super) fn clip(&self, id: ClipId) -> Option<&Clip> {
        self.config.clips.iter().find(|(own, _)| *own == id).map(|(_, clip)| clip)
    }

    /// The clip that `input` asks for, if a player may start it.
    pub(super) fn requested_clip(&self, input: &CharacterInput) -> Option<ClipId> {
        input.clip().filter(|&id| self.clip(id).is_some_and(Clip::is_on_request))
    }

    /// What a base in this pose adds to its rider's yaw.
    pub(super) fn heading(&self, pose: &Pose) -> f64 {
        if self.config.turns_with_base { pose.heading(self.axes.up) } else { 0.0 }
    }
}
