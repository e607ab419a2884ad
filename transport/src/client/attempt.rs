//! A client's socket and QUIC connection to one address of its server.

use std::{
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use quinn_proto::{ClientConfig, DatagramEvent, Endpoint, Side};
use tickwire_replication::{Client, DisconnectReason, Time};

use super::{config::ConnectConfig, socket::ClientSocket};
use crate::{
    close_code::CloseCode,
    error::TransportError,
    path::endpoint_config,
    quic::{QuicConnection, QuicEvent},
    socket::Route,
    trust::Verifier,
};

/// One try at reaching the server, which becomes the connection if it succeeds.
pub(super) struct Attempt {
    pub socket: ClientSocket,
    pub connection: ClientConnection,
    /// When its handshake begins.
    pub start: Instant,
}

/// The QUIC side of an attempt.
pub(super) struct ClientConnection {
    pub quic: QuicConnection,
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
        let mut socket = ClientSocket::open(server)?;
        if let Some((conditions, seed)) = &config.simulation {
            socket.simulate(conditions.clone(), conditions.clone(), *seed);
        }
        let address = socket.route.peer;
        // TLS does not send a name that is an address.
        let name = config.trust.name().map_or_else(|| address.ip().to_string(), String::from);
        let verifier = Verifier::new(config.trust.clone());
        let mut quic = ClientConfig::new(verifier.crypto());
        quic.transport_config(config.path.quic(tick, Side::Client).into());

        // The socket has one connection, so the server's datagrams need no id.
        let mut endpoint =
            Endpoint::new(endpoint_config(0), None, !socket.udp.may_fragment(), None);
        let (handle, connection) = endpoint
            .connect(start, quic, address, &name)
            .map_err(|_| TransportError::NoSuchAddress(server))?;
        let quic = QuicConnection::new(handle, connection);
        Ok(Self {
            socket,
            connection: ClientConnection { quic, failure: None, endpoint, verifier },
            start,
        })
    }

    /// Gives the client the packets that have arrived.
    pub fn receive(&mut self, now: Time, instant: Instant, client: &mut Client) {
        let route = self.socket.route;
        self.socket.release(now);
        self.socket.receive(now, |datagram| {
            self.connection.handle(instant, route, datagram);
            self.connection.deliver(now, instant, client);
        });
    }

    /// Sends the client's packets if the connection is open, and whatever QUIC has to send.
    pub fn send(&mut self, now: Time, instant: Instant, client: &mut Client) {
        let quic = &mut self.connection.quic;
        let mut send = |_, datagram: &[u8]| self.socket.send(now, datagram);
        while let Some(packet) = client.poll_packet() {
            if quic.is_open() {
                quic.send(instant, packet, &mut send);
            }
        }
        if quic.has_stopped_acking() {
            client.close_with(DisconnectReason::TimedOut);
        }
        if client.is_closed() {
            // After a goodbye the server has its reason already, and ignores this one.
            quic.close(instant, CloseCode::TimedOut);
        }
        quic.finish_send(instant, &mut send);
        self.connection.deliver(now, instant, client);
        self.socket.release(now);
    }

    /// Tells the server in one datagram that the connection is gone, if it has heard of it.
    pub fn abandon(&mut self, now: Instant) {
        let quic = &mut self.connection.quic;
        if quic.stats.sent.datagrams > 0 {
            quic.close(now, CloseCode::Dropped);
            quic.flush(now, &mut |route, datagram: &[u8]| self.socket.udp.send(route, datagram));
        }
    }
}

impl ClientConnection {
    fn handle(&mut self, now: Instant, route: Route, datagram: &[u8]) {
        match self.endpoint.handle(now, route.peer, None, None, datagram.into(), &mut Vec::new()) {
            Some(DatagramEvent::ConnectionEvent(_, event)) => {
                self.quic.handle(event, route, datagram.len())
            }
            _ => self.quic.stats.received.count_datagram(route.peer, datagram.len()),
        }
    }

    fn deliver(&mut self, now: Time, instant: Instant, client: &mut Client) {
        while let Some(event) = self.quic.poll(&mut self.endpoint) {
            match event {
                QuicEvent::Connected => {}
                QuicEvent::Packet(_) if client.is_closed() => {}
                QuicEvent::Packet(packet) => {
                    if let Err(error) = client.receive(now, &packet) {
                        tracing::debug!(%error, "packet refused");
                    }
                    if client.is_closed() {
                        self.quic.close(instant, CloseCode::Dropped);
                    }
                }
                QuicEvent::Lost(reason) if self.quic.was_connected => client.close_with(reason),
                QuicEvent::Lost(reason) => {
                    let rejection = self.verifier.rejection();
                    let reason =
                        rejection.map_or(reason, |text| DisconnectReason::Untrusted(text.into()));
                    self.failure = Some((instant, reason));
                }
            }
        }
    }
}
