//! Plays a trace through one contestant, and checks its client after every tick.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};

use super::{
    error_bounds::is_within,
    motion::{Motion, Values, values},
    transport::Transport,
};
use crate::{
    cli::measure::trace_schema::TraceSchema,
    ends::{Contestant, Setup},
    session::{Link, Session},
    trace::printable,
};

/// How far a client may be behind, in seconds. Some hold updates back until a spawn is confirmed.
const GRACE: f64 = 0.5;

pub struct Outcome {
    /// From the end of the handshake to the trace's last tick.
    pub bytes_per_tick: f64,
    /// The same with the transport, UDP and IPv4: from the server, and from the client.
    pub wire_bytes_per_tick: [f64; 2],
    /// The median distance from an entity to the client's copy, in centimetres, in each tick once
    /// that tick's packets have arrived. A mean would mostly show the few copies that are late.
    pub position_error: f64,
    /// The share of those copies that were missing or older than the tick.
    pub late: f64,
}

/// An entity's states so far, each with its tick.
type History = Vec<(u64, Values)>;

struct Replay<'a> {
    motion: &'a Motion,
    shape: &'a TraceSchema,
    session: Session<Values>,
    live: BTreeMap<usize, History>,
    /// The ticks of the despawns so far.
    despawns: Vec<u64>,
    tally: Tally,
}

#[derive(Default)]
struct Tally {
    current: u32,
    old: u32,
    missing: u32,
    distances: Vec<f64>,
}

pub fn run(
    motion: &Motion,
    shape: &TraceSchema,
    contestant: &dyn Contestant<Values>,
    mut transport: Transport,
) -> Result<Outcome> {
    let setup = Setup {
        tick_rate: motion.tick_rate,
        clients: 1,
        cull_distance: None,
        budget: None,
        has_gameplay: false,
    };
    let session = Session::join(contestant, setup, |_| Link::CLEAN)?;
    let handshake = session.cost().sent;
    let (live, despawns, tally) = Default::default();
    let mut replay = Replay { motion, shape, session, live, despawns, tally };

    let (ticks, grace) = (motion.trace.tick_count(), (GRACE * motion.tick_rate).ceil() as u64);
    let mut rows = motion.trace.rows().peekable();
    for tick in 0..ticks {
        replay.despawn_ended(tick)?;
        while let Some(row) = rows.next_if(|row| row.tick == tick) {
            replay.perform(tick, row.entity, values(&row))?;
        }
        replay.session.tick()?;
        transport.tick(replay.session.last_packets());
        replay.check(tick, grace)?;
    }
    let Tally { current, old, missing, mut distances } = std::mem::take(&mut replay.tally);
    distances.sort_unstable_by(f64::total_cmp);
    let outcome = Outcome {
        bytes_per_tick: (replay.session.cost().sent - handshake) as f64 / ticks as f64,
        wire_bytes_per_tick: transport.wire_bytes().map(|bytes| bytes as f64 / ticks as f64),
        position_error: distances.get(distances.len() / 2).unwrap_or(&f64::NAN) / motion.centimetre,
        late: f64::from(old + missing) / f64::from(current + old + missing),
    };

    (0..grace).try_for_each(|_| replay.session.tick())?;
    replay.check(ticks - 1, 0)?;
    Ok(outcome)
}

impl Replay<'_> {
    fn despawn_ended(&mut self, tick: u64) -> Result<()> {
        let entities = self.motion.trace.entities();
        for (entity, _) in self.live.extract_if(.., |&entity, _| entities[entity].last_tick < tick)
        {
            self.session.edit(|server| server.despawn(entity))?;
            self.despawns.push(tick);
        }
        Ok(())
    }

    fn perform(&mut self, tick: u64, entity: usize, state: Values) -> Result<()> {
        let history = self.live.entry(entity).or_default();
        self.session.edit(|server| match history.is_empty() {
            true => server.spawn(&state),
            false => server.set(entity, &state),
        })?;
        history.push((tick, state));
        Ok(())
    }

    /// Fails unless the client has each entity as it was at most `grace` ticks ago, and no others.
    fn check(&mut self, tick: u64, grace: u64) -> Result<()> {
        let mut copies = self.session.client(0).actors()?;
        let is_recent = |at: u64| at + grace > tick;
        for (&entity, history) in &self.live {
            let name = || printable(&self.motion.trace.entities()[entity].name);
            let id = self.session.server().wire_id(0, entity);
            let Some(copy) = id.and_then(|id| copies.remove(&id)).map(|copy| copy.state) else {
                ensure!(is_recent(history[0].0), "the client lacks `{}` at tick {tick}", name());
                self.tally.missing += 1;
                continue;
            };
            let oldest = history.partition_point(|(at, _)| !is_recent(*at)).saturating_sub(1);
            let mut newest_first = history[oldest..].iter().rev();
            let (_, source) = &history[history.len() - 1];
            match newest_first.position(|(_, state)| is_within(self.shape, state, &copy)) {
                Some(0) => self.tally.current += 1,
                Some(_) => self.tally.old += 1,
                None => bail!("the client has {copy:?} for {source:?}: `{}`, tick {tick}", name()),
            }
            let miss = |column: usize| copy[column].real() - source[column].real();
            self.tally.distances.push(self.shape.fields[0].clone().map(miss).fold(0.0, f64::hypot));
        }
        let leaving = self.despawns.iter().rev().take_while(|&&at| is_recent(at)).count();
        ensure!(copies.len() <= leaving, "the client has entities that are gone at tick {tick}");
        Ok(())
    }
}

#[cfg(test)]
mod tests;
