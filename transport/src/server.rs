//! A server's transport: one UDP socket with a QUIC connection for each client, and perhaps a TCP port
//! for WebSockets.

mod admission;
mod browsers;
mod certificates;
mod config;
mod connection;
mod connections;
mod endpoint;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod http3;
mod origins;
mod peer;
mod sockets;
mod websocket;
mod webtransport;

use std::{fmt, net::SocketAddr, time::SystemTime};

use tickwire_replication::{ConnectionId, Server, Time, Transport};

pub use browsers::Browsers;
pub use config::ListenConfig;
pub use peer::TurnedAway;

use crate::{
    clock::Clock,
    error::TransportError,
    hash::CertificateHash,
    identity::Identity,
    socket::{ReadBuffer, Socket},
    stats::Stats,
};
use certificates::Certificates;
use connections::Connections;
use endpoint::{Context, ServerEndpoint};
use websocket::WebSocketListener;

/// Connects a [`Server`] to its clients, through one UDP socket. With [`Browsers`] it also takes
/// WebTransport there, and WebSockets on a TCP port.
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
    websocket: Option<WebSocketListener>,
    certificates: Certificates,
}

impl ServerTransport {
    /// Opens the socket for a server.
    pub fn bind(server: &Server, config: ListenConfig) -> Result<Self, TransportError> {
        config.connection.check()?;
        let mut certificates = Certificates::new(&config.identity);
        if let Some(browsers) = &config.browsers {
            certificates.show_browsers(browsers.certificate.as_ref())?;
        }
        let (socket, websocket) = sockets::bind(&config, &certificates.resolver)?;
        let tick = server.protocol().duration_of(1);
        let connections = Connections::new(ServerEndpoint::new(
            config,
            certificates.resolver.clone(),
            tick,
            &socket,
        ));
        Ok(Self {
            socket,
            buffer: ReadBuffer::new(),
            clock: Clock::new(),
            connections,
            websocket,
            certificates,
        })
    }

    /// The address that it listens on, with the port that it got.
    pub fn local_address(&self) -> SocketAddr {
        self.socket.address
    }

    /// The hash of the certificate that native clients are shown.
    pub fn hash(&self) -> CertificateHash {
        self.certificates.native_hash
    }

    /// Gives the server the packets that have arrived, and tells it how much it may send to each
    /// client. It may be called between ticks too.
    pub fn receive(&mut self, now: Time, server: &mut Server) {
        self.certificates.renew(SystemTime::now());
        self.connections.endpoint.admission.begin_receive();
        let mut context =
            Context { now, instant: self.clock.advance(now), server, socket: &self.socket };
        self.socket.receive(&mut self.buffer, |route, datagram| {
            self.connections.handle(&mut context, route, datagram)
        });
        self.connections.set_capacities(server);
        if let Some(websocket) = &mut self.websocket {
            websocket.receive(now, self.clock.last(), server);
        }
    }

    /// Sends the server's packets, and closes the connections that it has finished with.
    pub fn send(&mut self, now: Time, server: &mut Server) {
        let instant = self.clock.advance(now);
        self.connections.send(&mut Context { now, instant, server, socket: &self.socket });
        if let Some(websocket) = &mut self.websocket {
            websocket.send(now, instant, server);
        }
    }

    /// The next peer that was turned away. Only the newest are kept, so this need not be called.
    pub fn poll_turned_away(&mut self) -> Option<TurnedAway> {
        let over_quic = self.connections.endpoint.turned_away.pop();
        over_quic.or_else(|| self.websocket.as_mut()?.poll_turned_away())
    }

    /// Has the next [`send`](Self::send) end every connection as shut down, and lets no more in. Go on
    /// until [closed](Self::is_closed), so that a client that misses the close is sent it again.
    pub fn shut_down(&mut self) {
        self.connections.endpoint.is_shut_down = true;
        self.websocket.iter_mut().for_each(WebSocketListener::shut_down);
    }

    /// Whether it was shut down, and every connection has finished closing.
    pub fn is_closed(&self) -> bool {
        self.connections.endpoint.is_shut_down
            && self.connections.is_empty()
            && self.websocket.iter().all(WebSocketListener::is_empty)
    }

    /// The connections that are open. The server's `client_on` and `connection_of` go between these
    /// and clients.
    pub fn connections(&self) -> impl Iterator<Item = ConnectionId> {
        let over_quic = self.connections.endpoint.handles.keys().copied();
        over_quic.chain(self.websocket.iter().flat_map(WebSocketListener::connections))
    }

    /// Where an open connection's peer is now. An IPv4 peer has an IPv4 address on any socket.
    pub fn peer_address(&self, connection: ConnectionId) -> Option<SocketAddr> {
        let (mut address, _) = self.find(connection)?;
        address.set_ip(address.ip().to_canonical());
        Some(address)
    }

    /// What has crossed an open connection.
    pub fn stats(&self, connection: ConnectionId) -> Option<Stats> {
        self.find(connection).map(|(_, stats)| stats)
    }

    /// What has crossed the sockets, also for connections that have ended or never opened.
    pub fn total_stats(&self) -> Stats {
        let over_websocket = self.websocket.as_ref().map(WebSocketListener::total_stats);
        self.connections.endpoint.totals + over_websocket.unwrap_or_default()
    }

    /// The TCP address on which it takes WebSockets, if it does.
    pub fn websocket_address(&self) -> Option<SocketAddr> {
        self.websocket.as_ref().map(|listener| listener.address)
    }

    /// The hashes by which a page can trust this server: that of the self-signed certificate which
    /// browsers are shown now, and that of the next. Give a page both. They then serve it for five days
    /// or more, so ask anew for each page.
    ///
    /// There are none if browsers are not let in, or are shown [a chain](Browsers::certificate).
    pub fn browser_hashes(&self) -> Vec<CertificateHash> {
        self.certificates.browser_hashes()
    }

    /// Shows browsers this chain from now on, as when the authority has renewed the last one. Open
    /// connections go on.
    pub fn set_browser_certificate(&mut self, chain: &Identity) {
        self.certificates.show_chain(chain);
    }

    fn find(&self, connection: ConnectionId) -> Option<(SocketAddr, Stats)> {
        let over_quic =
            self.connections.quic(connection).map(|quic| (quic.inner.remote_address(), quic.stats));
        over_quic.or_else(|| self.websocket.as_ref()?.find(connection))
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
