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
use crate::shared::{error::report, transform::world_position};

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

    /// Applies the settings of the [`Pending`] clients, and moves the viewers of all.
    pub fn update(&mut self, world: &mut World, server: &mut Server) {
        let pending = std::mem::take(&mut world.resource_mut::<Pending>().clients);
        for &entity in self.entities.values() {
            let Some(applied) = self.applied.get_mut(&entity) else { continue };
            let updated = if pending.contains(&entity) {
                applied.update(world, entity, server)
            } else {
                Ok(())
            };
            match updated.and(applied.move_viewers(world, entity, server)) {
                // A client that is suspended gets its settings when it resumes.
                Ok(()) | Err(Error::NotConnected | Error::UnknownClient(_)) => {}
                Err(error) => report(world, format!("client {entity}: {error}")),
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

        let budget = entity.get::<ByteBudget>();
        let had_budget = std::mem::replace(&mut self.has_budget, budget.is_some());
        if had_budget || self.has_budget {
            server.set_budget(self.id, budget.map_or(Budget::DEFAULT, |&it| it.into()))?;
        }
        let rate = entity.get::<SendRate>();
        let had_send_rate = std::mem::replace(&mut self.has_send_rate, rate.is_some());
        if had_send_rate || self.has_send_rate {
            server.set_send_rate(self.id, rate.map_or(f64::INFINITY, |it| it.0))?;
        }
        Ok(())
    }

    /// The viewers do not follow actors, since a client would then get those whatever their `SentTo` says.
    fn move_viewers(
        &mut self,
        world: &World,
        client: Entity,
        server: &mut Server,
    ) -> Result<(), Error> {
        let viewer = |&entity: &Entity| {
            Viewer::at(world_position(world, entity))
                .zoom(world.get::<Zoom>(entity).map_or(1.0, |it| it.0))
        };
        let placed =
            world.get::<Viewers>(client).into_iter().flat_map(|it| it.collection()).map(viewer);
        let viewers = Vec::from_iter(
            placed.chain(world.get::<SeesEverywhere>(client).map(|_| Viewer::everywhere())),
        );
        let had_viewers = std::mem::replace(&mut self.has_viewers, !viewers.is_empty());
        if had_viewers || self.has_viewers { server.set_viewers(self.id, &viewers) } else { Ok(()) }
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
