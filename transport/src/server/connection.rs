//! One QUIC connection of a server, and the tickwire connection that it carries.

use quinn_proto::{ConnectionHandle, EndpointEvent};
use tickwire_replication::{ClientId, ConnectionId, DisconnectReason};

use super::endpoint::{Context, ServerEndpoint};
use crate::{
    closing::CloseCode,
    quic::{QuicConnection, QuicEvent},
};

#[derive(Clone, Copy)]
enum State {
    Handshake,
    /// With the last client that the server had on the connection, if it ever had one.
    Open(ConnectionId, Option<ClientId>),
    Closing,
}

pub(super) struct ServerConnection {
    handle: ConnectionHandle,
    pub quic: QuicConnection,
    state: State,
}

impl ServerConnection {
    pub fn new(handle: ConnectionHandle, quic: QuicConnection) -> Self {
        Self { handle, quic, state: State::Handshake }
    }

    /// The tickwire connection, while there is one.
    pub fn id(&self) -> Option<ConnectionId> {
        if let State::Open(connection, _) = self.state { Some(connection) } else { None }
    }

    /// Passes QUIC's events and packets on to the server.
    pub fn deliver(&mut self, context: &mut Context, endpoint: &mut ServerEndpoint) {
        while let Some(event) = self.quic.poll(&mut endpoint.inner) {
            match (event, self.state) {
                // A full server says so only after the handshake, since an earlier close could be forged.
                (QuicEvent::Connected, State::Handshake) => {
                    match context.server.open(context.now, endpoint.connection_config.clone()) {
                        Ok(connection) => {
                            self.state = State::Open(connection, None);
                            endpoint.handles.insert(connection, self.handle);
                            endpoint.admission.remove(self.handle);
                        }
                        Err(_) => self.close(context, endpoint, CloseCode::ServerFull),
                    }
                }
                (QuicEvent::Packet(packet), State::Open(connection, client)) => {
                    endpoint.totals.received.count_packet(packet.len());
                    if let Err(error) = context.server.receive(context.now, connection, &packet) {
                        tracing::debug!(%error, %connection, "packet refused");
                    }
                    self.state =
                        State::Open(connection, context.server.client_on(connection).or(client));
                }
                (QuicEvent::Lost(reason), _) => self.end(context, endpoint, reason),
                _ => {}
            }
        }
    }

    /// Sends the server's packets, and closes QUIC's connection once the server has finished with it.
    pub fn send(&mut self, context: &mut Context, endpoint: &mut ServerEndpoint) {
        let socket = context.socket;
        if let State::Open(connection, client) = self.state {
            let before = self.quic.stats.sent;
            while let Some(packet) = context.server.poll_packet_for(connection) {
                self.quic.send(context.instant, packet, &mut |route, datagram: &[u8]| {
                    endpoint.send(socket, route, datagram)
                });
            }
            endpoint.totals.sent.packets += self.quic.stats.sent.packets - before.packets;
            endpoint.totals.sent.payload_bytes +=
                self.quic.stats.sent.payload_bytes - before.payload_bytes;

            if !context.server.is_open(connection) || self.quic.has_stopped_acking() {
                // A peer that got a goodbye has its reason already, and ignores this one.
                let now_on = client.and_then(|client| context.server.connection_of(client));
                let was_replaced = now_on.is_some_and(|other| other != connection);
                self.close(
                    context,
                    endpoint,
                    if was_replaced { CloseCode::Dropped } else { CloseCode::TimedOut },
                );
            }
        }
        if endpoint.is_shut_down {
            self.close(context, endpoint, CloseCode::ShutDown);
        }
        self.quic.finish_send(context.instant, &mut |route, datagram: &[u8]| {
            endpoint.send(socket, route, datagram)
        });
        self.deliver(context, endpoint);
    }

    fn close(&mut self, context: &mut Context, endpoint: &mut ServerEndpoint, close: CloseCode) {
        self.quic.close(context.instant, close);
        self.end(context, endpoint, close.into());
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
            State::Handshake => endpoint.turn_away(address, reason),
            State::Open(connection, client) => {
                if client.is_none() && context.server.client_on(connection).is_none() {
                    endpoint.turn_away(address, reason.clone());
                }
                endpoint.handles.remove(&connection);
                endpoint.admission.insert(self.handle, address.ip(), context.instant);
                context.server.close_with(connection, reason);
            }
            State::Closing => {}
        }
    }
}
