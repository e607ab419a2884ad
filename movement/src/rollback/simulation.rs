//! What is predicted together: bodies, their inputs, and the step that moves them all.

use std::time::Duration;

use tickwire_replication::{Client, NetId, Tick, Wire};

use super::body::BodyOf;
use crate::{placement::Placed, pose::Pose, shared_settings::SharedSettings, simulation::Context};

/// The default guess holds a player's last input for this long.
const HOLD_TIME: Duration = Duration::from_millis(700);

/// A body of the simulation `S`.
pub type Body<S> = BodyOf<
    <S as SharedSimulation>::State,
    <S as SharedSimulation>::Input,
    <S as SharedSimulation>::Event,
>;

/// Bodies that move together. The value holds settings only, which are alike on every end.
///
/// Each state is rounded as replication rounds it after every step, on both ends. So give its fields
/// fine steps, such as a millimetre.
pub trait SharedSimulation: Sized + Send + Sync + 'static {
    /// All that a step changes of one body. It is the body's replicated type.
    type State: Placed;
    /// What a player does in one tick. The default is hands off.
    type Input: Wire + Clone + Default + PartialEq + Send + Sync + 'static;
    /// What a step reports of a body for the game to show or act on: a touch, a goal.
    type Event: Wire + Clone + PartialEq + Send + Sync + 'static;
    /// What a step reads of the game, borrowed for that call only.
    type World<'a>: ?Sized;

    /// Moves the bodies by one tick. It must depend on its arguments alone.
    ///
    /// The server passes all bodies, and a client those that it predicts. They are in the same order on
    /// both.
    fn step(&self, bodies: &mut [Body<Self>], context: &Context<'_, Self::World<'_>>);

    /// What is left of an input while the player changes nothing: its sticks and the buttons that are
    /// held down, but no press that acts each time it is there, such as one that fires.
    fn held(&self, input: &Self::Input) -> Self::Input;

    /// The input of a player who has let go after `last`.
    fn neutral(&self, last: &Self::Input) -> Self::Input {
        let _ = last;
        Self::Input::default()
    }

    /// The input of a player whose last known one is `age` old. A client guesses the others' inputs so,
    /// and the server those that are late. The default is [`held`](Self::held) for 0.7 s, and then
    /// [`neutral`](Self::neutral).
    fn guess(&self, last: &Self::Input, age: Duration) -> Self::Input {
        if age <= HOLD_TIME { self.held(last) } else { self.neutral(last) }
    }

    /// Whether `input`, which follows `previous`, has a press. One that reaches the server late still
    /// happens, once. The default is whether [`held`](Self::held) takes anything away.
    fn has_press(&self, previous: &Self::Input, input: &Self::Input) -> bool {
        let _ = previous;
        self.held(input) != *input
    }

    /// Brings an input within what an honest player can do, beyond the ranges of its encoding.
    fn bound(&self, input: &mut Self::Input) {
        let _ = input;
    }

    /// Lists the values in `self` that a step depends on. A client on which one differs is refused,
    /// with the name of that setting.
    fn settings(&self, settings: &mut SharedSettings) {
        let _ = settings;
    }

    /// Where a state is at `tick`: in the world, or on the actor that it is attached to. The default is
    /// its placement's own pose, so only a state that stands on a world's moving body needs another.
    fn pose(&self, state: &Self::State, world: &Self::World<'_>, tick: Tick) -> Option<Pose> {
        let _ = (world, tick);
        state.placement().local()
    }

    /// For a body that keeps some of its state in subobjects: fills the state's skipped fields with what
    /// the client has of those at `tick`. The game itself rounds them in its step, and sets them on the server.
    fn read_subobjects(&self, state: &mut Self::State, client: &Client, actor: NetId, tick: Tick) {
        let _ = (state, client, actor, tick);
    }

    /// Whether two states agree in what [`read_subobjects`](Self::read_subobjects) fills.
    fn are_subobjects_equal(&self, predicted: &Self::State, confirmed: &Self::State) -> bool {
        let _ = (predicted, confirmed);
        true
    }

    /// Whether an event of a replay, or of the server, is one that was predicted of the same body,
    /// perhaps a few ticks off. The default asks that they be equal.
    fn is_same_event(&self, predicted: &Self::Event, replayed: &Self::Event) -> bool {
        predicted == replayed
    }
}
