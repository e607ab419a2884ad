//! The move history of the actor that a client controls: its predicted state, and the moves that
//! the server has not answered.

use std::collections::VecDeque;

use tickwire_replication::{Frame, Tick};

use crate::{
    client::{events::EventTracker, spawns::SpawnPreviews},
    error::MoveError,
    pose::Pose,
    simulation::{MoveNumber, Simulation},
    stats::MoveStats,
    stepper::{Snapshot, Stepper},
    wire::{
        input::PackedInput,
        moves::{Message, Move},
    },
};

/// The parts of a predictor that outlast a change of control, and that making a move uses.
pub(super) struct PredictionContext<S: Simulation> {
    pub stepper: Stepper<S>,
    pub event_tracker: EventTracker<S::Event>,
    pub spawns: SpawnPreviews<S>,
    /// The messages that have not been written to the move stream yet.
    pub unsent: Vec<Message>,
    pub stats: MoveStats,
    /// An error from this frame's moves, which `send` returns once they have been sent.
    pub error: Option<MoveError>,
}

/// One period of control over one actor.
pub(super) struct MoveHistory<S: Simulation> {
    /// The predicted state after the newest move.
    pub present: Snapshot<S::State>,
    /// The predicted state one move before `present`.
    pub previous: Snapshot<S::State>,
    /// The input and the tick of each unanswered move, oldest first, for a replay.
    unanswered_moves: VecDeque<(S::Input, Tick)>,
    pub last_input: S::Input,
    /// The first move of the current run of neutral moves that changed nothing.
    idle_since: Option<MoveNumber>,
}

impl<S: Simulation> MoveHistory<S> {
    pub fn new(start: Snapshot<S::State>) -> Self {
        let (unanswered_moves, last_input, idle_since) = Default::default();
        Self { present: start.clone(), previous: start, unanswered_moves, last_input, idle_since }
    }

    pub fn unanswered(&self) -> usize {
        self.unanswered_moves.len()
    }

    /// Whether the server has acknowledged an idle move, and so expects no more moves.
    pub fn is_idle_on_server(&self) -> bool {
        self.idle_since.is_some_and(|first| {
            self.present.number.0 - first.0 >= self.unanswered_moves.len() as u64
        })
    }

    /// Makes a move, saves it and queues it for sending. An idle move that the server does not
    /// expect only advances the tick.
    pub fn advance(
        &mut self,
        (packed, input): (PackedInput, S::Input),
        (tick, frame): (Tick, Option<Frame>),
        world: &S::World<'_>,
        context: &mut PredictionContext<S>,
    ) {
        let PredictionContext { stepper, event_tracker, spawns, unsent, stats, error } = context;
        let result = stepper.step(&self.present, &input, tick, world);
        let (number, tick) = (result.after.number, result.after.tick);
        let is_idle =
            result.is_unchanged && input == self.last_input && input == stepper.neutral(&input);
        if is_idle && self.is_idle_on_server() {
            event_tracker.cancel_unmatched(number);
            self.previous = self.present.clone();
            self.present.tick = tick;
            return;
        }
        self.idle_since = self.idle_since.or(Some(number)).filter(|_| is_idle);
        let pose = stepper.pose(&result.after, world);
        unsent.push(Message::Move(Move {
            input: packed,
            tick,
            frame: frame.filter(|_| !result.events.is_empty()),
            digest: Some(stepper.settings.check.digest(number, stepper.encoded(), pose)),
        }));
        spawns.predict(result.after.actor, number, &result.events, &stepper.simulation);
        let events = result.events.into_iter().map(|event| (number, event));
        event_tracker.predict(events.collect());
        event_tracker.expire(number);
        self.previous = std::mem::replace(&mut self.present, result.after);
        self.unanswered_moves.push_back((input.clone(), tick));
        self.last_input = input;
        stats.moves += 1;
        if let Some(encode_error) = result.encode_error {
            *error = Some(MoveError::Step(self.present.actor, encode_error.clone()));
            stats.misfit = Some(encode_error);
        }
    }

    /// Drops the unanswered moves up to `last`.
    pub fn acknowledge(&mut self, last: MoveNumber) {
        let remaining =
            self.present.number.0.saturating_sub(last.0).min(self.unanswered_moves.len() as u64);
        self.unanswered_moves.drain(..self.unanswered_moves.len() - remaining as usize);
    }

    /// Adopts the server's state, and replays the unanswered moves after it.
    pub fn correct(
        &mut self,
        server_state: Snapshot<S::State>,
        world: &S::World<'_>,
        context: &mut PredictionContext<S>,
    ) {
        let last = server_state.number;
        self.acknowledge(last);
        let (tick, mut events) = (self.present.tick, Vec::new());
        (self.previous, self.present, self.idle_since) = (server_state.clone(), server_state, None);
        for (input, tick) in &self.unanswered_moves {
            let result = context.stepper.step(&self.present, input, *tick, world);
            events.extend(result.events.into_iter().map(|event| (result.after.number, event)));
            self.previous = std::mem::replace(&mut self.present, result.after);
        }
        // An idle actor's tick advances without moves, so the replay may end at an earlier one.
        self.present.tick = self.present.tick.max(tick);
        context.stats.replayed += self.unanswered_moves.len() as u64;
        context.event_tracker.on_correction(last, events);
    }

    /// The poses before and after the last move.
    pub fn last_move_poses(&self, stepper: &Stepper<S>, world: &S::World<'_>) -> Option<[Pose; 2]> {
        Some([stepper.pose(&self.previous, world)?, stepper.pose(&self.present, world)?])
    }
}
