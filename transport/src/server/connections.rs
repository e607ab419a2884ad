//! Every QUIC connection of a server, from its first datagram until it is dropped.

use std::{collections::BTreeMap, time::Instant};

use quinn_proto::{ConnectionHandle, DatagramEvent, Incoming, Side, Transmit};
use tickwire_replication::{ConnectionId, Server};

use super::{
    admission::Decision,
    connection::ServerConnection,
    endpoint::{Context, ServerEndpoint},
};
use crate::{
    closing,
    quic::QuicConnection,
    socket::{Route, Socket},
};

/// Routes each datagram to its connection, and accepts new ones.
pub(super) struct Connections {
    by_handle: BTreeMap<ConnectionHandle, ServerConnection>,
    pub endpoint: ServerEndpoint,
}

impl Connections {
    pub fn new(endpoint: ServerEndpoint) -> Self {
        Self { by_handle: BTreeMap::new(), endpoint }
    }

    /// The QUIC connection that carries an open tickwire connection.
    pub fn quic(&self, connection: ConnectionId) -> Option<&QuicConnection> {
        Some(&self.by_handle.get(self.endpoint.handles.get(&connection)?)?.quic)
    }

    pub fn is_empty(&self) -> bool {
        self.by_handle.is_empty()
    }

    /// Takes one datagram from the socket.
    pub fn handle(&mut self, context: &mut Context, route: Route, datagram: &[u8]) {
        let (endpoint, mut reply) = (&mut self.endpoint, Vec::new());
        endpoint.totals.received.count_datagram(route.peer, datagram.len());
        let event = endpoint.inner.handle(
            context.instant,
            route.peer,
            route.local,
            None,
            datagram.into(),
            &mut reply,
        );
        let transmit = match event {
            Some(DatagramEvent::ConnectionEvent(handle, event)) => {
                if let Some(connection) = self.by_handle.get_mut(&handle) {
                    connection.quic.handle(event, route, datagram.len());
                    connection.deliver(context, endpoint);
                }
                None
            }
            Some(DatagramEvent::NewConnection(incoming)) => {
                self.accept(context, incoming, datagram.len(), &mut reply)
            }
            Some(DatagramEvent::Response(transmit)) => Some(transmit),
            None => None,
        };
        if let Some(transmit) = transmit {
            self.endpoint.send(context.socket, Route::from(&transmit), &reply[..transmit.size]);
        }
    }

    /// Tells the server what each connection may send. Call it after the datagrams, whose acks raise that.
    pub fn set_capacities(&mut self, server: &mut Server) {
        for connection in self.by_handle.values_mut() {
            if let Some(id) = connection.id() {
                server.set_capacity(id, connection.quic.capacity());
            }
        }
    }

    /// Sends each connection's packets, and drops the connections that have finished closing or are
    /// overdue.
    pub fn send(&mut self, context: &mut Context) {
        let endpoint = &mut self.endpoint;
        self.by_handle.retain(|&handle, connection| {
            connection.send(context, endpoint);
            let is_over = connection.quic.inner.is_drained()
                || endpoint.admission.is_overdue(handle, context.instant);
            if is_over {
                connection.release(context, endpoint);
            }
            !is_over
        });
    }

    /// Sends every peer one close, for when the transport is dropped and cannot repeat it.
    pub fn abandon(&mut self, now: Instant, socket: &Socket) {
        self.by_handle.values_mut().for_each(|connection| connection.abandon(now, socket));
    }

    /// Starts a handshake with a new peer, or declines to. Returns the reply to one that gets no
    /// connection.
    fn accept(
        &mut self,
        context: &mut Context,
        incoming: Incoming,
        length: usize,
        reply: &mut Vec<u8>,
    ) -> Option<Transmit> {
        let (endpoint, address) = (&mut self.endpoint, incoming.remote_address());
        let decision = endpoint.admission.decide(
            address.ip(),
            incoming.remote_address_validated(),
            context.instant,
        );
        if let Decision::Replace(oldest) = decision
            && let Some(mut connection) = self.by_handle.remove(&oldest)
        {
            connection.release(context, endpoint);
        }
        match decision {
            _ if endpoint.is_shut_down => Some(endpoint.inner.refuse(incoming, reply)),
            Decision::Admit | Decision::Replace(_) => {
                match endpoint.inner.accept(incoming, context.instant, reply, None) {
                    Ok((handle, accepted)) => {
                        let mut quic = QuicConnection::new(handle, accepted);
                        quic.stats.received.count_datagram(address, length);
                        endpoint.admission.insert(handle, address.ip(), context.instant);
                        self.by_handle.insert(handle, ServerConnection::new(handle, quic));
                        None
                    }
                    Err(error) => {
                        endpoint
                            .turned_away
                            .push(address, closing::reason(&error.cause, Side::Server, false));
                        error.response
                    }
                }
            }
            Decision::Retry if incoming.may_retry() => endpoint.inner.retry(incoming, reply).ok(),
            Decision::Retry | Decision::Ignore => {
                endpoint.inner.ignore(incoming);
                None
            }
        }
    }
}
