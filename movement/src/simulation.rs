//! What is predicted: a state, an input, and the step from one state to the next.

use std::{sync::Mutex, time::Duration};

use tickwire_replication::{NetId, Tick, Wire};

use crate::{placement::Placement, pose::Pose, posture::Posture, shared_settings::SharedSettings};

/// Counts one actor's moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MoveNumber(pub(crate) u64);

impl MoveNumber {
    /// The number as an integer.
    pub const fn get(self) -> u64 {
        self.0
    }

    pub(crate) const fn after(self, moves: u64) -> Self {
        Self(self.0.saturating_add(moves))
    }
}

/// What a step knows beside its state and its input.
#[derive(Debug)]
#[non_exhaustive]
pub struct Context<'a, W: ?Sized> {
    /// The game's world.
    pub world: &'a W,
    /// The actor that moves. A step of [several bodies](crate::rollback) has none, and nor has the trial
    /// step with which control starts.
    pub actor: Option<NetId>,
    /// The server's tick whose poses the world's moving parts have at the end of this move. It
    /// usually grows by one with each move, but may stand still or skip.
    pub tick: Tick,
    /// How many ticks before that one the actor has missed: at most two seconds' worth. A step that
    /// collides with moving parts should make up for them, or a client can skip through one.
    pub skipped: u64,
    /// Whether the last move had this tick too, so that the moving parts have not moved since.
    pub repeats_tick: bool,
    /// The move's number.
    pub number: MoveNumber,
    /// The length of every move.
    pub duration: Duration,
    /// Where a character lists its settings, in the trial step with which control starts.
    pub(crate) settings_used: Option<&'a Mutex<SharedSettings>>,
}

impl<'a, W: ?Sized> Context<'a, W> {
    /// A context for calling a step directly, as in a test.
    pub fn new(world: &'a W, tick: Tick, duration: Duration) -> Self {
        let number = MoveNumber(tick.get());
        Self {
            world,
            actor: None,
            tick,
            skipped: 0,
            repeats_tick: false,
            number,
            duration,
            settings_used: None,
        }
    }

    /// The same context, after so many ticks without a move.
    #[must_use]
    pub fn after_skipping(self, skipped: u64) -> Self {
        Self { skipped, ..self }
    }

    /// The same context, for a move that has or has not the tick of the move before.
    #[must_use]
    pub fn repeating_tick(self, repeats_tick: bool) -> Self {
        Self { repeats_tick, ..self }
    }

    /// The same context with another world, such as the collision world within the game's own.
    pub fn with_world<V: ?Sized>(&self, world: &'a V) -> Context<'a, V> {
        let Self { actor, tick, skipped, repeats_tick, number, duration, settings_used, .. } =
            *self;
        Context { world, actor, tick, skipped, repeats_tick, number, duration, settings_used }
    }
}

/// Something that a player controls. The value holds settings only, which are alike on every end.
///
/// The input passes through its encoding before each step, and the state after it, on both ends.
pub trait Simulation: Send + Sync + 'static {
    /// All that a step changes.
    type State: Wire + Clone + PartialEq + Send + Sync + 'static;
    /// What the player does in one move. The default is hands off.
    type Input: Wire + Clone + Default + PartialEq + Send + Sync + 'static;
    /// What a step reports for the game to show or act on: a landing, a shot. The server sends its
    /// own to the client that controls the actor.
    type Event: Wire + Clone + PartialEq + Send + Sync + 'static;
    /// What a step reads of the game, borrowed for that call only.
    type World<'a>: ?Sized;

    /// Makes one move. It must depend on its arguments alone.
    fn step(
        &self,
        state: &mut Self::State,
        input: &Self::Input,
        context: &Context<'_, Self::World<'_>>,
        events: &mut Vec<Self::Event>,
    );

    /// Lists the values in `self` that a step depends on. A client on which one differs is refused,
    /// with the name of that setting.
    fn settings(&self, settings: &mut SharedSettings) {
        let _ = settings;
    }

    /// Brings an input within what an honest player can do, beyond the ranges of its encoding.
    fn bound(&self, input: &mut Self::Input) {
        let _ = input;
    }

    /// The input of a player who has let go after `last`. The server steps a silent client with it.
    fn neutral(&self, last: &Self::Input) -> Self::Input {
        let _ = last;
        Self::Input::default()
    }

    /// Where a state is in the world at `tick`. Drawing, smoothing and the check by tolerance need
    /// it. The default is nowhere.
    fn pose(&self, state: &Self::State, world: &Self::World<'_>, tick: Tick) -> Option<Pose> {
        let _ = (state, world, tick);
        None
    }

    /// What other players would be sent of a state. The predictor puts it into its client's
    /// recording, for a killcam. The default is the [pose](Self::pose), with no base or posture.
    fn replicated(
        &self,
        state: &Self::State,
        world: &Self::World<'_>,
        tick: Tick,
    ) -> Option<(Placement, Posture)> {
        Some((Placement::at(self.pose(state, world, tick)?), Posture::default()))
    }

    /// Whether an event of a replay, or of the server, is one that was predicted, perhaps a few moves
    /// off. The default asks that they be equal; leave out here what a correction may change a
    /// little.
    fn is_same_event(&self, predicted: &Self::Event, replayed: &Self::Event) -> bool {
        predicted == replayed
    }

    /// If an event spawns an actor, as firing a rocket does: where that is at `age`. The client then
    /// [draws](crate::Poses) it from the event on, until it has the actor that the server has
    /// [named](crate::MoveServer::confirm_spawn). The default is that no event does.
    fn spawn_pose(&self, event: &Self::Event, age: Duration) -> Option<Pose> {
        let _ = (event, age);
        None
    }

    /// Whether a state is stepped even though nobody controls it, as during root motion.
    fn moves_uncontrolled(&self, state: &Self::State) -> bool {
        let _ = state;
        false
    }
}
