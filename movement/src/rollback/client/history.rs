//! The predicted ticks from the newest confirmed one on, and the inputs that they are stepped with.

use std::collections::{BTreeMap, VecDeque};

use tickwire_replication::{Moment, NetId, Tick};

use super::{
    clock::tick_reached,
    reports::{ConfirmedTick, KnownInputs},
};
use crate::{
    placement::Placed,
    pose::Pose,
    rollback::{
        seat::Seat,
        simulation::{Body, SharedSimulation},
        stepper::{BodyStepper, StepOutcome},
    },
    spawn::BodyKey,
};

pub(super) struct History<S: SharedSimulation> {
    /// The bodies after each tick, oldest first. There is at least one tick. The one before the confirmed
    /// tick is kept too, since the picture may be between the two.
    ticks: VecDeque<Vec<Body<S>>>,
    /// The newest of those ticks.
    pub present: Tick,
    /// The inputs of the confirmed tick.
    pub known: KnownInputs<S::Input>,
    /// The client's own inputs from that tick on, in order.
    pub own_inputs: VecDeque<(Tick, S::Input)>,
}

impl<S: SharedSimulation> History<S> {
    pub fn new(ConfirmedTick { bodies, inputs }: ConfirmedTick<S>) -> Self {
        Self {
            ticks: [bodies].into(),
            present: inputs.tick,
            known: inputs,
            own_inputs: VecDeque::new(),
        }
    }

    /// The bodies after `tick`, or none if that is not kept.
    pub fn at(&self, tick: Tick) -> &[Body<S>] {
        self.index_of(tick).map_or(&[], |index| &self.ticks[index])
    }

    pub fn body(&self, key: BodyKey, tick: Tick) -> Option<&Body<S>> {
        let bodies = self.at(tick);
        bodies.binary_search_by_key(&key, |body| body.key).ok().map(|index| &bodies[index])
    }

    /// The body in which the client has its seat.
    pub fn own_body(&self) -> Option<&Body<S>> {
        let actor = self.known.own_seat?.actor;
        self.at(self.present).iter().find(|body| body.actor == Some(actor))
    }

    /// The bodies that jump in a tick from the confirmed one on, each with the newest such tick.
    pub fn teleports(&self) -> BTreeMap<BodyKey, Tick> {
        let mut teleports = BTreeMap::new();
        for tick in (self.known.tick.get()..=self.present.get()).map(Tick::new) {
            let jumped = self.at(tick).iter().filter(|body| body.has_teleported);
            teleports.extend(jumped.map(|body| (body.key, tick)));
        }
        teleports
    }

    /// Where a body is on its way through a tick, and the actor that this is relative to.
    pub fn pose_at(
        &self,
        key: BodyKey,
        moment: Moment,
        simulation: &S,
        world: &S::World<'_>,
    ) -> Option<(Pose, Option<NetId>)> {
        let (before, tick) = (moment.tick(), tick_reached(moment));
        let body = self.body(key, tick)?;
        let pose = simulation.pose(&body.state, world, tick)?;
        let parent_of = |body: &Body<S>| body.state.placement().base().actor();
        let parent = parent_of(body);
        let start = (before < tick && !body.has_teleported)
            .then(|| self.body(key, before).filter(|start| parent_of(start) == parent))
            .flatten()
            .and_then(|start| simulation.pose(&start.state, world, before));
        Some((start.map_or(pose, |start| start.blend(&pose, moment.fraction())), parent))
    }

    /// Predicts the next tick.
    pub fn step(
        &mut self,
        stepper: &mut BodyStepper<S>,
        world: &S::World<'_>,
    ) -> StepOutcome<S::Event> {
        let (mut bodies, tick) = (self.at(self.present).to_vec(), self.present + 1);
        bodies.iter_mut().for_each(Body::<S>::begin_step);
        for (seat, known) in &self.known.seats {
            if let Some(body) = bodies.iter_mut().find(|body| body.actor == Some(seat.actor)) {
                body.set_input(seat.number, self.input_of(*seat, known, tick, stepper));
            }
        }
        let before = |body: &Body<S>| Some(self.body(body.key, self.present)?.state.clone());
        let outcome = stepper.step(&mut bodies, (tick, world), before);
        self.ticks.push_back(bodies);
        self.present = tick;
        outcome
    }

    /// Whether a confirmed tick, which is not beyond the present, is as it was predicted.
    pub fn agrees_with(&self, confirmed: &ConfirmedTick<S>, stepper: &mut BodyStepper<S>) -> bool {
        let (old, new) = (&self.known, &confirmed.inputs);
        let held = |input: &S::Input| stepper.simulation.held(input);
        let is_same_input = |(seat, old): &(Seat, _), (other, input): &(Seat, _)| {
            seat == other && (Some(*seat) == new.own_seat || held(old) == held(input))
        };
        let predicted = self.at(new.tick);
        (old.own_seat, old.seats.len(), predicted.len())
            == (new.own_seat, new.seats.len(), confirmed.bodies.len())
            && old.seats.iter().zip(&new.seats).all(|(old, new)| is_same_input(old, new))
            && predicted.iter().zip(&confirmed.bodies).all(|(predicted, real)| {
                predicted.key == real.key
                    && stepper.rounder.are_equal(&predicted.state, &real.state)
                    && stepper.simulation.are_subobjects_equal(&predicted.state, &real.state)
            })
    }

    /// Takes a confirmed tick that agrees. The later ticks stay, and their spawns get their actors.
    pub fn confirm(&mut self, ConfirmedTick { bodies, inputs }: ConfirmedTick<S>) {
        self.drop_before(inputs);
        for spawn in self.ticks.iter_mut().flatten().filter(|body| body.actor.is_none()) {
            spawn.actor =
                bodies.iter().find(|body| body.key == spawn.key).and_then(|body| body.actor);
        }
    }

    /// Makes a confirmed tick, which is not beyond the present, the present.
    pub fn roll_back(&mut self, ConfirmedTick { bodies, inputs }: ConfirmedTick<S>) {
        self.ticks.truncate(self.index_of(inputs.tick).unwrap_or(0));
        self.ticks.push_back(bodies);
        self.present = inputs.tick;
        self.drop_before(inputs);
    }

    fn drop_before(&mut self, inputs: KnownInputs<S::Input>) {
        self.ticks.drain(..self.index_of(inputs.tick).unwrap_or(0).saturating_sub(1));
        self.own_inputs.drain(..self.own_inputs.partition_point(|(tick, _)| *tick <= inputs.tick));
        self.known = inputs;
    }

    fn index_of(&self, tick: Tick) -> Option<usize> {
        let back = self.present.get().checked_sub(tick.get())?;
        (self.ticks.len() - 1).checked_sub(back.try_into().ok()?)
    }

    /// The client's own input of `tick`, or else the guess that the server would make from the last one.
    fn input_of(
        &self,
        seat: Seat,
        known: &S::Input,
        tick: Tick,
        stepper: &BodyStepper<S>,
    ) -> S::Input {
        let last_made = || self.own_inputs.partition_point(|(own, _)| *own <= tick).checked_sub(1);
        let own = (Some(seat) == self.known.own_seat).then(last_made).flatten();
        match own.map(|index| &self.own_inputs[index]) {
            Some((own, input)) if *own == tick => input.clone(),
            Some((own, input)) => stepper.guess(input, tick.since(*own)),
            None => stepper.guess(known, tick.since(self.known.tick)),
        }
    }
}
