//! The end that owns the world.
//!
//! [`Server::tick`] is here, and each connection's part of it is in [`connection`]. The rest of the
//! public interface is in a file for each subject.

mod actors;
mod authority;
mod client_table;
mod clients;
mod collector;
mod config;
mod connection;
mod event;
mod login;
mod prediction;
mod rewind;
mod rpcs;
mod spectator;
mod transport;
mod uplink;
mod versions;
mod workers;

use std::{
    collections::{BTreeMap, VecDeque},
    fmt,
    time::Duration,
};

use self::{
    client_table::ClientTable, collector::RowCollector, connection::Connection,
    spectator::Spectator, workers::WorkerPool,
};
pub use self::{
    config::ServerConfig,
    event::ServerEvent,
    login::{Credentials, LoginCheck},
};
use crate::{
    base::{ConnectionId, Error, Tick, Time, limits::MAX_PENDING},
    delta::RowLayouts,
    schema::Protocol,
    send::ChangeReceiver,
    world::World,
};

/// How long pending connections are kept beyond [`MAX_PENDING`], so that a crowd can arrive at
/// once.
const PENDING_GRACE: Duration = Duration::from_secs(1);

/// Holds the actors, and turns their changes into packets for each client.
///
/// It does no I/O and reads no clock. A transport [opens](Self::open) a connection for each peer,
/// passes its packets to [`receive`](Self::receive), and sends what
/// [`poll_packet`](Self::poll_packet) gives. The game changes actors, answers
/// [events](Self::poll_event), and calls [`tick`](Self::tick) at the protocol's rate. The
/// [crate's front page](crate) has an example.
pub struct Server {
    config: ServerConfig,
    layouts: RowLayouts,
    world: World,
    clients: ClientTable,
    /// In the order in which they were opened.
    connections: BTreeMap<ConnectionId, Connection>,
    next_connection: u64,
    /// The position among `connections` of the first one that the next tick serves.
    next_served: usize,
    /// The connections that may have packets for [`poll_packet`](Self::poll_packet).
    sending: VecDeque<ConnectionId>,
    workers: WorkerPool,
    collector: RowCollector,
    spectator: Spectator,
}

impl Server {
    /// A server with an empty world and the default settings.
    pub fn new(protocol: &Protocol) -> Self {
        Self::with_config(protocol, ServerConfig::new())
    }

    /// A server with an empty world.
    pub fn with_config(protocol: &Protocol, config: ServerConfig) -> Self {
        let mut world = World::new(protocol, config.space, config.first_tick);
        world.rewind_ticks = protocol.rate().ticks(config.rewind_window);
        let resumption = config.resumption.map(|(grace, key)| (protocol.rate().ticks(grace), key));
        Self {
            layouts: RowLayouts::new(protocol),
            world,
            clients: ClientTable::new(config.first_tick, resumption, config.login_check.clone()),
            config,
            connections: BTreeMap::new(),
            next_connection: 1,
            next_served: 0,
            sending: VecDeque::new(),
            workers: WorkerPool::new(),
            collector: RowCollector::default(),
            spectator: Spectator::default(),
        }
    }

    /// The protocol that the server was made with.
    pub fn protocol(&self) -> &Protocol {
        &self.world.protocol
    }

    /// The tick that changes made now belong to: the one that the next [`tick`](Self::tick) sends.
    pub fn next_tick(&self) -> Tick {
        self.world.tick
    }

    /// The next thing that the game should know.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.clients.events.pop_front()
    }

    /// Sends one tick: everything that changed since the last call. Returns that tick.
    ///
    /// # Errors
    /// The first mistake of the game's that the tick found, such as a value that
    /// [does not fit its field](Error::InvalidField). All else has been sent, so the game can log
    /// the error and go on.
    pub fn tick(&mut self, now: Time) -> Result<Tick, Error> {
        let tick = self.world.tick;
        let _span = tracing::trace_span!("tick", tick = tick.get()).entered();

        // Decide who is connected, and who writes what.
        self.release_departed_clients();
        self.run_timers(now);
        self.world.finish_handovers();

        // Quantise what the game has changed, once, and have each connection make packets of that.
        self.world.snapshot();
        self.spectator.record_tick(&self.world);
        self.tick_connections(now);

        // The packets now wait for `poll_packet`. What changes from here on is of the next tick.
        self.finish_tick();
        self.apply_reordered_packets(now);
        self.report_errors(tick)
    }

    /// Deals with the actors of the clients that left before this tick. Those that time out in this
    /// tick wait for the next, so that the game hears of them while their actors still exist.
    fn release_departed_clients(&mut self) {
        for (client, for_good) in self.clients.departed.drain(..) {
            self.world.release_actors_of(client, for_good);
        }
    }

    /// Drops the connections that have timed out or finished, and the clients that did not resume
    /// in time.
    fn run_timers(&mut self, now: Time) {
        self.connections
            .retain(|_, connection| connection.run_timers(now, &self.world, &mut self.clients));
        let excess = self.pending_connections().rev().skip(MAX_PENDING);
        let is_overdue = |id: &ConnectionId| self.connections[id].time_pending(now) > PENDING_GRACE;
        for id in excess.filter(is_overdue).collect::<Vec<_>>() {
            self.close(id);
        }
        self.clients.expire_suspended();
    }

    /// Runs [`Connection::tick`] for each connection. All of them follow the world, but only
    /// [so many](ServerConfig::connections_per_tick) are *served*, which means that they send.
    fn tick_connections(&mut self, now: Time) {
        let count = self.connections.len().max(1);
        let first = self.next_served % count;
        let served = self.config.connections_per_tick.min(count);
        self.next_served = (first + served) % count;
        let is_served = |position| (position + count - first) % count < served;
        let Self { world, config, connections, clients, .. } = self;
        self.workers.tick(now, world, &config.policy, connections, clients, is_served);
        self.sending.clear();
        self.sending.extend(self.connections.keys());
    }

    /// Clears the tick's changes, advances the tick, and frees some rows that no connection needs.
    fn finish_tick(&mut self) {
        if !self.world.changes.despawned.is_empty() {
            self.clients
                .interests()
                .for_each(|(_, interest)| interest.forget_despawned(&self.world));
        }
        self.clients.last_tick = self.world.tick;
        self.world.finish_tick();
        self.collector.advance(&mut self.world, &self.connections);
    }

    /// Reads the packets that came out of order, and have waited long enough for an earlier one.
    /// This comes after sending, so that the game hears of what they bring before any client does.
    fn apply_reordered_packets(&mut self, now: Time) {
        for (id, connection) in &mut self.connections {
            if !self.clients.replaced.contains(id) {
                connection.apply_reordered_packets(now, &mut self.world, &mut self.clients);
            }
        }
        self.drop_replaced_connections();
    }

    /// Makes an event of each mistake of the game's that `tick` found, and returns the first.
    fn report_errors(&mut self, tick: Tick) -> Result<Tick, Error> {
        let first = self.world.errors.first().cloned();
        let errors = self.world.errors.drain(..);
        self.clients.events.extend(errors.map(|error| ServerEvent::Error { error, tick }));
        first.map_or(Ok(tick), Err)
    }

    /// Drops the connections whose clients have resumed on other ones.
    fn drop_replaced_connections(&mut self) {
        self.clients.replaced.drain(..).for_each(|id| drop(self.connections.remove(&id)));
    }

    /// The connections that have no client, oldest first. They give way to newer ones, so that
    /// peers that never log in cannot keep a player out.
    fn pending_connections(&self) -> impl DoubleEndedIterator<Item = ConnectionId> {
        let pending =
            self.connections.iter().filter(|(_, connection)| connection.client().is_none());
        pending.map(|(&id, _)| id)
    }

    /// Starts to record the spectator's view. Nothing if it is being recorded already.
    pub(crate) fn start_recording(&mut self) -> Option<ChangeReceiver> {
        self.spectator.start()
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("next_tick", &self.world.tick)
            .field("connections", &self.connections.len())
            .finish_non_exhaustive()
    }
}
