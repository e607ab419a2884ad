//! [`SceneEntity`]: an entity that both ends load by themselves.

use bevy::prelude::*;

use super::{markers::Replicated, transform::lineage};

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

/// A [`SceneEntity`]'s key, or else its path.
fn key_text(world: &World, entity: Entity) -> Option<String> {
    let key = &world.get::<SceneEntity>(entity)?.key;
    if !key.is_empty() {
        return Some(key.clone());
    }
    let mut names = Vec::from_iter(
        lineage(world, entity).filter_map(|it| Some(world.get::<Name>(it)?.as_str())),
    );
    names.reverse();
    Some(names.join("/"))
}

/// The hash of a [`SceneEntity`]'s key, which is what is sent. It is FNV-1a, since Bevy's and the standard library's
/// hashers may differ between platforms and versions.
pub(crate) fn scene_key(world: &World, entity: Entity) -> Option<u64> {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    Some(key_text(world, entity)?.bytes().fold(0xcbf2_9ce4_8422_2325, mix))
}

/// The error for two entities with the same key.
pub(crate) fn duplicate_key(world: &World, [first, second]: [Entity; 2]) -> String {
    let key = key_text(world, second).unwrap_or_default();
    format!(
        "the scene entities {first} and {second} have the same key, {key:?}: despawn the older, or give each a `Name` \
         or a key of its own"
    )
}
