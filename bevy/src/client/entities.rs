//! Spawns and despawns a client's entities, and keeps their hierarchy.

use bevy::prelude::*;
use tickwire::NetId;

use super::{
    components::Source,
    replicas::{MAX_DEPTH, Replica, Replicas},
    withheld::{Reason, withhold, withhold_like_parent},
};
use crate::shared::{
    actors::{Actors, find_entity},
    batch::insert_batch,
    kind::Kinds,
    markers::{Interpolated, Owned, Predicted, Replicated, Simulated, set_marker},
    row::Form,
    scene::SceneEntity,
    transform::lineage,
};

impl Replicas {
    /// Spawns the hierarchies that have arrived whole, and gives the entities that exist their parents and markers.
    pub(super) fn apply_rows(&mut self, world: &mut World, source: Source) {
        let mut new = Vec::new();
        for &actor in &self.stale_rows {
            let Replica { row, is_spawned, .. } = &self.by_actor[&actor];
            if !is_spawned && row.parent.is_none_or(|parent| self.is_spawned(parent)) {
                self.list_whole(world, actor, 0, &mut new);
            }
        }
        // All get their entities first, so that they can refer to each other.
        for &actor in &new {
            let row = &self.by_actor[&actor].row;
            let entity =
                find_entity(world, Some(actor), row).unwrap_or_else(|| world.spawn_empty().id());
            let mut actors = world.resource_mut::<Actors>();
            actors.insert(actor, entity);
            actors.spawns.extend(row.spawn.map(|key| (key, entity)));
            self.changed.extend(self.references.holders(actor));
        }
        new.iter().for_each(|&actor| self.fill_entity(world, actor, source));

        // All leave their old parents first, since two may have changed places.
        let stale_rows: Vec<_> =
            self.stale_rows.iter().copied().filter(|&it| self.is_spawned(it)).collect();
        stale_rows.iter().for_each(|&actor| self.leave_old_parent(world, actor));
        for actor in stale_rows {
            if self.apply_row(world, actor, source) {
                self.stale_rows.remove(&actor);
            }
        }
    }

    /// Takes the entity of an actor that has gone out of the game.
    pub(super) fn end_entity(
        &mut self,
        world: &mut World,
        actor: NetId,
        replica: &Replica,
        kinds: &Kinds,
    ) {
        let mut actors = world.resource_mut::<Actors>();
        replica.row.spawn.inspect(|key| _ = actors.spawns.remove(key));
        let Some(entity) = actors.remove(actor) else { return };
        // Bevy may despawn the entities that are related to this one, but they have actors of their own.
        for (holder, kind) in self.references.holders(actor) {
            self.changed.insert((holder, kind));
            if let Some(holder) = world
                .resource::<Actors>()
                .entity(holder)
                .filter(|_| kinds[kind].options().is_relationship)
            {
                kinds[kind].remove(world, holder);
            }
        }
        if replica.row.scene.is_some() {
            return withhold(world, entity, Reason::NotSent, true);
        }
        let children = world.get::<Children>(entity).map(|it| it.to_vec()).unwrap_or_default();
        for child in children {
            let has_actor =
                world.resource::<Actors>().id(child).is_some_and(|it| self.contains(it));
            if let Ok(mut child) = world.get_entity_mut(child)
                && (has_actor || child.contains::<SceneEntity>())
            {
                child.remove::<ChildOf>();
            }
        }
        _ = world.try_despawn(entity);
    }

    /// Has an actor get another entity if the game has despawned this one, as when it loads its level again.
    pub(super) fn spawn_again(&mut self, world: &mut World, entity: Entity) {
        let actor =
            world.resource::<Actors>().id(entity).filter(|_| world.get_entity(entity).is_err());
        let Some((actor, replica)) = actor.and_then(|it| Some((it, self.by_actor.get_mut(&it)?)))
        else {
            return;
        };
        replica.is_spawned = false;
        world.resource_mut::<Actors>().remove(actor);
        self.stale_rows.insert(actor);
        self.stale_rows.extend(Vec::from_iter(self.children(actor)));
        self.changed.extend(self.references.holders(actor));
    }

    /// Ends the entities of all actors.
    pub fn end_all(mut self, world: &mut World) {
        let kinds = world.resource::<Kinds>().clone();
        for actor in Vec::from_iter(self.by_actor.keys().copied()) {
            self.remove(actor).inspect(|replica| self.end_entity(world, actor, replica, &kinds));
        }
    }

    /// Lists an actor and then its descendants, if it is whole and can have an entity.
    fn list_whole(&self, world: &World, actor: NetId, depth: usize, list: &mut Vec<NetId>) {
        let Replica { row, is_spawned, .. } = &self.by_actor[&actor];
        // A scene entity waits until the client has loaded it, and until its last actor has gone.
        let is_free =
            |entity| world.resource::<Actors>().id(entity).is_none_or(|other| other == actor);
        let can_spawn =
            row.scene.is_none() || find_entity(world, Some(actor), row).is_some_and(is_free);
        if !is_spawned && can_spawn && self.is_whole(actor, depth) {
            list.push(actor);
            self.children(actor).for_each(|child| self.list_whole(world, child, depth + 1, list));
        }
    }

    /// Gives a new actor's entity all of its components at once.
    fn fill_entity(&mut self, world: &mut World, actor: NetId, source: Source) {
        let (Some(entity), Some(replica)) =
            (world.resource::<Actors>().entity(actor), self.by_actor.get_mut(&actor))
        else {
            return;
        };
        replica.is_spawned = true;
        self.stale_rows.insert(actor);
        let (form, parent) = (replica.row.form, replica.row.parent);
        let mut kinds: Vec<_> = replica.subobjects.iter().map(|it| it.kind).collect();
        // It is a scene entity or a predicted one, and has components already.
        if world.get::<Replicated>(entity).is_some() {
            withhold(world, entity, Reason::NotSent, false);
            return self.rewrite(actor, source.kinds.of_entity(world, entity));
        }
        kinds.sort_unstable();
        kinds.dedup();
        let mut values = Vec::new();
        for kind in kinds {
            self.changed.remove(&(actor, kind));
            values.extend(
                self.value((actor, kind), source, world.resource()).map(|value| (kind, value)),
            );
        }
        let parent = parent.and_then(|parent| world.resource::<Actors>().entity(parent));
        insert_batch(world, entity, |batch| {
            values.into_iter().for_each(|(kind, value)| source.kinds[kind].insert(value, batch));
            if let Some(parent) = parent {
                batch.push(ChildOf(parent));
            }
            if form != Form::Resource {
                batch.push(Replicated);
            }
            if form == Form::Body {
                batch.push(Simulated);
                batch.push(Interpolated);
            }
            if source.client.owns(actor) {
                batch.push(Owned);
            }
        });
    }

    /// A parent that is not replicated is the game's own business, and stays unless the row names another.
    fn leave_old_parent(&self, world: &mut World, actor: NetId) {
        let (actors, wanted) = (world.resource::<Actors>(), self.by_actor[&actor].row.parent);
        let Some(entity) = actors.entity(actor) else { return };
        let is_wrong = |&ChildOf(parent): &ChildOf| match wanted.map(|it| actors.entity(it)) {
            None => world.get::<Replicated>(parent).is_some(),
            Some(Some(wanted)) => wanted != parent,
            // A level keeps its hierarchy while the server does not send the parent.
            Some(None) => actors.id(parent).is_some(),
        };
        if world.get::<ChildOf>(entity).is_some_and(is_wrong) {
            world.entity_mut(entity).remove::<ChildOf>();
        }
    }

    /// Returns whether the entity is now as its row says.
    fn apply_row(&mut self, world: &mut World, actor: NetId, source: Source) -> bool {
        let row = &self.by_actor[&actor].row;
        let (form, wanted) = (row.form, row.parent);
        let existing = |actor| {
            world.resource::<Actors>().entity(actor).filter(|&it| world.get_entity(it).is_ok())
        };
        let Some(entity) = existing(actor) else { return true };
        // Two entities that have changed places may arrive one by one, and are each other's parents meanwhile.
        let is_allowed = |&parent: &Entity| {
            lineage(world, parent)
                .enumerate()
                .all(|(depth, ancestor)| ancestor != entity && depth < MAX_DEPTH)
        };
        let parent = wanted.filter(|&it| self.is_spawned(it)).and_then(existing).filter(is_allowed);
        if let Some(parent) = parent.filter(|_| world.get::<ChildOf>(entity).is_none()) {
            world.entity_mut(entity).insert(ChildOf(parent));
        }
        let has_right_parent = parent.is_some() == wanted.is_some();
        withhold(world, entity, Reason::NoParent, !has_right_parent);
        withhold_like_parent(world, entity);

        let is_predicted = world.get::<Predicted>(entity).is_some();
        set_marker::<Owned>(world, entity, source.client.owns(actor));
        set_marker::<Simulated>(world, entity, form == Form::Body || is_predicted);
        set_marker::<Interpolated>(world, entity, form == Form::Body && !is_predicted);
        if form != Form::Body {
            withhold(world, entity, Reason::NotDrawn, false);
        }
        has_right_parent && (form == Form::Body || !is_predicted)
    }
}
