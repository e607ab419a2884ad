//! Where a player's inputs go.

use tickwire_replication::{Actor, NetId, Wire};

/// One of a body's places for a player. An actor stands for its seat zero, which is the driver's.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Seat {
    /// The body.
    pub actor: NetId,
    /// What the step [reads the input](super::BodyOf::seat) by. The game says what each number means.
    pub number: u8,
}

impl Seat {
    /// The seat with this number in a body.
    pub fn new(actor: impl Into<NetId>, number: u8) -> Self {
        Self { actor: actor.into(), number }
    }
}

impl From<NetId> for Seat {
    fn from(actor: NetId) -> Self {
        Self::new(actor, 0)
    }
}

impl<T> From<Actor<T>> for Seat {
    fn from(actor: Actor<T>) -> Self {
        Self::new(actor, 0)
    }
}
