//! Keeps an actor for each replicated entity, and a subobject for each of its replicated components.

use std::{any::Any, collections::BTreeSet};

use bevy::{
    ecs::{entity::EntityHashMap, resource::IsResource},
    platform::collections::HashMap,
    prelude::*,
};
use smallvec::SmallVec;
use tickwire::{ClientId, Error, NetId, Relevancy, Server};

use super::{
    actor_settings::{
        AppliedSettings, configure, count_as_follower, detach_and_hide, form_of, parent_actor,
    },
    entity_settings::ControlledBy,
    pending::Pending,
};
use crate::shared::{
    actors::Actors,
    batch::insert_batch,
    kind::Kinds,
    markers::{Controlled, HasActor, Owned, Replicated, set_marker},
    references::References,
    row::{EntityRow, KindIndex},
    scene::{duplicate_key, scene_key},
};

/// What the server keeps of one entity.
struct Record {
    actor: NetId,
    subobjects: SmallVec<[(KindIndex, NetId); 4]>,
    settings: AppliedSettings,
    owner: Option<ClientId>,
    scene: Option<u64>,
}

impl Record {
    fn subobject(&self, kind: KindIndex) -> Option<NetId> {
        self.subobjects.iter().find(|(other, _)| *other == kind).map(|&(_, object)| object)
    }
}

#[derive(Default)]
pub(crate) struct Mirror {
    records: EntityHashMap<Record>,
    references: References<Entity>,
    /// The subobjects that clients may write.
    writable: HashMap<NetId, (Entity, KindIndex)>,
    /// The entities whose actors go at the end of this tick. Until then a message can still name them.
    leaving: Vec<Entity>,
    /// The client of a listen server's own player, and its entity.
    pub local_client: Option<(ClientId, Entity)>,
    /// The mistakes that have been found, until they are reported.
    pub errors: Vec<String>,
}

impl Mirror {
    /// The subobject of an entity's component.
    pub fn subobject(&self, entity: Entity, kind: KindIndex) -> Option<NetId> {
        self.records.get(&entity)?.subobject(kind)
    }

    /// Brings the actors up to date with the [`Pending`] entities.
    pub fn update(&mut self, world: &mut World, server: &mut Server) {
        let kinds = world.resource::<Kinds>().clone();
        // Configuring one entity may make its children pending.
        while !world.resource::<Pending>().entities.is_empty() {
            let entities = std::mem::take(&mut world.resource_mut::<Pending>().entities);
            let (sent, gone): (Vec<_>, Vec<_>) =
                entities.into_iter().partition(|&it| needs_actor(world, it));
            gone.into_iter().for_each(|entity| self.retire(world, entity));
            let new: Vec<_> =
                sent.iter().copied().filter(|it| !self.records.contains_key(it)).collect();
            for &entity in &new {
                let spawned = self.spawn(world, server, entity);
                self.check(entity, spawned);
            }
            self.add_components(world, server, &new, &kinds);
            self.configure_all(world, server, &sent, &kinds);
        }
        let Pending { removed, teleported, flushed, .. } = &mut *world.resource_mut::<Pending>();
        let (removed, teleported, flushed) =
            (std::mem::take(removed), std::mem::take(teleported), std::mem::take(flushed));
        for (entity, kind) in removed {
            if world.get_entity(entity).is_ok_and(|it| !it.contains_id(kinds.component(kind))) {
                self.remove_component(server, entity, kind);
            }
        }
        let actor_of = |entity| self.records.get(entity).map(|record: &Record| record.actor);
        teleported.iter().filter_map(actor_of).for_each(|actor| _ = server.teleport(actor));
        flushed.iter().filter_map(actor_of).for_each(|actor| _ = server.flush(actor));
    }

    /// Sets the subobject of an entity's component, or adds it. Returns whether it did the latter.
    pub fn write(
        &mut self,
        server: &mut Server,
        (entity, kind): (Entity, KindIndex),
        value: &mut dyn Any,
        (actors, kinds): (&Actors, &Kinds),
    ) -> bool {
        let Some(record) = self.records.get_mut(&entity) else { return false };
        let mut targets = Vec::new();
        kinds[kind].map_entities(value, &mut |target| {
            targets.push(target);
            actors.outgoing(target)
        });
        self.references.set((entity, kind), targets);
        let existing = record.subobject(kind);
        let written = match existing {
            Some(object) => kinds[kind].set(server, object, value),
            None => kinds[kind]
                .add(server, record.actor, value)
                .map(|it| record.subobjects.push((kind, it))),
        };
        let is_added = existing.is_none() && written.is_ok();
        self.check(entity, written);
        is_added
    }

    /// Inserts the value that a client has written into its entity. It may refer only to what that client has.
    pub fn take_written(
        &self,
        world: &mut World,
        server: &Server,
        client: ClientId,
        object: NetId,
    ) {
        let Some(&(entity, kind)) = self.writable.get(&object) else { return };
        let kinds = world.resource::<Kinds>().clone();
        let Some(mut value) = kinds[kind].on_server(server, object) else { return };
        kinds[kind].map_entities(&mut *value, &mut |target| {
            named_by(client, target, server, world.resource())
        });
        if world.get_entity(entity).is_ok_and(|it| it.contains_id(kinds.component(kind))) {
            insert_batch(world, entity, |batch| kinds[kind].insert(value, batch));
        }
    }

    /// Despawns the actors of the entities that are no longer replicated.
    pub fn despawn_leaving(&mut self, world: &mut World, server: &mut Server) {
        for entity in std::mem::take(&mut self.leaving) {
            // An entity that one step has spawned and despawned has an actor, but no record.
            let Some(actor) =
                world.resource::<Actors>().id(entity).filter(|_| !needs_actor(world, entity))
            else {
                continue;
            };
            if let Some(mut record) = self.records.remove(&entity) {
                for (kind, object) in record.subobjects {
                    self.references.set((entity, kind), Vec::new());
                    self.writable.remove(&object);
                }
                let uncounted = count_as_follower(server, &mut record.settings, None);
                self.check(entity, uncounted);
            }
            world.resource_mut::<Actors>().remove(actor);
            let despawned = server.despawn(actor);
            self.check(entity, despawned);
        }
    }

    /// Notes that an entity is no longer replicated.
    fn retire(&mut self, world: &mut World, entity: Entity) {
        self.leaving.push(entity);
        if let Some(key) = self.records.get_mut(&entity).and_then(|it| it.scene.take()) {
            world.resource_mut::<Actors>().scene.remove(&key);
        }
        reconfigure_children(world, entity);
    }

    /// Gives an entity an actor, which is hidden until it has been configured. One that a step has spawned has
    /// its actor already.
    fn spawn(&mut self, world: &mut World, server: &mut Server, entity: Entity) -> Result {
        let scene = scene_key(world, entity);
        let row = EntityRow { form: form_of(world.entity(entity)), scene, ..default() };
        let mut actors = world.resource_mut::<Actors>();
        if let Some(key) = scene
            && let Err(taken) = actors.scene.try_insert(key, entity)
        {
            let both = [*taken.entry.get(), entity];
            return Err(duplicate_key(world, both).into());
        }
        let actor = match actors.id(entity) {
            Some(actor) => actor,
            None => server.spawn_with(row, |config| config.relevancy(Relevancy::Never))?.id(),
        };
        actors.insert(actor, entity);
        let (subobjects, settings, owner) = default();
        self.records.insert(entity, Record { actor, subobjects, settings, owner, scene });
        reconfigure_children(world, entity);
        Ok(())
    }

    /// Writes the components of new actors, and those that referred to their entities before they had actors.
    fn add_components(
        &mut self,
        world: &World,
        server: &mut Server,
        new: &[Entity],
        kinds: &Kinds,
    ) {
        let holders =
            BTreeSet::from_iter(new.iter().flat_map(|&entity| self.references.holders(entity)));
        let transform = kinds.of_type::<Transform>(world);
        let own = new.iter().flat_map(|&entity| {
            let mut own = kinds.of_entity(world, entity);
            // An actor is where the first of its subobjects with a position says.
            own.sort_by_key(|&kind| Some(kind) != transform);
            own.into_iter().map(move |kind| (entity, kind))
        });
        for (holder, kind) in own.chain(holders) {
            if let Some(mut value) =
                world.get_entity(holder).ok().and_then(|it| kinds[kind].get(it))
            {
                self.write(server, (holder, kind), &mut *value, (world.resource(), kinds));
            }
        }
    }

    fn remove_component(&mut self, server: &mut Server, entity: Entity, kind: KindIndex) {
        self.references.set((entity, kind), Vec::new());
        let Some(record) = self.records.get_mut(&entity) else { return };
        let Some(object) = record.subobject(kind) else { return };
        record.subobjects.retain(|(other, _)| *other != kind);
        self.writable.remove(&object);
        let despawned = server.despawn(object);
        self.check(entity, despawned);
    }

    fn configure_all(
        &mut self,
        world: &mut World,
        server: &mut Server,
        entities: &[Entity],
        kinds: &Kinds,
    ) {
        for &entity in entities {
            let Some(record) = self.records.get_mut(&entity) else { continue };
            let parent = server.get::<EntityRow>(record.actor).ok().and_then(|row| row.parent);
            if parent.is_some() && parent != parent_actor(world, entity) {
                _ = detach_and_hide(server, record.actor, &mut record.settings);
            }
        }
        for &entity in entities {
            let configured = self.configure(world, server, entity, kinds);
            // Settings that are wrong must not leave an entity where its game may not want it seen.
            if let (Err(_), Some(record)) = (&configured, self.records.get_mut(&entity)) {
                _ = detach_and_hide(server, record.actor, &mut record.settings);
            }
            self.check(entity, configured);
        }
    }

    fn configure(
        &mut self,
        world: &mut World,
        server: &mut Server,
        id: Entity,
        kinds: &Kinds,
    ) -> Result<(), Error> {
        let (Some(record), Ok(entity)) = (self.records.get_mut(&id), world.get_entity(id)) else {
            return Ok(());
        };
        configure(server, record.actor, &mut record.settings, (world, entity))?;
        let owner = server.owner_of(record.actor)?;
        let is_local = owner.is_some() && owner == self.local_client.map(|(client, _)| client);
        for &(kind, object) in &record.subobjects {
            // A listen server's own player writes the server's entity itself.
            match kinds[kind].set_authority(server, object, Some(entity).filter(|_| !is_local))? {
                true => self.writable.insert(object, (id, kind)),
                false => self.writable.remove(&object),
            };
        }
        let is_controlled = is_local && entity.contains::<ControlledBy>();
        if std::mem::replace(&mut record.owner, owner) != owner {
            reconfigure_children(world, id);
        }
        set_marker::<Owned>(world, id, is_local);
        set_marker::<Controlled>(world, id, is_controlled);
        Ok(())
    }

    fn check(&mut self, entity: Entity, result: Result<(), impl std::fmt::Display>) {
        self.errors.extend(result.err().map(|error| format!("entity {entity}: {error}")));
    }
}

/// Whether an entity should have an actor: it is replicated, or holds a replicated resource.
fn needs_actor(world: &World, entity: Entity) -> bool {
    world.get_entity(entity).is_ok_and(|it| {
        it.contains::<Replicated>() || (it.contains::<HasActor>() && it.contains::<IsResource>())
    })
}

fn reconfigure_children(world: &mut World, entity: Entity) {
    let children = world.get::<Children>(entity).into_iter().flatten().copied();
    let replicated: Vec<_> =
        children.filter(|&child| world.get::<Replicated>(child).is_some()).collect();
    world.resource_mut::<Pending>().entities.extend(replicated);
}

/// The entity that a client means by one that stands for an id. It is the placeholder unless the client is sent
/// that actor, so that guessing ids gets it nothing.
pub(crate) fn named_by(
    client: ClientId,
    entity: Entity,
    server: &Server,
    actors: &Actors,
) -> Entity {
    let is_known = |actor| matches!(server.channel_state(actor, client), Ok(Some(_)));
    let entity = actors.incoming(entity);
    actors.id(entity).filter(|&actor| is_known(actor)).map_or(Entity::PLACEHOLDER, |_| entity)
}
