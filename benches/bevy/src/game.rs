//! The game that every library replicates: entities with a `Transform` and a little else.

use std::f32::consts::TAU;

use bevy::prelude::*;
use bevy_tickwire::Replicate;
use fastrand::Rng;
use serde::{Deserialize, Serialize};

pub const TICK_RATE: f64 = 30.0;

/// The side of the square that the entities stay in, in metres.
const SIDE: f32 = 200.0;

/// Says which entity is which, for the comparison at the end. It never changes.
#[derive(Component, Replicate, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
pub struct Serial(#[wire(varint)] pub u32);

#[derive(Component, Replicate, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
pub struct Health(#[wire(range = 0..=100)] pub u8);

#[derive(Clone, Copy)]
pub enum Motion {
    /// Upright on the ground at 6 m/s, with a turn now and then, as in the scenes of `benches/peers`.
    Running,
    /// Thrown, spinning about any axis, and thrown anew at each bounce.
    Tumbling,
}

/// How many entities there are, how many of them move, and how.
pub type Population = (u32, u32, Motion);

/// What the server alone knows of an entity that moves.
#[derive(Component)]
pub struct Mover {
    motion: Motion,
    velocity: Vec3,
    /// In radians a second.
    spin: Vec3,
    heading: f32,
}

/// The game moves while this exists.
#[derive(Resource)]
pub struct Playing(pub Rng);

/// Spawns the entities, each with the library's `marker`. The first so many move.
pub fn spawn<B: Bundle>(
    world: &mut World,
    (entities, movers, motion): Population,
    marker: impl Fn() -> B,
) {
    let mut random = Rng::with_seed(1);
    for serial in 0..entities {
        let ([x, z], heading) = ([(); 2].map(|()| (random.f32() - 0.5) * SIDE), random.f32() * TAU);
        let transform =
            Transform::from_xyz(x, 0.0, z).with_rotation(Quat::from_rotation_y(-heading));
        let mut entity = world.spawn((marker(), Serial(serial), Health(100), transform));
        if serial < movers {
            entity.insert(Mover { motion, velocity: Vec3::ZERO, spin: Vec3::ZERO, heading });
        }
    }
}

pub fn step(
    mut movers: Query<(&mut Mover, &mut Transform, &mut Health)>,
    mut playing: If<ResMut<Playing>>,
) {
    let (random, seconds) = (&mut playing.0.0, TICK_RATE.recip() as f32);
    for (mut mover, mut transform, mut health) in &mut movers {
        let Vec3 { x, y, z } = transform.translation;
        if x.abs().max(z.abs()) > SIDE / 2.0 {
            mover.heading = (-z).atan2(-x);
        } else if random.f32() < 0.05 {
            mover.heading += (random.f32() - 0.5) * 3.0;
        }
        let wanted = Vec3::new(mover.heading.cos(), 0.0, mover.heading.sin()) * 6.0;
        match mover.motion {
            Motion::Running => {
                mover.velocity = mover.velocity.lerp(wanted, 0.25);
                transform.rotation = Quat::from_rotation_y(-mover.heading);
            }
            Motion::Tumbling if y <= 0.0 => {
                mover.velocity = wanted.with_y(2.0 + 6.0 * random.f32());
                mover.spin = Vec3::from([(); 3].map(|()| (random.f32() - 0.5) * 10.0));
            }
            Motion::Tumbling => {
                mover.velocity.y -= 9.8 * seconds;
                transform.rotation =
                    (Quat::from_scaled_axis(mover.spin * seconds) * transform.rotation).normalize();
            }
        }
        transform.translation += mover.velocity * seconds;
        if random.f32() < 0.003 {
            health.0 = random.u8(1..=100);
        }
    }
}

/// The entities of a world, in the order of their serials.
pub fn picture(world: &mut World) -> Vec<(Serial, Health, Transform)> {
    let mut entities: Vec<_> = world
        .query::<(&Serial, &Health, &Transform)>()
        .iter(world)
        .map(|(a, b, c)| (*a, *b, *c))
        .collect();
    entities.sort_by_key(|(serial, ..)| serial.0);
    entities
}

/// Whether a client has the server's entities, to a millimetre, and to a milliradian in each rotation.
pub fn agrees(
    server: &[(Serial, Health, Transform)],
    client: &[(Serial, Health, Transform)],
) -> bool {
    let is_near = |one: &Transform, other: &Transform| {
        let turned = |axis: Vec3| (one.rotation * axis).distance(other.rotation * axis);
        one.translation.distance(other.translation) <= 0.001
            && turned(Vec3::X).max(turned(Vec3::Y)) <= 0.001
            && one.scale == other.scale
    };
    server.len() == client.len()
        && server
            .iter()
            .zip(client)
            .all(|(one, other)| (one.0, one.1) == (other.0, other.1) && is_near(&one.2, &other.2))
}
