//! Predicted events, from the step that first reports them until the server confirms or cancels them.

use std::time::Duration;

use crate::{event_queue::EventQueue, limits::MAX_EVENTS, simulation::MoveNumber};

/// What has become of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventStage {
    /// The event is new on this client. Play its sound now; a replay does not report it again.
    Predicted,
    /// The server's step had the same event.
    Confirmed,
    /// The server's step did not have the event.
    Cancelled,
}

/// A change in the stage of a step's event. Each event is predicted once, and then either confirmed
/// or cancelled once. One that only the server had is predicted late, and confirmed at once.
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

/// An event that has been predicted, and neither confirmed nor cancelled.
struct Pending<E> {
    event: E,
    predicted_in: MoveNumber,
    /// The move that it is in since the last replay.
    number: MoveNumber,
    status: Status,
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    /// It is in a move that the server has not answered.
    Expected,
    /// Its move was answered or replayed without it. It is cancelled unless a nearby move has it.
    Unmatched,
    Confirmed,
}

/// How far a correction may shift an event in time, and the event still count as the same one.
pub(crate) const EVENT_DRIFT: Duration = Duration::from_millis(200);

/// Whether an event of a replay or of the server, which is the second, is a predicted one.
type SameEvent<E> = Box<dyn Fn(&E, &E) -> bool + Send + Sync>;

/// Matches the predicted events with those of replays and of the server.
pub(crate) struct EventTracker<E> {
    pending: Vec<Pending<E>>,
    pub reports: EventQueue<PredictedEvent<E>>,
    /// The server's events that match no predicted one yet, in the order of their moves.
    from_server: Vec<(MoveNumber, E)>,
    /// By how many moves a correction may shift an event, and the event still count as the same
    /// one.
    drift: u64,
    is_same: SameEvent<E>,
}

impl<E: Clone> EventTracker<E> {
    pub fn new(drift: u64, is_same: impl Fn(&E, &E) -> bool + Send + Sync + 'static) -> Self {
        let is_same = Box::new(is_same);
        Self {
            pending: Vec::new(),
            reports: EventQueue::new(),
            from_server: Vec::new(),
            drift,
            is_same,
        }
    }

    /// Takes the events of moves that were made, for the first time or again.
    pub fn predict(&mut self, events: Vec<(MoveNumber, E)>) {
        for (number, event) in self.match_up(events, Status::Expected) {
            self.report(&event, number, EventStage::Predicted);
            let status = Status::Expected;
            self.pending.push(Pending { event, predicted_in: number, number, status });
        }
    }

    /// Keeps one of the server's events until its move is answered.
    pub fn on_server_event(&mut self, number: MoveNumber, event: E) {
        if self.from_server.len() == MAX_EVENTS {
            self.on_control_end();
        }
        self.from_server.push((number, event));
    }

    /// The server has acknowledged the moves up to `last`.
    pub fn on_ack(&mut self, last: MoveNumber) {
        self.confirm(last, last);
        self.cancel_unmatched(last);
        self.report_unpredicted(last);
    }

    /// The server has corrected the move `last`, and the later moves have been replayed with
    /// `events`.
    pub fn on_correction(&mut self, last: MoveNumber, events: Vec<(MoveNumber, E)>) {
        self.on_partial_replay(last, events, |_| true);
    }

    /// The same for a replay that had only some bodies. An event that is not `of_replay` goes on waiting
    /// for the server's word.
    pub fn on_partial_replay(
        &mut self,
        last: MoveNumber,
        events: Vec<(MoveNumber, E)>,
        of_replay: impl Fn(&E) -> bool,
    ) {
        self.confirm(last, last);
        let replayed = self.pending.iter_mut().filter(|pending| of_replay(&pending.event));
        replayed.for_each(|pending| pending.status = Status::Unmatched);
        self.predict(events);
        // The correction may have shifted an event from a replayed move to an answered one.
        self.confirm(last, MoveNumber(0));
        self.report_unpredicted(last);
    }

    /// The server has sent all the events that it will.
    pub fn on_control_end(&mut self) {
        self.on_ack(MoveNumber(u64::MAX));
    }

    /// Cancels the unmatched events of moves up to `last`.
    pub fn cancel_unmatched(&mut self, last: MoveNumber) {
        self.resolve(EventStage::Cancelled, |it| {
            it.status == Status::Unmatched && it.number <= last
        });
    }

    /// Cancels the unmatched events that no move after `newest` could still turn out to have.
    pub fn expire(&mut self, newest: MoveNumber) {
        self.cancel_unmatched(MoveNumber(newest.0.saturating_sub(self.drift)));
    }

    /// Matches the server's events up to `last` with those that are unmatched or predicted up to
    /// `due`.
    fn confirm(&mut self, last: MoveNumber, due: MoveNumber) {
        for pending in self.pending.iter_mut().filter(|pending| pending.number <= due) {
            pending.status = Status::Unmatched;
        }
        let answered = self.take_from_server(last);
        let remaining = self.match_up(answered, Status::Confirmed);
        self.from_server.splice(..0, remaining);
        self.resolve(EventStage::Confirmed, |pending| pending.status == Status::Confirmed);
    }

    fn report_unpredicted(&mut self, last: MoveNumber) {
        for (number, event) in self.take_from_server(last) {
            self.report(&event, number, EventStage::Predicted);
            self.report(&event, number, EventStage::Confirmed);
        }
    }

    fn take_from_server(&mut self, last: MoveNumber) -> Vec<(MoveNumber, E)> {
        self.from_server.extract_if(.., |(number, _)| *number <= last).collect()
    }

    /// For each of `events`, gives `status` to an unmatched one that is the same: in the same move if
    /// there is one, and else the nearest. Returns those of `events` that have none.
    fn match_up(
        &mut self,
        mut events: Vec<(MoveNumber, E)>,
        status: Status,
    ) -> Vec<(MoveNumber, E)> {
        for reach in [0, self.drift] {
            events.retain(|(number, event)| {
                let distance = |pending: &Pending<_>| pending.number.0.abs_diff(number.0);
                let candidates = self.pending.iter_mut().filter(|pending| {
                    pending.status == Status::Unmatched
                        && distance(pending) <= reach
                        && (self.is_same)(&pending.event, event)
                });
                let nearest = candidates.min_by_key(|pending| distance(pending));
                nearest
                    .map(|pending| (pending.number, pending.status) = (*number, status))
                    .is_none()
            });
        }
        events
    }

    fn resolve(&mut self, stage: EventStage, applies: impl Fn(&Pending<E>) -> bool) {
        let resolved: Vec<_> = self.pending.extract_if(.., |pending| applies(pending)).collect();
        resolved
            .iter()
            .for_each(|pending| self.report(&pending.event, pending.predicted_in, stage));
    }

    fn report(&mut self, event: &E, number: MoveNumber, stage: EventStage) {
        self.reports.push(PredictedEvent { event: event.clone(), number, stage });
    }
}
