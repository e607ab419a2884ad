//! The game. Its systems know nothing of the network.

use bevy_ecs::prelude::*;
use tickwire::{NetId, Replicate};

/// Marks an entity as replicated, and is its actor's type.
#[derive(Component, Replicate, Clone)]
pub struct Unit;

/// The actor that an entity is, in either world.
#[derive(Component, Clone, Copy)]
pub struct ActorId(pub NetId);

/// An actor is where the first of its subobjects with a `position` field is.
#[derive(Component, Replicate, Clone, Debug, PartialEq)]
pub struct Position(#[wire(position, step = 0.25)] [f32; 2]);

#[derive(Component, Replicate, Clone, Debug, PartialEq)]
pub struct Health(#[wire(range = 0..=100)] u8);

#[derive(Component, Replicate, Clone, Debug, PartialEq)]
pub struct Shield {
    #[wire(range = 0..=15)]
    charge: u8,
}

/// Stays on the server.
#[derive(Component)]
pub struct Velocity([f32; 2]);

/// Adds a unit in every fifth tick.
pub fn recruit(mut commands: Commands, mut ticks: Local<u32>) {
    if ticks.is_multiple_of(5) {
        let velocity = Velocity([0.25 * (*ticks % 4) as f32, 0.5]);
        commands.spawn((Unit, Position([0.0; 2]), velocity, Health(100)));
    }
    *ticks += 1;
}

pub fn walk(mut units: Query<(&mut Position, &Velocity)>) {
    for (mut position, velocity) in &mut units {
        position.0 = [0, 1].map(|axis| position.0[axis] + velocity.0[axis]);
    }
}

/// Wears every unit down. One at half health gets a shield, which goes when it is spent.
pub fn fight(mut commands: Commands, mut units: Query<(Entity, &mut Health, Option<&mut Shield>)>) {
    for (entity, mut health, shield) in &mut units {
        match shield {
            Some(shield) if shield.charge == 0 => _ = commands.entity(entity).remove::<Shield>(),
            Some(mut shield) => shield.charge -= 1,
            None if health.0 == 0 => commands.entity(entity).despawn(),
            None => {
                health.0 -= 2;
                if health.0 == 50 {
                    commands.entity(entity).insert(Shield { charge: 15 });
                }
            }
        }
    }
}
