//! The replicated types.

use tickwire::prelude::*;

use super::map::MapConfig;

/// The one actor that every client has.
#[derive(Replicate, Clone, Copy, Debug)]
pub struct Match {
    /// Each end builds the map from this.
    pub config: MapConfig,
    pub phase: Phase,
}

#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The first players are joining.
    Lobby,
    Play,
    /// The world is coming to rest.
    Over,
    /// Nothing changes after this tick.
    Settled(Tick),
}

/// A player's actor. It has a [`PlayerPose`](super::player_pose::PlayerPose) and an [`Inventory`] as
/// subobjects.
#[derive(Replicate, Clone, Debug)]
pub struct Player {
    #[wire(max_len = 32, to = initial)]
    pub name: String,
    #[wire(range = 0..=100)]
    pub health: u8,
    #[wire(varint)]
    pub score: u32,
}

/// Refers to the player's [`Weapon`]s, which come and go as its subobjects.
#[derive(Replicate, Clone, Debug, Default)]
pub struct Inventory {
    pub rifle: Option<NetId>,
    pub launcher: Option<NetId>,
    pub in_hand: Option<NetId>,
}

impl Inventory {
    pub fn slot(&self, kind: WeaponKind) -> Option<Actor<Weapon>> {
        match kind {
            WeaponKind::Rifle => self.rifle.map(Actor::from),
            WeaponKind::Launcher => self.launcher.map(Actor::from),
        }
    }
}

#[derive(Replicate, Clone, Debug)]
pub struct Weapon {
    pub kind: WeaponKind,
    #[wire(range = 0..=99, to = owner)]
    pub ammunition: u8,
}

#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub enum WeaponKind {
    /// Hits at once, where the shooter saw its target.
    Rifle,
    /// Fires a [`Rocket`].
    Launcher,
}

/// A rocket flies straight, so with a tolerance it costs nothing after its spawn.
#[derive(Replicate, Clone, Debug)]
pub struct Rocket {
    #[wire(position, step = 0.01, rate = velocity, tolerance = 0.05)]
    pub position: [f64; 3],
    #[wire(step = 0.02)]
    pub velocity: [f64; 3],
    pub shooter: NetId,
}

#[derive(Replicate, Clone, Debug)]
pub struct Ball {
    #[wire(position, step = 0.01, rate = velocity, tolerance = 0.03)]
    pub position: [f64; 3],
    #[wire(step = 0.05, tolerance = 0.5)]
    pub velocity: [f64; 3],
    #[wire(rotation, bits = 9, rate = spin, tolerance = 0.2)]
    pub rotation: [f64; 4],
    #[wire(step = 0.1, tolerance = 2.0)]
    pub spin: [f64; 3],
}

#[derive(Replicate, Clone, Debug)]
pub struct Door {
    #[wire(position, step = 0.1)]
    pub position: [f64; 3],
    pub is_open: bool,
}

#[derive(Replicate, Clone, Debug)]
pub struct Pickup {
    #[wire(position, step = 0.1)]
    pub position: [f64; 3],
    pub kind: PickupKind,
    pub is_taken: bool,
}

#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub enum PickupKind {
    Health,
    Bullets,
    Launcher,
}
