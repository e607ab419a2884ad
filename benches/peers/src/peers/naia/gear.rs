//! A player's gear as naia components.

use naia_shared::{Property, Replicate};

#[derive(Replicate)]
pub struct WeaponComponent {
    pub model: Property<u8>,
    pub ammo: Property<u8>,
}

#[derive(Replicate)]
pub struct ShieldComponent {
    pub charge: Property<u8>,
}
