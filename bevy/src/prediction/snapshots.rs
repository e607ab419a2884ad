//! Moves a body's replicated components between its entity and a [`Snapshot`].

use std::{any::Any, sync::Arc};

use bevy::{ecs::change_detection::Tick as ChangeTick, prelude::*};
use tickwire::codec::bevy::{to_entity, to_id};

use crate::shared::{
    actors::Actors,
    batch::{Batch, insert_batch},
    kind::{Kinds, Value},
    row::{KindIndex, Snapshot},
    transform::pose_of,
};

/// What a body's entity was last known to hold, so that only the components that have changed since are copied.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
pub(super) struct LastSnapshot {
    snapshot: Arc<Snapshot>,
    since: ChangeTick,
    /// [`Actors::changes`] at that time.
    actor_changes: u64,
}

/// The value that an entity's component still has, if it has not changed since that was noted.
fn unchanged<'w>(
    world: &'w World,
    entity: Entity,
    kind: KindIndex,
    kinds: &Kinds,
) -> Option<&'w Arc<dyn Any + Send + Sync>> {
    let entity = world.get_entity(entity).ok()?;
    let (last, ticks) =
        (entity.get::<LastSnapshot>()?, entity.get_change_ticks_by_id(kinds.component(kind))?);
    last.snapshot.get(kind).filter(|_| !ticks.is_changed(last.since, world.read_change_tick()))
}

fn note_snapshot(world: &mut World, entity: Entity, snapshot: &Arc<Snapshot>) {
    let last = LastSnapshot {
        snapshot: Arc::clone(snapshot),
        since: world.increment_change_tick(),
        actor_changes: world.resource::<Actors>().changes,
    };
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        entity.insert(last);
    }
}

/// Rounds a body's changed components as replication does, and returns all of them. It is nothing if the entity has
/// been despawned.
pub(super) fn capture(world: &mut World, entity: Entity, kinds: &Kinds) -> Option<Arc<Snapshot>> {
    let (mut components, mut rounded) = (Vec::new(), Vec::new());
    for index in kinds.of_entity(world, entity) {
        let (kind, actors) = (&kinds[index], world.resource::<Actors>());
        let value = unchanged(world, entity, index, kinds).cloned().or_else(|| {
            let exact = kind.get(world.entity(entity))?;
            let mut value = kind
                .round(&*exact)
                .inspect(|it| rounded.push((index, kind.duplicate(&**it))))
                .unwrap_or(exact);
            // An entity without an actor, such as a spawn that the server has not confirmed, stays as it is.
            kind.map_entities(&mut *value, &mut |target| {
                actors.id(target).map_or(target, to_entity)
            });
            Some(Arc::from(value))
        });
        components.extend(value.map(|value| (index, value)));
    }
    insert_batch(world, entity, |batch| insert_all(batch, rounded, kinds));
    let pose = world.get_entity(entity).ok()?.get::<Transform>().map(pose_of);
    let snapshot = Arc::new(Snapshot { pose, components });
    note_snapshot(world, entity, &snapshot);
    Some(snapshot)
}

/// Gives an entity the replicated components of a snapshot, and no others. `also` may insert more with them.
pub(super) fn restore(
    world: &mut World,
    entity: Entity,
    snapshot: &Arc<Snapshot>,
    kinds: &Kinds,
    also: impl FnOnce(&mut Batch),
) {
    let mut values = Vec::new();
    let mut unwanted = kinds.of_entity(world, entity);
    let is_mapped = world
        .get::<LastSnapshot>(entity)
        .is_some_and(|it| it.actor_changes == world.resource::<Actors>().changes);
    for (index, wanted) in &snapshot.components {
        let (kind, actors) = (&kinds[*index], world.resource::<Actors>());
        let is_same = |held| Arc::ptr_eq(held, wanted) || kind.are_equal(&**held, &**wanted);
        let is_there = unchanged(world, entity, *index, kinds).is_some_and(is_same);
        if !is_there || !is_mapped {
            let (mut value, mut has_entities, mut is_resolved) =
                (kind.duplicate(&**wanted), false, true);
            kind.map_entities(&mut *value, &mut |target| {
                let target = to_id(target).map_or(target, |_| actors.incoming(target));
                has_entities = true;
                is_resolved &= world.get_entity(target).is_ok();
                target
            });
            if !is_resolved && kind.options().is_relationship {
                continue;
            }
            values.extend((!is_there || has_entities).then_some((*index, value)));
        }
        unwanted.retain(|other| other != index);
    }
    unwanted.into_iter().for_each(|index| kinds[index].remove(world, entity));
    insert_batch(world, entity, |batch| {
        insert_all(batch, values, kinds);
        also(batch);
    });
    note_snapshot(world, entity, snapshot);
}

fn insert_all(batch: &mut Batch, values: Vec<(KindIndex, Value)>, kinds: &Kinds) {
    values.into_iter().for_each(|(index, value)| kinds[index].insert(value, batch));
}

/// Whether a client would be sent the same of both.
pub(super) fn are_equal(one: &Snapshot, other: &Snapshot, kinds: &Kinds) -> bool {
    one.components.len() == other.components.len()
        && (one.components.iter().zip(&other.components)).all(
            |((kind, one), (other_kind, other))| {
                kind == other_kind && kinds[*kind].are_equal(&**one, &**other)
            },
        )
}
