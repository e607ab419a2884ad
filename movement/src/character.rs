//! A capsule that walks, falls, jumps, crouches and flies, and rides what it stands on.
//!
//! [`Character`] is a [`Simulation`] as it is. A game that adds to it embeds [`CharacterState`] and
//! [`CharacterInput`] in its own, and calls [`Character::step_with`]. `docs/character.md` is the
//! manual.

mod air;
mod base;
mod bodies;
mod config;
mod control;
mod floor;
mod input;
mod mover;
mod planes;
mod root_motion;
mod state;
mod step;
mod tuning;
mod view;
mod walk;

pub use config::{CharacterConfig, CharacterError};
pub use input::CharacterInput;
pub use root_motion::{Clip, ClipId};
pub use state::{CharacterState, Mode};
pub use step::Step;
pub use tuning::Tuning;
pub use view::CharacterView;

use std::sync::PoisonError;

use tickwire_replication::{Tick, Wire};

use self::{config::Axes, state::Place};
use crate::{
    Context, Placement, Pose, Posture, SharedSettings, Simulation,
    collision::{BodyId, Collision, Vector},
};

/// What happened in a step.
#[derive(Wire, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum CharacterEvent {
    /// It left the ground by jumping.
    Jumped,
    /// A fall ended.
    #[non_exhaustive]
    Landed {
        /// How fast it came down, relative to what it landed on.
        speed: f64,
    },
    /// It lost its floor without jumping.
    Fell,
    /// The capsule became low.
    Crouched,
    /// The capsule became tall again.
    Stood,
    /// A clip of root motion began.
    ClipStarted(ClipId),
    /// A clip of root motion reached its end.
    ClipEnded(ClipId),
    /// There is no room for the capsule, in this step. It keeps out of fixed geometry if it can, and
    /// moving bodies pass through it.
    Crushed,
    /// The world has no pose for the character's base, so the step did nothing.
    BaseUnknown(BodyId),
}

/// Makes doctests of the manual's examples.
#[cfg(all(doctest, feature = "parry"))]
#[doc = include_str!("../../docs/character.md")]
struct Manual;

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
    config: CharacterConfig,
    axes: Axes,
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

    /// Makes one move in the game's own way. The character is carried by its base and pushed out of
    /// what overlaps it; then `script` moves it; then it takes its new base. In [`Mode::Ragdoll`], or
    /// on an unknown base, none of that happens.
    ///
    /// [`Simulation::step`] is this with a script that only calls [`Step::control`].
    pub fn step_with<W: Collision + ?Sized, E: From<CharacterEvent>>(
        &self,
        state: &mut CharacterState,
        context: &Context<'_, W>,
        events: &mut Vec<E>,
        script: impl FnOnce(&mut Step<'_>),
    ) {
        if let Some(used) = context.settings_used {
            self.settings(&mut used.lock().unwrap_or_else(PoisonError::into_inner));
        }
        self.catch_up(state, context, events);
        let report = &mut |event| events.push(E::from(event));
        let context = context.with_world(&context.world as &dyn Collision);
        if let Some(mut step) = Step::begin(self, state, &context, report) {
            script(&mut step);
            step.finish();
        }
    }

    /// From the floor under the capsule to the centre of its lower half sphere.
    fn feet_to_anchor(&self) -> Vector {
        self.axes.up * (self.config.radius + self.config.skin)
    }

    /// From the centre of the lower half sphere to that of the upper.
    fn spine(&self, crouched: bool) -> Vector {
        let height = if crouched { self.config.crouched_height } else { self.config.height };
        self.axes.up * (height - 2.0 * self.config.radius)
    }

    fn clip(&self, id: ClipId) -> Option<&Clip> {
        self.config.clips.iter().find(|(own, _)| *own == id).map(|(_, clip)| clip)
    }

    /// The clip that `input` asks for, if a player may start it.
    fn requested_clip(&self, input: &CharacterInput) -> Option<ClipId> {
        input.clip().filter(|&id| self.clip(id).is_some_and(Clip::is_on_request))
    }
}

impl Simulation for Character {
    type State = CharacterState;
    type Input = CharacterInput;
    type Event = CharacterEvent;
    type World<'a> = dyn Collision + 'a;

    fn step(
        &self,
        state: &mut CharacterState,
        input: &CharacterInput,
        context: &Context<'_, Self::World<'_>>,
        events: &mut Vec<CharacterEvent>,
    ) {
        self.step_with(state, context, events, |step| step.control(input));
    }

    fn settings(&self, settings: &mut SharedSettings) {
        self.config.list(settings);
    }

    fn bound(&self, input: &mut CharacterInput) {
        *input = input.bounded().with_clip(self.requested_clip(input));
    }

    /// Keeps the aim and the crouch.
    fn neutral(&self, last: &CharacterInput) -> CharacterInput {
        CharacterInput::hands_off(last.aim, last.crouch())
    }

    /// The feet, and the yaw.
    fn pose(&self, state: &CharacterState, world: &Self::World<'_>, tick: Tick) -> Option<Pose> {
        self.view(state, world, tick).map(|view| Pose::new(view.position, view.rotation))
    }

    fn replicated(
        &self,
        state: &CharacterState,
        world: &Self::World<'_>,
        tick: Tick,
    ) -> Option<(Placement, Posture)> {
        Character::replicated(self, state, world, tick)
    }

    /// A landing is the same one at any speed.
    fn is_same_event(&self, predicted: &CharacterEvent, replayed: &CharacterEvent) -> bool {
        use CharacterEvent::Landed;
        predicted == replayed || matches!((predicted, replayed), (Landed { .. }, Landed { .. }))
    }

    fn moves_uncontrolled(&self, state: &CharacterState) -> bool {
        self.config.uncontrolled_physics || state.playing.is_some()
    }
}
