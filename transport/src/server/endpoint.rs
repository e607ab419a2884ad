//! The state that all the connections of a server's socket share.

use std::{
    collections::{BTreeMap, VecDeque},
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use quinn_proto::{ConnectionHandle, Endpoint, Side};
use tickwire_replication::{ConnectionConfig, ConnectionId, DisconnectReason, Server, Time};

use super::{admission::Admission, config::ListenConfig};
use crate::{
    limits::MAX_TURNED_AWAY,
    path::endpoint_config,
    socket::{Route, Socket},
    stats::Stats,
};

/// A peer that never reached the game, and so has no event of the server's.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TurnedAway {
    /// The peer's address. It may be forged, unless the peer finished the handshake.
    pub address: SocketAddr,
    /// Why: the server is full, the client did not trust it, the handshake failed, or it did not log in.
    pub reason: DisconnectReason,
}

/// The arguments of one call of `ServerTransport::receive` or `send`.
pub(super) struct Context<'a> {
    pub now: Time,
    /// `now` on QUIC's clock.
    pub instant: Instant,
    pub server: &'a mut Server,
    pub socket: &'a Socket,
}

/// QUIC's endpoint, with the counts, queues and settings that belong to no one connection.
pub(super) struct ServerEndpoint {
    pub inner: Endpoint,
    pub admission: Admission,
    /// The QUIC connection that carries each open tickwire connection.
    pub handles: BTreeMap<ConnectionId, ConnectionHandle>,
    /// The settings that each tickwire connection starts with.
    pub connection_config: ConnectionConfig,
    pub totals: Stats,
    /// The reports that the game has not polled yet, oldest first.
    pub turned_away: VecDeque<TurnedAway>,
    pub is_shut_down: bool,
}

impl ServerEndpoint {
    pub fn new(config: ListenConfig, tick: Duration, socket: &Socket) -> Self {
        let mut quic = quinn_proto::ServerConfig::with_crypto(config.identity.crypto);
        quic.transport_config(config.path.quic(tick, Side::Server));
        let ids = endpoint_config(id_length(usize::BITS));
        Self {
            inner: Endpoint::new(ids, Some(Arc::new(quic)), !socket.may_fragment(), None),
            admission: Admission::default(),
            handles: BTreeMap::new(),
            connection_config: config.connection,
            totals: Stats::default(),
            turned_away: VecDeque::new(),
            is_shut_down: false,
        }
    }

    /// Sends a datagram and counts it. Returns whether the system took it.
    pub fn send(&mut self, socket: &Socket, route: Route, datagram: &[u8]) -> bool {
        let was_sent = socket.send(route, datagram);
        self.totals.count_send(route.peer, datagram.len(), was_sent);
        was_sent
    }

    /// Queues a report for the game, dropping the oldest if too many wait.
    pub fn turn_away(&mut self, address: SocketAddr, reason: DisconnectReason) {
        if self.turned_away.len() == MAX_TURNED_AWAY {
            self.turned_away.pop_front();
        }
        self.turned_away.push_back(TurnedAway { address, reason });
    }
}

/// The length of the connection id in a client's datagrams, which lets it change its address.
///
/// It is no shorter because an id determines its stateless reset token. With fewer ids, a peer could
/// collect the tokens of them all, and end others' connections (RFC 9000, section 10.3.2).
///
/// quinn-proto counts the ids of up to four bytes in a `usize`. Those of four overflow one of 32 bits,
/// and it then panics, or refuses every connection.
const fn id_length(usize_bits: u32) -> usize {
    if usize_bits > 32 { 4 } else { 5 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quinn_can_count_the_connection_ids_on_32_and_64_bit_targets() {
        for usize_bits in [32, 64] {
            let id_bits = 8 * id_length(usize_bits) as u32;
            let is_counted = id_bits <= 32;
            assert!(!is_counted || id_bits < usize_bits, "2^{id_bits} overflows {usize_bits} bits");
        }
    }
}
