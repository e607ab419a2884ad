//! Predicted events, from the step that first reports them until the server has spoken.

use std::collections::VecDeque;

use crate::{MoveNumber, Simulation, limits::MAX_EVENTS};

/// What has become of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventStage {
    /// It has just happened here. Play its sound now; a replay does not report it again.
    Predicted,
    /// The server's step had an event there too.
    Confirmed,
    /// It did not happen after all.
    Cancelled,
}

/// News of something that a step reported. Each event is predicted once, and then either confirmed
/// or cancelled once.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PredictedEvent<E> {
    /// What happened, as it was predicted.
    pub event: E,
    /// The move that it was predicted in.
    pub number: MoveNumber,
    /// What has become of it.
    pub stage: EventStage,
}

struct Pending<E> {
    event: E,
    predicted_in: MoveNumber,
    /// The move that it is in since the last replay.
    number: MoveNumber,
    /// Whether it has lost its move, and is cancelled unless it turns up in one nearby.
    is_in_doubt: bool,
}

pub(super) struct Ledger<S: Simulation> {
    pending: Vec<Pending<S::Event>>,
    pub reports: VecDeque<PredictedEvent<S::Event>>,
    /// The moves in which the server had events that were not predicted there.
    unexplained: Vec<MoveNumber>,
    /// By how many moves a correction may shift an event and leave it the same one.
    drift: u64,
}

impl<S: Simulation> Ledger<S> {
    pub fn new(drift: u64) -> Self {
        Self { pending: Vec::new(), reports: VecDeque::new(), unexplained: Vec::new(), drift }
    }

    /// Takes the events of moves that were made, for the first time or again.
    pub fn predict(&mut self, events: Vec<(MoveNumber, S::Event)>, simulation: &S) {
        let is_like = |old: &_, new: &_| simulation.is_same_event(old, new);
        let new = self.pair(events, is_like, |pending, number| pending.number = number);
        for (number, event) in new {
            let pending = Pending { event, predicted_in: number, number, is_in_doubt: false };
            self.report(&pending, EventStage::Predicted);
            self.pending.push(pending);
        }
    }

    /// The moves up to `last` are settled, and the server had an event in each of `happened`.
    pub fn settle(&mut self, last: MoveNumber, happened: Vec<MoveNumber>) {
        self.pending.iter_mut().for_each(|pending| pending.is_in_doubt |= pending.number <= last);
        self.unexplained = happened;
        self.confirm();
    }

    /// The moves that are not settled have been made again, with these events.
    pub fn replay(&mut self, events: Vec<(MoveNumber, S::Event)>, simulation: &S) {
        self.pending.iter_mut().for_each(|pending| pending.is_in_doubt = true);
        self.predict(events, simulation);
        self.confirm();
    }

    /// Cancels the doubted events of moves up to `last`.
    pub fn cancel_doubted(&mut self, last: MoveNumber) {
        self.resolve(EventStage::Cancelled, |pending| {
            pending.is_in_doubt && pending.number <= last
        });
    }

    /// Cancels the doubted events that no move after `newest` could still turn out to have.
    pub fn expire(&mut self, newest: MoveNumber) {
        self.cancel_doubted(MoveNumber(newest.0.saturating_sub(self.drift)));
    }

    pub fn cancel_all(&mut self) {
        self.resolve(EventStage::Cancelled, |_| true);
    }

    fn confirm(&mut self) {
        // No move has the number zero.
        let (happened, mark) = (std::mem::take(&mut self.unexplained), MoveNumber(0));
        let happened = happened.into_iter().map(|number| (number, ())).collect();
        let left = self.pair(happened, |_, ()| true, |pending, _| pending.number = mark);
        self.unexplained = left.into_iter().map(|(number, ())| number).collect();
        self.resolve(EventStage::Confirmed, |pending| pending.number == mark);
    }

    /// Clears one doubted event for each of `left` that has its like: in the same move if there is
    /// one, and else the nearest. Returns the rest.
    fn pair<T>(
        &mut self,
        mut left: Vec<(MoveNumber, T)>,
        is_like: impl Fn(&S::Event, &T) -> bool,
        found: impl Fn(&mut Pending<S::Event>, MoveNumber),
    ) -> Vec<(MoveNumber, T)> {
        for reach in [0, self.drift] {
            left.retain(|(number, other)| {
                let candidates = self.pending.iter().enumerate();
                let nearest = candidates
                    .filter(|(_, pending)| pending.is_in_doubt && is_like(&pending.event, other))
                    .map(|(at, pending)| (pending.number.0.abs_diff(number.0), at))
                    .min();
                let Some((_, at)) = nearest.filter(|&(apart, _)| apart <= reach) else {
                    return true;
                };
                self.pending[at].is_in_doubt = false;
                found(&mut self.pending[at], *number);
                false
            });
        }
        left
    }

    fn resolve(&mut self, stage: EventStage, applies: impl Fn(&Pending<S::Event>) -> bool) {
        let resolved: Vec<_> = self.pending.extract_if(.., |pending| applies(pending)).collect();
        resolved.iter().for_each(|pending| self.report(pending, stage));
    }

    fn report(&mut self, pending: &Pending<S::Event>, stage: EventStage) {
        let (event, number) = (pending.event.clone(), pending.predicted_in);
        self.reports.push_back(PredictedEvent { event, number, stage });
        self.reports.drain(..self.reports.len().saturating_sub(MAX_EVENTS));
    }
}
