//! The one way in which bodies are stepped: on the server, in prediction and in a replay.

use std::{sync::Arc, time::Duration};

use tickwire_replication::{
    NetId, Rounder, Tick,
    codec::{DecodeError, EncodeError},
};

use super::{
    settings::RollbackSettings,
    simulation::{Body, SharedSimulation},
};
use crate::{
    error::MoveError,
    section_user::SectionUser,
    simulation::Context,
    spawn::{BodyKey, SpawnKey},
    wire::{
        finite::round,
        input::{InputFormat, PackedInput},
    },
};

/// What a step did beside changing states.
pub(super) struct StepOutcome<E> {
    /// Each with the key and the actor of its body.
    pub events: Vec<(BodyKey, Option<NetId>, E)>,
    /// The keys of each new body's parent, and of the body.
    pub spawned: Vec<(BodyKey, SpawnKey)>,
    /// The actors of the bodies that are gone.
    pub despawned: Vec<NetId>,
    /// The last value that did not fit its encoding.
    pub error: Option<MoveError>,
}

/// Runs a simulation's step, and rounds its inputs and states as the wire does, so that both ends get
/// the same bits.
pub(super) struct BodyStepper<S: SharedSimulation> {
    pub simulation: Arc<S>,
    pub settings: RollbackSettings,
    pub user: SectionUser,
    /// The length of a tick.
    pub duration: Duration,
    pub rounder: Rounder<S::State>,
    input_format: InputFormat<S::Input>,
    /// The input of a player who has not had one yet.
    pub hands_off: (PackedInput, S::Input),
}

impl<S: SharedSimulation> BodyStepper<S> {
    pub fn new(
        simulation: Arc<S>,
        input_format: InputFormat<S::Input>,
        settings: RollbackSettings,
        user: SectionUser,
        duration: Duration,
    ) -> Result<Self, MoveError> {
        settings.check()?;
        let hands_off =
            input_format.prepare_clamped(S::Input::default(), |it| simulation.bound(it));
        let (rounder, hands_off) = (Rounder::new()?, hands_off.map_err(MoveError::Input)?);
        Ok(Self { simulation, settings, user, duration, rounder, input_format, hands_off })
    }

    /// The whole number of ticks that is nearest to a time.
    pub fn ticks_in(&self, time: Duration) -> u64 {
        time.div_duration_f64(self.duration).round() as u64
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
    ) -> (PackedInput, S::Input) {
        let repaired =
            self.input_format.prepare_repaired(input, last_good, |it| self.simulation.bound(it));
        repaired.unwrap_or_else(|| self.hands_off.clone())
    }

    /// The input that a packed one stands for.
    pub fn unpack(&self, packed: &PackedInput) -> Result<S::Input, DecodeError> {
        self.input_format.unpack(packed, |it| self.simulation.bound(it))
    }

    /// The input of a player whose last known one is so many ticks old.
    pub fn guess(&self, last: &S::Input, ticks: u64) -> S::Input {
        self.simulation
            .guess(last, self.duration.saturating_mul(ticks.try_into().unwrap_or(u32::MAX)))
    }

    /// The same, as the server sends it to others.
    pub fn prepare_guess(&self, last: &S::Input, ticks: u64) -> (PackedInput, S::Input) {
        let guess = self
            .input_format
            .prepare_clamped(self.guess(last, ticks), |it| self.simulation.bound(it));
        guess.unwrap_or_else(|_| self.hands_off.clone())
    }

    /// Steps `bodies`, which have their inputs and are in the order of their keys, to the end of `tick`.
    /// A field that no longer fits takes its value from the state that `before` gives, and an event that
    /// does not fit is left out.
    pub fn step(
        &mut self,
        bodies: &mut Vec<Body<S>>,
        (tick, world): (Tick, &S::World<'_>),
        before: impl Fn(&Body<S>) -> Option<S::State>,
    ) -> StepOutcome<S::Event> {
        self.simulation.step(bodies, &Context::new(world, tick, self.duration));
        let (events, spawned, despawned, error) = Default::default();
        let mut outcome = StepOutcome { events, spawned, despawned, error };
        let (mut new_bodies, mut bytes) = (Vec::new(), Vec::new());
        for body in bodies.iter_mut() {
            let (key, actor, mut misfit) = (body.key, body.actor, None);
            for event in body.events.drain(..) {
                match round(&event, &mut bytes) {
                    Ok(event) => outcome.events.push((key, actor, event)),
                    Err(error) => misfit = Some(error),
                }
            }
            for (count, mut state) in (0..).zip(body.spawns.drain(..)) {
                let spawn = SpawnKey::new(key, tick.get(), count);
                match self.rounder.round(&mut state) {
                    Ok(()) => {
                        outcome.spawned.push((key, spawn));
                        new_bodies.push(Body::<S>::with_key(spawn.into(), None, state));
                    }
                    Err(error) => misfit = Some(error),
                }
            }
            if body.is_despawned {
                outcome.despawned.extend(actor);
            } else if let Err(error) = self.rounder.round(&mut body.state) {
                misfit = Some(error);
                let last_good = before(body);
                self.rounder.repair(&mut body.state, last_good.as_ref());
            }
            if let Some(error) = misfit {
                outcome.error = Some(MoveError::Step(actor.unwrap_or(key.cause()), error));
            }
        }
        bodies.retain(|body| !body.is_despawned);
        bodies.append(&mut new_bodies);
        // The step may have reordered them.
        bodies.sort_by_key(|body| body.key);
        outcome
    }
}
