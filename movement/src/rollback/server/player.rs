//! One connected client: what it predicts, and the report that it gets of each tick.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use tickwire_replication::{ClientId, NetId, Server, Tick, codec::encode};

use super::{
    inputs::InputQueue,
    occupant::Occupant,
    predicted_set::{BodyIndex, GROWTH_WAIT, PredictedSet, REVIEW_INTERVAL},
};
use crate::{
    error::MoveError,
    limits::{MAX_ANSWER_BACKLOG, MAX_REPLAY, MAX_STATE_BYTES},
    rollback::{
        report::{Change, MAX_EVENTS, MAX_SEATS, Report, ReportCoder},
        seat::Seat,
        simulation::SharedSimulation,
        stepper::{BodyStepper, StepOutcome},
        stream::RollbackStream,
    },
    section_user::Claimed,
    wire::section::MoveSection,
};

/// Once reports have waited this long for room, those with nothing but inputs are left out.
const LONGEST_BACKLOG: Duration = Duration::from_millis(300);

/// The most bytes of events in a report.
const MAX_EVENT_BYTES: usize = 2 * MAX_STATE_BYTES;

/// What one tick's step has done, for all clients.
pub(super) struct TickResult<'a, S: SharedSimulation> {
    pub tick: Tick,
    pub index: BodyIndex,
    pub outcome: &'a StepOutcome<S::Event>,
    pub seats: &'a BTreeMap<Seat, Occupant<S::Input>>,
}

pub(super) struct Player<S: SharedSimulation> {
    pub inputs: InputQueue<S>,
    pub set: PredictedSet,
    /// The seat that had its input in this tick.
    pub seat: Option<Seat>,
    /// The bodies that the client may have predicted beyond this tick, though they have left its set. Each
    /// has the last tick that it was in that. Their events are still reported.
    departed: BTreeMap<NetId, Tick>,
    /// The last tick whose report was sent at once, and so with the states of that tick.
    last_due: Tick,
    /// Since when some bytes of its reports have been waiting for a packet.
    backed_up_since: Option<Tick>,
}

impl<S: SharedSimulation> Player<S> {
    /// Starts a tick with the player of the `last` one, unless the connection is new.
    pub fn resume(
        last: Option<Self>,
        section: &mut MoveSection<RollbackStream>,
        stepper: &BodyStepper<S>,
    ) -> Result<Self, MoveError> {
        let is_same_connection = section.stream.claim.claim(&stepper.user)? == Claimed::Before;
        Ok(match last.filter(|_| is_same_connection) {
            Some(last) => Self { seat: None, ..last },
            None => Self {
                inputs: InputQueue::new(),
                set: PredictedSet::new(),
                seat: None,
                departed: BTreeMap::new(),
                last_due: Tick::default(),
                backed_up_since: None,
            },
        })
    }

    /// Chooses what the client predicts, and tells both it and replication.
    pub fn report(
        &mut self,
        client: ClientId,
        server: &mut Server,
        result: &TickResult<S>,
        stepper: &BodyStepper<S>,
    ) -> Result<(), MoveError> {
        self.seat = self.seat.filter(|seat| result.seats.contains_key(seat));
        let earlier = self.set.actors().to_vec();
        self.choose_set(client, server, result, stepper)?;
        let left = earlier.into_iter().filter(|actor| !self.set.actors().contains(actor));
        self.departed.extend(left.map(|actor| (actor, result.tick)));
        let had_departed = !self.departed.is_empty();
        self.departed.retain(|_, left| result.tick.since(*left) <= stepper.ticks_in(MAX_REPLAY));
        let is_last = had_departed && self.departed.is_empty() && self.set.actors().is_empty();
        let mut watched = BTreeSet::new();
        for actor in result.outcome.events.iter().filter_map(|(_, actor, _)| *actor) {
            if self.departed.contains_key(&actor) && server.is_relevant(actor, client) == Ok(true) {
                watched.insert(actor);
            }
        }
        server.set_predicted(client, self.set.actors())?;

        let interval = server.send_interval(client)?;
        let section = server
            .named_section_mut::<MoveSection<RollbackStream>>(client, &stepper.user.section)?;
        let report = self.compose(&section.stream.reports, result, &watched);
        self.backed_up_since =
            self.backed_up_since.or(Some(result.tick)).filter(|_| section.is_backed_up());
        let waited = self.backed_up_since.map_or(0, |since| result.tick.since(since));
        // A report is of use only in a tick that sends the states, unless it has news.
        let is_due = !(self.set.actors().is_empty() && self.departed.is_empty())
            && result.tick.since(self.last_due) >= interval
            && waited <= stepper.ticks_in(LONGEST_BACKLOG);
        let has_news = is_last || !(report.changes.is_empty() && report.events.is_empty());
        let is_full = section.sender.end() - section.sender.acked() >= MAX_ANSWER_BACKLOG as u64;
        if !is_full && (has_news || is_due) {
            section.sender.push(&section.stream.reports.write(&report).map_err(MoveError::State)?);
            self.inputs.lateness = None;
            if is_due {
                (self.last_due, section.urgent_end) = (result.tick, section.sender.end());
            }
        }
        Ok(())
    }

    fn choose_set(
        &mut self,
        client: ClientId,
        server: &mut Server,
        TickResult { tick, index, outcome, .. }: &TickResult<S>,
        stepper: &BodyStepper<S>,
    ) -> Result<(), MoveError> {
        let Some(Seat { actor: own, .. }) = self.seat else {
            self.set.clear();
            return Ok(());
        };
        let is_too_large = self
            .set
            .follow_budget(server.predicted_capacity(client)?, stepper.ticks_in(GROWTH_WAIT));
        let mut is_relevant = |actor| server.is_relevant(actor, client) == Ok(true);

        // The client has predicted what its bodies have spawned, so those join whatever the limit.
        let spawned = outcome.spawned.iter().filter(|(parent, _)| self.set.has_key(*parent));
        let spawns: Vec<_> = spawned.filter_map(|(_, key)| index.actor_of_spawn(*key)).collect();
        // Clients take their reviews in different ticks.
        let is_turn = tick
            .get()
            .wrapping_add(client.get())
            .is_multiple_of(stepper.ticks_in(REVIEW_INTERVAL).max(1));
        if is_turn || is_too_large || self.set.actors().first() != Some(&own) {
            self.set.review(own, index, &stepper.settings, &mut is_relevant);
        }
        self.set.finish_tick(spawns, index, is_relevant);
        Ok(())
    }

    /// The report that brings a client from what it was `told` to this tick. It also has the events of
    /// the `watched` bodies.
    fn compose(
        &self,
        told: &ReportCoder,
        result: &TickResult<S>,
        watched: &BTreeSet<NetId>,
    ) -> Report<S::Event> {
        let TickResult { tick, index, outcome, seats } = result;
        let members: BTreeSet<_> = self.set.actors().iter().copied().collect();
        let seats_of =
            |&actor: &NetId| seats.range(Seat::new(actor, 0)..=Seat::new(actor, u8::MAX));
        let seats: BTreeMap<_, _> = members.iter().flat_map(seats_of).take(MAX_SEATS).collect();

        let left = told.bodies.keys().filter(|actor| !members.contains(actor));
        let left = left.map(|&actor| Change::Left {
            actor,
            is_despawned: !index.by_actor.contains_key(&actor),
        });
        let joined = members
            .iter()
            .filter(|actor| !told.bodies.contains_key(actor))
            .map(|&actor| Change::Joined(actor, index.by_actor[&actor].0.spawn()));
        let vacated = told
            .seats
            .keys()
            .filter(|seat| !seats.contains_key(seat))
            .map(|&it| Change::Vacated(it));
        let occupied = seats
            .keys()
            .filter(|seat| !told.seats.contains_key(seat))
            .map(|&&it| Change::Occupied(it));
        let seated = (told.own_seat != self.seat).then_some(Change::Seated(self.seat));

        let mut bytes = 0;
        let events = (outcome.events.iter())
            .filter_map(|(_, actor, event)| Some(((*actor)?, event)))
            .filter(|(actor, _)| {
                let is_despawned =
                    told.bodies.contains_key(actor) && !index.by_actor.contains_key(actor);
                is_despawned || members.contains(actor) || watched.contains(actor)
            })
            .take(MAX_EVENTS)
            .take_while(|(_, event)| {
                bytes += encode(*event).map_or(0, |encoded| encoded.len());
                bytes <= MAX_EVENT_BYTES
            });
        Report {
            tick: *tick,
            newest_input: self.inputs.newest.as_ref().map_or(Tick::default(), |(tick, _)| *tick),
            lateness: self.inputs.lateness.unwrap_or(told.lateness),
            changes: left.chain(joined).chain(vacated).chain(occupied).chain(seated).collect(),
            events: events.map(|(actor, event)| (actor, event.clone())).collect(),
            inputs: seats.values().map(|occupant| occupant.input.0.clone()).collect(),
        }
    }
}
