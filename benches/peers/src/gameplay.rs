//! What a game replicates beside its actors' motion: its players' gear, and RPCs.
//!
//! Player `n` is actor `n`, and belongs to client `n`.

use tickwire::{Replicate, Wire};

/// A player's subobjects, or components.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gear {
    pub weapon: Weapon,
    pub shield: Shield,
}

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "peers", derive(serde::Serialize, serde::Deserialize))]
pub struct Weapon {
    pub kind: u8,
    pub ammo: u8,
}

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "peers", derive(serde::Serialize, serde::Deserialize))]
pub struct Shield {
    pub charge: u8,
}

/// Defines each RPC's struct, and an enum of them all.
macro_rules! rpcs {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* })*) => {
        $(
            $(#[$doc])*
            #[derive(Wire, Clone, Copy, Debug, PartialEq, Eq, Hash)]
            #[cfg_attr(feature = "peers", derive(serde::Serialize, serde::Deserialize))]
            pub struct $name { $(pub $field: $type),* }

            impl From<$name> for Rpc {
                fn from(rpc: $name) -> Self {
                    Self::$name(rpc)
                }
            }
        )*

        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Rpc { $($name($name)),* }
    };
}

rpcs! {
    /// Unreliable, from each client in every tick.
    Input { sequence: u16, yaw: u16, pitch: u16, buttons: u8 }
    /// Reliable, from a client: it reloads, picks something up or opens a door.
    Action { kind: u8, target: u32 }
    /// Unreliable, to the clients that have the shooter: a sound and a muzzle flash.
    Shot { shooter: u16, weapon: u8, yaw: u16 }
    /// Reliable, to the shooter's client.
    Hit { victim: u16, damage: u8 }
    /// Reliable, to every client: a line in the kill feed.
    Elimination { winner: u16, loser: u16, weapon: u8 }
}

impl Rpc {
    pub fn is_reliable(&self) -> bool {
        !matches!(self, Self::Input(_) | Self::Shot(_))
    }
}
