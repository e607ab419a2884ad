//! What a client does with the server's answers.

use tickwire_replication::{Tick, Time, codec::DecodeError};

use crate::{
    client::{history::Course, predictor::Predictor, stream::ClientStream},
    error::MoveError,
    limits::MAX_UNANSWERED,
    simulation::{MoveNumber, Simulation},
    stepper::Progress,
    wire::{
        answer::{Answer, Correction},
        moves::Item,
        pipe::End,
    },
};

/// A client that is fewer moves than this behind where it should be stays as it is.
const NEAR_ENOUGH: u64 = 3;

impl<S: Simulation> Predictor<S> {
    pub(super) fn read(&mut self, end: &mut End<ClientStream>) -> Result<(), DecodeError> {
        let mut taken = 0;
        while let Some((answer, length)) = Answer::read(&end.pipe.receiver.ready()[taken..])? {
            self.answers.push(answer);
            taken += length;
        }
        end.pipe.receiver.take(taken);
        Ok(())
    }

    pub(super) fn apply(
        &mut self,
        answer: Answer<S::State, S::Event>,
        now: Time,
        world: &S::World<'_>,
    ) -> Result<(), MoveError> {
        let simulation = &self.bench.stepper.simulation;
        match answer {
            Answer::Event { moves, event } if self.course.is_some() => {
                self.bench.ledger.on_server_event(self.answered.after(moves), event, simulation);
            }
            Answer::Event { .. } => {}
            Answer::Ack { moves } => {
                self.answered = self.answered.after(moves);
                self.bench.ledger.on_ack(self.answered, simulation);
                self.course.iter_mut().for_each(|course| course.acknowledge(self.answered));
            }
            Answer::Correction { moves, correction } => {
                self.answered = self.answered.after(moves);
                self.bench.stats.corrections += u64::from(self.course.is_some());
                self.correct(correction, now, world)?;
            }
            Answer::Start { actor, number, correction, settings } => {
                self.stop();
                self.answered = MoveNumber(number);
                match self.compare_settings(&settings, &correction, world) {
                    Ok(()) => {
                        let (state, tick) = (correction.state.clone(), Tick::default());
                        let start = Progress { state, number: self.answered, tick };
                        self.course = Some(Course::new(actor, start));
                    }
                    Err(mismatch) => self.bench.error = Some(mismatch),
                }
                let last =
                    self.last_drawn.filter(|&(id, _)| id == actor && !correction.is_teleport);
                self.correct(correction, now, world)?;
                if let Some(((_, last), pose)) = last.zip(self.trail.drawn(now)) {
                    self.handover = last.blend_to(pose, &self.bench.stepper.settings.own_smoother);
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
        let own = self.bench.stepper.unlisted_settings(&start.state, Tick::new(start.tick), world);
        match own.iter().find(|setting| !checksums.contains(&setting.checksum())) {
            _ if own.is_empty() || checksums.is_empty() => Ok(()),
            Some(setting) => Err(MoveError::Mismatch(setting.name.clone(), setting.value.clone())),
            None if own.len() < checksums.len() => {
                Err(MoveError::Mismatch("clip".into(), "missing".into()))
            }
            None => Ok(()),
        }
    }

    pub(super) fn stop(&mut self) {
        (self.course, self.ragdoll, self.answered) = (None, None, MoveNumber::default());
        self.reported = None;
        self.handover.snap();
        self.bench.ledger.on_control_end(&self.bench.stepper.simulation);
        self.trail.clear();
    }

    fn correct(
        &mut self,
        correction: Correction<S::State>,
        now: Time,
        world: &S::World<'_>,
    ) -> Result<(), MoveError> {
        // The server counts these, so none may be left out.
        self.bench.unsent.push(Item::Corrected);
        let Some(course) = &mut self.course else { return Ok(()) };
        let Correction { state, tick, behind, is_late, is_teleport } = correction;
        let (bench, number) = (&mut self.bench, self.answered);
        let drawn_ticks = [course.previous.tick, course.present.tick];
        let is_overtaken = number >= course.present.number;

        course.correct(Progress { state, number, tick: Tick::new(tick) }, world, bench);

        // Moves must arrive before the server would make them itself. A client that has fallen
        // behind makes the missed ones as the server does, with its hands off.
        let lead = behind.saturating_add(bench.stepper.moves_in(self.round_trip));
        let lead = lead.min(bench.stepper.moves_in(MAX_UNANSWERED) * 3 / 4);
        let missed = lead.saturating_sub(course.unanswered() as u64);
        if (is_late || is_overtaken) && missed >= NEAR_ENOUGH {
            for left in (0..missed).rev() {
                let input =
                    bench.stepper.prepare_neutral(&course.last_input).map_err(MoveError::Input)?;
                let tick = self.clock.oldest_tick(left + 1).max(course.present.tick);
                course.advance(input, (tick, None), world, bench);
            }
        }
        // The world must not shift under a rider's feet.
        if course.present.tick == drawn_ticks[1] {
            course.previous.tick = drawn_ticks[0];
        }
        if is_teleport {
            self.has_teleported = true;
            self.handover.snap();
            self.trail.clear();
        }
        self.trail.replace(now, course.ends(&bench.stepper, world));
        Ok(())
    }
}
