//! Copies the world's changes into the server.

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use tickwire::prelude::*;

use crate::game::{ActorId, Unit};

#[derive(Resource)]
pub struct NetServer(pub Server);

pub fn accept_clients(mut server: ResMut<NetServer>) -> Result {
    while let Some(event) = server.0.poll_event() {
        if let ServerEvent::JoinRequested { client, .. } = event {
            server.0.accept(client)?;
        }
    }
    Ok(())
}

/// Keeps an actor for each unit. `actors` outlives a despawned entity, whose `ActorId` is gone.
pub fn sync_entities(
    mut commands: Commands,
    mut server: ResMut<NetServer>,
    mut actors: Local<EntityHashMap<NetId>>,
    mut removed: RemovedComponents<Unit>,
    added: Query<Entity, Added<Unit>>,
) -> Result {
    for actor in removed.read().filter_map(|entity| actors.remove(&entity)) {
        server.0.despawn(actor)?;
    }
    for entity in &added {
        let actor = server.0.spawn(Unit)?.id();
        actors.insert(entity, actor);
        commands.entity(entity).insert(ActorId(actor));
    }
    Ok(())
}

/// Keeps a subobject for each component of type `T`.
pub fn sync_component<T: Component + Replicate>(
    mut server: ResMut<NetServer>,
    mut subobjects: Local<EntityHashMap<Actor<T>>>,
    mut removed: RemovedComponents<T>,
    changed: Query<(Entity, &ActorId, &T), Changed<T>>,
) -> Result {
    for subobject in removed.read().filter_map(|entity| subobjects.remove(&entity)) {
        // If the whole entity went, the subobject has gone with its actor.
        if server.0.contains(subobject) {
            server.0.despawn(subobject)?;
        }
    }
    for (entity, actor, value) in &changed {
        match subobjects.get(&entity) {
            Some(&subobject) => server.0.set(subobject, value)?,
            None => _ = subobjects.insert(entity, server.0.add_subobject(actor.0, value.clone())?),
        }
    }
    Ok(())
}
