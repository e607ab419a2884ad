//! A client's prediction in each frame, and where it draws its bodies.

use std::{cell::RefCell, time::Duration};

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use tickwire::{
    Client, NetId,
    movement::{
        BodyKey, EventStage, MoveError, Poses,
        rollback::{RollbackClient, RollbackStats},
    },
};

use super::{
    commands::set_stepped,
    events::{Delivery, trigger},
    input::{LocalInput, PlayerInput, remove_input},
    schedule::BodyOrder,
    step::{ScheduleSimulation, StepWorld, SteppedBodies},
};
use crate::{
    client::{
        end::{ClientEnd, client_scope, client_time},
        replicas::Replicas,
        withheld::{Reason, withhold},
    },
    shared::{
        actors::Actors,
        error::checked,
        kind::Kinds,
        markers::{Controlled, Predicted, set_marker},
        scene::SceneEntity,
        transform::{StoredTransform, with_pose},
    },
};

/// How long a body that is no longer predicted waits for render time to reach its spawn. Then it never will.
const LONGEST_WAIT: Duration = Duration::from_secs(3);

/// How this client's prediction has gone: its replays, its corrections and its input delay.
#[derive(Resource, Clone, Copy, Debug, Default, Deref)]
pub struct PredictionStats(pub RollbackStats);

#[derive(Resource)]
pub(super) struct ClientBodies<I: PlayerInput> {
    rollback: RollbackClient<ScheduleSimulation<I>>,
    poses: Poses<StoredTransform>,
    /// The bodies that have been predicted before render time reached their spawns, each with when it last was.
    early: EntityHashMap<tickwire::Time>,
    controlled: Option<Entity>,
}

pub(super) fn predict<I: PlayerInput>(world: &mut World) {
    let now = client_time(world);
    let events = world.try_resource_scope(|world, mut bodies: Mut<ClientBodies<I>>| {
        client_scope(world, |world, ClientEnd { link, replicas, .. }| {
            let predicted = bodies.predict(world, link.client_mut(), replicas.is_some(), now);
            checked(world, predicted);
            if let Some(replicas) = replicas {
                bodies.release_unpredicted(world, replicas, now);
                let drawn = bodies.draw(world, link.client(), replicas, now);
                checked(world, drawn);
            }
        });
        world.insert_resource(PredictionStats(bodies.rollback.stats()));
        Vec::from_iter(std::iter::from_fn(|| bodies.rollback.poll_event()))
    });
    // A listen server's own player gets its events from the server's step.
    let is_remote = world.get_non_send::<ClientEnd>().is_some_and(|end| end.replicas.is_some());
    for predicted in events.into_iter().flatten().filter(|_| is_remote) {
        let entity = entity_of(world.resource(), predicted.body).unwrap_or(Entity::PLACEHOLDER);
        trigger(world, entity, &predicted.event, Delivery::Predicted(predicted.stage));
    }
}

fn entity_of(actors: &Actors, body: BodyKey) -> Option<Entity> {
    match body {
        BodyKey::Actor(actor) => actors.entity(actor),
        BodyKey::Spawn(key) => actors.spawns.get(&key).copied(),
    }
}

impl<I: PlayerInput> ClientBodies<I> {
    pub fn new(rollback: RollbackClient<ScheduleSimulation<I>>) -> Self {
        Self { rollback, poses: Poses::new(), early: EntityHashMap::new(), controlled: None }
    }

    /// Despawns the bodies that only the prediction has known.
    pub fn end(self, world: &mut World) {
        for entity in std::mem::take(&mut world.resource_mut::<SteppedBodies>().0) {
            remove_input::<I>(world, entity);
        }
        self.early.keys().for_each(|&entity| drop_early(world, entity));
    }

    fn predict(
        &mut self,
        world: &mut World,
        client: &mut Client,
        is_remote: bool,
        now: tickwire::Time,
    ) -> Result<(), MoveError> {
        self.rollback.receive(now, client)?;
        world.resource_scope(|world, mut input: Mut<LocalInput<I>>| {
            let world =
                if is_remote { StepWorld::Client(RefCell::new(world)) } else { StepWorld::None };
            self.rollback.predict(&world, |_| input.take());
            // A press without a body is not kept for the next one.
            if self.rollback.seat().is_none() {
                input.take();
            }
        });
        while let Some(spawn) = self.rollback.poll_spawn() {
            let Some(entity) = entity_of(world.resource(), spawn.key.into()) else { continue };
            match (spawn.stage, spawn.actor) {
                (_, Some(actor)) => world.resource_mut::<Actors>().insert(actor, entity),
                (EventStage::Cancelled, _) if world.resource::<Actors>().id(entity).is_none() => {
                    world.resource_mut::<Actors>().spawns.remove(&spawn.key);
                    _ = world.try_despawn(entity);
                }
                _ => {}
            }
        }
        self.rollback.send(client)
    }

    /// Leaves marked as predicted only the bodies of the newest tick, and gives the others back to replication.
    fn release_unpredicted(
        &mut self,
        world: &mut World,
        replicas: &mut Replicas,
        now: tickwire::Time,
    ) {
        let (actors, kinds) = (world.resource::<Actors>(), world.resource::<Kinds>().clone());
        let present: Vec<_> = self
            .rollback
            .bodies()
            .iter()
            .filter_map(|body| entity_of(actors, body.key()))
            .collect();
        let controlled = self.rollback.seat().and_then(|seat| actors.entity(seat.actor));
        for entity in std::mem::take(&mut world.resource_mut::<SteppedBodies>().0) {
            let actor =
                world.resource::<Actors>().id(entity).filter(|&actor| replicas.is_spawned(actor));
            if actor.is_none() {
                self.early.insert(entity, now);
            }
            if present.contains(&entity) {
                world.resource_mut::<SteppedBodies>().0.insert(entity);
                continue;
            }
            set_stepped(world, entity, false);
            remove_input::<I>(world, entity);
            if let Some(actor) = actor {
                replicas.rewrite(actor, kinds.of_entity(world, entity));
            }
        }
        self.early.retain(|&entity, &mut last| {
            let has_arrived =
                world.resource::<Actors>().id(entity).is_some_and(|actor| replicas.contains(actor));
            let is_overdue = !has_arrived && now.since(last) > LONGEST_WAIT;
            if is_overdue {
                drop_early(world, entity);
            }
            !has_arrived && !is_overdue
        });
        let old = std::mem::replace(&mut self.controlled, controlled);
        for entity in [old, controlled].into_iter().flatten() {
            set_marker::<Controlled>(world, entity, Some(entity) == controlled);
        }
    }

    /// Sets each body's `Transform` to where it is drawn, and disables those that do not exist at their time.
    fn draw(
        &mut self,
        world: &mut World,
        client: &Client,
        replicas: &Replicas,
        now: tickwire::Time,
    ) -> Result<(), MoveError> {
        let Some(kind) = world.resource::<Kinds>().of_type::<Transform>(world) else {
            return Ok(());
        };
        let transform_of = |actor: NetId| replicas.subobject_id((actor, kind));
        // The entity of an actor that a message names outlives the actor by a frame.
        let is_drawn = |&object: &NetId| client.motion(object, now).is_ok();
        let objects =
            replicas.bodies.iter().filter_map(|&actor| transform_of(actor)).filter(is_drawn);
        self.poses.update_among(now, client, &(), objects.map(Into::into))?;

        let actors = world.resource::<Actors>();
        let entities = replicas
            .bodies
            .iter()
            .filter_map(|&actor| actors.entity(actor))
            .chain(self.early.keys().copied());
        for entity in Vec::from_iter(entities) {
            let Some(&transform) = world.get::<Transform>(entity) else { continue };
            let actor = world.resource::<Actors>().id(entity);
            let keys = [
                actor.map(Into::into),
                world.get::<BodyOrder>(entity).map(|it| it.0),
                actor.and_then(transform_of).map(Into::into),
            ];
            let pose = keys.into_iter().flatten().find_map(|key: BodyKey| self.poses.get(key));
            let is_absent = pose.is_none()
                && world.get::<Predicted>(entity).is_none()
                && actor.and_then(transform_of).is_none_or(|it| is_drawn(&it));
            withhold(world, entity, Reason::NotDrawn, is_absent);
            if let Some((pose, mut present)) = pose.zip(world.get_mut::<Transform>(entity)) {
                present.set_if_neq(with_pose(transform, pose));
            }
        }
        Ok(())
    }
}

/// Takes a body out of the game that replication has never given to the world.
fn drop_early(world: &mut World, entity: Entity) {
    let mut actors = world.resource_mut::<Actors>();
    actors.spawns.retain(|_, other| *other != entity);
    if let Some(actor) = actors.id(entity) {
        actors.remove(actor);
    }
    match world.get::<SceneEntity>(entity) {
        Some(_) => withhold(world, entity, Reason::NotSent, true),
        None => _ = world.try_despawn(entity),
    }
}
