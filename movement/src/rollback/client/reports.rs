//! The server's reports, until replication has brought the states of one of their ticks.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use tickwire_replication::{Client, NetId, Tick, codec::DecodeError};

use crate::{
    rollback::{
        report::{Report, ReportCoder},
        seat::Seat,
        simulation::{Body, SharedSimulation},
        stepper::BodyStepper,
    },
    spawn::BodyKey,
    wire::input::PackedInput,
};

/// The key of each predicted body, by its actor.
pub(super) type Members = Arc<BTreeMap<NetId, BodyKey>>;

struct PendingTick {
    tick: Tick,
    members: Members,
    inputs: Vec<(Seat, PackedInput)>,
    own_seat: Option<Seat>,
}

/// The server's inputs of one tick.
#[derive(Default)]
pub(super) struct KnownInputs<I> {
    pub tick: Tick,
    pub seats: Vec<(Seat, I)>,
    pub own_seat: Option<Seat>,
}

/// All predicted bodies exactly as the server had them after one tick, in the order of their keys.
pub(super) struct ConfirmedTick<S: SharedSimulation> {
    pub bodies: Vec<Body<S>>,
    pub inputs: KnownInputs<S::Input>,
}

#[derive(Default)]
pub(super) struct PendingReports {
    /// Oldest first.
    ticks: VecDeque<PendingTick>,
    /// The tick and the bodies of the newest report.
    pub newest: Option<(Tick, Members)>,
    last_confirmed: Tick,
}

impl PendingReports {
    /// Adds the report that `coder` has just read, and keeps at most `limit`.
    pub fn push<E>(&mut self, report: Report<E>, coder: &ReportCoder, limit: usize) {
        let unchanged = self.newest.take().filter(|_| report.changes.is_empty());
        let members =
            unchanged.map_or_else(|| Arc::new(coder.bodies.clone()), |(_, members)| members);
        self.newest = Some((report.tick, Arc::clone(&members)));
        let inputs = coder.seats.keys().copied().zip(report.inputs).collect();
        self.ticks.push_back(PendingTick {
            tick: report.tick,
            members,
            inputs,
            own_seat: coder.own_seat,
        });
        self.ticks.drain(..self.ticks.len().saturating_sub(limit));
    }

    /// Takes the newest tick for which the client has the state of every body, and drops the older ones.
    /// A tick of which a packet was lost, or for which the budget was short, is never confirmed.
    pub fn confirm<S: SharedSimulation>(
        &mut self,
        client: &Client,
        stepper: &BodyStepper<S>,
    ) -> Result<Option<ConfirmedTick<S>>, DecodeError> {
        let bodies_of = |&PendingTick { tick, ref members, .. }: &PendingTick| {
            let body = |(&actor, &key): (&NetId, &BodyKey)| {
                let mut body =
                    Body::<S>::with_key(key, Some(actor), client.get_exactly_at(actor, tick)?);
                body.has_teleported = client.has_teleported(actor, self.last_confirmed, tick);
                Some(body)
            };
            members.iter().map(body).collect::<Option<Vec<_>>>()
        };
        let whole = self
            .ticks
            .iter()
            .enumerate()
            .rev()
            .find_map(|(index, it)| Some((index, bodies_of(it)?)));
        let Some((index, mut bodies)) = whole else { return Ok(None) };
        let Some(PendingTick { tick, inputs, own_seat, .. }) =
            self.ticks.drain(..=index).next_back()
        else {
            return Ok(None);
        };
        self.last_confirmed = tick;
        for (actor, state) in bodies.iter_mut().filter_map(|it| Some((it.actor?, &mut it.state))) {
            stepper.simulation.read_subobjects(state, client, actor, tick);
        }
        bodies.sort_by_key(|body| body.key);
        let seats = inputs.iter().map(|(seat, packed)| Ok((*seat, stepper.unpack(packed)?)));
        let inputs =
            KnownInputs { tick, seats: seats.collect::<Result<_, DecodeError>>()?, own_seat };
        Ok(Some(ConfirmedTick { bodies, inputs }))
    }
}
