//! The commands of a step: spawning, despawning, teleporting and reporting.

use bevy::{
    ecs::{bundle::NoBundleEffect, entity::EntityHashMap},
    prelude::*,
};
use tickwire::{
    Tick,
    movement::{BodyKey, SpawnKey},
};

use super::events::{EventTypes, PackedEvent};
use crate::{
    client::{
        end::ClientEnd,
        withheld::{Reason, withhold},
    },
    messages::rule::Payload,
    server::pending::Pending,
    shared::{
        actors::Actors,
        error::{checked, report},
        kind::Kinds,
        markers::{Interpolated, Predicted, Simulated},
    },
};

/// What the [`Simulation`](crate::Simulation) schedule has done beside changing components. It exists while that runs.
#[derive(Resource)]
pub(super) struct StepLog {
    pub tick: Tick,
    pub is_predicted: bool,
    /// What has happened to each body, in the order of the step's bodies.
    pub bodies: Vec<BodyLog>,
    /// The index of each body's entity. A body that this step has spawned has that of its cause.
    pub indices: EntityHashMap<usize>,
    /// The replicated entities that this step has spawned in any way.
    pub replicated: Vec<Entity>,
}

pub(super) struct BodyLog {
    pub key: BodyKey,
    pub spawns: Vec<(SpawnKey, Entity)>,
    pub events: Vec<PackedEvent>,
    pub has_teleported: bool,
}

/// The commands for replicated entities.
pub trait TickwireEntityCommands {
    /// Spawns a body that this one has caused, as a player does a rocket. It is stepped from the next tick on.
    ///
    /// In the [`Simulation`](crate::Simulation) schedule a client predicts the spawn. The new entity is spawned once,
    /// however often the tick is replayed, and becomes the server's or is despawned. The bundle cannot have
    /// `children!`, which each replay would add again. Give it those in an observer.
    fn spawn_predicted(&mut self, bundle: impl Bundle<Effect: NoBundleEffect>) -> &mut Self;

    /// Despawns a body. In the [`Simulation`](crate::Simulation) schedule a client only disables it until the server
    /// agrees. A plain `despawn` there is an error, since each replay would have to spawn the body anew.
    fn despawn_predicted(&mut self);

    /// Reports an event of this body, from the [`Simulation`](crate::Simulation) schedule. The game gets it as a
    /// [`Reported`](crate::Reported) on the server, and as a [`PredictedEvent`](crate::PredictedEvent) where it is drawn.
    fn report<E: Payload>(&mut self, event: E) -> &mut Self;

    /// Says that this entity has jumped in this tick, as at a respawn. No client then blends its way there.
    fn teleport(&mut self) -> &mut Self;

    /// Sends this entity's changes with the next tick, even if it is [`Dormant`](crate::Dormant) or has an
    /// [`UpdateRate`](crate::UpdateRate).
    fn flush_changes(&mut self) -> &mut Self;
}

impl TickwireEntityCommands for EntityCommands<'_> {
    fn spawn_predicted(&mut self, bundle: impl Bundle<Effect: NoBundleEffect>) -> &mut Self {
        on_world(self, |world, cause| spawn_predicted(world, cause, bundle))
    }

    fn despawn_predicted(&mut self) {
        on_world(self, |world, entity| {
            match world.get_resource::<StepLog>().is_some_and(|log| log.is_predicted) {
                true => set_stepped(world, entity, false),
                false => _ = world.try_despawn(entity),
            }
        });
    }

    fn report<E: Payload>(&mut self, event: E) -> &mut Self {
        on_world(self, move |world, entity| {
            let types =
                world.get_resource::<EventTypes>().filter(|_| world.contains_resource::<StepLog>());
            let packed = types
                .ok_or("only the `Simulation` schedule can report one".into())
                .and_then(|it| it.pack(&event, world.resource()));
            let packed = checked(
                world,
                packed.map_err(|error| {
                    format!("the event {} was dropped: {error}", ShortName::of::<E>())
                }),
            );
            let Some(packed) = packed else { return };
            match body_log(world, entity) {
                Some(log) => log.events.push(packed),
                None => report(
                    world,
                    format!("an event was reported of {entity}, which is not `Simulated`"),
                ),
            }
        })
    }

    fn teleport(&mut self) -> &mut Self {
        on_world(self, |world, entity| {
            if let Some(log) = body_log(world, entity) {
                log.has_teleported = true;
            } else if let Some(mut pending) = world.get_resource_mut::<Pending>() {
                pending.teleported.push(entity);
            } else if let Some(actor) = world.resource::<Actors>().id(entity)
                && let Some(mut end) = world.get_non_send_mut::<ClientEnd>()
            {
                // It is an error for the components that the client has no authority over.
                let objects = end.client().subobjects(actor).map(<[_]>::to_vec).unwrap_or_default();
                objects.into_iter().for_each(|object| _ = end.client_mut().teleport(object));
            }
        })
    }

    fn flush_changes(&mut self) -> &mut Self {
        on_world(self, |world, entity| {
            if let Some(mut pending) = world.get_resource_mut::<Pending>() {
                pending.flushed.push(entity);
            }
        })
    }
}

/// Queues work that is done even if an earlier command has despawned the entity.
fn on_world<'a, 'w>(
    commands: &'a mut EntityCommands<'w>,
    work: impl FnOnce(&mut World, Entity) + Send + 'static,
) -> &'a mut EntityCommands<'w> {
    let entity = commands.id();
    commands.commands().queue(move |world: &mut World| work(world, entity));
    commands
}

fn body_log(world: &mut World, entity: Entity) -> Option<&mut BodyLog> {
    let StepLog { bodies, indices, .. } = world.get_resource_mut::<StepLog>()?.into_inner();
    bodies.get_mut(*indices.get(&entity)?)
}

fn spawn_predicted<B: Bundle>(world: &mut World, cause: Entity, bundle: B) {
    let in_step =
        world.get_resource::<StepLog>().and_then(|log| Some((log, *log.indices.get(&cause)?)));
    let Some((log, index)) = in_step else {
        // Nothing can be predicted without a step and a body. A client gets the server's entity.
        if world.contains_resource::<Pending>() {
            world.spawn((bundle, Simulated));
        }
        return;
    };
    let key =
        SpawnKey::new(log.bodies[index].key, log.tick.get(), log.bodies[index].spawns.len() as u64);
    let is_predicted = log.is_predicted;
    let earlier = world
        .resource::<Actors>()
        .spawns
        .get(&key)
        .copied()
        .filter(|&it| world.get_entity(it).is_ok());
    let entity = earlier.unwrap_or_else(|| world.spawn_empty().id());
    // A replay starts the entity afresh, but for the components that the game has given it for drawing.
    let kinds = world.resource::<Kinds>().clone();
    let stale = kinds.of_entity(world, entity);
    let fresh = world.register_bundle::<(B, Simulated)>().contributed_components().to_vec();
    stale
        .into_iter()
        .filter(|&kind| !fresh.contains(&kinds.component(kind)))
        .for_each(|kind| kinds[kind].remove(world, entity));

    world.resource_mut::<Actors>().spawns.insert(key, entity);
    let mut log = world.resource_mut::<StepLog>();
    log.indices.insert(entity, index);
    log.bodies[index].spawns.push((key, entity));
    world.entity_mut(entity).insert((bundle, Simulated));
    if is_predicted {
        set_stepped(world, entity, true);
    }
}

/// Has a client's [`Simulation`](crate::Simulation) schedule see a body, or pass over it.
pub(super) fn set_stepped(world: &mut World, entity: Entity, is_stepped: bool) {
    match world.get_entity_mut(entity) {
        Ok(mut body) if is_stepped && !body.contains::<Predicted>() => {
            _ = body.remove::<Interpolated>().insert(Predicted)
        }
        Ok(mut body) if !is_stepped && !body.contains::<Interpolated>() => {
            _ = body.remove::<Predicted>().insert(Interpolated)
        }
        _ => {}
    }
    if is_stepped {
        withhold(world, entity, Reason::NotDrawn, false);
    }
}
