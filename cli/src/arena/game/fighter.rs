//! What a player predicts: the library's character, with a trigger.

use tickwire::{
    Tick, Wire,
    movement::{
        Character, CharacterEvent, CharacterInput, CharacterState, Context, Pose, SharedSettings,
        Simulation, collision::Scene,
    },
};

use super::actors::WeaponKind;

/// How far above the feet shots start, and where they are aimed, in metres.
pub const CHEST: f64 = 1.2;

#[derive(Default)]
pub struct Fighter {
    pub character: Character,
}

/// The predicted state. Ammunition is left out: a client cannot predict its pickups, so each would cause a
/// correction.
#[derive(Wire, Clone, Debug, PartialEq)]
pub struct FighterState {
    pub body: CharacterState,
    /// The moves until the player can fire again.
    #[wire(varint)]
    reload: u16,
    /// The server sets this when the match is over.
    pub is_frozen: bool,
}

impl FighterState {
    pub fn new(body: CharacterState) -> Self {
        Self { body, reload: 0, is_frozen: false }
    }
}

#[derive(Wire, Clone, Default, PartialEq)]
pub struct FighterInput {
    pub body: CharacterInput,
    pub trigger: Option<WeaponKind>,
}

#[derive(Wire, Clone, Copy, PartialEq)]
pub enum FighterEvent {
    Body(CharacterEvent),
    Fired(WeaponKind),
}

impl From<CharacterEvent> for FighterEvent {
    fn from(event: CharacterEvent) -> Self {
        Self::Body(event)
    }
}

impl Simulation for Fighter {
    type State = FighterState;
    type Input = FighterInput;
    type Event = FighterEvent;
    type World<'a> = Scene;

    fn step(
        &self,
        state: &mut FighterState,
        input: &FighterInput,
        context: &Context<Scene>,
        events: &mut Vec<FighterEvent>,
    ) {
        if state.is_frozen {
            return;
        }
        let body = &mut state.body;
        self.character.step_with(body, context, events, |step| step.control(&input.body));

        state.reload = state.reload.saturating_sub(1);
        if let Some(weapon) = input.trigger.filter(|_| state.reload == 0) {
            let seconds = if weapon == WeaponKind::Rifle { 0.25 } else { 1.0 };
            state.reload = (seconds / context.duration.as_secs_f64()).ceil() as u16;
            events.push(FighterEvent::Fired(weapon));
        }
    }

    fn settings(&self, settings: &mut SharedSettings) {
        self.character.settings(settings);
    }

    fn bound(&self, input: &mut FighterInput) {
        self.character.bound(&mut input.body);
    }

    fn neutral(&self, last: &FighterInput) -> FighterInput {
        FighterInput { body: self.character.neutral(&last.body), trigger: None }
    }

    fn pose(&self, state: &FighterState, scene: &Scene, tick: Tick) -> Option<Pose> {
        self.character.pose(&state.body, scene, tick)
    }

    fn is_same_event(&self, predicted: &FighterEvent, replayed: &FighterEvent) -> bool {
        match (predicted, replayed) {
            (FighterEvent::Body(a), FighterEvent::Body(b)) => self.character.is_same_event(a, b),
            _ => predicted == replayed,
        }
    }
}
