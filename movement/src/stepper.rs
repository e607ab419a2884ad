//! The one way in which a move is made: on the server, in prediction and in a replay.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use tickwire_replication::{
    Protocol, Tick, Wire,
    codec::{BitWriter, DecodeError, EncodeError, Lossless, decode},
};

use crate::{
    Context, MoveError, MoveNumber, Movement, Pose, SharedSettings, Simulation,
    limits::{MAX_STATE_BYTES, MAX_TICK_LAG, MAX_TICK_LEAD},
    movement::Settings,
    section_user::SectionUser,
    shared_settings::Setting,
    wire::{InputFormat, Packed},
};

/// An actor after a move.
#[derive(Clone)]
pub(crate) struct Progress<T> {
    pub state: T,
    pub number: MoveNumber,
    pub tick: Tick,
}

pub(crate) struct Outcome<S: Simulation> {
    pub after: Progress<S::State>,
    pub events: Vec<S::Event>,
    /// Whether the move changed nothing and reported nothing.
    pub is_still: bool,
    /// Why the step's result was thrown away.
    pub misfit: Option<EncodeError>,
}

pub(crate) struct Stepper<S: Simulation> {
    pub simulation: Arc<S>,
    pub settings: Settings,
    pub user: SectionUser,
    /// The length of a move.
    pub duration: Duration,
    format: InputFormat<S::Input>,
    /// The encoding of the state that was rounded last.
    encoded: Vec<u8>,
}

impl<S: Simulation> Stepper<S> {
    pub fn new(movement: &Movement<S>, protocol: &Protocol) -> Result<Self, MoveError> {
        let Movement { simulation, input: format, settings } = movement.clone();
        settings.check()?;
        let duration = protocol.duration_of(1);
        let user = SectionUser::new(settings.name.clone(), movement.format());
        let stepper = Self { simulation, settings, user, duration, format, encoded: Vec::new() };
        stepper.prepare(S::Input::default())?;
        Ok(stepper)
    }

    /// The whole number of moves that is nearest to a time.
    pub fn moves_in(&self, time: Duration) -> u64 {
        time.div_duration_f64(self.duration).round() as u64
    }

    pub fn check_every(&self) -> u64 {
        self.moves_in(self.settings.check_interval).max(1)
    }

    /// An input as it is sent, and as it is stepped with.
    pub fn prepare(&self, mut input: S::Input) -> Result<(Packed, S::Input), MoveError> {
        self.simulation.bound(&mut input);
        let packed = self.format.pack(&input).map_err(MoveError::Input)?;
        let input = self.admit(&packed).map_err(|error| MoveError::Input(unreadable(&error)))?;
        Ok((packed, input))
    }

    /// The input that what was sent stands for. Rounding may have taken it out of bounds again.
    pub fn admit(&self, packed: &Packed) -> Result<S::Input, DecodeError> {
        let mut input = self.format.unpack(packed)?;
        self.simulation.bound(&mut input);
        Ok(input)
    }

    /// The input of a player who lets go after `last`.
    pub fn neutral(&self, last: &S::Input) -> S::Input {
        self.prepare(self.simulation.neutral(last)).map(|(_, input)| input).unwrap_or_default()
    }

    /// Passes a state through its encoding.
    pub fn round(&mut self, state: &S::State) -> Result<S::State, EncodeError> {
        self.encoded.clear();
        let mut writer = BitWriter::appending(&mut self.encoded);
        state.write_wire(&Lossless, &mut writer)?;
        match writer.finish()? {
            length if length <= MAX_STATE_BYTES => {
                decode(&self.encoded).map_err(|error| unreadable(&error))
            }
            length => Err(EncodeError::new(format!(
                "{length} bytes are over the limit of {MAX_STATE_BYTES}"
            ))),
        }
    }

    /// The bytes of the state that the last step gave.
    pub fn encoded(&self) -> &[u8] {
        &self.encoded
    }

    /// Makes the move after `before`. One whose result cannot be encoded changes nothing.
    pub fn step(
        &mut self,
        before: &Progress<S::State>,
        input: &S::Input,
        tick: Tick,
        world: &S::World<'_>,
    ) -> Outcome<S> {
        let (number, tick) = (before.number.after(1), tick.max(before.tick));
        let (mut state, mut events) = (before.state.clone(), Vec::new());
        let skipped = tick.since(before.tick + 1).min(self.moves_in(MAX_TICK_LAG + MAX_TICK_LEAD));
        let repeats_tick = tick == before.tick;
        let context =
            Context { skipped, repeats_tick, number, ..Context::new(world, tick, self.duration) };
        self.simulation.step(&mut state, input, &context, &mut events);
        let (state, misfit) = match self.round(&state) {
            Ok(state) => (state, None),
            Err(error) => {
                events.clear();
                self.encoded.clear();
                (before.state.clone(), Some(error))
            }
        };
        let is_still = events.is_empty() && state == before.state;
        Outcome { after: Progress { state, number, tick }, events, is_still, misfit }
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

    pub fn pose(&self, progress: &Progress<S::State>, world: &S::World<'_>) -> Option<Pose> {
        self.simulation.pose(&progress.state, world, progress.tick)
    }
}

fn unreadable(error: &DecodeError) -> EncodeError {
    EncodeError::new(error.problem().clone())
}
