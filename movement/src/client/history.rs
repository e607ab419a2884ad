//! The actor that a client controls: its predicted state, and the moves that led there.

use std::collections::VecDeque;

use tickwire_replication::{Frame, NetId, Tick};

use crate::{
    client::events::EventTracker,
    error::MoveError,
    pose::Pose,
    simulation::{MoveNumber, Simulation},
    stats::MoveStats,
    stepper::{Progress, Stepper},
    wire::{
        input::Packed,
        moves::{Item, Move},
    },
};

/// What a course works with.
pub(super) struct Bench<S: Simulation> {
    pub stepper: Stepper<S>,
    pub ledger: EventTracker<S>,
    /// What has not been given to the connection yet.
    pub unsent: Vec<Item>,
    pub stats: MoveStats,
    /// What the game is told once this frame's moves have been sent.
    pub error: Option<MoveError>,
}

pub(super) struct Course<S: Simulation> {
    pub actor: NetId,
    pub present: Progress<S::State>,
    /// The same, one move earlier.
    pub previous: Progress<S::State>,
    /// The inputs and ticks of the moves that have no answer, up to the present one.
    saved: VecDeque<(S::Input, Tick)>,
    pub last_input: S::Input,
    /// The first of the latest moves that were all neutral and changed nothing.
    idle_since: Option<MoveNumber>,
}

impl<S: Simulation> Course<S> {
    pub fn new(actor: NetId, start: Progress<S::State>) -> Self {
        let (saved, last_input, idle_since) = Default::default();
        Self { actor, present: start.clone(), previous: start, saved, last_input, idle_since }
    }

    pub fn unanswered(&self) -> usize {
        self.saved.len()
    }

    /// Whether the server has seen the actor come to rest, and so expects no more moves.
    pub fn is_resting(&self) -> bool {
        self.idle_since
            .is_some_and(|first| self.present.number.0 - first.0 >= self.saved.len() as u64)
    }

    /// Makes a move, saves it and has it sent, unless the actor rests on.
    pub fn advance(
        &mut self,
        (packed, input): (Packed, S::Input),
        (tick, frame): (Tick, Option<Frame>),
        world: &S::World<'_>,
        Bench { stepper, ledger, unsent, stats, error }: &mut Bench<S>,
    ) {
        let outcome = stepper.step(&self.present, &input, tick, world);
        let (number, tick) = (outcome.after.number, outcome.after.tick);
        let is_idle =
            outcome.is_still && input == self.last_input && input == stepper.neutral(&input);
        if is_idle && self.is_resting() {
            ledger.cancel_unmatched(number);
            self.previous = self.present.clone();
            self.present.tick = tick;
            return;
        }
        self.idle_since = self.idle_since.or(Some(number)).filter(|_| is_idle);
        let pose = stepper.pose(&outcome.after, world);
        unsent.push(Item::Move(Move {
            input: packed,
            tick,
            frame: frame.filter(|_| !outcome.events.is_empty()),
            digest: Some(stepper.settings.check.digest(number, stepper.encoded(), pose)),
        }));
        let events = outcome.events.into_iter().map(|event| (number, event));
        ledger.predict(events.collect(), &stepper.simulation);
        ledger.expire(number);
        self.previous = std::mem::replace(&mut self.present, outcome.after);
        self.saved.push_back((input.clone(), tick));
        self.last_input = input;
        stats.moves += 1;
        if let Some(misfit) = outcome.misfit {
            *error = Some(MoveError::Step(self.actor, misfit.clone()));
            stats.misfit = Some(misfit);
        }
    }

    /// Drops the saved moves up to `last`.
    pub fn acknowledge(&mut self, last: MoveNumber) {
        let left = self.present.number.0.saturating_sub(last.0).min(self.saved.len() as u64);
        self.saved.drain(..self.saved.len() - left as usize);
    }

    /// Takes the server's state, and makes the moves after it again.
    pub fn correct(
        &mut self,
        truth: Progress<S::State>,
        world: &S::World<'_>,
        bench: &mut Bench<S>,
    ) {
        let last = truth.number;
        self.acknowledge(last);
        let (tick, mut events) = (self.present.tick, Vec::new());
        (self.previous, self.present, self.idle_since) = (truth.clone(), truth, None);
        for (input, tick) in &self.saved {
            let outcome = bench.stepper.step(&self.present, input, *tick, world);
            events.extend(outcome.events.into_iter().map(|event| (outcome.after.number, event)));
            self.previous = std::mem::replace(&mut self.present, outcome.after);
        }
        // An actor that was resting has seen ticks pass without moves.

        self.present.tick = self.present.tick.max(tick);
        bench.stats.replayed += self.saved.len() as u64;
        bench.ledger.on_correction(last, events, &bench.stepper.simulation);
    }

    /// The poses before and after the last move.
    pub fn ends(&self, stepper: &Stepper<S>, world: &S::World<'_>) -> Option<[Pose; 2]> {
        Some([stepper.pose(&self.previous, world)?, stepper.pose(&self.present, world)?])
    }
}
