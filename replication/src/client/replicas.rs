//! The client's copies of the server's actors and subobjects.

mod changes;
mod recording;
mod replay;

use std::{collections::VecDeque, time::Duration};

use indexmap::IndexMap;
use tickwire_codec::NetId;

use super::{
    authority::Authorship, config::ClientConfig, events::Events, large::LargeValues,
    references::References,
};
use crate::{
    base::{Error, Moment, Tick, Time},
    schema::{Protocol, TypeIndex},
    send::Change,
    timeline::{Arrivals, CompleteTicks, States, Timeline, Timestamp},
    world::{ActorFlags, Grant},
};

pub(super) struct Replica {
    pub kind: TypeIndex,
    pub states: States,
    pub parent: Option<NetId>,
    /// The actor that it is, or belongs to.
    pub actor: NetId,
    pub children: Vec<NetId>,
    pub flags: ActorFlags,
    /// Nothing unless this client writes it, or has.
    pub authorship: Option<Box<Authorship>>,
    /// Whether its last open had a right to write it.
    is_granted: bool,
    /// Where among the events that wait for render time it last came or went.
    mark: u64,
    /// The date of its first state.
    pub start: Moment,
    /// The first moment without it, once it has gone.
    end: Option<Moment>,
}

pub(super) struct Replicas {
    pub events: Events,
    pub arrivals: Arrivals,
    /// The rights to write that have come or gone, each with its state's stamp.
    pub grants: Vec<(NetId, Grant, Timestamp)>,
    pub large: LargeValues,
    pub complete_ticks: CompleteTicks,
    /// The newest tick that any packet has had.
    pub newest_tick: Tick,
    pub recording: recording::Recording,
    /// Render time, if they come from a capture.
    pub playhead: Option<Moment>,
    protocol: Protocol,
    replicas: IndexMap<NetId, Replica, foldhash::fast::RandomState>,
    references: References,
    /// Those that have gone but can still be sampled, each with its end and when that was heard of.
    ended: VecDeque<(NetId, Moment, Time)>,
    keep: Duration,
    keep_ticks: u64,
    every_update: bool,
}

impl Replicas {
    pub fn new(protocol: &Protocol, config: &ClientConfig) -> Self {
        let keep = config.back_time.most.saturating_add(config.history);
        Self {
            events: Events::default(),
            arrivals: Arrivals::default(),
            grants: Vec::new(),
            large: LargeValues::default(),
            complete_ticks: CompleteTicks::default(),
            newest_tick: Tick::default(),
            recording: Default::default(),
            playhead: None,
            protocol: protocol.clone(),
            replicas: IndexMap::default(),
            references: References::default(),
            ended: VecDeque::new(),
            keep,
            keep_ticks: protocol.rate().ticks(keep),
            every_update: config.every_update,
        }
    }

    /// Those that have gone included.
    pub fn count(&self) -> usize {
        self.replicas.len()
    }

    pub fn live(&self) -> impl Iterator<Item = (NetId, &Replica)> {
        self.replicas
            .iter()
            .filter(|(_, replica)| replica.end.is_none())
            .map(|(&id, replica)| (id, replica))
    }

    /// Those that had begun by `moment` and not ended, or that this client writes.
    pub fn present(&self, moment: Moment) -> impl Iterator<Item = (NetId, &Replica)> {
        let is_present = move |replica: &Replica| {
            (replica.start <= moment || replica.authorship.is_some())
                && replica.end.is_none_or(|end| moment < end)
        };
        self.replicas
            .iter()
            .filter(move |(_, replica)| is_present(replica))
            .map(|(&id, replica)| (id, replica))
    }

    /// What the game hears of an object at once must not come before its spawn, or its last life's end.
    pub fn hurry(&mut self, id: NetId) {
        self.events.hurry(self.replicas.get(&id).map_or(0, |replica| replica.mark));
    }

    /// Reads what an update of the object will. In a loop of these the cache misses overlap.
    #[inline]
    pub fn prefetch(&self, id: NetId) {
        let newest = self.replicas.get(&id).map(|replica| replica.states.newest());
        std::hint::black_box(newest.map(|(timestamp, lanes, _)| {
            (timestamp.tick, lanes.first().copied(), lanes.last().copied())
        }));
    }

    pub fn get_mut(&mut self, id: NetId) -> Option<&mut Replica> {
        self.replicas.get_mut(&id).filter(|replica| replica.end.is_none())
    }

    /// No tick from its end on says that an object rested: it was under way until it went.
    pub fn timeline<'a>(&'a self, replica: &'a Replica) -> Timeline<'a> {
        let timeline = Timeline::new(
            &self.protocol,
            replica.kind,
            &replica.states,
            Some(&self.complete_ticks),
        );
        let last =
            replica.end.map(|end| replica.states.newest().0.tick.max(end.offset(-1.0).tick()));
        last.and_then(|last| timeline.as_of(last)).unwrap_or(timeline)
    }

    /// When something that happened to an object at `tick` is seen: not before its newest state.
    pub fn due(&self, id: Option<NetId>, tick: Tick) -> Moment {
        let newest =
            id.and_then(|id| self.replicas.get(&id)).map(|replica| replica.states.newest().0);
        newest
            .filter(|timestamp| timestamp.tick <= tick)
            .map_or(tick.into(), |timestamp| timestamp.moment().max(tick.into()))
    }

    /// The object, if it is live, or had not ended by `moment`.
    pub fn get(&self, id: NetId, moment: Option<Moment>) -> Result<&Replica, Error> {
        let exists = |replica: &&Replica| {
            replica.end.is_none_or(|end| moment.is_some_and(|moment| moment < end))
        };
        self.replicas.get(&id).filter(exists).ok_or(Error::UnknownActor(id))
    }

    pub fn mark_complete(&mut self, tick: Tick) {
        self.recording.note(|| Change::Complete(tick));
        self.complete_ticks.push(tick, self.keep_ticks);
    }

    pub fn forget_ended(&mut self, now: Time) {
        while let Some(&(id, end, _)) =
            self.ended.front().filter(|&&(_, _, heard)| now.since(heard) > self.keep)
        {
            self.ended.pop_front();
            if self.replicas.get(&id).is_some_and(|replica| replica.end == Some(end)) {
                self.replicas.swap_remove(&id);
            }
        }
    }
}
