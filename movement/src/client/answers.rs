//! Applies the server's answers to a predictor: events, acks, corrections and changes of control.

use tickwire_replication::{Tick, Time, codec::DecodeError};

use crate::{
    client::{
        history::{MoveHistory, PredictionContext},
        predictor::Predictor,
        stream::ClientStream,
    },
    error::MoveError,
    limits::MAX_UNANSWERED,
    simulation::{MoveNumber, Simulation},
    stepper::Snapshot,
    wire::{
        answer::{Answer, Correction},
        moves::Message,
        section::MoveSection,
    },
};

/// A client that is behind by fewer moves than this makes no neutral moves to catch up.
const MIN_MISSED_MOVES: u64 = 3;

impl<S: Simulation> Predictor<S> {
    /// Takes the whole answers that have arrived out of the stream.
    pub(super) fn read(
        &mut self,
        section: &mut MoveSection<ClientStream>,
    ) -> Result<(), DecodeError> {
        let mut taken = 0;
        while let Some((answer, length)) = Answer::read(&section.receiver.ready()[taken..])? {
            self.answers.push(answer);
            taken += length;
        }
        section.receiver.consume(taken);
        Ok(())
    }

    pub(super) fn apply(
        &mut self,
        answer: Answer<S::State, S::Event>,
        now: Time,
        world: &S::World<'_>,
    ) -> Result<(), MoveError> {
        match answer {
            Answer::Event { moves, event } if self.history.is_some() => {
                let PredictionContext { spawns, stepper, .. } = &mut self.context;
                spawns.on_server_event(self.answered.after(moves), &event, &stepper.simulation);
                self.context.event_tracker.on_server_event(self.answered.after(moves), event);
            }
            Answer::Event { .. } => {}
            Answer::Spawned { key, actor } => self.context.spawns.on_server_spawn(key, actor),
            Answer::Ack { moves } => {
                self.answered = self.answered.after(moves);
                self.context.spawns.on_answered(self.answered);
                self.context.event_tracker.on_ack(self.answered);
                self.history.iter_mut().for_each(|history| history.acknowledge(self.answered));
            }
            Answer::Correction { moves, correction } => {
                self.answered = self.answered.after(moves);
                self.context.spawns.on_answered(self.answered);
                self.context.stats.corrections += u64::from(self.history.is_some());
                self.correct(correction, now, world)?;
            }
            Answer::Start { actor, number, correction, settings } => {
                self.stop();
                self.answered = MoveNumber(number);
                match self.compare_settings(&settings, &correction, world) {
                    Ok(()) => {
                        let (state, tick) = (correction.state.clone(), Tick::default());
                        let start = Snapshot { actor, state, number: self.answered, tick };
                        self.history = Some(MoveHistory::new(start));
                    }
                    Err(mismatch) => self.context.error = Some(mismatch),
                }
                let last =
                    self.last_drawn.filter(|&(id, _)| id == actor && !correction.is_teleport);
                self.correct(correction, now, world)?;
                if let Some(((_, last), pose)) = last.zip(self.interpolator.drawn(now)) {
                    self.handover =
                        last.blend_to(pose, &self.context.stepper.settings.correction_smoother);
                }
            }
            Answer::Stop { ragdoll } => {
                self.stop();
                self.ragdoll = ragdoll;
            }
        }
        Ok(())
    }

    /// Compares the settings that a step from `start` uses with the checksums of the server's.
    fn compare_settings(
        &self,
        checksums: &[u32],
        start: &Correction<S::State>,
        world: &S::World<'_>,
    ) -> Result<(), MoveError> {
        let own =
            self.context.stepper.unlisted_settings(&start.state, Tick::new(start.tick), world);
        match own.iter().find(|setting| !checksums.contains(&setting.checksum())) {
            _ if own.is_empty() || checksums.is_empty() => Ok(()),
            Some(setting) => Err(MoveError::Mismatch(setting.name.clone(), setting.value.clone())),
            None if own.len() < checksums.len() => {
                Err(MoveError::Mismatch("clip".into(), "missing".into()))
            }
            None => Ok(()),
        }
    }

    /// Ends control of the actor, and confirms or cancels its pending events.
    pub(super) fn stop(&mut self) {
        (self.history, self.ragdoll, self.answered) = (None, None, MoveNumber::default());
        self.reported_camera = None;
        self.handover.snap();
        self.context.event_tracker.on_control_end();
        self.context.spawns.on_answered(MoveNumber(u64::MAX));
        self.interpolator.clear();
    }

    /// Adopts the server's state, replays the later moves, and smooths the difference.
    fn correct(
        &mut self,
        correction: Correction<S::State>,
        now: Time,
        world: &S::World<'_>,
    ) -> Result<(), MoveError> {
        // The server matches one `Corrected` to each correction, so even an ignored one is
        // confirmed.
        self.context.unsent.push(Message::Corrected);
        let Some(history) = &mut self.history else { return Ok(()) };
        let Correction { state, tick, behind, is_late, is_teleport } = correction;
        let (context, number) = (&mut self.context, self.answered);
        let drawn_ticks = [history.previous.tick, history.present.tick];
        let is_overtaken = number >= history.present.number;

        history.correct(
            Snapshot { actor: history.present.actor, state, number, tick: Tick::new(tick) },
            world,
            context,
        );

        // Moves must arrive before the server would force them. A client that has fallen behind
        // catches up with neutral moves, which are what the server would force.
        let lead = behind.saturating_add(context.stepper.moves_in(self.round_trip));
        let lead = lead.min(context.stepper.moves_in(MAX_UNANSWERED) * 3 / 4);
        let missed = lead.saturating_sub(history.unanswered() as u64);
        if (is_late || is_overtaken) && missed >= MIN_MISSED_MOVES {
            for remaining in (0..missed).rev() {
                let input = context
                    .stepper
                    .prepare_neutral(&history.last_input)
                    .map_err(MoveError::Input)?;
                let tick = self.clock.oldest_tick(remaining + 1).max(history.present.tick);
                history.advance(input, (tick, None), world, context);
            }
        }
        // Keep the drawn move's ticks, so that a correction does not shift the platforms that are
        // drawn.
        if history.present.tick == drawn_ticks[1] {
            history.previous.tick = drawn_ticks[0];
        }
        if is_teleport {
            self.has_teleported = true;
            self.handover.snap();
            self.interpolator.clear();
        }
        self.interpolator.replace(now, history.last_move_poses(&context.stepper, world));
        Ok(())
    }
}
