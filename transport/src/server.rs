//! A server's socket.

mod config;
mod door;
mod guest;
mod guests;

use std::{fmt, net::SocketAddr};

use tickwire_replication::{ConnectionId, DisconnectReason, Server, Time};

pub use config::ListenConfig;

use crate::{
    Stats, TransportError,
    clock::Clock,
    socket::{ReadBuffer, Socket},
};
use guests::{Guests, Turn};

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
    guests: Guests,
}

/// A peer that never reached the game, and so has no event of the server's.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TurnedAway {
    /// Where it seemed to be. Only a peer that finished the handshake has proved that.
    pub address: SocketAddr,
    /// Why: the server is full, the client did not trust it, the handshake failed, or it did not log in.
    pub reason: DisconnectReason,
}

impl ServerTransport {
    /// Opens the socket for a server.
    pub fn bind(server: &Server, config: ListenConfig) -> Result<Self, TransportError> {
        config.connection.check()?;
        let socket = Socket::bind(config.address)?;
        let guests = Guests::new(config, server.protocol().duration_of(1), &socket);
        Ok(Self { socket, buffer: ReadBuffer::new(), clock: Clock::new(), guests })
    }

    /// The address that it listens on, with the port that it got.
    pub fn local_address(&self) -> SocketAddr {
        self.socket.address
    }

    /// Gives the server the packets that have arrived, and tells it how much it may send to each
    /// client. It may be called between ticks too.
    pub fn receive(&mut self, now: Time, server: &mut Server) {
        self.guests.house.door.begin_turn();
        let mut turn = Turn { now, instant: self.clock.advance(now), server, socket: &self.socket };
        self.socket.receive(&mut self.buffer, |route, datagram| {
            self.guests.handle(&mut turn, route, datagram)
        });
        self.guests.grant_room(server);
    }

    /// Sends the server's packets, and closes the connections that it has finished with.
    pub fn send(&mut self, now: Time, server: &mut Server) {
        let instant = self.clock.advance(now);
        self.guests.send(&mut Turn { now, instant, server, socket: &self.socket });
    }

    /// The next peer that was turned away. Only the newest are kept, so this need not be called.
    pub fn poll_turned_away(&mut self) -> Option<TurnedAway> {
        self.guests.house.turned_away.pop_front()
    }

    /// Has the next [`send`](Self::send) end every connection as shut down, and lets no more in. Go on
    /// until [closed](Self::is_closed), so that a client that misses the news is told again.
    pub fn shut_down(&mut self) {
        self.guests.house.is_shut = true;
    }

    /// Whether it was shut down, and has nothing more to say.
    pub fn is_closed(&self) -> bool {
        self.guests.house.is_shut && self.guests.is_empty()
    }

    /// The connections that are open. The server's `client_on` and `connection_of` go between these
    /// and clients.
    pub fn connections(&self) -> impl Iterator<Item = ConnectionId> {
        self.guests.house.handles.keys().copied()
    }

    /// Where an open connection's peer is now. An IPv4 peer has an IPv4 address on any socket.
    pub fn peer_address(&self, connection: ConnectionId) -> Option<SocketAddr> {
        let mut address = self.guests.peer(connection)?.quic.remote_address();
        address.set_ip(address.ip().to_canonical());
        Some(address)
    }

    /// What has crossed an open connection.
    pub fn stats(&self, connection: ConnectionId) -> Option<Stats> {
        Some(self.guests.peer(connection)?.stats)
    }

    /// What has crossed the socket, for connections that have ended and for strangers too.
    pub fn total_stats(&self) -> Stats {
        self.guests.house.totals
    }
}

impl Drop for ServerTransport {
    fn drop(&mut self) {
        self.guests.abandon(self.clock.last(), &self.socket);
    }
}

impl fmt::Debug for ServerTransport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerTransport")
            .field("address", &self.socket.address)
            .finish_non_exhaustive()
    }
}
