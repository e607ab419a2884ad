//! The actor of the scenes, in metres with y up.

use std::f32::consts::TAU;

use fastrand::Rng;
use tickwire::Replicate;

pub const TICK_RATE: f32 = 30.0;

/// The side of the square in a scene without culling.
pub const ARENA_SIDE: f32 = 200.0;

/// The precision that the attributes below give tickwire, for the others to match.
pub const LENGTH_STEP: f32 = 0.01;
pub const YAW_STEP: f32 = TAU / 1024.0;

const RUN_SPEED: f32 = 6.0;
const GRAVITY: f32 = 9.8;

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Body {
    #[wire(position, step = 0.01, rate = velocity)]
    pub position: [f32; 3],
    #[wire(step = 0.01)]
    pub velocity: [f32; 3],
    #[wire(angle, bits = 10)]
    pub yaw: f32,
    #[wire(range = 0..=100)]
    pub health: u8,
}

impl Body {
    /// At rest, somewhere on a square of this side around the origin.
    pub fn scattered(side: f32, random: &mut Rng) -> Self {
        let [x, z] = [(); 2].map(|()| (random.f32() - 0.5) * side);
        Self { position: [x, 0.0, z], velocity: [0.0; 3], yaw: random.f32() * TAU, health: 100 }
    }

    /// A tick of running, with a turn now and then. It turns back at the square's edge.
    pub fn run(&mut self, side: f32, random: &mut Rng) {
        let [x, _, z] = self.position;
        if x.abs().max(z.abs()) > side / 2.0 {
            self.yaw = (-z).atan2(-x).rem_euclid(TAU);
        } else if random.f32() < 0.05 {
            self.yaw = (self.yaw + (random.f32() - 0.5) * 3.0).rem_euclid(TAU);
        }
        if random.f32() < 0.003 {
            self.health = random.u8(1..=100);
        }
        let wanted = [self.yaw.cos(), 0.0, self.yaw.sin()].map(|part| part * RUN_SPEED);
        for (axis, wanted) in wanted.into_iter().enumerate() {
            self.velocity[axis] += (wanted - self.velocity[axis]) / 4.0;
            self.position[axis] += self.velocity[axis] / TICK_RATE;
        }
    }

    /// A projectile that leaves this body in the direction that it faces, aimed slightly upward.
    pub fn launch(&self, speed: f32) -> Self {
        let [x, y, z] = self.position;
        let velocity = [self.yaw.cos(), 0.05, self.yaw.sin()].map(|part| part * speed);
        Self { position: [x, y + 1.5, z], velocity, ..*self }
    }

    /// A tick of a projectile's flight.
    pub fn fly(&mut self) {
        self.velocity[1] -= GRAVITY / TICK_RATE;
        (0..3).for_each(|axis| self.position[axis] += self.velocity[axis] / TICK_RATE);
    }

    pub fn distance(&self, other: &Self) -> f32 {
        (0..3).map(|axis| (self.position[axis] - other.position[axis]).powi(2)).sum::<f32>().sqrt()
    }

    /// Whether `copy` is within half a step of this, and the rounding of an `f32`.
    pub fn matches(&self, copy: &Self) -> bool {
        let near = |source: [f32; 3], copy: [f32; 3]| {
            source.into_iter().zip(copy).all(|(source, copy)| {
                (source - copy).abs() <= LENGTH_STEP * 0.501 + source.abs() * 2.0 * f32::EPSILON
            })
        };
        let turn = (self.yaw - copy.yaw).rem_euclid(TAU);
        near(self.position, copy.position)
            && near(self.velocity, copy.velocity)
            && turn.min(TAU - turn) <= YAW_STEP * 0.501
            && self.health == copy.health
    }
}
