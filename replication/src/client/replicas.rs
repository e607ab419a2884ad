//! The client's copies of the server's actors and subobjects.

mod lifecycle;

use std::{collections::VecDeque, time::Duration};

use indexmap::IndexMap;
use tickwire_codec::NetId;

use super::{
    config::ClientConfig, event::ClientEvent, event_queue::EventQueue, large_values::LargeValues,
    recording::Recording, references::References, replica::Replica,
};
use crate::{
    base::{Error, Moment, Tick, Time},
    messages::{Rpc, RpcMessage},
    schema::Protocol,
    send::Change,
    timeline::{Arrivals, CompleteTicks, Timeline, Timestamp},
    world::Grant,
};

pub(super) struct Replicas {
    pub events: EventQueue,
    pub arrivals: Arrivals,
    /// The grants that have come or gone and are not acted on yet, each with its state's timestamp.
    pub grants: Vec<(NetId, Grant, Timestamp)>,
    pub large_values: LargeValues,
    pub complete_ticks: CompleteTicks,
    /// The newest tick that any packet has had.
    pub newest_tick: Tick,
    pub recording: Recording,
    /// Render time, if the replicas come from a capture.
    pub playhead: Option<Moment>,
    pub references: References,
    /// For how many ticks old states and ended replicas are kept.
    pub keep_ticks: u64,
    /// The same as a time.
    pub keep: Duration,
    protocol: Protocol,
    replicas: IndexMap<NetId, Replica, foldhash::fast::RandomState>,
    /// The replicas that have ended but can still be sampled, each with its end and when that arrived.
    ended: VecDeque<(NetId, Moment, Time)>,
    reports_every_update: bool,
}

impl Replicas {
    pub fn new(protocol: &Protocol, config: &ClientConfig) -> Self {
        let keep = config.back_time.most.saturating_add(config.history);
        Self {
            events: EventQueue::default(),
            arrivals: Arrivals::default(),
            grants: Vec::new(),
            large_values: LargeValues::default(),
            complete_ticks: CompleteTicks::default(),
            newest_tick: Tick::default(),
            recording: Recording::default(),
            playhead: None,
            references: References::default(),
            keep_ticks: protocol.rate().ticks(keep),
            keep,
            protocol: protocol.clone(),
            replicas: IndexMap::default(),
            ended: VecDeque::new(),
            reports_every_update: config.every_update,
        }
    }

    /// The number of replicas, with those that have ended.
    pub fn count(&self) -> usize {
        self.replicas.len()
    }

    /// The replica, if it is live.
    pub fn get(&self, id: NetId) -> Result<&Replica, Error> {
        self.replicas.get(&id).filter(|replica| replica.is_live()).ok_or(Error::UnknownActor(id))
    }

    pub fn get_mut(&mut self, id: NetId) -> Option<&mut Replica> {
        self.replicas.get_mut(&id).filter(|replica| replica.is_live())
    }

    /// The replica, unless it had ended by `moment`.
    pub fn get_at(&self, id: NetId, moment: Moment) -> Result<&Replica, Error> {
        let exists = |replica: &&Replica| replica.end.is_none_or(|end| moment < end);
        self.replicas.get(&id).filter(exists).ok_or(Error::UnknownActor(id))
    }

    /// All replicas, with those that have ended.
    pub fn all(&self) -> impl Iterator<Item = (NetId, &Replica)> {
        self.replicas.iter().map(|(&id, replica)| (id, replica))
    }

    pub fn live(&self) -> impl Iterator<Item = (NetId, &Replica)> {
        self.all().filter(|(_, replica)| replica.is_live())
    }

    /// The live replicas in the order of their ids, except that none comes before its parent.
    pub fn parents_first(&self) -> Vec<(NetId, &Replica)> {
        let mut live: Vec<_> = self.live().collect();
        // A spawned subobject of a static actor is the only one with a lower id than its parent's.
        live.sort_unstable_by_key(|&(id, replica)| (replica.actor, id.serial().is_some(), id));
        live
    }

    /// Makes an object's last spawn or despawn due, so that no urgent event about it comes first.
    pub fn flush_events_of(&mut self, id: NetId) {
        self.events.flush_to(self.replicas.get(&id).map_or(0, |replica| replica.last_event));
    }

    /// Reads the memory that an update of the object will. In a loop of these the cache misses overlap.
    #[inline]
    pub fn prefetch(&self, id: NetId) {
        let newest = self.replicas.get(&id).map(|replica| replica.states.newest());
        std::hint::black_box(newest.map(|(timestamp, lanes, _)| {
            (timestamp.tick, lanes.first().copied(), lanes.last().copied())
        }));
    }

    /// The replica's states. If it has ended, the complete ticks from then on are left out: they would
    /// say that it had stopped, and not that it had gone.
    pub fn timeline<'a>(&'a self, replica: &'a Replica) -> Timeline<'a> {
        let complete_ticks = Some(&self.complete_ticks);
        let timeline = Timeline::new(&self.protocol, replica.kind, &replica.states, complete_ticks);
        let last =
            replica.end.map(|end| replica.newest_timestamp().tick.max(end.offset(-1.0).tick()));
        last.and_then(|last| timeline.as_of(last)).unwrap_or(timeline)
    }

    /// Queues the event for an RPC made at `tick`. It is not due before its object's state of that tick.
    pub fn push_rpc(&mut self, message: RpcMessage, tick: Tick) {
        self.recording.record(|| Change::Rpc { rpc: message.clone(), tick });
        let newest = message.target.and_then(|id| self.replicas.get(&id));
        let newest = newest.map(Replica::newest_timestamp).filter(|newest| newest.tick <= tick);
        let due = newest.map_or(tick.into(), |newest| newest.moment().max(tick.into()));
        let rpc = Rpc { protocol: self.protocol.clone(), message };
        self.events.push(due, ClientEvent::Rpc { rpc, tick });
    }

    pub fn mark_complete(&mut self, tick: Tick) {
        self.recording.record(|| Change::Complete(tick));
        self.complete_ticks.push(tick, self.keep_ticks);
    }

    /// Drops ended replicas, oldest first, while `is_expired` holds of their end and its arrival.
    pub fn forget_ended(&mut self, is_expired: impl Fn(Moment, Time) -> bool) {
        while let Some(&(id, end, arrived)) = self.ended.front()
            && is_expired(end, arrived)
        {
            self.ended.pop_front();
            if self.replicas.get(&id).is_some_and(|replica| replica.end == Some(end)) {
                self.replicas.swap_remove(&id);
            }
        }
    }
}
