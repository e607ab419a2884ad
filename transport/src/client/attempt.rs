//! A client's socket and QUIC connection to one address of its server.

use std::{
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use quinn_proto::{ClientConfig, DatagramEvent, Endpoint};
use tickwire_replication::{Client, DisconnectReason, Time};

use super::{config::ConnectConfig, network::Network};
use crate::{
    closing::Close,
    error::TransportError,
    path::endpoint_config,
    peer::{News, Peer},
    socket::Route,
    trust::Verifier,
};

pub(super) struct Attempt {
    pub network: Network,
    pub session: Session,
    /// When its handshake begins.
    pub start: Instant,
}

/// The QUIC side of an attempt.
pub(super) struct Session {
    pub peer: Peer,
    /// When and why the handshake failed. The client hears of that only if no other address answers.
    pub failure: Option<(Instant, DisconnectReason)>,
    endpoint: Endpoint,
    verifier: Arc<Verifier>,
}

impl Attempt {
    pub fn open(
        server: SocketAddr,
        config: &ConnectConfig,
        tick: Duration,
        start: Instant,
    ) -> Result<Self, TransportError> {
        let mut network = Network::open(server)?;
        if let Some((conditions, seed)) = &config.simulation {
            network.simulate(conditions.clone(), conditions.clone(), *seed);
        }
        let address = network.route.peer;
        // TLS does not send a name that is an address.
        let name = config.trust.name().map_or_else(|| address.ip().to_string(), String::from);
        let verifier = Verifier::new(config.trust.clone());
        let mut quic = ClientConfig::new(verifier.crypto());
        quic.transport_config(config.path.quic(tick));

        // The socket has one connection, so the server's datagrams need no id.
        let mut endpoint =
            Endpoint::new(endpoint_config(0), None, !network.socket.may_fragment(), None);
        let (handle, connection) = endpoint
            .connect(start, quic, address, &name)
            .map_err(|_| TransportError::NoSuchAddress(server))?;
        let peer = Peer::new(handle, connection, tick);
        Ok(Self { network, session: Session { peer, failure: None, endpoint, verifier }, start })
    }

    /// Gives the client the packets that have arrived.
    pub fn receive(&mut self, now: Time, instant: Instant, client: &mut Client) {
        let route = self.network.route;
        self.network.release(now);
        self.network.receive(now, |datagram| {
            self.session.handle(instant, route, datagram);
            self.session.deliver(now, instant, client);
        });
    }

    /// Sends the client's packets if the connection is open, and whatever QUIC has to send.
    pub fn send(&mut self, now: Time, instant: Instant, client: &mut Client) {
        let peer = &mut self.session.peer;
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
    }

    /// Tells the server in one datagram that the connection is gone, if it has heard of it.
    pub fn abandon(&mut self, now: Instant) {
        let peer = &mut self.session.peer;
        if peer.stats.sent.datagrams > 0 {
            peer.close(now, Close::Dropped);
            peer.flush(now, &mut |route, datagram: &[u8]| {
                self.network.socket.send(route, datagram)
            });
        }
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
                News::Lost(reason) if self.peer.was_connected => client.close_with(reason),
                News::Lost(reason) => {
                    let objection = self.verifier.objection();
                    let reason =
                        objection.map_or(reason, |text| DisconnectReason::Untrusted(text.into()));
                    self.failure = Some((instant, reason));
                }
            }
        }
    }
}
