//! A peer that has finished its transport's handshake, whichever that is.

use std::{collections::VecDeque, net::SocketAddr};

use tickwire_replication::{
    ClientId, ConnectionConfig, ConnectionId, DisconnectReason, Server, Time,
};

use crate::{close_code::CloseCode, limits::MAX_TURNED_AWAY};

/// A peer that never reached the game, and so has no event of the server's.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TurnedAway {
    /// The peer's address. It may be forged, unless the peer finished the handshake.
    pub address: SocketAddr,
    /// Why: the server is full, the client did not trust it, the handshake failed, or it did not log in.
    pub reason: DisconnectReason,
}

/// The reports that the game has not polled yet, oldest first.
#[derive(Default)]
pub(super) struct TurnedAwayQueue(VecDeque<TurnedAway>);

impl TurnedAwayQueue {
    /// Drops the oldest report if too many wait.
    pub fn push(&mut self, address: SocketAddr, reason: DisconnectReason) {
        if self.0.len() == MAX_TURNED_AWAY {
            self.0.pop_front();
        }
        self.0.push_back(TurnedAway { address, reason });
    }

    pub fn pop(&mut self) -> Option<TurnedAway> {
        self.0.pop_front()
    }
}

/// The server's connection to a peer.
#[derive(Clone, Copy)]
pub(super) struct Peer {
    pub connection: ConnectionId,
    /// The last client that the server had on the connection, if it ever had one.
    client: Option<ClientId>,
}

impl Peer {
    /// Opens the connection, on which the peer then logs in.
    pub fn open(
        now: Time,
        server: &mut Server,
        config: &ConnectionConfig,
    ) -> Result<Self, CloseCode> {
        let connection = server.open(now, config.clone()).map_err(|_| CloseCode::ServerFull)?;
        Ok(Self { connection, client: None })
    }

    pub fn receive(&mut self, now: Time, server: &mut Server, packet: &[u8]) {
        if let Err(error) = server.receive(now, self.connection, packet) {
            tracing::debug!(%error, connection = %self.connection, "packet refused");
        }
        self.client = server.client_on(self.connection).or(self.client);
    }

    pub fn has_logged_in(&self, server: &Server) -> bool {
        self.client.is_some() || server.client_on(self.connection).is_some()
    }

    /// The code for a connection that the server has dropped. A peer that got a goodbye has its reason
    /// already, and ignores this one.
    pub fn close_code(&self, server: &Server) -> CloseCode {
        let now_on = self.client.and_then(|client| server.connection_of(client));
        let was_replaced = now_on.is_some_and(|other| other != self.connection);
        if was_replaced { CloseCode::Dropped } else { CloseCode::TimedOut }
    }

    /// Tells the game why the connection has ended: by an event if it knows of the peer, and otherwise by
    /// a report.
    pub fn end(
        self,
        server: &mut Server,
        reason: DisconnectReason,
        address: SocketAddr,
        turned_away: &mut TurnedAwayQueue,
    ) {
        if !self.has_logged_in(server) {
            turned_away.push(address, reason.clone());
        }
        server.close_with(self.connection, reason);
    }
}
