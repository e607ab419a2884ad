//! One tick of the [`Simulation`](crate::Simulation) schedule, as a step of tickwire's rollback.
//!
//! The rollback keeps each body's components in its history, as a [`Snapshot`]. A client's step writes those into the
//! world, runs the schedule, and reads them back. The server's world is the truth already, so its step only reads.

use std::{cell::RefCell, marker::PhantomData, sync::Arc};

use bevy::{ecs::entity::EntityIndexSet, prelude::*};
use tickwire::{
    Client, NetId, Tick,
    movement::{
        Context, SharedSettings,
        rollback::{Body, SharedSimulation},
    },
};

use super::{
    commands::{BodyLog, StepLog, set_stepped},
    events::{EventTypes, PackedEvent},
    input::PlayerInput,
    schedule::{BodyOrder, run_simulation},
    snapshots::{are_equal, capture, restore},
};
use crate::{
    client::withheld::{Reason, withhold},
    shared::{
        actors::{Actors, find_entity},
        error::report,
        kind::{Kinds, When},
        markers::{Interpolated, Predicted, Replicated, Simulated},
        row::{EntityRow, Form, Snapshot},
        transform::pose_of,
    },
};

/// The world that a step runs in.
pub(super) enum StepWorld<'a> {
    Server(RefCell<&'a mut World>),
    Client(RefCell<&'a mut World>),
    /// A listen server's own player sends its inputs as any client does, but has nothing to predict.
    None,
}

pub(super) struct ScheduleSimulation<I> {
    pub kinds: Kinds,
    pub events: EventTypes,
    pub input: PhantomData<fn() -> I>,
}

/// The bodies that a client's world has marked [`Predicted`], or had at any time in this frame.
#[derive(Resource, Default)]
pub(super) struct SteppedBodies(pub EntityIndexSet);

impl<I: PlayerInput> SharedSimulation for ScheduleSimulation<I> {
    type State = EntityRow;
    type Input = I;
    type Event = PackedEvent;
    type World<'a> = StepWorld<'a>;

    fn step(&self, bodies: &mut [Body<Self>], context: &Context<'_, StepWorld<'_>>) {
        let (world, is_predicted) = match context.world {
            StepWorld::Server(world) => (world, false),
            StepWorld::Client(world) => (world, true),
            StepWorld::None => return,
        };
        let world = &mut **world.borrow_mut();
        let entities = if is_predicted {
            self.restore_bodies(world, bodies)
        } else {
            self.round_bodies(world, bodies)
        };
        for (body, entity) in bodies.iter().zip(&entities) {
            let Some(mut entity) = entity.and_then(|it| world.get_entity_mut(it).ok()) else {
                continue;
            };
            if entity.get() != Some(&BodyOrder(body.key())) {
                entity.insert(BodyOrder(body.key()));
            }
            match body.seat(0) {
                Some(input) => entity.insert(input.clone()),
                None => entity.remove::<I>(),
            };
        }

        let new_log = |body: &Body<Self>| BodyLog {
            key: body.key(),
            spawns: Vec::new(),
            events: Vec::new(),
            has_teleported: false,
        };
        world.insert_resource(StepLog {
            tick: context.tick,
            is_predicted,
            bodies: bodies.iter().map(new_log).collect(),
            indices: entities
                .iter()
                .enumerate()
                .filter_map(|(index, &entity)| Some((entity?, index)))
                .collect(),
            replicated: Vec::new(),
        });
        run_simulation(world, context.tick, context.duration);
        let Some(log) = world.remove_resource::<StepLog>() else { return };

        if is_predicted {
            refuse_plain_commands(world, &log, &entities);
        }
        for ((body, entity), log) in bodies.iter_mut().zip(entities).zip(log.bodies) {
            self.finish_body(world, body, entity, log, is_predicted);
        }
    }

    fn held(&self, input: &I) -> I {
        input.held()
    }

    fn neutral(&self, last: &I) -> I {
        last.neutral()
    }

    fn bound(&self, input: &mut I) {
        input.bound();
    }

    fn settings(&self, settings: &mut SharedSettings) {
        self.events.layouts().for_each(|(name, layout)| {
            settings.add(format!("event {name}"), format_args!("{layout}"))
        });
    }

    fn read_subobjects(&self, state: &mut EntityRow, client: &Client, actor: NetId, tick: Tick) {
        let read = |&object: &NetId| {
            let kind = self.kinds.of_schema(client.schema_of(object).ok()?)?;
            Some((kind, Arc::from(self.kinds[kind].on_client(client, object, When::At(tick))?)))
        };
        let mut snapshot = Snapshot::default();
        snapshot
            .components
            .extend(client.subobjects(actor).into_iter().flatten().rev().filter_map(read));
        snapshot.components.sort_by_key(|&(kind, _)| kind);
        snapshot.components.dedup_by_key(|&mut (kind, _)| kind);
        snapshot.pose =
            snapshot.components.iter().find_map(|(_, value)| value.downcast_ref()).map(pose_of);
        state.snapshot = Some(Arc::new(snapshot));
    }

    fn are_subobjects_equal(&self, predicted: &EntityRow, confirmed: &EntityRow) -> bool {
        let snapshots = predicted.snapshot.as_ref().zip(confirmed.snapshot.as_ref());
        snapshots.is_some_and(|(predicted, confirmed)| are_equal(predicted, confirmed, &self.kinds))
    }
}

impl<I: PlayerInput> ScheduleSimulation<I> {
    /// Rounds what the server's game has changed of its bodies since the last step. Returns their entities.
    fn round_bodies(&self, world: &mut World, bodies: &[Body<Self>]) -> Vec<Option<Entity>> {
        let round = |body: &Body<Self>| {
            let entity = world.resource::<Actors>().entity(body.actor()?)?;
            capture(world, entity, &self.kinds).map(|_| entity)
        };
        bodies.iter().map(round).collect()
    }

    /// Makes a client's world hold exactly these bodies, as far as the schedule can see. Returns their entities.
    fn restore_bodies(&self, world: &mut World, bodies: &[Body<Self>]) -> Vec<Option<Entity>> {
        // All get their entities first, so that they can refer to each other.
        let entities: Vec<_> =
            bodies.iter().map(|body| entity_for(world, body.actor(), &body.state)).collect();
        let stepped = &mut world.resource_mut::<SteppedBodies>().0;
        let others: Vec<_> =
            stepped.iter().copied().filter(|&it| !entities.contains(&Some(it))).collect();
        stepped.extend(entities.iter().flatten());
        others.into_iter().for_each(|entity| set_stepped(world, entity, false));

        for (body, &entity) in bodies.iter().zip(&entities) {
            let Some((entity, snapshot)) = entity.zip(body.state.snapshot.as_ref()) else {
                continue;
            };
            let is_new = world.get::<Replicated>(entity).is_none();
            if !is_new {
                withhold(world, entity, Reason::NotSent, false);
                set_stepped(world, entity, true);
            }
            restore(world, entity, snapshot, &self.kinds, |batch| {
                if !batch.entity().contains::<Simulated>() {
                    batch.push(Simulated);
                }
                if is_new {
                    batch.push(Predicted);
                }
            });
        }
        entities
    }

    /// Gives the rollback what the schedule has made of one body.
    fn finish_body(
        &self,
        world: &mut World,
        body: &mut Body<Self>,
        entity: Option<Entity>,
        log: BodyLog,
        is_predicted: bool,
    ) {
        body.events = log.events;
        if log.has_teleported {
            body.teleport();
        }
        for (key, entity) in log.spawns {
            if is_predicted {
                world.resource_mut::<SteppedBodies>().0.insert(entity);
            }
            let snapshot = capture(world, entity, &self.kinds);
            body.spawn(EntityRow { form: Form::Body, spawn: Some(key), snapshot, ..default() });
        }
        let is_there = |&entity: &Entity| world.get::<Interpolated>(entity).is_none();
        match entity.filter(is_there).and_then(|entity| capture(world, entity, &self.kinds)) {
            Some(snapshot) => body.state.snapshot = Some(snapshot),
            // A client cannot step a body of a scene that it has not loaded.
            None if is_predicted && entity.is_none() => {}
            None => body.despawn(),
        }
    }
}

/// Reports each plain spawn and despawn in a client's step, since every replay would repeat it.
fn refuse_plain_commands(world: &mut World, log: &StepLog, bodies: &[Option<Entity>]) {
    for &entity in log.replicated.iter().filter(|it| !log.indices.contains_key(*it)) {
        _ = world.try_despawn(entity);
        report(
            world,
            "the `Simulation` schedule has spawned a replicated entity on a client: use `spawn_predicted`, or run that \
             system only if `is_server`",
        );
    }
    if bodies.iter().flatten().any(|&body| world.get_entity(body).is_err()) {
        report(
            world,
            "the `Simulation` schedule has despawned a body on a client: use `despawn_predicted`",
        );
    }
}

/// The entity of a client's body. One that is predicted before render time has reached its spawn gets an empty one.
fn entity_for(world: &mut World, actor: Option<NetId>, row: &EntityRow) -> Option<Entity> {
    let entity = find_entity(world, actor, row)
        .or_else(|| row.scene.is_none().then(|| world.spawn_empty().id()))?;
    let mut actors = world.resource_mut::<Actors>();
    if let Some(actor) = actor.filter(|&actor| actors.entity(actor) != Some(entity)) {
        actors.insert(actor, entity);
    }
    actors.spawns.extend(row.spawn.map(|key| (key, entity)));
    Some(entity)
}

/// Notes each entity that becomes replicated in a step.
pub(super) fn note_replicated(on: On<Add, Replicated>, log: Option<ResMut<StepLog>>) {
    if let Some(mut log) = log {
        log.replicated.push(on.entity);
    }
}
