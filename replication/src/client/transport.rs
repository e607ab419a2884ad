//! What a transport tells a client, apart from its packets.

use super::{Client, Phase};
use crate::DisconnectReason;

/// The transport's side.
impl Client {
    /// Says what the transport can carry from now on: the size of a packet, and the bytes in a tick.
    /// The game's own packet size and budget still hold. With fewer bytes than
    /// [`MIN_BUDGET`](crate::limits::MIN_BUDGET) the client sends nothing, as suits a transport that
    /// is still connecting.
    pub fn set_room(&mut self, packet_size: usize, bytes_per_tick: usize) {
        self.link.config = self.link.config.clone().room(packet_size, bytes_per_tick);
    }

    /// Ends the connection at once, because the transport has lost it. The game gets the reason,
    /// unless it has had one already.
    pub fn close_with(&mut self, reason: DisconnectReason) {
        self.end(reason, Phase::Closed);
        self.phase = Phase::Closed;
    }
}
