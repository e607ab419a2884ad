//! One QUIC connection of a server, and the tickwire connection that it carries.

use std::time::Instant;

use quinn_proto::{ConnectionHandle, EndpointEvent};
use tickwire_replication::{ConnectionId, DisconnectReason};

use super::{
    endpoint::{Context, ServerEndpoint},
    peer::Peer,
    webtransport::{Session, SessionEvent},
};
use crate::{
    close_code::CloseCode,
    quic::{QuicConnection, QuicEvent},
    socket::Socket,
};

#[derive(Clone, Copy)]
enum State {
    /// QUIC's handshake, and for a browser also the request for its session.
    Handshake,
    Open(Peer),
    Closing,
}

pub(super) struct ServerConnection {
    handle: ConnectionHandle,
    pub quic: QuicConnection,
    /// Only a browser has one.
    session: Option<Session>,
    state: State,
}

impl ServerConnection {
    pub fn new(handle: ConnectionHandle, quic: QuicConnection) -> Self {
        Self { handle, quic, session: None, state: State::Handshake }
    }

    /// The tickwire connection, while there is one.
    pub fn id(&self) -> Option<ConnectionId> {
        if let State::Open(peer) = self.state { Some(peer.connection) } else { None }
    }

    /// Passes QUIC's events and packets on to the server.
    pub fn deliver(&mut self, context: &mut Context, endpoint: &mut ServerEndpoint) {
        while let Some(event) = self.quic.poll(&mut endpoint.inner) {
            match (event, &mut self.state) {
                (QuicEvent::Connected, State::Handshake) if self.quic.is_webtransport => {
                    self.session = Some(Session::start(&mut self.quic.inner));
                }
                (QuicEvent::Connected, State::Handshake) => self.open(context, endpoint),
                (QuicEvent::Packet(packet), State::Open(peer)) => {
                    endpoint.totals.received.count_packet(packet.len());
                    peer.receive(context.now, context.server, &packet);
                }
                (QuicEvent::Lost(reason), _) => self.end(context, endpoint, reason),
                _ => {}
            }
        }
        if self.quic.is_open() {
            self.deliver_session_events(context, endpoint);
        }
    }

    fn deliver_session_events(&mut self, context: &mut Context, endpoint: &mut ServerEndpoint) {
        let Some(session) = &mut self.session else { return };
        match session.poll(context.instant, &mut self.quic.inner, &endpoint.origins) {
            Some(SessionEvent::Opened) => self.open(context, endpoint),
            Some(SessionEvent::Ended(reason)) => {
                session.close(context.instant, &mut self.quic.inner, CloseCode::Dropped);
                self.end(context, endpoint, reason);
            }
            None => {}
        }
        // A browser acks QUIC's packets even while its page does not run.
        if let Some(connection) = self.id().filter(|_| self.quic.take_has_acked()) {
            context.server.confirm_reachable(context.now, connection);
        }
    }

    /// A full server says so only after the handshake, since an earlier close could be forged.
    fn open(&mut self, context: &mut Context, endpoint: &mut ServerEndpoint) {
        match Peer::open(context.now, context.server, &endpoint.connection_config) {
            Ok(peer) => {
                self.state = State::Open(peer);
                endpoint.handles.insert(peer.connection, self.handle);
                endpoint.admission.remove(self.handle);
            }
            Err(code) => self.close(context, endpoint, code),
        }
    }

    /// Sends the server's packets, and closes QUIC's connection once the server has finished with it.
    pub fn send(&mut self, context: &mut Context, endpoint: &mut ServerEndpoint) {
        let socket = context.socket;
        if let State::Open(peer) = self.state {
            let before = self.quic.stats.sent;
            while let Some(packet) = context.server.poll_packet_for(peer.connection) {
                self.quic.send(context.instant, packet, &mut |route, datagram: &[u8]| {
                    endpoint.send(socket, route, datagram)
                });
            }
            endpoint.totals.sent.packets += self.quic.stats.sent.packets - before.packets;
            endpoint.totals.sent.payload_bytes +=
                self.quic.stats.sent.payload_bytes - before.payload_bytes;

            if !context.server.is_open(peer.connection) || self.quic.has_stopped_acking() {
                self.close(context, endpoint, peer.close_code(context.server));
            }
        }
        if endpoint.is_shut_down {
            self.close(context, endpoint, CloseCode::ShutDown);
        }
        if let Some(session) = &self.session {
            session.run_timer(context.instant, &mut self.quic.inner);
        }
        self.quic.finish_send(context.instant, &mut |route, datagram: &[u8]| {
            endpoint.send(socket, route, datagram)
        });
        self.deliver(context, endpoint);
    }

    fn close(&mut self, context: &mut Context, endpoint: &mut ServerEndpoint, code: CloseCode) {
        self.tell_peer(context.instant, code);
        self.end(context, endpoint, code.into());
    }

    fn tell_peer(&mut self, now: Instant, code: CloseCode) {
        match &mut self.session {
            Some(session) => session.close(now, &mut self.quic.inner, code),
            None => self.quic.close(now, code),
        }
    }

    /// Tells the peer once that the server was shut down. The caller then drops the connection.
    pub fn abandon(&mut self, now: Instant, socket: &Socket) {
        let mut send = |route, datagram: &[u8]| socket.send(route, datagram);
        self.tell_peer(now, CloseCode::ShutDown);
        self.quic.flush(now, &mut send);
    }

    /// Frees what the endpoint has for the connection. The caller then drops it.
    pub fn release(&mut self, context: &mut Context, endpoint: &mut ServerEndpoint) {
        self.end(context, endpoint, DisconnectReason::TimedOut);
        endpoint.admission.remove(self.handle);
        endpoint.inner.handle_event(self.handle, EndpointEvent::drained());
    }

    /// Tells the game why the connection ended, unless it is closing already.
    fn end(
        &mut self,
        context: &mut Context,
        endpoint: &mut ServerEndpoint,
        reason: DisconnectReason,
    ) {
        let address = self.quic.inner.remote_address();
        match std::mem::replace(&mut self.state, State::Closing) {
            State::Handshake => endpoint.turned_away.push(address, reason),
            State::Open(peer) => {
                endpoint.handles.remove(&peer.connection);
                endpoint.admission.insert(self.handle, address.ip(), context.instant);
                peer.end(context.server, reason, address, &mut endpoint.turned_away);
            }
            State::Closing => {}
        }
    }
}
