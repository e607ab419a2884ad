//! A client's copy of one actor or subobject.

use std::time::Duration;

use tickwire_codec::NetId;

use crate::{
    base::Moment,
    schema::{RowRef, TypeIndex},
    send::Identity,
    timeline::{Fade, States, Timestamp},
    world::{ActorFlags, Grant},
};

pub(super) struct Replica {
    pub kind: TypeIndex,
    pub states: States,
    pub parent: Option<NetId>,
    /// The actor that it is, or belongs to.
    pub actor: NetId,
    pub children: Vec<NetId>,
    pub flags: ActorFlags,
    /// Nothing unless this client writes it, or did so earlier.
    pub authority: Option<Box<LocalAuthority>>,
    /// Whether its last open had a grant. `authority` follows only after the packet is applied.
    pub is_granted: bool,
    /// The number in the event queue of its last spawn or despawn that waits for render time.
    pub last_event: u64,
    /// The moment of its first state.
    pub start: Moment,
    /// The first moment without it, once it has been despawned or has left.
    pub end: Option<Moment>,
}

impl Replica {
    pub fn identity(&self) -> Identity {
        Identity { kind: self.kind, parent: self.parent, flags: self.flags }
    }

    #[inline]
    pub fn newest_timestamp(&self) -> Timestamp {
        self.states.newest().0
    }

    #[inline]
    pub fn newest_row(&self) -> RowRef<'_> {
        let (_, lanes, parts) = self.states.newest();
        RowRef { lanes, parts }
    }

    #[inline]
    pub fn is_live(&self) -> bool {
        self.end.is_none()
    }

    pub fn source(&self) -> ValueSource {
        self.authority.as_ref().map_or(ValueSource::Timeline, |authority| authority.source)
    }
}

/// Where the value that the game reads of an object comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum ValueSource {
    /// The states received, at render time.
    #[default]
    Timeline,
    /// The newest state received, because the game writes the object but has set nothing since.
    Newest,
    /// The value that the game has set.
    Own,
}

/// The state of an object that this client writes, or did write.
#[derive(Debug, Default)]
pub(super) struct LocalAuthority {
    pub source: ValueSource,
    /// The blend that hides the jump at the last change of source.
    pub fade: Option<Fade>,
    /// How long that blend takes in all.
    pub fade_time: Duration,
    /// Its epoch is zero once the client has lost authority.
    pub grant: Grant,
    /// The corrections whose events the game has not taken.
    pub unseen_corrections: u32,
}
