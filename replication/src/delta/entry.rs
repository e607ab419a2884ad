//! What a packet says of one actor or subobject.

use std::sync::Arc;

use tickwire_codec::NetId;

use super::{Label, Slot, Snapshot, WirePart};
use crate::{Tick, schema::TypeIndex, time::Shift};

/// The sender's name for a channel. The stream hands it back with the entry's fate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ChannelKey(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Action {
    /// A row for an agreed channel.
    Update,
    /// A row with its label, for a channel that may not be agreed yet. It may be repeated.
    Open,
    Close,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub id: NetId,
    pub action: Action,
    pub kind: TypeIndex,
    pub tick: Tick,
    /// How far the state's own date is from that, if it has one. An update can have one only if its
    /// baseline has.
    pub shift: Option<Shift>,
    pub label: Label,
    /// The sender's own, like `stamp`; neither is sent.
    pub channel: ChannelKey,
    pub stamp: u32,
    /// Its place in the history that the packet was coded against.
    pub slot: Option<Slot>,
    /// A close has none.
    pub row: Option<Arc<Snapshot>>,
}

impl Entry {
    pub fn new(id: NetId, action: Action, kind: TypeIndex, tick: Tick, slot: Option<Slot>) -> Self {
        let (label, channel) = Default::default();
        Self { id, action, kind, tick, shift: None, label, channel, stamp: 0, slot, row: None }
    }

    pub fn lanes(&self) -> &[i64] {
        self.row.as_ref().map_or(&[], |row| row.lanes())
    }

    pub fn parts(&self) -> &[WirePart] {
        self.row.as_ref().map_or(&[], |row| row.parts())
    }

    /// Gives up the row.
    #[inline]
    pub fn receipt(&mut self) -> Receipt {
        let Self { id, action, shift, channel, stamp, slot, .. } = *self;
        let (row, slot) = (self.row.take(), slot.unwrap_or_default());
        Receipt { id, action, channel, stamp, shift, slot, row }
    }
}

/// What is kept of an entry until its fate is agreed.
#[derive(Clone, Debug)]
pub(crate) struct Receipt {
    pub id: NetId,
    pub action: Action,
    pub channel: ChannelKey,
    pub stamp: u32,
    pub(super) shift: Option<Shift>,
    /// Where its channel probably is.
    pub(super) slot: Slot,
    pub(super) row: Option<Arc<Snapshot>>,
}
