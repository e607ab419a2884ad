//! Handles to actors, clients and connections. None is ever used twice.

use std::{fmt, hash::Hash, marker::PhantomData};

use tickwire_codec::NetId;

/// A [`NetId`] that remembers its actor's type.
///
/// Any id converts into one; the type is checked when it is used.
pub struct Actor<T> {
    id: NetId,
    state_type: PhantomData<fn() -> T>,
}

impl<T> Actor<T> {
    /// The actor's id, which is the same on the server and on every client.
    pub const fn id(self) -> NetId {
        self.id
    }
}

impl<T> From<NetId> for Actor<T> {
    fn from(id: NetId) -> Self {
        Self { id, state_type: PhantomData }
    }
}

impl<T> From<Actor<T>> for NetId {
    fn from(actor: Actor<T>) -> Self {
        actor.id
    }
}

// These impls are written out, because derived ones would require each trait of `T` too.
impl<T> Clone for Actor<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Actor<T> {}

impl<T> PartialEq for Actor<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<T> Eq for Actor<T> {}

impl<T> Hash for Actor<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl<T> fmt::Debug for Actor<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)
    }
}

/// A player, as the game sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId(pub(crate) u64);

impl ClientId {
    /// The id as a number, for a replicated field or a log.
    pub const fn get(self) -> u64 {
        self.0
    }
}

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "client {}", self.0)
    }
}

/// A peer, as the transport sees it. It exists before anyone knows which player is behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(pub(crate) u64);

impl fmt::Display for ConnectionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "connection {}", self.0)
    }
}

/// One instance of a level. A server that loads the same map twice gives each load its own id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LevelId(pub(crate) u16);

impl LevelId {
    /// The instance with this number.
    pub const fn new(number: u16) -> Self {
        Self(number)
    }

    /// The instance's number, to tell clients which one to load.
    pub const fn get(self) -> u16 {
        self.0
    }

    /// The level in which a static object was placed, or `None` for a spawned object.
    pub(crate) fn of(id: NetId) -> Option<Self> {
        id.level_index().map(|(level, _)| Self(level))
    }
}

impl fmt::Display for LevelId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "level {}", self.0)
    }
}

/// Counts one end's packets. A later packet has a greater number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PacketNumber(pub(crate) u64);
