//! The one way in which a move is made: on the server, in prediction and in a replay.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use tickwire_replication::{
    NetId, Tick,
    codec::{DecodeError, EncodeError},
};

use crate::{
    error::MoveError,
    limits::{MAX_TICK_LAG, MAX_TICK_LEAD},
    pose::Pose,
    section_user::SectionUser,
    settings::MovementSettings,
    shared_settings::{Setting, SharedSettings},
    simulation::{Context, MoveNumber, Simulation},
    wire::{
        finite::round,
        input::{InputFormat, PackedInput},
        row_format::RowFormat,
    },
};

/// An actor's state after a move, with that move's number and tick.
#[derive(Clone)]
pub(crate) struct Snapshot<T> {
    pub actor: NetId,
    pub state: T,
    pub number: MoveNumber,
    pub tick: Tick,
}

pub(crate) struct StepResult<S: Simulation> {
    pub after: Snapshot<S::State>,
    pub events: Vec<S::Event>,
    /// Whether the move changed nothing and reported nothing.
    pub is_unchanged: bool,
    /// What the step made that does not fit its encoding, and was left out.
    pub encode_error: Option<EncodeError>,
}

/// Runs a simulation's step, and rounds its input and state as the wire does, so that both ends get
/// the same bits.
pub(crate) struct Stepper<S: Simulation> {
    pub simulation: Arc<S>,
    pub settings: MovementSettings,
    pub user: SectionUser,
    /// The length of a move.
    pub duration: Duration,
    input_format: InputFormat<S::Input>,
    state_format: RowFormat<S::State>,
    /// The encoding of the state that was rounded last.
    encoded: Vec<u8>,
}

impl<S: Simulation> Stepper<S> {
    pub fn new(
        simulation: Arc<S>,
        (input_format, state_format): (InputFormat<S::Input>, RowFormat<S::State>),
        settings: MovementSettings,
        user: SectionUser,
        duration: Duration,
    ) -> Result<Self, MoveError> {
        settings.check()?;
        let encoded = Vec::new();
        let stepper =
            Self { simulation, settings, user, duration, input_format, state_format, encoded };
        stepper.prepare_clamped(S::Input::default()).map_err(MoveError::Input)?;
        Ok(stepper)
    }

    /// The whole number of moves that is nearest to a time.
    pub fn moves_in(&self, time: Duration) -> u64 {
        time.div_duration_f64(self.duration).round() as u64
    }

    /// One move in this many is checked.
    pub fn check_every(&self) -> u64 {
        self.moves_in(self.settings.check_interval).max(1)
    }

    /// The game's input as it is sent, and as it is stepped with. It fails if a field does not fit.
    pub fn prepare(&self, input: &S::Input) -> Result<(PackedInput, S::Input), EncodeError> {
        self.input_format.prepare(input, |it| self.simulation.bound(it))
    }

    /// Prepares an input that does not fit, with its faulty fields as in `last_good`.
    pub fn prepare_repaired(
        &self,
        input: &S::Input,
        last_good: &S::Input,
    ) -> Result<(PackedInput, S::Input), EncodeError> {
        let repaired =
            self.input_format.prepare_repaired(input, last_good, |it| self.simulation.bound(it));
        repaired.map_or_else(|| self.prepare_neutral(last_good), Ok)
    }

    /// Prepares the input of a player who lets go after `last`.
    pub fn prepare_neutral(&self, last: &S::Input) -> Result<(PackedInput, S::Input), EncodeError> {
        let neutral = self.prepare_clamped(self.simulation.neutral(last));
        neutral.or_else(|_| self.prepare_clamped(S::Input::default()))
    }

    fn prepare_clamped(&self, input: S::Input) -> Result<(PackedInput, S::Input), EncodeError> {
        self.input_format.prepare_clamped(input, |it| self.simulation.bound(it))
    }

    /// The input that a packed one stands for.
    pub fn unpack_input(&self, packed: &PackedInput) -> Result<S::Input, DecodeError> {
        self.input_format.unpack(packed, |it| self.simulation.bound(it))
    }

    /// The input of a player who lets go after `last`.
    pub fn neutral(&self, last: &S::Input) -> S::Input {
        self.prepare_neutral(last).map(|(_, input)| input).unwrap_or_default()
    }

    /// Passes a state through its encoding.
    pub fn round(&mut self, state: &S::State) -> Result<S::State, EncodeError> {
        round(state, &mut self.encoded)
    }

    /// The bytes of the state that the last step gave.
    pub fn encoded(&self) -> &[u8] {
        &self.encoded
    }

    /// Makes the move after `before`. A field that no longer fits its encoding keeps its value from
    /// `before`, and an event that does not fit is left out.
    pub fn step(
        &mut self,
        before: &Snapshot<S::State>,
        input: &S::Input,
        tick: Tick,
        world: &S::World<'_>,
    ) -> StepResult<S> {
        let (number, tick) = (before.number.after(1), tick.max(before.tick));
        let (mut state, mut events) = (before.state.clone(), Vec::new());
        let skipped = tick.since(before.tick + 1).min(self.moves_in(MAX_TICK_LAG + MAX_TICK_LEAD));
        let repeats_tick = tick == before.tick;
        let context = Context {
            actor: Some(before.actor),
            skipped,
            repeats_tick,
            number,
            ..Context::new(world, tick, self.duration)
        };
        self.simulation.step(&mut state, input, &context, &mut events);
        let mut encode_error = None;
        events.retain(|event| {
            round(event, &mut self.encoded).map_err(|error| encode_error = Some(error)).is_ok()
        });
        let state = self.round(&state).unwrap_or_else(|error| {
            encode_error = Some(error);
            let repaired =
                self.state_format.repair(&state, &before.state, |it| round(it, &mut self.encoded));
            repaired.unwrap_or_else(|| {
                self.encoded.clear();
                before.state.clone()
            })
        });
        let is_unchanged = events.is_empty() && state == before.state;
        StepResult {
            after: Snapshot { actor: before.actor, state, number, tick },
            events,
            is_unchanged,
            encode_error,
        }
    }

    /// The settings of the characters that a neutral step from `state` uses, less those that the
    /// simulation lists. The handshake has not compared these.
    pub fn unlisted_settings(
        &self,
        state: &S::State,
        tick: Tick,
        world: &S::World<'_>,
    ) -> Vec<Setting> {
        let (used, mut listed) = (Mutex::default(), SharedSettings::default());
        let context =
            Context { settings_used: Some(&used), ..Context::new(world, tick, self.duration) };
        let input = self.neutral(&S::Input::default());
        self.simulation.step(&mut state.clone(), &input, &context, &mut Vec::new());
        self.simulation.settings(&mut listed);
        let SharedSettings(mut used) = used.into_inner().unwrap_or_else(PoisonError::into_inner);
        used.retain(|setting| !listed.0.contains(setting));
        used
    }

    pub fn pose(&self, snapshot: &Snapshot<S::State>, world: &S::World<'_>) -> Option<Pose> {
        self.simulation.pose(&snapshot.state, world, snapshot.tick)
    }
}
