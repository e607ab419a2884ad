//! Writes a client's replicated components, and sends the server those that the client has authority over.

use bevy::prelude::*;
use tickwire::{Client, Motion, codec::bevy::to_id};

use super::replicas::{ComponentKey, Replicas};
use crate::shared::{
    actors::Actors,
    batch::insert_batch,
    error::checked,
    kind::{Kinds, Value, When},
    markers::Predicted,
};

/// What components are read from in one frame.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub client: &'a Client,
    pub kinds: &'a Kinds,
    pub now: tickwire::Time,
}

impl Replicas {
    /// The value that a component should have, with its entities mapped, or nothing if it should be absent.
    pub(super) fn value(
        &mut self,
        component: ComponentKey,
        source: Source,
        actors: &Actors,
    ) -> Option<Value> {
        let Source { client, kinds, now } = source;
        let kind = &kinds[component.1];
        let found = self.sources(component, kinds, now);
        let Some(value) = found.and_then(|(id, whens)| {
            whens.into_iter().find_map(|when| kind.on_client(client, id, when))
        }) else {
            self.references.set(component, Vec::new());
            return None;
        };
        if kind.options().is_interpolated {
            self.moving.insert(component);
        }
        self.mapped(component, value, kinds, actors)
    }

    /// Writes the components that have changed, or removes them.
    pub(super) fn write_changed(&mut self, world: &mut World, source: Source) {
        let changed = Vec::from_iter(std::mem::take(&mut self.changed));
        for components in changed.chunk_by(|one, other| one.0 == other.0) {
            let Some(entity) = self.writable_entity(world, components[0]) else { continue };
            let mut values = Vec::new();
            for &component in components {
                match self.value(component, source, world.resource()) {
                    Some(value) => values.push((component.1, value)),
                    None => source.kinds[component.1].remove(world, entity),
                }
            }
            insert_batch(world, entity, |batch| {
                values
                    .into_iter()
                    .for_each(|(kind, value)| source.kinds[kind].insert(value, batch));
            });
        }
    }

    /// Writes the interpolated components that move, and forgets those that have come to rest.
    pub(super) fn interpolate(&mut self, world: &mut World, Source { client, kinds, now }: Source) {
        let mut moving = std::mem::take(&mut self.moving);
        moving.retain(|&component| {
            let (Some(object), kind) = (self.subobject_id(component), &kinds[component.1]) else {
                return false;
            };
            let Some(entity) = self
                .writable_entity(world, component)
                .filter(|_| !self.with_authority.contains(&component))
            else {
                return false;
            };
            let is_resting = client.motion(object, now) == Ok(Motion::Resting);
            let at_rest = is_resting.then(|| kind.at_rest(client, object, now)).flatten();
            let goes_on = at_rest.is_none();
            let value = at_rest.or_else(|| kind.on_client(client, object, When::Drawn(now)));
            if let Some(value) =
                value.and_then(|value| self.mapped(component, value, kinds, world.resource()))
            {
                insert_batch(world, entity, |batch| kind.insert(value, batch));
            }
            goes_on
        });
        self.moving = moving;
    }

    /// Sends the present values of the components that the client has authority over.
    pub(super) fn propose(&self, world: &mut World, client: &mut Client, kinds: &Kinds) {
        for &component in self
            .with_authority
            .iter()
            .filter(|it| self.is_spawned(it.0) && !self.changed.contains(it))
        {
            let (actors, kind) = (world.resource::<Actors>(), &kinds[component.1]);
            let value = actors
                .entity(component.0)
                .and_then(|entity| kind.get(world.get_entity(entity).ok()?));
            let object =
                self.subobject_id(component).filter(|&object| client.has_authority(object));
            if let Some((mut value, object)) = value.zip(object) {
                kind.map_entities(&mut *value, &mut |entity| actors.outgoing(entity));
                checked(world, kind.propose(client, object, &*value));
            }
        }
    }

    /// Maps a value's entities, and notes what it refers to. A relationship is nothing without its target.
    fn mapped(
        &mut self,
        component: ComponentKey,
        mut value: Value,
        kinds: &Kinds,
        actors: &Actors,
    ) -> Option<Value> {
        let (kind, mut targets, mut is_resolved) = (&kinds[component.1], Vec::new(), true);
        kind.map_entities(&mut *value, &mut |target| {
            targets.extend(to_id(target));
            let entity = actors.incoming(target);
            is_resolved &= entity != Entity::PLACEHOLDER;
            entity
        });
        self.references.set(component, targets);
        (is_resolved || !kind.options().is_relationship).then_some(value)
    }

    /// The entity of a component, unless that is yet to be spawned, or has its components from a prediction.
    fn writable_entity(&self, world: &World, (actor, _): ComponentKey) -> Option<Entity> {
        let entity = world.resource::<Actors>().entity(actor).filter(|_| self.is_spawned(actor))?;
        world.get_entity(entity).is_ok_and(|it| !it.contains::<Predicted>()).then_some(entity)
    }
}
