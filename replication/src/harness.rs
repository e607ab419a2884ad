//! A server and any number of clients on virtual time, for tests and measurements.
//!
//! Everything follows from the seed, so a failure can be run again.
//!
//! ```
//! use std::time::Duration;
//! use tickwire_replication::harness::{Conditions, Harness};
//! use tickwire_replication::{Protocol, Replicate, Server};
//!
//! #[derive(Replicate, Clone)]
//! struct Score {
//!     points: u32,
//! }
//!
//! let protocol = Protocol::builder().actor::<Score>().build()?;
//! let mut harness = Harness::new(Server::new(&protocol), 7);
//! let peer = harness.join(Conditions::new().round_trip(Duration::from_millis(120)).loss(0.2))?;
//!
//! let score = harness.server_mut().spawn(Score { points: 3 })?;
//! assert!(harness.settle(300));
//! assert_eq!(harness.client(peer).get(score)?.points, 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod linked_client;
mod suite;

use std::{ops::Range, time::Duration};

pub use suite::{SuiteFailure, TransportSuite};

pub use crate::transport::{Conditions, Path};
use crate::{
    base::{ClientId, ConnectionId, Error, PacketError, Tick, Time},
    client::{Client, ClientConfig},
    link::ConnectionConfig,
    server::Server,
};
use linked_client::LinkedClient;

/// How long [`Harness::join`] waits, in seconds of virtual time.
const JOIN_SECONDS: f64 = 120.0;

/// One of a harness's clients.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Peer(usize);

impl Peer {
    /// How many peers the harness had before this one.
    pub fn index(self) -> usize {
        self.0
    }
}

/// Why a client did not join.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum JoinError {
    /// A setting was refused.
    #[error(transparent)]
    Refused(#[from] Error),
    /// The link lost too much, or was too slow, for the handshake to end.
    #[error("the handshake did not get through the link")]
    Unreachable,
}

/// Runs a server and its clients over simulated links.
///
/// A client here reads each packet when it arrives and answers at once, so the round trip is the
/// link's own. All ends share one clock. Methods that take a [`Peer`] panic on one from another
/// harness that has more.
#[derive(Debug)]
pub struct Harness {
    server: Server,
    clients: Vec<LinkedClient>,
    random: fastrand::Rng,
    start: Time,
    ticks: u64,
    refusals: Vec<PacketError>,
}

impl Harness {
    /// A harness with no clients yet, whose clock starts at zero.
    pub fn new(server: Server, seed: u64) -> Self {
        Self::starting_at(server, seed, Time::ZERO)
    }

    /// A harness with no clients yet, whose clock starts at `start`.
    pub fn starting_at(server: Server, seed: u64, start: Time) -> Self {
        let random = fastrand::Rng::with_seed(seed);
        Self { server, clients: Vec::new(), random, start, ticks: 0, refusals: Vec::new() }
    }

    /// The time of the next tick.
    pub fn now(&self) -> Time {
        self.start + self.server.protocol().duration_of(self.ticks)
    }

    /// The server.
    pub fn server(&self) -> &Server {
        &self.server
    }

    /// The server, to change its world.
    pub fn server_mut(&mut self) -> &mut Server {
        &mut self.server
    }

    /// A client.
    pub fn client(&self, peer: Peer) -> &Client {
        &self.clients[peer.0].client
    }

    /// A client, to take its events.
    pub fn client_mut(&mut self, peer: Peer) -> &mut Client {
        &mut self.clients[peer.0].client
    }

    /// A client's connection on the server.
    pub fn connection(&self, peer: Peer) -> ConnectionId {
        self.clients[peer.0].connection
    }

    /// The id that the server has for a client, from when it asks to join until it leaves.
    pub fn client_id(&self, peer: Peer) -> Option<ClientId> {
        self.server.client_on(self.connection(peer))
    }

    /// Links a client to the server, which sends to it as `config` says. The handshake is left to
    /// the ticks that follow, and the decision to the caller.
    pub fn connect(
        &mut self,
        client: Client,
        config: ConnectionConfig,
        conditions: Conditions,
    ) -> Result<Peer, Error> {
        let connection = self.server.open(self.now(), config)?;
        self.clients.push(LinkedClient::new(client, connection, conditions, &mut self.random));
        Ok(Peer(self.clients.len() - 1))
    }

    /// Adds a client with the default settings, and ticks until it has joined.
    pub fn join(&mut self, conditions: Conditions) -> Result<Peer, JoinError> {
        self.join_with(ClientConfig::new(), ConnectionConfig::new(), conditions)
    }

    /// Adds a client, accepts it, and ticks until the handshake has ended on both ends. The events
    /// of both are left for the caller.
    pub fn join_with(
        &mut self,
        client: ClientConfig,
        server: ConnectionConfig,
        conditions: Conditions,
    ) -> Result<Peer, JoinError> {
        let client = Client::new(self.now(), self.server.protocol(), client)?;
        self.join_client(client, server, conditions)
    }

    /// The same for a client that the caller has made, perhaps with another version of the protocol.
    pub fn join_client(
        &mut self,
        client: Client,
        server: ConnectionConfig,
        conditions: Conditions,
    ) -> Result<Peer, JoinError> {
        let peer = self.connect(client, server, conditions)?;
        let mut accepted = None;
        for _ in 0..(JOIN_SECONDS * self.server.protocol().tick_rate()) as u64 {
            self.tick();
            match (accepted, self.client_id(peer)) {
                (None, Some(client)) => {
                    accepted = Some(self.server.accept(client).map(|_| client)?)
                }
                (Some(client), _) if self.server.is_receiving(client) => return Ok(peer),
                _ if !self.server.is_open(self.connection(peer)) => break,
                _ => {}
            }
        }
        Err(JoinError::Unreachable)
    }

    /// Changes a client's link, toward it and from it. Packets on their way are not affected.
    pub fn set_conditions(&mut self, peer: Peer, to_client: Conditions, to_server: Conditions) {
        let mut pipe = self.clients[peer.0].transport.pipe();
        pipe.down.set_conditions(to_client);
        pipe.up.set_conditions(to_server);
    }

    /// Stops a client for good, as if it had crashed: it gets no packets and no frames, and
    /// [`settle`](Self::settle) does not wait for it. The server finds out by its time-out.
    pub fn cut(&mut self, peer: Peer) {
        self.clients[peer.0].has_crashed = true;
    }

    /// Runs one tick of the server, and everything that happens until the next. Returns that tick.
    pub fn tick(&mut self) -> Tick {
        self.tick_with_frames(0.0, |_, _, _| ())
    }

    /// Runs one tick, and calls `on_frame` for each client in each frame of a display with this
    /// many a second, at most 10,000: after the packets that have arrived by then, and before an
    /// update.
    pub fn tick_with_frames(
        &mut self,
        frame_rate: f64,
        on_frame: impl FnMut(Peer, &mut Client, Time),
    ) -> Tick {
        self.run_tick(|_| (), frame_rate, on_frame)
    }

    /// Runs one tick, and shows the server to `on_server` as soon as that has made it: when a
    /// listen server would draw.
    pub fn tick_with_server(&mut self, on_server: impl FnOnce(&Server)) -> Tick {
        self.run_tick(on_server, 0.0, |_, _, _| ())
    }

    fn run_tick(
        &mut self,
        on_server: impl FnOnce(&Server),
        frame_rate: f64,
        mut on_frame: impl FnMut(Peer, &mut Client, Time),
    ) -> Tick {
        let now = self.now();
        let tick = self.server.next_tick();
        // The error is also a `ServerEvent`, which is left for the caller.
        _ = self.server.tick(now);
        on_server(&self.server);
        self.ticks += 1;
        let end = self.now();

        let frames = self.frame_times(now..end, frame_rate.min(10_000.0));
        self.refusals.clear();
        for (index, linked) in self.clients.iter_mut().enumerate() {
            let on_frame = |client: &mut Client, now| on_frame(Peer(index), client, now);
            linked.run(now..end, &frames, on_frame, &mut self.server);
            self.refusals.append(&mut linked.log.refusals);
        }
        tick
    }

    /// The times within `span` at which a display that started with the harness shows a frame.
    fn frame_times(&self, span: Range<Time>, frame_rate: f64) -> Vec<Time> {
        if frame_rate <= 0.0 {
            return Vec::new();
        }
        let first = (span.start.since(self.start).as_secs_f64() * frame_rate) as u64;
        let nanos = (first..).map(|frame| (frame as f64 * 1e9 / frame_rate) as u64);
        let times = nanos.map(|nanos| self.start + Duration::from_nanos(nanos));
        times.take_while(|&time| time < span.end).filter(|&time| time >= span.start).collect()
    }

    /// Runs this many ticks.
    pub fn run(&mut self, ticks: u64) {
        for _ in 0..ticks {
            self.tick();
        }
    }

    /// Ticks until every client that the server has now accepted knows that it has the world as it
    /// is now. Returns false if `max_ticks` were not enough, as for a client that is dropped.
    #[must_use]
    pub fn settle(&mut self, max_ticks: u64) -> bool {
        let target = Some(self.server.next_tick());
        let accepted: Vec<_> = self.server.clients().collect();
        let is_accepted =
            |peer: &Peer| self.client_id(*peer).is_some_and(|client| accepted.contains(&client));
        let running = (0..self.clients.len()).filter(|&index| !self.clients[index].has_crashed);
        let peers: Vec<_> = running.map(Peer).filter(is_accepted).collect();
        (0..max_ticks).any(|_| {
            self.tick();
            peers.iter().all(|&peer| self.client(peer).complete_tick() >= target)
        })
    }

    /// The packets that the server sent to a client in the last tick, lost ones too.
    pub fn sent_to(&self, peer: Peer) -> impl ExactSizeIterator<Item = &[u8]> {
        self.clients[peer.0].log.sent_down.iter().map(Vec::as_slice)
    }

    /// The packets that a client sent in the last tick, lost ones too.
    pub fn sent_by(&self, peer: Peer) -> impl ExactSizeIterator<Item = &[u8]> {
        self.clients[peer.0].log.sent_up.iter().map(Vec::as_slice)
    }

    /// Why packets were refused in the last tick, by either end.
    pub fn refusals(&self) -> &[PacketError] {
        &self.refusals
    }
}
