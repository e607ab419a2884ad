//! What few channels need. It is allocated apart, so that a plain actor never touches it.

use std::sync::LazyLock;

use super::large_values::LargeValues;
use crate::{
    base::{Tick, TickOffset},
    delta::Metadata,
    world::Timing,
};

#[derive(Debug, Default, PartialEq)]
pub(super) struct Extra {
    /// Its parent is left out if that is its actor.
    pub metadata: Metadata,
    /// When the metadata changed, until an open from then on has been acknowledged.
    pub metadata_changed_at: Option<Tick>,
    /// The first tick at which the wanted row may not have been true, once it gets no more changes.
    pub stale_since: Option<Tick>,
    /// The reliable RPCs that need the object and have not arrived. It does not close before they have.
    pub pending_rpcs: u32,
    /// The fields that the client has asked for since the last review.
    pub requests: Vec<usize>,
    pub large: LargeValues,
    pub timing: ChannelTiming,

    // The rest is for an actor's own channel.
    pub lingering_since: Option<Tick>,
    /// The actor is out of range, but left on the client.
    pub is_kept: bool,
    /// The actor is dormant for this client alone.
    pub is_asleep: bool,
    /// Something that is closing is to open again once that has been acknowledged.
    pub awaits_reopening: bool,
    /// Entries are on their way in fragments, and nothing else may be sent until they have arrived.
    pub is_fragmented: bool,
    /// The channel is in the queue of those with large values to send.
    pub is_transferring: bool,
}

pub(super) static NO_EXTRA: LazyLock<Extra> = LazyLock::new(Extra::default);

/// The timestamps of a channel whose object a client writes, or has just teleported.
#[derive(Debug, Default, PartialEq)]
pub(super) struct ChannelTiming {
    /// When the wanted row was true.
    pub wanted: Timing,
    /// The offsets of the last two states sent, newest first.
    pub offsets: [Option<TickOffset>; 2],
    /// Whether the next row is reached by a jump.
    pub is_cut: bool,
    /// Whether the last entry of a writer was an open. The server has states of its own from before it.
    pub was_opened: bool,
    /// When the client last lost the right to write the object.
    pub revoked_at: Option<Tick>,
    /// Whether the client was ever sent that right.
    pub was_granted: bool,
}

impl ChannelTiming {
    pub fn is_used(&self) -> bool {
        self.wanted != Timing::Tick || self.offsets != [None; 2] || self.is_cut
    }

    pub fn is_relayed(&self) -> bool {
        matches!(self.wanted, Timing::Relayed { .. })
    }

    pub fn is_still(&self) -> bool {
        matches!(self.wanted, Timing::Relayed { is_still: true, .. })
    }
}
