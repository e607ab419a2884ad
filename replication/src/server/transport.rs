//! The transport's side of a server.

use super::{Server, connection::Connection, event::ServerEvent};
use crate::{
    base::{
        ClientId, ConnectionId, Error, PacketError, Time,
        limits::{MAX_PENDING, MIN_BUDGET},
    },
    link::{Capacity, ConnectionConfig},
    messages::DisconnectReason,
};

/// The transport's side.
impl Server {
    /// Starts a connection for a new peer. The game hears of it once the peer asks to join.
    /// It fails if the server is [full](crate::ServerConfig::max_connections).
    pub fn open(&mut self, now: Time, config: ConnectionConfig) -> Result<ConnectionId, Error> {
        config.check()?;
        self.check_room_for_client()?;
        // The oldest pending connection gives way to the new one.
        let limit = self.config.max_connections.saturating_add(MAX_PENDING);
        if self.connections.len() >= limit {
            let oldest = self.pending_connections().next();
            oldest.into_iter().for_each(|connection| self.close(connection));
        }
        Error::check("the number of connections", self.connections.len() + 1, 1, limit)?;
        let id = ConnectionId(self.next_connection);
        self.next_connection += 1;
        self.connections.insert(id, Connection::new(id, now, config, &self.world, &self.layouts));
        Ok(id)
    }

    /// Ends a connection at once, because the transport has lost it.
    pub fn close(&mut self, connection: ConnectionId) {
        self.close_with(connection, DisconnectReason::TransportClosed);
    }

    /// [`close`](Self::close), for a transport that knows why. The game gets the reason; the peer
    /// is not told.
    pub fn close_with(&mut self, connection: ConnectionId, reason: DisconnectReason) {
        if let Some(mut closed) = self.connections.remove(&connection) {
            closed.end(reason, &mut self.clients);
        }
    }

    /// Whether the server still has a use for the connection. Once not, the transport can drop it.
    pub fn is_open(&self, connection: ConnectionId) -> bool {
        self.connections.contains_key(&connection)
    }

    /// The client behind a connection, from when it asks to join until it leaves.
    pub fn client_on(&self, connection: ConnectionId) -> Option<ClientId> {
        self.connections.get(&connection)?.client()
    }

    /// The connection that a client is on, from when it asks to join until it leaves or drops.
    pub fn connection_of(&self, client: ClientId) -> Option<ConnectionId> {
        self.clients.connection_of(client).ok()
    }

    /// Says what the transport can carry from now on. Fewer bytes in a tick than [`MIN_BUDGET`]
    /// count as that.
    pub fn set_capacity(&mut self, connection: ConnectionId, capacity: Capacity) {
        let Capacity { bytes_per_tick, congested_rate, .. } = capacity;
        let is_congested = congested_rate.is_some();
        let Some(found) = self.connections.get_mut(&connection) else { return };
        found.link.config.capacity = Some(capacity.bytes_per_tick(bytes_per_tick.max(MIN_BUDGET)));
        if let Some(client) = found.accepted_client()
            && std::mem::replace(&mut found.is_congested, is_congested) != is_congested
        {
            self.clients.emit(|tick| match congested_rate {
                Some(bytes_per_tick) => ServerEvent::Congested { client, bytes_per_tick, tick },
                None => ServerEvent::CongestionEnded { client, tick },
            });
        }
    }

    /// Says that the peer's machine has just answered the transport, as a browser answers pings for a
    /// page that is not running. A client that has been silent for a quarter of its time-out is then
    /// [away](Self::is_away). Call it about once a second, for as long as the answers come.
    pub fn confirm_reachable(&mut self, now: Time, connection: ConnectionId) {
        if let Some(found) = self.connections.get_mut(&connection)
            && found.accepted_client().is_some()
        {
            found.link.confirm_reachable(now);
        }
    }

    /// Takes a packet from a peer. Duplicates and packets out of order are fine.
    ///
    /// Any bytes are safe to pass in. But there is no checksum: it is for the transport to keep out
    /// packets that were damaged or forged.
    pub fn receive(
        &mut self,
        now: Time,
        connection: ConnectionId,
        packet: &[u8],
    ) -> Result<(), PacketError> {
        let found = self
            .connections
            .get_mut(&connection)
            .ok_or(PacketError::UnknownConnection(connection))?;
        let result = found.receive(now, packet, &mut self.world, &mut self.clients);
        if found.send_early_ack(now, &self.world, self.workers.main()) {
            self.sending.push_back(connection);
        }
        self.drop_replaced_connections();
        result
    }

    /// The next packet to send, and where to.
    pub fn poll_packet(&mut self) -> Option<(ConnectionId, &[u8])> {
        loop {
            let id = *self.sending.front()?;
            if self.connections.get(&id).is_some_and(|connection| !connection.packets.is_empty()) {
                return Some((id, self.poll_packet_for(id)?));
            }
            self.sending.pop_front();
        }
    }

    /// The next packet to send on one connection.
    pub fn poll_packet_for(&mut self, connection: ConnectionId) -> Option<&[u8]> {
        self.connections.get_mut(&connection)?.packets.pop()
    }
}
