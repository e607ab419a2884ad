//! A client's work in one frame: it compares the confirmed tick, replays if that differs, and predicts the
//! ticks that have fallen due.

use std::time::Duration;

use tickwire_replication::Tick;

use super::{RollbackClient, clock::tick_reached, history::History, reports::ConfirmedTick};
use crate::{
    error::MoveError, limits::MAX_REPLAY, pose::Pose, rollback::simulation::SharedSimulation,
    simulation::MoveNumber, spawn::BodyKey, wire::moves::Move,
};

/// After a long frame, the game is asked for the inputs of at most this much time.
const LONGEST_CATCH_UP: Duration = Duration::from_millis(300);

/// Events with their ticks and their bodies.
type Events<S> = Vec<(MoveNumber, (BodyKey, <S as SharedSimulation>::Event))>;

impl<S: SharedSimulation> RollbackClient<S> {
    /// Takes a confirmed tick into `history`, or starts one from it. There is none without bodies.
    pub(super) fn reconcile(
        &mut self,
        history: Option<History<S>>,
        confirmed: ConfirmedTick<S>,
        world: &S::World<'_>,
    ) -> Option<History<S>> {
        let (tick, depth) = (confirmed.inputs.tick, self.stepper.ticks_in(MAX_REPLAY));
        let number = MoveNumber(tick.get());
        let Some(mut history) =
            history.filter(|it| !confirmed.bodies.is_empty() && tick.since(it.present) <= depth)
        else {
            self.events.on_ack(number);
            return (!confirmed.bodies.is_empty()).then(|| History::new(confirmed));
        };
        while history.present < tick {
            self.predict_tick(&mut history, world);
        }
        if history.agrees_with(&confirmed, &mut self.stepper) {
            history.confirm(confirmed);
            self.events.on_ack(number);
            return Some(history);
        }

        let (present, drawn) = (history.present, self.drawn_before(&history, world));
        let before = self.own_pose(&history, world);
        history.roll_back(confirmed);
        let mut events = Vec::new();
        while history.present < present {
            events.append(&mut self.step(&mut history, world));
        }
        let is_replayed = |&(key, _): &(BodyKey, _)| {
            history.body(key, tick).is_some()
                || key.spawn().is_some_and(|it| it.step() > tick.get())
        };
        self.events.on_partial_replay(number, events, is_replayed);
        self.smooth_replay(drawn, &history, world);

        let poses = before.zip(self.own_pose(&history, world)).filter(|(old, new)| old.0 == new.0);
        self.correction =
            poses.map(|(old, new)| [old.1, new.1]).filter(|[old, new]| old.distance(new) > 0.0);
        self.stats.corrections += u64::from(self.correction.is_some());
        self.stats.replays += 1;
        self.stats.replayed_ticks += present.since(tick);
        Some(history)
    }

    /// Makes the inputs and predicts the ticks that the clock has reached.
    pub(super) fn advance(
        &mut self,
        history: &mut History<S>,
        world: &S::World<'_>,
        mut input: impl FnMut(&S::State) -> S::Input,
    ) {
        let due = tick_reached(self.clock.prediction);
        let last = due.min(history.known.tick + self.stepper.ticks_in(MAX_REPLAY));
        if last < due {
            self.clock.hold_at(last);
        }
        let last_input = tick_reached(self.clock.input);
        let oldest = last_input.get().saturating_sub(self.stepper.ticks_in(LONGEST_CATCH_UP));
        // The ticks before a client has a seat have passed without its inputs.
        let first = if self.was_seated { Tick::new(oldest) } else { last_input };
        self.next_input = self.next_input.max(first).max(history.present + 1);
        self.was_seated = history.known.own_seat.is_some();

        while history.present < last {
            self.make_inputs(history, history.present + 1, &mut input);
            self.predict_tick(history, world);
        }
        if last == due {
            self.make_inputs(history, last_input, &mut input);
        }
    }

    /// Asks the game for the inputs up to that of the tick `last`.
    fn make_inputs(
        &mut self,
        history: &mut History<S>,
        last: Tick,
        input: &mut impl FnMut(&S::State) -> S::Input,
    ) {
        while self.next_input <= last
            && let Some(own) = history.own_body()
        {
            let (tick, wanted) = (self.next_input, input(&own.state));
            let (packed, input) = self.stepper.prepare(&wanted).unwrap_or_else(|error| {
                self.error = Some(MoveError::Input(error));
                self.stepper.prepare_repaired(&wanted, &self.last_input)
            });
            let has_press = self.stepper.simulation.has_press(&self.last_input, &input);
            self.unsent.push(Move {
                input: packed,
                tick,
                frame: self.frame.filter(|_| has_press),
                digest: None,
            });
            self.clock.on_input(tick);
            history.own_inputs.push_back((tick, input.clone()));
            (self.last_input, self.next_input) = (input, tick + 1);
        }
    }

    /// Steps a tick for the first time.
    fn predict_tick(&mut self, history: &mut History<S>, world: &S::World<'_>) {
        let own = history.own_body().map(|body| body.key);
        let events = self.step(history, world);
        if events.iter().any(|(_, (body, _))| Some(*body) == own) {
            let input = self.unsent.iter_mut().find(|input| input.tick == history.present);
            input.into_iter().for_each(|input| input.frame = self.frame);
        }
        self.events.predict(events);
        self.events.expire(MoveNumber(history.present.get()));
        self.snap_teleported(history);
        self.stats.ticks += 1;
    }

    fn step(&mut self, history: &mut History<S>, world: &S::World<'_>) -> Events<S> {
        let outcome = history.step(&mut self.stepper, world);
        self.error = outcome.error.or(self.error.take());
        // The server's word on the spawns of a reported tick has come already.
        if self
            .reports
            .newest
            .as_ref()
            .is_none_or(|(reported, members)| history.present > *reported && !members.is_empty())
        {
            outcome.spawned.iter().for_each(|&(_, key)| self.spawns.predict(key));
        }
        let number = MoveNumber(history.present.get());
        outcome.events.into_iter().map(|(body, _, event)| (number, (body, event))).collect()
    }

    /// The key of the client's own body, and its pose after the newest tick.
    fn own_pose(&self, history: &History<S>, world: &S::World<'_>) -> Option<(BodyKey, Pose)> {
        let body = history.own_body()?;
        Some((body.key, self.stepper.simulation.pose(&body.state, world, history.present)?))
    }
}
