//! One QUIC connection of a server, and the tickwire connection that it carries.

use quinn_proto::{ConnectionHandle, EndpointEvent};
use tickwire_replication::{ClientId, ConnectionId, DisconnectReason};

use super::guests::{House, Turn};
use crate::{
    closing::Close,
    peer::{News, Peer},
};

#[derive(Clone, Copy)]
enum Stage {
    Handshake,
    /// With the client last seen on it.
    Open(ConnectionId, Option<ClientId>),
    Closing,
}

pub(super) struct Guest {
    handle: ConnectionHandle,
    pub peer: Peer,
    stage: Stage,
}

impl Guest {
    pub fn new(handle: ConnectionHandle, peer: Peer) -> Self {
        Self { handle, peer, stage: Stage::Handshake }
    }

    pub fn connection(&self) -> Option<ConnectionId> {
        if let Stage::Open(connection, _) = self.stage { Some(connection) } else { None }
    }

    pub fn deliver(&mut self, turn: &mut Turn, house: &mut House) {
        while let Some(news) = self.peer.poll(&mut house.endpoint) {
            match (news, self.stage) {
                // Only now, since a reason sent during the handshake could be anyone's.
                (News::Connected, Stage::Handshake) => {
                    match turn.server.open(turn.now, house.connection.clone()) {
                        Ok(connection) => {
                            self.stage = Stage::Open(connection, None);
                            house.handles.insert(connection, self.handle);
                            house.door.forget(self.handle);
                        }
                        Err(_) => self.close(turn, house, Close::ServerFull),
                    }
                }
                (News::Packet(packet), Stage::Open(connection, client)) => {
                    house.totals.received.count_packet(packet.len());
                    if let Err(error) = turn.server.receive(turn.now, connection, &packet) {
                        tracing::debug!(%error, %connection, "packet refused");
                    }
                    self.stage =
                        Stage::Open(connection, turn.server.client_on(connection).or(client));
                }
                (News::Lost(reason), _) => self.end(turn, house, reason),
                _ => {}
            }
        }
    }

    pub fn send(&mut self, turn: &mut Turn, house: &mut House) {
        let socket = turn.socket;
        if let Stage::Open(connection, client) = self.stage {
            let before = self.peer.stats.sent;
            while let Some(packet) = turn.server.poll_packet_for(connection) {
                self.peer.send(turn.instant, packet, &mut |route, datagram: &[u8]| {
                    house.send(socket, route, datagram)
                });
            }
            house.totals.sent.packets += self.peer.stats.sent.packets - before.packets;
            house.totals.sent.payload_bytes +=
                self.peer.stats.sent.payload_bytes - before.payload_bytes;

            if !turn.server.is_open(connection) || self.peer.is_deaf() {
                // A peer that got a goodbye has its reason already, and ignores this one.
                let now_on = client.and_then(|client| turn.server.connection_of(client));
                let was_replaced = now_on.is_some_and(|other| other != connection);
                self.close(
                    turn,
                    house,
                    if was_replaced { Close::Dropped } else { Close::TimedOut },
                );
            }
        }
        if house.is_shut {
            self.close(turn, house, Close::ShutDown);
        }
        self.peer.finish_turn(turn.instant, &mut |route, datagram: &[u8]| {
            house.send(socket, route, datagram)
        });
        self.deliver(turn, house);
    }

    fn close(&mut self, turn: &mut Turn, house: &mut House, close: Close) {
        self.peer.close(turn.instant, close);
        self.end(turn, house, close.into());
    }

    /// Frees what the endpoint has for the connection. The caller then drops it.
    pub fn forget(&mut self, turn: &mut Turn, house: &mut House) {
        self.end(turn, house, DisconnectReason::TimedOut);
        house.door.forget(self.handle);
        house.endpoint.handle_event(self.handle, EndpointEvent::drained());
    }

    /// Tells the game, the first time.
    fn end(&mut self, turn: &mut Turn, house: &mut House, reason: DisconnectReason) {
        let address = self.peer.quic.remote_address();
        match std::mem::replace(&mut self.stage, Stage::Closing) {
            Stage::Handshake => house.turn_away(address, reason),
            Stage::Open(connection, client) => {
                if client.is_none() && turn.server.client_on(connection).is_none() {
                    house.turn_away(address, reason.clone());
                }
                house.handles.remove(&connection);
                house.door.watch(self.handle, address.ip(), turn.instant);
                turn.server.close_with(connection, reason);
            }
            Stage::Closing => {}
        }
    }
}
