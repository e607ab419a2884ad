//! The [`Simulation`] schedule, and what its systems can ask about the step that they are in.

use std::time::Duration;

use bevy::{
    ecs::{entity_disabling::DefaultQueryFilters, schedule::ScheduleLabel},
    prelude::*,
};
use tickwire::{Tick, movement::BodyKey};

use crate::shared::markers::Interpolated;

/// The schedule that moves the [bodies](crate::Simulated) by one tick. The server runs it once in each tick. A client
/// runs it ahead of the server on the bodies near its own, and again from the server's state whenever that differs.
///
/// So its systems must depend only on the bodies' replicated components and inputs, on `Time`, and on what is the same
/// on every end, such as the level. They should change nothing but bodies. For anything else, have them
/// [report an event](crate::TickwireEntityCommands::report).
#[derive(ScheduleLabel, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Simulation;

/// Runs just before each run of [`Simulation`], to work out what follows from the bodies' components and inputs.
#[derive(ScheduleLabel, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct BeforeSimulation;

/// The tick that the [`Simulation`] schedule is stepping, or has stepped last.
#[derive(Resource, Clone, Copy, Debug, Default, Deref)]
pub struct SimulationTick(pub Tick);

/// Puts the bodies in the same order on every end, which a query does not. A system whose result depends on the order
/// should sort by this, with `query.iter().sort::<&BodyOrder>()`.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[component(immutable)]
pub struct BodyOrder(pub(crate) BodyKey);

/// Runs the schedule once, with `Time` at the end of `tick`.
pub(super) fn run_simulation(world: &mut World, tick: Tick, duration: Duration) {
    let mut time = Time::<()>::default();
    time.advance_to(duration.mul_f64(tick.get().saturating_sub(1) as f64));
    time.advance_by(duration);
    let outer = std::mem::replace(&mut *world.resource_mut::<Time>(), time);
    world.insert_resource(SimulationTick(tick));
    for label in [BeforeSimulation.intern(), Simulation.intern()] {
        // A schedule without systems may not exist.
        _ = world.try_schedule_scope(label, |world, schedule| {
            if schedule.is_changed() {
                initialize_for_stepped_bodies(world, schedule);
            }
            schedule.run(world);
        });
    }
    *world.resource_mut::<Time>() = outer;
}

/// A query takes Bevy's default filters when its system is initialised. So these systems, and no others, get one that
/// passes over the [`Interpolated`] bodies.
fn initialize_for_stepped_bodies(world: &mut World, schedule: &mut Schedule) {
    let (interpolated, mut filters) =
        (world.register_component::<Interpolated>(), DefaultQueryFilters::empty());
    let usual = world.resource::<DefaultQueryFilters>().disabling_ids();
    usual
        .chain([interpolated])
        .for_each(|component| filters.register_disabling_component(component));
    let usual = std::mem::replace(&mut *world.resource_mut::<DefaultQueryFilters>(), filters);
    // Running the schedule finds the same error again, and explains it.
    _ = schedule.initialize(world);
    *world.resource_mut::<DefaultQueryFilters>() = usual;
}
