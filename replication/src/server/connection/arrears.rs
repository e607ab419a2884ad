//! Bounds what a peer can make the server hold by answering, and yet never confirming.
//!
//! Such a peer does not time out, since each packet gets its verdict. Calls and large values have
//! queue limits of their own; these are the debts that no game setting covers.

use super::Connection;
use crate::world::World;

/// Beyond one for each object that the world has had room for, which a change of map may close at once.
const MAX_UNCONFIRMED_CLOSES: usize = 65_536;

/// In bytes. Unloading the most levels that a client may have takes a quarter of this.
const MAX_UNCONFIRMED_CONTROL: usize = 16 * 1024;

/// Each costs a scan of the world, and an intact link has none.
const MAX_RESTARTS: u64 = 64;

impl Connection {
    /// The limit that the peer has passed, if any.
    pub(super) fn arrears(&self, world: &World) -> Option<&'static str> {
        let channels = self.sender.channel_count();
        if channels > 2 * world.peak_count() + MAX_UNCONFIRMED_CLOSES {
            Some("too many despawns are unacknowledged")
        } else if self.control.sender.unacked_len() > MAX_UNCONFIRMED_CONTROL {
            Some("too many control messages are unacknowledged")
        } else {
            (self.link.counts.restarts > MAX_RESTARTS).then_some("history has restarted too often")
        }
    }
}
