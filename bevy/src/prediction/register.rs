//! Adds prediction to an app.

use std::{marker::PhantomData, time::Duration};

use bevy::{ecs::schedule::SingleThreadedExecutor, prelude::*};
use tickwire::{
    Wire,
    movement::{
        Smoother,
        rollback::{Rollback, RollbackClient, RollbackServer},
    },
};

use super::{
    client::{ClientBodies, PredictionStats, predict},
    events::EventTypes,
    host_drawing::{self, DrawnBodies},
    input::{LocalInput, PlayerInput},
    schedule::{Simulation, SimulationTick},
    server::{ServerBodies, simulate},
    step::{ScheduleSimulation, SteppedBodies, note_replicated},
};
use crate::{
    client::end::{ClientEnd, ConnectionEnding, HasClient, is_client},
    messages::rule::{MessageRule, Payload},
    server::{
        end::{Serving, is_server},
        systems::mirror_entities,
    },
    shared::{
        kind::Kinds,
        registry::{open_registry, protocol},
        time::TickwireSystems,
        transform::UnitsPerMetre,
    },
};

/// The settings of prediction. Insert this resource before the app serves or connects. Its lengths are metres.
#[derive(Resource, Clone, Debug)]
pub struct PredictionSettings {
    /// A client predicts the bodies within this distance of its own, and interpolates the rest: 30 by default.
    pub predict_within: f64,
    /// It also predicts those this near to one that it predicts, so a crate keeps what it rests on: 3 by default.
    pub touch_distance: f64,
    /// The most bodies that it predicts, the nearest first: 16 by default, and 128 at most.
    pub max_bodies: usize,
    /// How far it runs ahead at most. On a slower link its inputs are delayed by the rest: 300 ms by default.
    pub max_prediction: Duration,
    /// How long a body takes to catch up with a correction: 200 ms by default. Zero makes it jump.
    pub smoothing_time: Duration,
}

impl Default for PredictionSettings {
    fn default() -> Self {
        let [max_prediction, smoothing_time] = [300, 200].map(Duration::from_millis);
        Self {
            predict_within: 30.0,
            touch_distance: 3.0,
            max_bodies: 16,
            max_prediction,
            smoothing_time,
        }
    }
}

/// Adds prediction. The server and its clients add the same, before they serve or connect.
pub trait AppPredictionExt {
    /// Has the [`Simulation`] schedule step the [bodies](crate::Simulated), with an input of the type `I`.
    ///
    /// `read_input` is a system that returns what the player does. It runs once in each frame of an app that has a
    /// player, so it can use `just_pressed`: a press reaches exactly one tick.
    ///
    /// # Panics
    /// If it has been called before.
    fn add_prediction<I: PlayerInput, M>(
        &mut self,
        read_input: impl IntoSystem<(), I, M>,
    ) -> &mut Self;

    /// Lets the [`Simulation`] schedule [report](crate::TickwireEntityCommands::report) an event that derives `Wire`.
    fn add_simulation_event<E: Payload + Wire>(&mut self) -> &mut Self {
        self.add_simulation_event_with(MessageRule::<E>::new())
    }

    /// The same for an event that holds entities, or has serde's traits. It is always reliable.
    fn add_simulation_event_with<E: Payload, W: Wire + 'static>(
        &mut self,
        rule: MessageRule<E, W>,
    ) -> &mut Self;
}

impl AppPredictionExt for App {
    fn add_prediction<I: PlayerInput, M>(
        &mut self,
        read_input: impl IntoSystem<(), I, M>,
    ) -> &mut Self {
        assert!(
            !self.world().contains_resource::<SimulationTick>(),
            "an app has one prediction, with one type of input"
        );
        open_registry(self).add(|world, protocol| rollback::<I>(world).register(protocol));
        let keep_input = |In(input): In<I>, mut local: ResMut<LocalInput<I>>| local.set(input);
        let on_client = (read_input.pipe(keep_input), predict::<I>).chain().run_if(is_client);
        let on_host = host_drawing::draw::<I>.run_if(is_server).run_if(is_client);
        self.init_resource::<PredictionSettings>()
            .init_resource::<PredictionStats>()
            .init_resource::<SimulationTick>()
            .init_resource::<EventTypes>()
            .init_resource::<LocalInput<I>>()
            .init_resource::<SteppedBodies>()
            .init_resource::<DrawnBodies>()
            // A replay runs the schedule many times in a frame, on few entities. Waking threads would cost more.
            .edit_schedule(Simulation, |schedule| {
                _ = schedule.set_executor(SingleThreadedExecutor::new())
            })
            .add_systems(First, host_drawing::restore)
            .add_systems(
                FixedLast,
                (mirror_entities, simulate::<I>).chain().in_set(TickwireSystems::Simulate),
            )
            .add_systems(RunFixedMainLoop, on_client.in_set(TickwireSystems::Simulate))
            .add_systems(
                RunFixedMainLoop,
                on_host.in_set(RunFixedMainLoopSystems::AfterFixedMainLoop),
            )
            .add_observer(note_replicated)
            .add_observer(|_: On<Add, Serving>, mut commands: Commands| {
                commands.queue(start_server::<I>)
            })
            .add_observer(|_: On<Add, HasClient>, mut commands: Commands| {
                commands.queue(start_client::<I>)
            })
            .add_observer(|_: On<Remove, Serving>, mut commands: Commands| {
                commands.remove_resource::<ServerBodies<I>>()
            })
            .add_observer(|_: On<ConnectionEnding>, mut commands: Commands| {
                commands.queue(stop_client::<I>)
            })
    }

    fn add_simulation_event_with<E: Payload, W: Wire + 'static>(
        &mut self,
        rule: MessageRule<E, W>,
    ) -> &mut Self {
        rule.check();
        open_registry(self);
        self.world_mut().get_resource_or_init::<EventTypes>().add(rule);
        self
    }
}

fn rollback<I: PlayerInput>(world: &World) -> Rollback<ScheduleSimulation<I>> {
    let (settings, &UnitsPerMetre(metre)) =
        (world.resource::<PredictionSettings>(), world.resource());
    let smoother = match settings.smoothing_time {
        Duration::ZERO => Smoother::new(tickwire::movement::SmootherMode::Disabled),
        time => Smoother::default()
            .time(time)
            .max_speed(5.0 * metre)
            .max_lag(10.0 * metre)
            .snap_distance(10.0 * metre),
    };
    let (kinds, events) =
        (world.resource::<Kinds>().clone(), world.resource::<EventTypes>().clone());
    Rollback::new(ScheduleSimulation { kinds, events, input: PhantomData })
        .predict_within(settings.predict_within * metre)
        .touch_distance(settings.touch_distance * metre)
        .max_bodies(settings.max_bodies)
        .max_prediction(settings.max_prediction)
        .smooth_corrections(smoother)
}

fn start_server<I: PlayerInput>(world: &mut World) -> Result {
    let rollback =
        RollbackServer::new(&rollback::<I>(world), &protocol(world)?)?.keep_despawned_actors();
    world.insert_resource(ServerBodies { rollback, entities: default() });
    Ok(())
}

fn start_client<I: PlayerInput>(world: &mut World) -> Result {
    let (mut rollback, protocol) = (rollback::<I>(world), protocol(world)?);
    let Some(end) = world.get_non_send_mut::<ClientEnd>() else { return Ok(()) };
    // A capture is drawn as it was recorded.
    if end.client().is_closed() {
        return Ok(());
    }
    // A listen server's own inputs are never lost, and late by a frame at most.
    if end.replicas.is_none() {
        rollback = rollback.input_margin(Duration::ZERO);
    }
    world.insert_resource(ClientBodies::new(RollbackClient::new(&rollback, &protocol)?));
    Ok(())
}

fn stop_client<I: PlayerInput>(world: &mut World) {
    if let Some(bodies) = world.remove_resource::<ClientBodies<I>>() {
        bodies.end(world);
    }
}
