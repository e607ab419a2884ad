//! The character as a [`Simulation`], and its step for a simulation of the game's own.

use std::sync::PoisonError;

use tickwire_replication::Tick;

use crate::{
    character::{
        definition::Character, event::CharacterEvent, input::CharacterInput, state::CharacterState,
        step::Step,
    },
    collision::queries::Collision,
    placement::Placement,
    pose::Pose,
    posture::Posture,
    shared_settings::SharedSettings,
    simulation::{Context, Simulation},
};

/// The most skipped ticks that are made up for.
const MAX_SKIPPED: u64 = 512;

impl Character {
    /// Makes one move in the game's own way. The character is carried by its base and pushed out of
    /// what overlaps it; then `script` moves it; then it takes its new base. A ragdoll, or a
    /// character on an unknown base, does none of that.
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

    /// Carries and pushes the character through the ticks that it has missed, at which it does
    /// nothing itself. A step looks back one tick only, so a longer skip could otherwise take a
    /// rider through a wall, or a moving body past a character that it should have pushed.
    fn catch_up<W: Collision + ?Sized, E: From<CharacterEvent>>(
        &self,
        state: &mut CharacterState,
        context: &Context<'_, W>,
        events: &mut Vec<E>,
    ) {
        let report = &mut |event| events.push(E::from(event));
        for ago in (1..=context.skipped.min(MAX_SKIPPED).min(context.tick.get())).rev() {
            let tick = Tick::new(context.tick.get() - ago);
            let missed = Context::new(&context.world as &dyn Collision, tick, context.duration);
            match Step::begin(self, state, &missed, report) {
                Some(step) => step.finish(),
                None => return,
            }
        }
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
        CharacterInput::neutral(last.aim, last.crouch())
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
