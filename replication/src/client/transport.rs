//! What a transport tells a client, apart from its packets.

use super::{
    end::{Client, Phase},
    event::ClientEvent,
};
use crate::{base::Time, link::Capacity, messages::DisconnectReason};

/// The transport's side.
impl Client {
    /// Says what the transport can carry from now on. With fewer bytes in a tick than
    /// [`MIN_BUDGET`](crate::limits::MIN_BUDGET) the client sends nothing, as suits a transport that
    /// is still connecting.
    pub fn set_capacity(&mut self, capacity: Capacity) {
        self.link.config.capacity = Some(capacity);
        if self.id().is_some() && self.is_congested != capacity.congested_rate.is_some() {
            self.is_congested = !self.is_congested;
            let tick = self.replicas.newest_tick;
            self.replicas.events.push_urgent(match capacity.congested_rate {
                Some(bytes_per_tick) => ClientEvent::Congested { bytes_per_tick, tick },
                None => ClientEvent::CongestionEnded { tick },
            });
        }
    }

    /// Starts the time-out anew, for a client whose game has not run for a while. The server has kept
    /// it as [away](crate::Server::is_away), and sends again once it hears from it.
    pub fn restart_timeout(&mut self, now: Time) {
        self.link.excused_until = now;
    }

    /// Whether its settings say that the transport is [reliable](crate::ConnectionConfig::reliable). A
    /// transport that can lose packets should refuse such a client.
    pub fn expects_reliable_transport(&self) -> bool {
        self.link.config.reliable
    }

    /// Ends the connection at once, because the transport has lost it. The game gets the reason,
    /// unless it has had one already.
    pub fn close_with(&mut self, reason: DisconnectReason) {
        self.end(reason, Phase::Closed);
        self.phase = Phase::Closed;
    }
}
