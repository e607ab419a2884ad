//! A client's socket and its one connection.

mod config;
mod network;

use std::{fmt, net::SocketAddr, sync::Arc, time::Instant};

use quinn_proto::{ClientConfig, DatagramEvent, Endpoint};
use tickwire_replication::{Capacity, Client, DisconnectReason, Time, harness::Conditions};

pub use config::ConnectConfig;

use crate::{
    Stats, TransportError,
    clock::Clock,
    closing::Close,
    path::endpoint_config,
    peer::{News, Peer},
    socket::Route,
    trust::Verifier,
};
use network::Network;

/// Connects one [`Client`] to a server, once.
///
/// Each frame, call [`receive`](Self::receive), then the client's `update`, then
/// [`send`](Self::send). How the connection went, and why it ended, are the client's events. The
/// [crate's front page](crate) has an example.
///
/// Dropping it tells the server in one datagram that the transport is gone, which leaves the client
/// free to resume. To leave for good, call the client's `disconnect` and go on until
/// [`is_closed`](Self::is_closed).
pub struct ClientTransport {
    network: Network,
    clock: Clock,
    session: Session,
    is_closed: bool,
}

struct Session {
    endpoint: Endpoint,
    peer: Peer,
    verifier: Arc<Verifier>,
}

impl ClientTransport {
    /// Opens a socket for a new client. The handshake starts with the first [`send`](Self::send), and
    /// has the client's time-out in which to end.
    pub fn connect(client: &mut Client, config: ConnectConfig) -> Result<Self, TransportError> {
        let mut network = Network::open(config.server)?;
        if let Some((conditions, seed)) = config.simulation {
            network.simulate(conditions.clone(), conditions, seed);
        }
        let (server, tick) = (network.route.peer, client.protocol().duration_of(1));
        // TLS does not send a name that is an address.
        let name = config.trust.name().map_or_else(|| server.ip().to_string(), String::from);
        let verifier = Verifier::new(config.trust);
        let mut quic = ClientConfig::new(verifier.crypto());
        quic.transport_config(config.path.quic(tick));

        // The socket has one connection, so the server's datagrams need no id.
        let mut endpoint =
            Endpoint::new(endpoint_config(0), None, !network.socket.may_fragment(), None);
        let clock = Clock::new();
        let (handle, connection) = endpoint
            .connect(clock.last(), quic, server, &name)
            .map_err(|_| TransportError::NoSuchAddress(config.server))?;
        client.set_capacity(Capacity::new().bytes_per_tick(0));
        let session = Session { endpoint, peer: Peer::new(handle, connection, tick), verifier };
        Ok(Self { network, clock, session, is_closed: false })
    }

    /// Gives the client the packets that have arrived, and tells it how much it may send.
    pub fn receive(&mut self, now: Time, client: &mut Client) {
        let (instant, route) = (self.clock.advance(now), self.network.route);
        self.network.release(now);
        self.network.receive(now, |datagram| {
            self.session.handle(instant, route, datagram);
            self.session.deliver(now, instant, client);
        });
        if self.session.peer.is_open() {
            client.set_capacity(self.session.peer.capacity());
        }
    }

    /// Sends the client's packets.
    pub fn send(&mut self, now: Time, client: &mut Client) {
        let (instant, peer) = (self.clock.advance(now), &mut self.session.peer);
        let mut wire = |_, datagram: &[u8]| self.network.send(now, datagram);
        while let Some(packet) = client.poll_packet() {
            if peer.is_open() {
                peer.send(instant, packet, &mut wire);
            }
        }
        if peer.is_deaf() {
            client.close_with(DisconnectReason::TimedOut);
        }
        if client.is_closed() {
            // After a goodbye the server has its reason already, and ignores this one.
            peer.close(instant, Close::TimedOut);
        }
        peer.finish_turn(instant, &mut wire);
        self.session.deliver(now, instant, client);
        self.network.release(now);
        self.is_closed = self.session.peer.quic.is_closed() && !self.network.is_sending();
    }

    /// Whether the connection has ended and its last datagram has gone, so that this can be dropped.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// What has gone to the server and come from it. A simulated link counts as part of the network.
    pub fn stats(&self) -> Stats {
        self.session.peer.stats
    }

    /// The address of the client's own socket.
    pub fn local_address(&self) -> SocketAddr {
        self.network.socket.address
    }

    /// Changes the [simulated link](ConnectConfig::simulate) in each direction, or starts one with
    /// the seed 0.
    pub fn set_conditions(&mut self, to_client: Conditions, to_server: Conditions) {
        self.network.simulate(to_server, to_client, 0);
    }
}

impl Session {
    fn handle(&mut self, now: Instant, route: Route, datagram: &[u8]) {
        match self.endpoint.handle(now, route.peer, None, None, datagram.into(), &mut Vec::new()) {
            Some(DatagramEvent::ConnectionEvent(_, event)) => {
                self.peer.handle(event, route, datagram.len())
            }
            _ => self.peer.stats.received.count_datagram(route.peer, datagram.len()),
        }
    }

    fn deliver(&mut self, now: Time, instant: Instant, client: &mut Client) {
        while let Some(news) = self.peer.poll(&mut self.endpoint) {
            match news {
                News::Connected => {}
                News::Packet(_) if client.is_closed() => {}
                News::Packet(packet) => {
                    if let Err(error) = client.receive(now, &packet) {
                        tracing::debug!(%error, "packet refused");
                    }
                    if client.is_closed() {
                        self.peer.close(instant, Close::Dropped);
                    }
                }
                News::Lost(reason) => client.close_with(
                    self.verifier
                        .objection()
                        .map_or(reason, |text| DisconnectReason::Untrusted(text.into())),
                ),
            }
        }
    }
}

impl Drop for ClientTransport {
    fn drop(&mut self) {
        let (now, peer) = (self.clock.last(), &mut self.session.peer);
        if peer.stats.sent.datagrams > 0 {
            peer.close(now, Close::Dropped);
            peer.flush(now, &mut |route, datagram: &[u8]| {
                self.network.socket.send(route, datagram)
            });
        }
    }
}

impl fmt::Debug for ClientTransport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientTransport")
            .field("server", &self.network.route.peer)
            .finish_non_exhaustive()
    }
}
