//! The state that all the connections of a server's socket share.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use quinn_proto::{ConnectionHandle, Endpoint, Side, crypto::rustls::QuicServerConfig};
use tickwire_replication::{ConnectionConfig, ConnectionId, Server, Time};

use super::{
    admission::Admission, certificates::Resolver, config::ListenConfig, origins::Origins,
    peer::TurnedAwayQueue,
};
use crate::{
    path::{allow_http3_streams, endpoint_config},
    socket::{Route, Socket},
    stats::Stats,
    tls::{self, APPLICATION, HTTP3},
};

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
    pub admission: Admission<ConnectionHandle>,
    /// The pages that may open a WebTransport session.
    pub origins: Origins,
    /// The QUIC connection that carries each open tickwire connection.
    pub handles: BTreeMap<ConnectionId, ConnectionHandle>,
    /// The settings that each tickwire connection starts with.
    pub connection_config: ConnectionConfig,
    pub totals: Stats,
    pub turned_away: TurnedAwayQueue,
    pub is_shut_down: bool,
}

impl ServerEndpoint {
    pub fn new(
        config: ListenConfig,
        certificates: Arc<Resolver>,
        tick: Duration,
        socket: &Socket,
    ) -> Self {
        let (mut protocols, mut transport) =
            (vec![APPLICATION], config.path.quic(tick, Side::Server));
        if config.browsers.is_some() {
            protocols.push(HTTP3);
            allow_http3_streams(&mut transport);
        }
        let crypto = QuicServerConfig::try_from(tls::server_config(certificates, &protocols));
        let mut quic = quinn_proto::ServerConfig::with_crypto(Arc::new(
            crypto.expect("TLS has QUIC's first cipher suite"),
        ));
        quic.transport_config(transport.into());
        let ids = endpoint_config(id_length(usize::BITS));
        Self {
            inner: Endpoint::new(ids, Some(Arc::new(quic)), !socket.may_fragment(), None),
            admission: Admission::default(),
            origins: config.browsers.unwrap_or_default().origins,
            handles: BTreeMap::new(),
            connection_config: config.connection,
            totals: Stats::default(),
            turned_away: TurnedAwayQueue::default(),
            is_shut_down: false,
        }
    }

    /// Sends a datagram and counts it. Returns whether the system took it.
    pub fn send(&mut self, socket: &Socket, route: Route, datagram: &[u8]) -> bool {
        let was_sent = socket.send(route, datagram);
        self.totals.count_send(route.peer, datagram.len(), was_sent);
        was_sent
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
