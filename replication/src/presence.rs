//! What the flags of an open and of a close mean.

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

/// How an actor is on a client.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Presence {
    pub owned: bool,
    pub autonomous: bool,
    /// It is kept, without updates.
    pub out_of_range: bool,
}

impl Presence {
    pub fn flags(self) -> u8 {
        u8::from(self.owned) | u8::from(self.autonomous) << 1 | u8::from(self.out_of_range) << 2
    }

    pub fn from_flags(flags: u8) -> Self {
        Self { owned: flags & 1 != 0, autonomous: flags & 2 != 0, out_of_range: flags & 4 != 0 }
    }
}

/// Why a channel closes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Despawned,
    /// The object lives on, but not for this client.
    Left,
}

impl Ending {
    pub fn flags(self) -> u8 {
        self as u8
    }

    pub fn from_flags(flags: u8) -> Self {
        if flags == Self::Left.flags() { Self::Left } else { Self::Despawned }
    }
}
