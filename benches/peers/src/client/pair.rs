//! A server with the actors of *busy*, and one client whose work is timed.

use std::{
    collections::VecDeque,
    hint::black_box,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use tickwire::{Budget, ConnectionId, prelude::*};

use crate::load::body::{ARENA_SIDE, Body, TICK_RATE};

pub const LAP_TICKS: u32 = 15;

/// Long enough for the handshake, and for the client's history of states to fill.
const WARM_UP_TICKS: u32 = 120;

/// 100 ms.
const ROUND_TRIP_TICKS: u32 = 3;

pub struct Lap {
    pub nanoseconds_per_update: f64,
    pub updates_per_tick: f64,
}

pub struct Pair {
    server: Server,
    connection: ConnectionId,
    client: Client,
    actors: Vec<Actor<Body>>,
    /// The client's packets, each with the tick before which it arrives.
    upstream: VecDeque<(u32, Vec<u8>)>,
    random: Rng,
    ticks: u32,
}

impl Pair {
    pub fn warmed_up(actors: usize, connection: ConnectionConfig) -> Result<Self> {
        let protocol = Protocol::builder().tick_rate(TICK_RATE).actor::<Body>().build()?;
        let (mut server, mut random) = (Server::new(&protocol), Rng::with_seed(1));
        let connection = server.open(Time::ZERO, connection.budget(Budget::Unlimited))?;
        let actors = (0..actors).map(|_| server.spawn(Body::scattered(ARENA_SIDE, &mut random)));
        let actors = actors.collect::<Result<_, _>>()?;
        let client = Client::new(Time::ZERO, &protocol, ClientConfig::new())?;
        let upstream = VecDeque::new();
        let mut pair = Self { server, connection, client, actors, upstream, random, ticks: 0 };
        (0..WARM_UP_TICKS).try_for_each(|_| pair.tick().map(drop))?;
        Ok(pair)
    }

    pub fn lap(&mut self) -> Result<Lap> {
        let before = self.updates_sent()?;
        let time = (0..LAP_TICKS).map(|_| self.tick()).sum::<Result<Duration>>()?;
        let updates = self.updates_sent()? - before;
        Ok(Lap {
            nanoseconds_per_update: time.as_secs_f64() * 1e9 / updates,
            updates_per_tick: updates / f64::from(LAP_TICKS),
        })
    }

    /// Fails unless the client has every actor as it was in the last tick.
    pub fn check(&self) -> Result<()> {
        for &actor in &self.actors {
            let (source, copy) = (self.server.get(actor)?, self.client.get(actor)?);
            ensure!(source.matches(&copy), "the client has {copy:?} for {source:?}");
        }
        Ok(())
    }

    fn updates_sent(&self) -> Result<f64> {
        let client = self.server.client_on(self.connection).context("the client has left")?;
        Ok(self.server.traffic(client)?.updates as f64)
    }

    /// Returns the time that the client took.
    fn tick(&mut self) -> Result<Duration> {
        self.ticks += 1;
        let now = Duration::from_secs_f64(f64::from(self.ticks) / f64::from(TICK_RATE)).into();
        let packets = self.run_server(now)?;
        let started = Instant::now();
        decode(&mut self.client, now, &packets)?;
        let time = started.elapsed();
        while let Some(packet) = self.client.poll_packet() {
            self.upstream.push_back((self.ticks + ROUND_TRIP_TICKS, packet.to_vec()));
        }
        Ok(time)
    }

    fn run_server(&mut self, now: Time) -> Result<Vec<Vec<u8>>> {
        while let Some((_, packet)) = self.upstream.pop_front_if(|(due, _)| *due <= self.ticks) {
            self.server.receive(now, self.connection, &packet)?;
        }
        while let Some(event) = self.server.poll_event() {
            if let ServerEvent::JoinRequested { client, .. } = event {
                self.server.accept(client)?;
            }
        }
        for &actor in &self.actors {
            self.server.get_mut(actor)?.run(ARENA_SIDE, &mut self.random);
        }
        self.server.tick(now)?;
        let next = || self.server.poll_packet_for(self.connection).map(<[u8]>::to_vec);
        Ok(std::iter::from_fn(next).collect())
    }
}

// Not inlined, so that a profile can tell the client from its server.
#[inline(never)]
fn decode(client: &mut Client, now: Time, packets: &[Vec<u8>]) -> Result<()> {
    packets.iter().try_for_each(|packet| client.receive(now, packet))?;
    client.update(now);
    while let Some(event) = client.poll_event() {
        black_box(event);
    }
    Ok(())
}
