//! What an actor is to one client, beside its value.

/// What an actor is to the end that holds it. Where they differ, the server's state wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The original, on the server.
    Authority,
    /// A copy on the client that controls it.
    AutonomousProxy,
    /// A copy on any other client.
    SimulatedProxy,
}

/// What a client is told of an actor beside its fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ActorFlags {
    pub owned: bool,
    pub autonomous: bool,
    /// Whether the client keeps the actor without updates, since it is out of range.
    pub out_of_range: bool,
}

impl ActorFlags {
    pub fn to_bits(self) -> u8 {
        u8::from(self.owned) | u8::from(self.autonomous) << 1 | u8::from(self.out_of_range) << 2
    }

    pub fn from_bits(flags: u8) -> Self {
        Self { owned: flags & 1 != 0, autonomous: flags & 2 != 0, out_of_range: flags & 4 != 0 }
    }
}

/// Why a channel closes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CloseReason {
    Despawned,
    /// The object lives on, but not for this client.
    Left,
}

/// A client's right to write an object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Grant {
    /// Changes whenever the server overrules the client, so that the client's older states can be
    /// ignored. Zero if the client may not write the object.
    pub epoch: u32,
    /// The most updates in a thousand seconds, or zero for no limit.
    pub rate: u32,
}
