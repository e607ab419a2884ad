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
    Options,
    flow::{self, Ends, Flow, fill},
    screen::Screen,
};
use crate::trace::{Row, Trace};

/// When a state was true by the client's ticks, and its date on the server's timeline.
type Dates = (Tick, Moment);

pub struct Upstream {
    ends: Ends,
    record: Record,
    /// By entity.
    actors: Vec<Actor<Record>>,
    claims: Receiver<(NetId, Dates, Record)>,
    /// Of each entity's recent states.
    dates: BTreeMap<NetId, VecDeque<Dates>>,
    /// How many ticks after its true time the newest state is dated.
    offset: f64,
    back_time: Option<Duration>,
    /// Entities that have ended, each with the tick from which nothing more is asked of it.
    retired: VecDeque<(Actor<Record>, Tick)>,
    /// Those that are past that tick.
    ended: BTreeSet<NetId>,
}

impl Upstream {
    pub fn new(mut ends: Ends, trace: &Trace, schema: &Schema, options: &Options) -> Result<Self> {
        let (server, mut record, mut actors) =
            (ends.harness.server_mut(), Record::new(schema), Vec::new());
        for row in trace.rows() {
            if row.entity == actors.len() {
                fill(&mut record, &row);
                actors.push(server.spawn_with(record.clone(), |entity| entity.owner(ends.client))?);
                server.set_authority(actors[row.entity], Authority::Owner)?;
            }
        }
        let (sender, claims) = channel();
        server.set_validator(move |claim: &Claim<Record>| {
            sender
                .send((claim.id, (claim.owner_moment.tick(), claim.moment), claim.proposed.clone()))
                .map_or(Verdict::Refuse, |()| Verdict::Accept)
        });
        // Until both ends have fallen silent, so that none of this is counted.
        let is_ready = ends.harness.settle(1000 * ends.lag + actors.len() as u64);
        ensure!(is_ready, "the client never got its entities");
        ends.harness.run(4 * ends.lag);
        let (dates, retired, ended) = Default::default();
        Ok(Self {
            ends,
            record,
            actors,
            claims,
            dates,
            offset: 0.0,
            back_time: options.back_time.0,
            retired,
            ended,
        })
    }
}

impl Flow for Upstream {
    fn ends(&self) -> &Ends {
        &self.ends
    }

    fn ends_mut(&mut self) -> &mut Ends {
        &mut self.ends
    }

    fn perform(&mut self, row: &Row) -> Result<Actor<Record>> {
        fill(&mut self.record, row);
        self.ends.harness.client_mut(self.ends.peer).set(self.actors[row.entity], &self.record)?;
        Ok(self.actors[row.entity])
    }

    fn retire(&mut self, actor: Actor<Record>) -> Result<()> {
        self.retired.push_back((actor, self.ends.harness.server().next_tick() + self.ends.lag));
        Ok(())
    }

    fn tick(&mut self, screen: &mut Screen, received: flow::Receiver) -> Result<()> {
        let now = self.ends.harness.server().next_tick();
        while let Some((actor, _)) = self.retired.front().copied().filter(|&(_, last)| last <= now)
        {
            self.dates.remove(&actor.id());
            self.ended.insert(actor.id());
            self.retired.pop_front();
        }
        let (start, tick_rate) =
            (self.ends.harness.now(), self.ends.harness.server().protocol().tick_rate());
        let behind = self
            .back_time
            .map_or(1.0, |time| (time + screen.latency()).as_secs_f64() * tick_rate - self.offset);
        self.ends.harness.tick_with_server(|server| {
            let frames = screen.frames(start, start + server.protocol().duration_of(1));
            for time in frames.filter(|_| !self.dates.is_empty()) {
                let moment =
                    Moment::from(now).offset(time.since(start).as_secs_f64() * tick_rate - behind);
                let samples = self
                    .dates
                    .keys()
                    .filter_map(|&id| server.sample_details::<Record>(id, moment).ok());
                screen.frame(
                    time,
                    moment.offset(-self.offset),
                    samples.map(|sample| sample.motion),
                );
            }
        });

        for (id, (tick, date), state) in self.claims.try_iter() {
            received(id.into(), tick, &state)?;
            if self.ended.contains(&id) {
                continue;
            }
            let dates = self.dates.entry(id).or_default();
            while dates.get(1).is_some_and(|&(second, _)| second + self.ends.lag + 2 < now) {
                dates.pop_front();
            }
            dates.push_back((tick, date));
            self.offset = date.ticks_since(tick);
        }
        while self.ends.harness.server_mut().poll_event().is_some() {}
        while let Some(event) = self.ends.harness.client_mut(self.ends.peer).poll_event() {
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
        let Ends { harness, peer, .. } = &self.ends;
        (harness.sent_by(*peer).collect(), harness.sent_to(*peer).map(<[u8]>::len).sum())
    }

    fn traffic(&self) -> Result<Traffic> {
        Ok(self.ends.harness.client(self.ends.peer).traffic())
    }

    fn estimate(&self, actor: Actor<Record>, tick: Tick) -> Option<Record> {
        let dates = self.dates.get(&actor.id())?;
        let count = dates.partition_point(|&(sent, _)| sent <= tick);
        let (sent, date) = dates[count.checked_sub(1)?];
        let before_next = dates.get(count).map(|&(_, next)| next.offset(-1e-6).max(date));
        let moment =
            before_next.into_iter().fold(date.offset(tick.since(sent) as f64), Moment::min);
        self.ends.harness.server().estimate(actor, moment).ok()
    }

    /// A client that is leaving first delivers all that it has.
    fn has_caught_up(&mut self, _: Tick) -> bool {
        self.ends.harness.client_mut(self.ends.peer).disconnect();
        self.ends.harness.client_id(self.ends.peer).is_none()
    }

    fn newest(&self, actor: Actor<Record>) -> Option<Record> {
        self.ends
            .harness
            .server()
            .get(actor)
            .ok()
            .filter(|_| !self.ended.contains(&actor.id()))
            .cloned()
    }
}
