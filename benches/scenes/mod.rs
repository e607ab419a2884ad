//! Generated worlds that the benchmarks replicate, in metres with y up.

use std::f32::consts::TAU;

use fastrand::Rng;
use tickwire::prelude::*;

const TICK_RATE: f32 = 30.0;

/// Half a step, and room for the rounding of an `f32`.
const LENGTH_BOUND: f32 = 0.005 + 1e-4;
const YAW_BOUND: f32 = TAU / 2048.0 + 1e-5;

#[derive(Replicate, Clone, Debug, Default)]
pub struct Body {
    #[wire(position, step = 0.01, rate = velocity)]
    position: [f32; 3],
    #[wire(step = 0.01)]
    velocity: [f32; 3],
    #[wire(angle, bits = 10)]
    yaw: f32,
    #[wire(range = 0..=100)]
    health: u8,
}

pub struct Scene {
    pub name: &'static str,
    pub actors: usize,
    /// How many of them move.
    pub movers: usize,
    /// The chance that a mover is replaced by a new actor in a tick.
    turnover: f32,
    accelerate: fn(&mut Body, &mut Rng),
}

pub const SCENES: [Scene; 5] = [
    Scene { name: "runners", actors: 64, movers: 64, turnover: 0.0, accelerate: run },
    Scene { name: "crowd", actors: 1000, movers: 1000, turnover: 0.0, accelerate: run },
    Scene { name: "mostly_idle", actors: 5000, movers: 50, turnover: 0.0, accelerate: run },
    Scene { name: "projectiles", actors: 200, movers: 200, turnover: 0.03, accelerate: fall },
    Scene { name: "noise", actors: 64, movers: 64, turnover: 0.0, accelerate: shake },
];

fn run(body: &mut Body, random: &mut Rng) {
    if random.f32() < 0.05 {
        body.yaw = (body.yaw + spread(random, 1.5)).rem_euclid(TAU);
    }
    if random.f32() < 0.003 {
        body.health = random.u8(1..=100);
    }
    let wanted = [6.0 * body.yaw.cos(), 0.0, 6.0 * body.yaw.sin()];
    for (velocity, wanted) in body.velocity.iter_mut().zip(wanted) {
        *velocity += (wanted - *velocity) / 4.0;
    }
}

fn fall(body: &mut Body, _: &mut Rng) {
    body.velocity[1] -= 9.8 / TICK_RATE;
}

/// The worst case: nothing here can be predicted.
fn shake(body: &mut Body, random: &mut Rng) {
    (body.velocity, body.yaw) = ([(); 3].map(|()| spread(random, 20.0)), random.f32() * TAU);
}

fn spread(random: &mut Rng, reach: f32) -> f32 {
    (random.f32() * 2.0 - 1.0) * reach
}

pub fn protocol() -> Protocol {
    Protocol::builder().tick_rate(TICK_RATE).actor::<Body>().build().unwrap()
}

/// A scene that is under way on a server.
pub struct Play<'a> {
    scene: &'a Scene,
    actors: Vec<Actor<Body>>,
    random: Rng,
}

impl<'a> Play<'a> {
    pub fn start(scene: &'a Scene, server: &mut Server) -> Self {
        let mut random = Rng::with_seed(1);
        let actors = (0..scene.actors).map(|_| spawn(server, &mut random)).collect();
        Self { scene, actors, random }
    }

    pub fn step(&mut self, server: &mut Server) {
        for actor in &mut self.actors[..self.scene.movers] {
            if self.random.f32() < self.scene.turnover {
                server.despawn(*actor).unwrap();
                *actor = spawn(server, &mut self.random);
            }
            let body = server.get_mut(*actor).unwrap();
            (self.scene.accelerate)(body, &mut self.random);
            for (position, velocity) in body.position.iter_mut().zip(body.velocity) {
                *position += velocity / TICK_RATE;
            }
        }
    }

    /// The actors and their values, as they are now.
    pub fn source(&self, server: &Server) -> Vec<(Actor<Body>, Body)> {
        self.actors.iter().map(|&actor| (actor, server.get(actor).unwrap().clone())).collect()
    }
}

fn spawn(server: &mut Server, random: &mut Rng) -> Actor<Body> {
    let body = Body {
        position: [spread(random, 100.0), 0.0, spread(random, 100.0)],
        velocity: [(); 3].map(|()| spread(random, 10.0)),
        yaw: random.f32() * TAU,
        health: 100,
    };
    server.spawn(body).unwrap()
}

/// Panics unless `shown` is within the quantisers' bounds of `source`.
pub fn check(source: &Body, shown: &Body) {
    let near = |a: [f32; 3], b: [f32; 3]| {
        (0..3).all(|at| (a[at] - b[at]).abs() <= LENGTH_BOUND + a[at].abs() * f32::EPSILON)
    };
    let turn = (source.yaw - shown.yaw).rem_euclid(TAU);
    assert!(
        near(source.position, shown.position)
            && near(source.velocity, shown.velocity)
            && turn.min(TAU - turn) <= YAW_BOUND
            && source.health == shown.health,
        "the client has {shown:?} for {source:?}"
    );
}
