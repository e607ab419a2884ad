//! What a client does with the server's answers.

use std::marker::PhantomData;

use tickwire_replication::{Tick, Time, codec::DecodeError};

use super::{Predictor, course::Course};
use crate::{
    MoveError, MoveNumber, Simulation,
    limits::MAX_UNANSWERED,
    stepper::Progress,
    wire::{Answer, Correction, End, Item, MoveCoder, Verdict},
};

/// A client that is fewer moves than this behind where it should be stays as it is.
const NEAR_ENOUGH: u64 = 3;

/// The client's side of one connection.
pub(crate) struct Talk<S> {
    pub(super) coder: MoveCoder,
    /// Whether a predictor has seen this connection.
    pub(super) is_known: bool,
    simulation: PhantomData<S>,
}

impl<S> Talk<S> {
    pub fn new(coder: MoveCoder) -> Self {
        Self { coder, is_known: false, simulation: PhantomData }
    }
}

impl<S: Simulation> Predictor<S> {
    pub(super) fn read(&mut self, end: &mut End<Talk<S>>) -> Result<(), DecodeError> {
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
        answer: Answer<S::State>,
        now: Time,
        world: &S::World<'_>,
    ) -> Result<(), MoveError> {
        if matches!(answer.verdict, Verdict::Started(..) | Verdict::Stopped(_)) {
            self.stop();
        }
        let number = self.answered.after(answer.moves);
        self.answered = number;
        let happened = answer.events.iter().map(|&ago| MoveNumber(number.0.saturating_sub(ago)));
        self.bench.ledger.settle(number, happened.collect());
        match answer.verdict {
            Verdict::Agreed => {
                self.bench.ledger.cancel_doubted(number);
                self.course.iter_mut().for_each(|course| course.acknowledge(number));
            }
            Verdict::Corrected(correction) => {
                self.bench.stats.corrections += 1;
                self.correct(correction, now, world)?;
            }
            Verdict::Started(actor, correction) => {
                let (state, tick) = (correction.state.clone(), Tick::default());
                self.course = Some(Course::new(actor, Progress { state, number, tick }));
                self.correct(correction, now, world)?;
            }
            Verdict::Stopped(ragdoll) => self.ragdoll = ragdoll,
        }
        Ok(())
    }

    pub(super) fn stop(&mut self) {
        (self.course, self.ragdoll, self.answered) = (None, None, MoveNumber::default());
        self.reported = None;
        self.bench.ledger.cancel_all();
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
                let input = bench.stepper.simulation.neutral(&course.last_input);
                let tick = self.clock.oldest_tick(left + 1).max(course.present.tick);
                let input = bench
                    .stepper
                    .prepare(input)
                    .or_else(|_| bench.stepper.prepare(S::Input::default()))?;
                course.advance(input, (tick, None), world, bench);
            }
        }
        // The world must not shift under a rider's feet.
        if course.present.tick == drawn_ticks[1] {
            course.previous.tick = drawn_ticks[0];
        }
        if is_teleport {
            self.trail.clear();
        }
        self.trail.replace(now, course.ends(&bench.stepper, world));
        Ok(())
    }
}
