//! A client moves the entities, and the server sees them.
//!
//! Only a server spawns, so it makes every entity beforehand and gives it to the client. An entity
//! counts as there from the first state that the client sends of it, and rests once it has ended.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::mpsc::{Receiver, channel},
    time::Duration,
};

use anyhow::{Result, bail, ensure};
use tickwire::{
    Actor, Authority, Claim, ClientEvent, DisconnectReason, Moment, NetId, Record, Schema, Tick,
    Traffic, Verdict,
};

use super::{
    options::Options,
    render_stats::RenderStats,
    scenario::{self, Endpoints, Scenario, fill},
};
use crate::trace::{Row, Trace};

/// When a state was true by the client's ticks, and its timestamp on the server's timeline.
type Timestamps = (Tick, Moment);

pub struct Upstream {
    endpoints: Endpoints,
    record: Record,
    /// The actor of each entity.
    actors: Vec<Actor<Record>>,
    claims: Receiver<(NetId, Timestamps, Record)>,
    /// The timestamps of each entity's recent states.
    timestamps: BTreeMap<NetId, VecDeque<Timestamps>>,
    /// How many ticks the newest state's timestamp is after its true time.
    offset: f64,
    back_time: Option<Duration>,
    /// Entities that have ended, each with the tick from which nothing more is asked of it.
    ending: VecDeque<(Actor<Record>, Tick)>,
    /// The entities in `ending` whose tick has passed.
    ended: BTreeSet<NetId>,
}

impl Upstream {
    pub fn new(
        mut endpoints: Endpoints,
        trace: &Trace,
        schema: &Schema,
        options: &Options,
    ) -> Result<Self> {
        let (server, mut record, mut actors) =
            (endpoints.harness.server_mut(), Record::new(schema), Vec::new());
        for row in trace.rows() {
            if row.entity == actors.len() {
                fill(&mut record, &row);
                actors.push(
                    server.spawn_with(record.clone(), |entity| entity.owner(endpoints.client))?,
                );
                server.set_authority(actors[row.entity], Authority::Owner)?;
            }
        }
        let (sender, claims) = channel();
        server.set_validator(move |claim: &Claim<Record>| {
            sender
                .send((claim.id, (claim.owner_moment.tick(), claim.moment), claim.proposed.clone()))
                .map_or(Verdict::Refuse, |()| Verdict::Accept)
        });
        // Run until both ends have fallen silent, so that none of this is counted.
        let is_ready = endpoints.harness.settle(1000 * endpoints.lag + actors.len() as u64);
        ensure!(is_ready, "the client never got its entities");
        endpoints.harness.run(4 * endpoints.lag);
        let (timestamps, ending, ended) = Default::default();
        Ok(Self {
            endpoints,
            record,
            actors,
            claims,
            timestamps,
            offset: 0.0,
            back_time: options.back_time.0,
            ending,
            ended,
        })
    }
}

impl Scenario for Upstream {
    fn endpoints(&self) -> &Endpoints {
        &self.endpoints
    }

    fn endpoints_mut(&mut self) -> &mut Endpoints {
        &mut self.endpoints
    }

    fn apply_row(&mut self, row: &Row) -> Result<Actor<Record>> {
        fill(&mut self.record, row);
        self.endpoints
            .harness
            .client_mut(self.endpoints.peer)
            .set(self.actors[row.entity], &self.record)?;
        Ok(self.actors[row.entity])
    }

    fn end_entity(&mut self, actor: Actor<Record>) -> Result<()> {
        self.ending
            .push_back((actor, self.endpoints.harness.server().next_tick() + self.endpoints.lag));
        Ok(())
    }

    fn tick(&mut self, render_stats: &mut RenderStats, received: scenario::OnState) -> Result<()> {
        let now = self.endpoints.harness.server().next_tick();
        while let Some((actor, _)) = self.ending.front().copied().filter(|&(_, last)| last <= now) {
            self.timestamps.remove(&actor.id());
            self.ended.insert(actor.id());
            self.ending.pop_front();
        }
        let (start, tick_rate) =
            (self.endpoints.harness.now(), self.endpoints.harness.server().protocol().tick_rate());
        let behind = self.back_time.map_or(1.0, |time| {
            (time + render_stats.latency()).as_secs_f64() * tick_rate - self.offset
        });
        self.endpoints.harness.tick_with_server(|server| {
            let frames = render_stats.frames(start, start + server.protocol().duration_of(1));
            for time in frames.filter(|_| !self.timestamps.is_empty()) {
                let moment =
                    Moment::from(now).offset(time.since(start).as_secs_f64() * tick_rate - behind);
                let samples = self
                    .timestamps
                    .keys()
                    .filter_map(|&id| server.sample_details::<Record>(id, moment).ok());
                render_stats.frame(
                    time,
                    moment.offset(-self.offset),
                    samples.map(|sample| sample.motion),
                );
            }
        });

        for (id, (tick, timestamp), state) in self.claims.try_iter() {
            received(id.into(), tick, &state)?;
            if self.ended.contains(&id) {
                continue;
            }
            let timestamps = self.timestamps.entry(id).or_default();
            while timestamps
                .get(1)
                .is_some_and(|&(second, _)| second + self.endpoints.lag + 2 < now)
            {
                timestamps.pop_front();
            }
            timestamps.push_back((tick, timestamp));
            self.offset = timestamp.ticks_since(tick);
        }
        while self.endpoints.harness.server_mut().poll_event().is_some() {}
        while let Some(event) = self.endpoints.harness.client_mut(self.endpoints.peer).poll_event()
        {
            match event {
                ClientEvent::Disconnected { reason, .. } if reason != DisconnectReason::Left => {
                    bail!("the connection ended: {reason}")
                }
                ClientEvent::Corrected { id, .. } => {
                    bail!("the server refused a state of {id}; this is a bug in tickwire")
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn packets(&self) -> (Vec<&[u8]>, usize) {
        let Endpoints { harness, peer, .. } = &self.endpoints;
        (harness.sent_by(*peer).collect(), harness.sent_to(*peer).map(<[u8]>::len).sum())
    }

    fn traffic(&self) -> Result<Traffic> {
        Ok(self.endpoints.harness.client(self.endpoints.peer).traffic())
    }

    fn estimate(&self, actor: Actor<Record>, tick: Tick) -> Option<Record> {
        let timestamps = self.timestamps.get(&actor.id())?;
        let count = timestamps.partition_point(|&(sent, _)| sent <= tick);
        let (sent, timestamp) = timestamps[count.checked_sub(1)?];
        let before_next = timestamps.get(count).map(|&(_, next)| next.offset(-1e-6).max(timestamp));
        let moment =
            before_next.into_iter().fold(timestamp.offset(tick.since(sent) as f64), Moment::min);
        self.endpoints.harness.server().estimate(actor, moment).ok()
    }

    /// A client that is leaving first delivers all that it has.
    fn has_caught_up(&mut self, _: Tick) -> bool {
        self.endpoints.harness.client_mut(self.endpoints.peer).disconnect();
        self.endpoints.harness.client_id(self.endpoints.peer).is_none()
    }

    fn newest(&self, actor: Actor<Record>) -> Option<Record> {
        self.endpoints
            .harness
            .server()
            .get(actor)
            .ok()
            .filter(|_| !self.ended.contains(&actor.id()))
            .cloned()
    }
}
