//! The end that owns the world.

use std::{
    collections::{BTreeMap, VecDeque},
    fmt,
};

use super::{
    collector::RowCollector, config::ServerConfig, connection::Connection, event::ServerEvent,
    roster::Roster, spectator::Spectator, workers::Workers,
};
use crate::{
    base::{ConnectionId, Error, Tick, Time},
    delta::RowLayouts,
    schema::Protocol,
    world::World,
};

/// Holds the actors, and turns their changes into packets for each client.
///
/// It does no I/O and reads no clock. A transport [opens](Self::open) a connection for each peer,
/// passes its packets to [`receive`](Self::receive), and sends what
/// [`poll_packet`](Self::poll_packet) gives. The game changes actors, answers
/// [events](Self::poll_event), and calls [`tick`](Self::tick) at the protocol's rate. The
/// [crate's front page](crate) has an example.
pub struct Server {
    pub(super) config: ServerConfig,
    pub(super) layouts: RowLayouts,
    pub(super) world: World,
    pub(super) roster: Roster,
    pub(super) connections: BTreeMap<ConnectionId, Connection>,
    pub(super) next_connection: u64,
    /// Where in the order of connections the next tick starts to serve them.
    pub(super) next_served: usize,
    /// The connections that may have packets waiting.
    pub(super) sending: VecDeque<ConnectionId>,
    pub(super) workers: Workers,
    collector: RowCollector,
    pub(super) spectator: Spectator,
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
        Self {
            layouts: RowLayouts::new(protocol),
            world,
            roster: Roster::new(
                config.first_tick,
                config.resumption.map(|(grace, key)| (protocol.rate().ticks(grace), key)),
            ),
            config,
            connections: BTreeMap::new(),
            next_connection: 1,
            next_served: 0,
            sending: VecDeque::new(),
            workers: Workers::default(),
            collector: RowCollector::default(),
            spectator: Default::default(),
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

    /// Sends one tick: everything that changed since the last call. Returns that tick.
    ///
    /// # Errors
    /// The first mistake of the game's that the tick found, such as a value that
    /// [does not fit its field](Error::InvalidField). All else has been sent, so the game can log the
    /// error and go on.
    pub fn tick(&mut self, now: Time) -> Result<Tick, Error> {
        let tick = self.world.tick;
        let _span = tracing::trace_span!("tick", tick = tick.get()).entered();
        self.run_timers(now);
        self.world.review_authority();
        self.world.snapshot();
        self.spectator.follow(&self.world);
        self.serve(now);
        self.finish_tick();
        self.release_held(now);
        let first_error = self.world.errors.first().cloned();
        let errors = self.world.errors.drain(..);
        self.roster.events.extend(errors.map(|error| ServerEvent::Error { error, tick }));
        first_error.map_or(Ok(tick), Err)
    }

    /// The next thing that the game should know.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.roster.events.pop_front()
    }

    fn run_timers(&mut self, now: Time) {
        // First, so that the game hears of a departure while the client's actors are still there.
        self.roster
            .departed
            .drain(..)
            .for_each(|(client, for_good)| self.world.release(client, for_good));
        self.connections
            .retain(|_, connection| connection.keep(now, &self.world, &mut self.roster));
        self.drop_excess_pending(now);
        self.roster.expire();
    }

    /// Comes after the tick, so that the game hears of what such packets bring before any client does.
    fn release_held(&mut self, now: Time) {
        for (id, connection) in &mut self.connections {
            if !self.roster.replaced.contains(id) {
                connection.release(now, &mut self.world, &mut self.roster);
            }
        }
        self.drop_replaced();
    }

    pub(super) fn drop_replaced(&mut self) {
        self.roster.replaced.drain(..).for_each(|id| drop(self.connections.remove(&id)));
    }

    fn serve(&mut self, now: Time) {
        let (count, first) = (self.connections.len().max(1), self.next_served);
        let served = self.config.connections_per_tick.min(count);
        self.next_served = (first + served) % count;
        let is_served = |index| (index + count - first % count) % count < served;
        self.workers.tick(
            now,
            &self.world,
            &self.config.policy,
            &mut self.connections,
            &mut self.roster,
            is_served,
        );
    }

    fn finish_tick(&mut self) {
        if !self.world.changes.despawned.is_empty() {
            self.roster
                .seats
                .values_mut()
                .for_each(|seat| seat.interest.forget_despawned(&self.world));
        }
        self.roster.tick = self.world.tick;
        self.world.finish_tick();
        self.collector.advance(&mut self.world, &self.connections);
        self.sending.clear();
        self.sending.extend(self.connections.keys());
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
