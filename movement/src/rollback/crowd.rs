//! Ready-made characters that push each other.

use tickwire_replication::Tick;

use super::simulation::{Body, SharedSimulation};
use crate::{
    character::{Character, CharacterEvent, CharacterInput, body::CharacterBody},
    collision::queries::Collision,
    pose::Pose,
    shared_settings::SharedSettings,
    simulation::{Context, Simulation},
};

/// Characters that walk as a [`Character`] does, and push each other aside.
#[derive(Clone, Debug, Default)]
pub struct Crowd {
    character: Character,
}

impl Crowd {
    /// A crowd of this character.
    pub fn new(character: Character) -> Self {
        Self { character }
    }

    /// The character.
    pub fn character(&self) -> &Character {
        &self.character
    }

    /// A new body with its feet at `position`.
    pub fn spawn(&self, position: [f64; 3]) -> CharacterBody {
        CharacterBody::new(&self.character, self.character.spawn(position))
    }
}

impl SharedSimulation for Crowd {
    type State = CharacterBody;
    type Input = CharacterInput;
    type Event = CharacterEvent;
    type World<'a> = dyn Collision + 'a;

    fn step(&self, bodies: &mut [Body<Self>], context: &Context<'_, Self::World<'_>>) {
        let Self { character } = self;
        let view =
            |body: &Body<Self>| character.view(&body.state.state(), context.world, context.tick);
        let views: Vec<_> = bodies.iter().map(view).collect();
        let mut pushes =
            character.pushes(&Vec::from_iter(views.iter().flatten().copied())).into_iter();
        for (body, view) in bodies.iter_mut().zip(views) {
            let push = view.and_then(|_| pushes.next()).unwrap_or_default();
            // A character that nobody controls keeps its aim.
            let input = body.seat(0).copied();
            body.state.edit(|state| {
                let input = input.unwrap_or_else(|| state.neutral_input());
                character.step_with(state, context, &mut body.events, |step| {
                    step.push(push);
                    step.control(&input);
                });
            });
            body.state.place(character, context.world, context.tick);
        }
    }

    /// The jump button stays as it is, since holding it down gives no second jump.
    fn held(&self, input: &CharacterInput) -> CharacterInput {
        input.with_clip(None)
    }

    fn neutral(&self, last: &CharacterInput) -> CharacterInput {
        self.character.neutral(last)
    }

    fn has_press(&self, previous: &CharacterInput, input: &CharacterInput) -> bool {
        (input.jump() && !previous.jump())
            || (input.clip().is_some() && previous.clip() != input.clip())
    }

    fn bound(&self, input: &mut CharacterInput) {
        self.character.bound(input);
    }

    fn settings(&self, settings: &mut SharedSettings) {
        self.character.settings(settings);
    }

    fn pose(&self, body: &CharacterBody, world: &Self::World<'_>, tick: Tick) -> Option<Pose> {
        self.character.pose(&body.state(), world, tick)
    }

    fn is_same_event(&self, predicted: &CharacterEvent, replayed: &CharacterEvent) -> bool {
        self.character.is_same_event(predicted, replayed)
    }
}
