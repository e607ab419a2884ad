//! [`SceneEntity`]: an entity that both ends load by themselves.

use std::iter::successors;

use bevy::prelude::*;

use super::markers::Replicated;

/// Matches an entity that both ends load, such as a door in a level, so that a client does not get a second one.
///
/// By default it is matched by its path: its `Name`, and those of its ancestors. [`new`](Self::new) takes any
/// other key. On a client the entity is `Disabled` for as long as the server does not send it, as when the server
/// has despawned its own.
#[derive(Component, Reflect, Clone, Debug, Default)]
#[reflect(Component, Default)]
#[require(Replicated)]
pub struct SceneEntity {
    key: String,
}

impl SceneEntity {
    /// Matches the entity by a key, which no other may have at the same time.
    pub fn new(key: impl Into<String>) -> Self {
        Self { key: key.into() }
    }
}

/// The hash of a [`SceneEntity`]'s key, which is what is sent.
pub(crate) fn scene_key(world: &World, entity: Entity) -> Option<u64> {
    let key = &world.get::<SceneEntity>(entity)?.key;
    if !key.is_empty() {
        return Some(hash(key.bytes()));
    }
    let lineage =
        successors(Some(entity), |&child| world.get::<ChildOf>(child).map(ChildOf::parent));
    let names = lineage.filter_map(|entity| world.get::<Name>(entity));
    Some(hash(names.flat_map(|name| name.bytes().chain([0]))))
}

/// FNV-1a. Bevy's and the standard library's hashers may differ between platforms and versions.
fn hash(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// The error for two entities with the same key.
pub(crate) fn duplicate_key(entities: [Entity; 2]) -> String {
    let [first, second] = entities;
    format!(
        "the scene entities {first} and {second} have the same key: give each a `Name` or a key of its own"
    )
}
