//! [`Actors`]: which entity is which actor, and the mapping of entities within values.

use bevy::{ecs::entity::EntityHashMap, platform::collections::HashMap, prelude::*};
use tickwire::{
    NetId,
    codec::bevy::{to_entity, to_id},
    movement::SpawnKey,
};

use super::row::EntityRow;

/// The actor of each replicated entity. An actor's id is the same on the server and on every client, which an
/// `Entity` is not.
#[derive(Resource, Default)]
pub struct Actors {
    entities: HashMap<NetId, Entity>,
    ids: EntityHashMap<NetId>,
    /// How often an actor has got or lost its entity. A value's entities need mapping again when this has changed.
    pub(crate) changes: u64,
    /// The entities that steps have spawned. A server keeps each only until it has an actor.
    pub(crate) spawns: HashMap<SpawnKey, Entity>,
    /// The [scene entities](crate::SceneEntity), by their keys.
    pub(crate) scene: HashMap<u64, Entity>,
}

impl Actors {
    /// The entity of an actor.
    pub fn entity(&self, actor: NetId) -> Option<Entity> {
        self.entities.get(&actor).copied()
    }

    /// The actor of an entity.
    pub fn id(&self, entity: Entity) -> Option<NetId> {
        self.ids.get(&entity).copied()
    }

    pub(crate) fn insert(&mut self, actor: NetId, entity: Entity) {
        self.remove(actor);
        self.entities.insert(actor, entity);
        self.ids.insert(entity, actor);
    }

    pub(crate) fn remove(&mut self, actor: NetId) -> Option<Entity> {
        self.changes += 1;
        self.entities.remove(&actor).inspect(|entity| _ = self.ids.remove(entity))
    }

    /// The entity that stands for an entity's actor, or the placeholder if it has none.
    pub(crate) fn outgoing(&self, entity: Entity) -> Entity {
        self.id(entity).map_or(Entity::PLACEHOLDER, to_entity)
    }

    /// The entity for one that stands for an actor, or the placeholder if this world lacks it.
    pub(crate) fn incoming(&self, entity: Entity) -> Entity {
        to_id(entity).and_then(|actor| self.entity(actor)).unwrap_or(Entity::PLACEHOLDER)
    }
}

/// The entity that a client has for an actor already: its own, a predicted spawn, or one of a scene.
pub(crate) fn find_entity(world: &World, actor: Option<NetId>, row: &EntityRow) -> Option<Entity> {
    let actors = world.resource::<Actors>();
    let candidates = [
        actor.and_then(|actor| actors.entity(actor)),
        row.spawn.and_then(|key| actors.spawns.get(&key).copied()),
        row.scene.and_then(|key| actors.scene.get(&key).copied()),
    ];
    candidates.into_iter().flatten().find(|&entity| world.get_entity(entity).is_ok())
}

/// Makes an `EntityMapper` of a function.
pub(crate) struct MapWith<F>(pub F);

impl<F: FnMut(Entity) -> Entity> EntityMapper for MapWith<F> {
    fn get_mapped(&mut self, source: Entity) -> Entity {
        self.0(source)
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}
