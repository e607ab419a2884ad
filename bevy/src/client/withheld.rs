//! Disables a client's entity, with its descendants, while it should not be in the game.
//!
//! Such an entity is not despawned, because it may come back as the same `Entity`.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

/// Why an entity is withheld. Each is one bit.
#[derive(Clone, Copy)]
pub(crate) enum Reason {
    /// It is a scene entity that the server does not send.
    NotSent = 1,
    /// The client lacks its parent.
    NoParent = 2,
    /// It is a body that does not exist at the time at which it is drawn.
    NotDrawn = 4,
}

/// The bit of an entity whose parent is withheld.
const OF_PARENT: u8 = 8;

/// The bits of the reasons for which an entity is `Disabled`.
#[derive(Component)]
struct Withheld(u8);

pub(crate) fn withhold(world: &mut World, entity: Entity, reason: Reason, is_withheld: bool) {
    set_bit(world, entity, reason as u8, is_withheld);
}

/// Withholds an entity no longer, for any reason.
pub(crate) fn release(world: &mut World, entity: Entity) {
    set_bit(world, entity, u8::MAX, false);
}

/// Withholds an entity if its parent is, after that has changed.
pub(crate) fn withhold_like_parent(world: &mut World, entity: Entity) {
    let parent = world.get::<ChildOf>(entity).and_then(|it| world.get::<Withheld>(it.parent()));
    set_bit(world, entity, OF_PARENT, parent.is_some());
}

fn set_bit(world: &mut World, entity: Entity, bit: u8, is_set: bool) {
    let Ok(mut entity) = world.get_entity_mut(entity) else { return };
    let old = entity.get::<Withheld>().map_or(0, |it| it.0);
    let new = if is_set { old | bit } else { old & !bit };
    if old == new {
        return;
    }
    let children = entity.get::<Children>().map(|it| it.to_vec()).unwrap_or_default();
    match (old, new) {
        (0, _) => entity.insert((Withheld(new), Disabled)),
        (_, 0) => entity.remove::<(Withheld, Disabled)>(),
        _ => entity.insert(Withheld(new)),
    };
    children.into_iter().for_each(|child| set_bit(world, child, OF_PARENT, new != 0));
}
