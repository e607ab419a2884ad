//! A server's transport: one UDP socket, and a QUIC connection for each client.

mod admission;
mod config;
mod connection;
mod connections;
mod endpoint;

use std::{fmt, net::SocketAddr};

use tickwire_replication::{ConnectionId, Server, Time, Transport};

pub use config::ListenConfig;
pub use endpoint::TurnedAway;

use crate::{
    clock::Clock,
    error::TransportError,
    socket::{ReadBuffer, Socket},
    stats::Stats,
};
use connections::Connections;
use endpoint::Context;

/// Connects a [`Server`] to its clients, through one UDP socket.
///
/// Each tick, call [`receive`](Self::receive), run the game and the server's `tick`, then call
/// [`send`](Self::send). Clients come and go as the server's events. It touches only the connections
/// that it opened, so a server may have several transports. The [crate's front page](crate) has an
/// example.
///
/// Dropping it tells each client, in one datagram, that the server was shut down.
pub struct ServerTransport {
    socket: Socket,
    buffer: ReadBuffer,
    clock: Clock,
    connections: Connections,
}

impl ServerTransport {
    /// Opens the socket for a server.
    pub fn bind(server: &Server, config: ListenConfig) -> Result<Self, TransportError> {
        config.connection.check()?;
        let socket = Socket::bind(config.address)?;
        let connections = Connections::new(config, server.protocol().duration_of(1), &socket);
        Ok(Self { socket, buffer: ReadBuffer::new(), clock: Clock::new(), connections })
    }

    /// The address that it listens on, with the port that it got.
    pub fn local_address(&self) -> SocketAddr {
        self.socket.address
    }

    /// Gives the server the packets that have arrived, and tells it how much it may send to each
    /// client. It may be called between ticks too.
    pub fn receive(&mut self, now: Time, server: &mut Server) {
        self.connections.endpoint.admission.begin_receive();
        let mut context =
            Context { now, instant: self.clock.advance(now), server, socket: &self.socket };
        self.socket.receive(&mut self.buffer, |route, datagram| {
            self.connections.handle(&mut context, route, datagram)
        });
        self.connections.set_capacities(server);
    }

    /// Sends the server's packets, and closes the connections that it has finished with.
    pub fn send(&mut self, now: Time, server: &mut Server) {
        let instant = self.clock.advance(now);
        self.connections.send(&mut Context { now, instant, server, socket: &self.socket });
    }

    /// The next peer that was turned away. Only the newest are kept, so this need not be called.
    pub fn poll_turned_away(&mut self) -> Option<TurnedAway> {
        self.connections.endpoint.turned_away.pop_front()
    }

    /// Has the next [`send`](Self::send) end every connection as shut down, and lets no more in. Go on
    /// until [closed](Self::is_closed), so that a client that misses the close is sent it again.
    pub fn shut_down(&mut self) {
        self.connections.endpoint.is_shut_down = true;
    }

    /// Whether it was shut down, and every connection has finished closing.
    pub fn is_closed(&self) -> bool {
        self.connections.endpoint.is_shut_down && self.connections.is_empty()
    }

    /// The connections that are open. The server's `client_on` and `connection_of` go between these
    /// and clients.
    pub fn connections(&self) -> impl Iterator<Item = ConnectionId> {
        self.connections.endpoint.handles.keys().copied()
    }

    /// Where an open connection's peer is now. An IPv4 peer has an IPv4 address on any socket.
    pub fn peer_address(&self, connection: ConnectionId) -> Option<SocketAddr> {
        let mut address = self.connections.quic(connection)?.inner.remote_address();
        address.set_ip(address.ip().to_canonical());
        Some(address)
    }

    /// What has crossed an open connection.
    pub fn stats(&self, connection: ConnectionId) -> Option<Stats> {
        Some(self.connections.quic(connection)?.stats)
    }

    /// What has crossed the socket, also for connections that have ended or never opened.
    pub fn total_stats(&self) -> Stats {
        self.connections.endpoint.totals
    }
}

impl Transport<Server> for ServerTransport {
    fn receive(&mut self, now: Time, server: &mut Server) {
        self.receive(now, server)
    }

    fn send(&mut self, now: Time, server: &mut Server) {
        self.send(now, server)
    }

    fn shut_down(&mut self) {
        self.shut_down()
    }

    fn is_closed(&self) -> bool {
        self.is_closed()
    }
}

impl Drop for ServerTransport {
    fn drop(&mut self) {
        self.connections.abandon(self.clock.last(), &self.socket);
    }
}

impl fmt::Debug for ServerTransport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerTransport")
            .field("address", &self.socket.address)
            .finish_non_exhaustive()
    }
}
