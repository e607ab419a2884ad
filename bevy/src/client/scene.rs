//! The replicated entities that a client's game has spawned itself, which should all be [scene entities](SceneEntity).

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::withheld::{Reason, release, withhold};
use crate::shared::{
    actors::Actors,
    batch::insert_batch,
    error::report,
    kind::{Kinds, Value},
    markers::{Controlled, Interpolated, Owned, Predicted, Simulated, set_marker},
    row::KindIndex,
    scene::{duplicate_key, scene_key},
};

/// What a scene entity had before the server changed it. It gets that back when the connection ends.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
struct AsLoaded {
    components: Vec<(KindIndex, Value)>,
    parent: Option<Entity>,
    is_simulated: bool,
}

/// Has the scene entities among these wait for their actors, and reports any other that the game has spawned.
pub(super) fn take_over(world: &mut World, replicated: Vec<Entity>) {
    let mut loaded = Vec::new();
    for entity in replicated {
        let Ok(found) = world.get_entity(entity) else { continue };
        let is_known = found.contains::<AsLoaded>()
            || found.contains::<Predicted>()
            || found.contains::<Interpolated>()
            || world.resource::<Actors>().id(entity).is_some();
        if is_known {
            continue;
        }
        let Some(key) = scene_key(world, entity) else {
            report(
                world,
                format!(
                    "a client has the replicated entity {entity}, which is not the server's: spawn it only if `is_server`, \
                 despawn it before connecting, or make it a `SceneEntity`"
                ),
            );
            continue;
        };
        let older = world.resource_mut::<Actors>().scene.insert(key, entity);
        match older.filter(|&it| world.get_entity(it).is_ok()) {
            // The game has loaded its level again, and its query for the old one passed over what was disabled.
            Some(older)
                if world.get::<AsLoaded>(older).is_some()
                    && world.get::<Disabled>(older).is_some() =>
            {
                _ = world.try_despawn(older)
            }
            Some(older) => report(world, duplicate_key(world, [older, entity])),
            None => {}
        }
        loaded.push(entity);
    }
    let kinds = world.resource::<Kinds>().clone();
    for entity in loaded {
        let Ok(found) = world.get_entity(entity) else { continue };
        let copy = |kind: KindIndex| Some((kind, kinds[kind].get(found)?));
        let as_loaded = AsLoaded {
            components: kinds.of_entity(world, entity).into_iter().filter_map(copy).collect(),
            parent: found.get().map(ChildOf::parent),
            is_simulated: found.contains::<Simulated>(),
        };
        world.entity_mut(entity).insert(as_loaded);
        withhold(world, entity, Reason::NotSent, true);
    }
}

/// Makes the scene entities what they were when they were loaded, so that the app can go on alone or join again.
pub(super) fn restore_scene_entities(world: &mut World) {
    let kinds = world.resource::<Kinds>().clone();
    let mut query = world.query_filtered::<Entity, (With<AsLoaded>, Allow<Disabled>)>();
    for entity in Vec::from_iter(query.iter(world)) {
        let Ok(mut found) = world.get_entity_mut(entity) else { continue };
        let Some(AsLoaded { components, parent, is_simulated }) = found.take() else { continue };
        found.remove::<(Owned, Controlled, Predicted, Interpolated)>();
        for kind in kinds.of_entity(world, entity) {
            if components.iter().all(|&(other, _)| other != kind) {
                kinds[kind].remove(world, entity);
            }
        }
        let parent = parent.filter(|&it| world.get_entity(it).is_ok());
        insert_batch(world, entity, |batch| {
            components.into_iter().for_each(|(kind, value)| kinds[kind].insert(value, batch));
            if let Some(parent) = parent.filter(|&it| batch.entity().get() != Some(&ChildOf(it))) {
                batch.push(ChildOf(parent));
            }
        });
        if let (None, Ok(mut found)) = (parent, world.get_entity_mut(entity)) {
            found.remove::<ChildOf>();
        }
        set_marker::<Simulated>(world, entity, is_simulated);
        release(world, entity);
    }
}
