//! The server's step in each tick: which entities are bodies, who drives them, and the events that they report.

use std::{cell::RefCell, collections::BTreeMap};

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use tickwire::{
    NetId, Server,
    movement::{EventStage, MoveError, rollback::RollbackServer},
};

use super::{
    events::{Delivery, ShooterView, trigger},
    input::{BotInput, PlayerInput, remove_input},
    step::{ScheduleSimulation, StepWorld},
};
use crate::{
    server::{
        client_entities::ClientEntities, end::ServerEnd, entity_settings::ControlledBody,
        pending::Pending,
    },
    shared::{actors::Actors, error::checked, markers::Simulated, row::EntityRow},
};

#[derive(Resource)]
pub(super) struct ServerBodies<I: PlayerInput> {
    pub rollback: RollbackServer<ScheduleSimulation<I>>,
    /// The entity of each body.
    pub entities: BTreeMap<NetId, Entity>,
}

type BodyQuery<I> =
    QueryState<(Entity, Option<&'static mut BotInput<I>>), (With<Simulated>, Allow<Disabled>)>;

pub(super) fn simulate<I: PlayerInput>(world: &mut World, query: &mut BodyQuery<I>) {
    // The rollback needs the time only for drawing between ticks.
    let now = world.resource::<Time<Fixed>>().elapsed().into();
    let events = world.try_resource_scope(|world, mut bodies: Mut<ServerBodies<I>>| {
        world.try_resource_scope(|world, mut end: Mut<ServerEnd>| {
            let ServerEnd { server, clients, .. } = &mut *end;
            let prepared = bodies
                .list(world, server, query)
                .and_then(|()| bodies.seat(world, server, clients, query));
            checked(world, prepared);
            let stepped =
                bodies.rollback.update(now, server, &StepWorld::Server(RefCell::new(world)));
            checked(world, stepped);
            bodies.adopt_spawns(world, server);
        });
        let ServerBodies { rollback, entities } = &mut *bodies;
        Vec::from_iter(
            std::iter::from_fn(|| rollback.poll_event())
                .filter_map(|it| Some((*entities.get(&it.actor)?, it))),
        )
    });
    let has_player =
        world.get_resource::<ServerEnd>().is_some_and(|end| end.mirror.local_client.is_some());
    for (entity, reported) in events.into_iter().flatten() {
        for stage in
            [EventStage::Predicted, EventStage::Confirmed].into_iter().filter(|_| has_player)
        {
            trigger(world, entity, &reported.event, Delivery::Predicted(stage));
        }
        trigger(
            world,
            entity,
            &reported.event,
            Delivery::Reported(ShooterView(reported.view(0).cloned())),
        );
    }
}

impl<I: PlayerInput> ServerBodies<I> {
    /// Makes the rollback's bodies the entities that are [`Simulated`].
    fn list(
        &mut self,
        world: &mut World,
        server: &mut Server,
        query: &mut BodyQuery<I>,
    ) -> Result<(), MoveError> {
        let is_body = |entity| world.get::<Simulated>(entity).is_some();
        let former: Vec<_> = self
            .entities
            .extract_if(.., |&actor, &mut entity| !server.contains(actor) || !is_body(entity))
            .collect();
        for (actor, entity) in former {
            if server.contains(actor) {
                self.rollback.remove(server, actor)?;
            }
            remove_input::<I>(world, entity);
            world.resource_mut::<Pending>().entities.insert(entity);
        }
        let actors = world.resource::<Actors>();
        for (entity, _) in query.iter(world) {
            if let Some(actor) =
                actors.id(entity).filter(|actor| self.entities.insert(*actor, entity).is_none())
            {
                self.rollback.insert(server, actor)?;
            }
        }
        Ok(())
    }

    /// Seats each client in the body that it controls, and gives the bots' bodies their inputs.
    fn seat(
        &mut self,
        world: &mut World,
        server: &mut Server,
        clients: &ClientEntities,
        query: &mut BodyQuery<I>,
    ) -> Result<(), MoveError> {
        let mut moved = Vec::new();
        for (client, entity) in clients.iter().filter(|&(client, _)| server.has_client(client)) {
            let body = world
                .get::<ControlledBody>(entity)
                .and_then(|it| world.resource::<Actors>().id(it.body()));
            let (wanted, present) = (
                body.filter(|it| self.entities.contains_key(it)),
                self.rollback.seat_of(client).map(|it| it.actor),
            );
            moved.extend((wanted != present).then_some((client, wanted, present)));
        }
        // All get up first, since two may change places.
        moved.iter().try_for_each(|&(client, ..)| self.rollback.release(server, client))?;
        for (client, wanted, old) in moved {
            wanted.map_or(Ok(()), |actor| self.rollback.possess(server, client, actor))?;
            // The rollback has changed the old body's owner, which its components decide.
            world
                .resource_mut::<Pending>()
                .entities
                .extend(old.and_then(|actor| self.entities.get(&actor)));
        }
        for (&actor, &entity) in &self.entities {
            if self.rollback.client_in(actor).is_none() {
                let bot = query.get_mut(world, entity).ok().and_then(|(_, bot)| bot);
                let input = bot.map(|mut bot| {
                    let held = bot.held();
                    std::mem::replace(&mut bot.bypass_change_detection().0, held)
                });
                let set = self.rollback.set_input(server, actor, input);
                checked(world, set.map_err(|error| format!("the `BotInput` of {entity}: {error}")));
            }
        }
        Ok(())
    }

    /// Gives the entities that the step has spawned the actors that the rollback has made for them.
    fn adopt_spawns(&mut self, world: &mut World, server: &Server) {
        let mut actors = world.resource_mut::<Actors>();
        let mut spawns = std::mem::take(&mut actors.spawns);
        if spawns.is_empty() {
            return;
        }
        for actor in self.rollback.bodies() {
            let key = server.get::<EntityRow>(actor).ok().and_then(|row| row.spawn);
            if let Some(entity) = key.and_then(|key| spawns.remove(&key)) {
                actors.insert(actor.id(), entity);
                self.entities.insert(actor.id(), entity);
            }
        }
    }
}
