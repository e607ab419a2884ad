//! A server and its clients on virtual time, and what the server costs.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use fastrand::Rng;

use crate::{
    ends::{Channel, ClientEnd, Contestant, Outbox, Packet, ServerEnd, Setup},
    gameplay::Rpc,
    heap,
};

/// How long a handshake may take, in ticks.
const JOIN_TICKS: usize = 10_000;

#[derive(Clone, Copy)]
pub struct Link {
    pub round_trip: Duration,
    /// The share of packets that is lost in each direction, once the client has joined.
    pub loss: f64,
}

impl Link {
    pub const CLEAN: Self = Self { round_trip: Duration::from_millis(100), loss: 0.0 };
}

/// What a server has used since it was made.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub time: Duration,
    /// The bytes that it holds now.
    pub heap: isize,
    /// The bytes of its packets, lost ones too.
    pub sent: usize,
}

impl Cost {
    // Not inlined, so that a profile can tell the server from its clients.
    #[inline(never)]
    fn charge<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let (result, growth) = heap::growth(work);
        self.time += started.elapsed();
        self.heap += growth;
        result
    }
}

struct Seat<S> {
    client: Box<dyn ClientEnd<S>>,
    link: Link,
    /// The client's packets, each with the time of its arrival.
    upstream: VecDeque<(Duration, Packet)>,
}

/// A client runs half a round trip ahead of the server's clock. So after a tick it has read that
/// tick's packets, while the server has its answer only a round trip later.
pub struct Session<S> {
    server: Box<dyn ServerEnd<S>>,
    seats: Vec<Seat<S>>,
    tick_rate: f64,
    ticks: u32,
    cost: Cost,
    /// The channel and the length of each packet in the last tick: the server's, and the clients'.
    last_packets: [Vec<(Channel, usize)>; 2],
    /// Decides what is lost, once all have joined.
    chance: Option<Rng>,
}

impl<S> Session<S> {
    /// Ticks until every client has joined.
    pub fn join(
        contestant: &dyn Contestant<S>,
        setup: Setup,
        link: impl Fn(usize) -> Link,
    ) -> Result<Self> {
        let mut cost = Cost::default();
        let server = cost.charge(|| contestant.server(setup))?;
        let seat = |number| {
            let client = contestant.client(setup, number)?;
            Ok(Seat { client, link: link(number), upstream: VecDeque::new() })
        };
        let seats = (0..setup.clients).map(seat).collect::<Result<_>>()?;
        let (tick_rate, last_packets) = (setup.tick_rate, Default::default());
        let mut session =
            Self { server, seats, tick_rate, ticks: 0, cost, last_packets, chance: None };
        for _ in 0..JOIN_TICKS {
            session.tick()?;
            if (0..setup.clients).all(|client| session.server.has_joined(client)) {
                session.chance = Some(Rng::with_seed(1));
                return Ok(session);
            }
        }
        bail!("the clients did not join")
    }

    pub fn cost(&self) -> Cost {
        self.cost
    }

    pub fn last_packets(&self) -> &[Vec<(Channel, usize)>; 2] {
        &self.last_packets
    }

    pub fn server(&self) -> &dyn ServerEnd<S> {
        &*self.server
    }

    pub fn client(&self, number: usize) -> &dyn ClientEnd<S> {
        &*self.seats[number].client
    }

    pub fn client_mut(&mut self, number: usize) -> &mut dyn ClientEnd<S> {
        &mut *self.seats[number].client
    }

    /// Hands over the RPCs that have arrived at any end, each with the client that sent or got it.
    pub fn take_rpcs(&mut self, mut take: impl FnMut(usize, Rpc)) {
        while let Some((client, rpc)) = self.server.poll_rpc() {
            take(client, rpc);
        }
        for (number, seat) in self.seats.iter_mut().enumerate() {
            while let Some(rpc) = seat.client.poll_rpc() {
                take(number, rpc);
            }
        }
    }

    /// Changes the server's world at the server's cost, since some libraries replicate on a write.
    pub fn edit(&mut self, edit: impl FnOnce(&mut dyn ServerEnd<S>) -> Result<()>) -> Result<()> {
        self.cost.charge(|| edit(&mut *self.server))
    }

    pub fn tick(&mut self) -> Result<()> {
        let now = Duration::from_nanos((f64::from(self.ticks) * 1e9 / self.tick_rate) as u64);
        self.ticks += 1;
        let downstream = self.run_server(now)?;
        self.last_packets = [downstream.lengths().collect(), Vec::new()];
        self.run_clients(now, downstream)
    }

    fn run_server(&mut self, now: Duration) -> Result<Outbox> {
        let (mut arrived, mut outbox) = (Vec::new(), Outbox::default());
        for Seat { upstream, .. } in &mut self.seats {
            let due = upstream.partition_point(|(arrival, _)| *arrival <= now);
            arrived.extend(upstream.drain(..due));
        }
        arrived.sort_by_key(|(arrival, _)| *arrival);
        self.cost.charge(|| {
            arrived.iter().try_for_each(|(at, packet)| self.server.receive(*at, packet))?;
            self.server.tick(now, &mut outbox)
        })?;
        self.cost.sent += outbox.0.iter().map(|packet| packet.bytes.len()).sum::<usize>();
        Ok(outbox)
    }

    fn run_clients(&mut self, now: Duration, downstream: Outbox) -> Result<()> {
        let mut inboxes: Vec<Vec<Packet>> = self.seats.iter().map(|_| Vec::new()).collect();
        downstream.0.into_iter().for_each(|packet| inboxes[packet.client].push(packet));
        for (seat, mut inbox) in self.seats.iter_mut().zip(inboxes) {
            let Link { round_trip, loss } = seat.link;
            let mut arrives = |packet: &Packet| {
                packet.channel.is_reliable
                    || self.chance.as_mut().is_none_or(|chance| chance.f64() >= loss)
            };
            inbox.retain(&mut arrives);
            let mut answers = Outbox::default();
            seat.client.frame(now + round_trip / 2, &inbox, &mut answers)?;
            self.last_packets[1].extend(answers.lengths());
            let answers = answers.0.into_iter().filter(arrives);
            seat.upstream.extend(answers.map(|packet| (now + round_trip, packet)));
        }
        Ok(())
    }
}
