//! Keeps an entity for each client, and gives each connection the settings that its entity's components say.

use std::collections::BTreeMap;

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use tickwire::{Budget, ClientId, DisconnectReason, Error, Group, Server, Viewer};

use super::{
    actor_settings::replace_set,
    client_settings::*,
    entity_settings::{Viewers, Zoom},
    pending::Pending,
};
use crate::shared::{actors::Actors, error::checked, markers::Replicated};

/// What a connection has been given. A setting that was never given stays as the transport has it.
struct Applied {
    id: ClientId,
    groups: Vec<Group>,
    has_budget: bool,
    has_send_rate: bool,
    has_viewers: bool,
}

#[derive(Default)]
pub(crate) struct ClientEntities {
    entities: BTreeMap<ClientId, Entity>,
    applied: EntityHashMap<Applied>,
}

impl ClientEntities {
    pub fn entity(&self, client: ClientId) -> Option<Entity> {
        self.entities.get(&client).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = (ClientId, Entity)> {
        self.entities.iter().map(|(&client, &entity)| (client, entity))
    }

    /// Notes a client that the server has accepted, and returns its entity, which is empty if the client is new.
    pub fn admit(&mut self, world: &mut World, id: ClientId) -> Entity {
        let entity = *self.entities.entry(id).or_insert_with(|| world.spawn_empty().id());
        let (groups, has_budget, has_send_rate, has_viewers) = default();
        self.applied.entry(entity).or_insert(Applied {
            id,
            groups,
            has_budget,
            has_send_rate,
            has_viewers,
        });
        world.resource_mut::<Pending>().clients.insert(entity);
        entity
    }

    /// Forgets a client that is gone, and returns its entity.
    pub fn remove(&mut self, client: ClientId) -> Option<Entity> {
        self.entities.remove(&client).inspect(|entity| _ = self.applied.remove(entity))
    }

    /// Applies the settings of the [`Pending`] clients.
    pub fn update(&mut self, world: &mut World, server: &mut Server) {
        for entity in std::mem::take(&mut world.resource_mut::<Pending>().clients) {
            let Some(applied) = self.applied.get_mut(&entity) else { continue };
            match applied.update(world, entity, server) {
                // A client that is suspended gets its settings when it resumes.
                Err(Error::NotConnected | Error::UnknownClient(_)) => {}
                result => {
                    _ = checked(world, result.map_err(|error| format!("client {entity}: {error}")))
                }
            }
        }
    }
}

impl Applied {
    fn update(&mut self, world: &World, entity: Entity, server: &mut Server) -> Result<(), Error> {
        let Some(entity) =
            world.get_entity(entity).ok().filter(|it| it.contains::<ConnectedClient>())
        else {
            return server.kick(self.id, "");
        };
        if let Some(Kick(reason)) = entity.get() {
            return server.kick(self.id, reason);
        }
        let groups = entity.get::<Groups>().map(|it| it.0.clone()).unwrap_or_default();
        replace_set(&mut self.groups, groups, |group, is_member| {
            server.set_in_group(self.id, group, is_member)
        })?;

        let viewer = |&viewer: &Entity| {
            let actor =
                world.get::<Replicated>(viewer).and(world.resource::<Actors>().id(viewer))?;
            Some(Viewer::following(actor).zoom(world.get::<Zoom>(viewer).map_or(1.0, |it| it.0)))
        };
        let viewers =
            entity.get::<Viewers>().into_iter().flat_map(|it| it.collection()).filter_map(viewer);
        let viewers: Vec<_> =
            viewers.chain(entity.get::<SeesEverywhere>().map(|_| Viewer::everywhere())).collect();
        if std::mem::replace(&mut self.has_viewers, !viewers.is_empty()) || self.has_viewers {
            server.set_viewers(self.id, &viewers)?;
        }
        let budget = entity.get::<ByteBudget>();
        if std::mem::replace(&mut self.has_budget, budget.is_some()) || self.has_budget {
            server.set_budget(self.id, budget.map_or(Budget::DEFAULT, |&it| it.into()))?;
        }
        let rate = entity.get::<SendRate>();
        if std::mem::replace(&mut self.has_send_rate, rate.is_some()) || self.has_send_rate {
            server.set_send_rate(self.id, rate.map_or(f64::INFINITY, |it| it.0))?;
        }
        Ok(())
    }
}

/// Tells the game that a client has gone, and despawns its entity with the body that it controlled.
pub(crate) fn despawn_client(world: &mut World, entity: Entity, reason: DisconnectReason) {
    if world.get_entity(entity).is_ok() {
        world.trigger(ClientLeft { entity, reason });
        world.flush();
        _ = world.try_despawn(entity);
    }
}
