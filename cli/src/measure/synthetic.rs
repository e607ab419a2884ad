//! A small made-up trace, for trying the program without a recording.

use std::{f64::consts::TAU, fmt::Write};

use fastrand::Rng;

const PLAYERS: usize = 16;
const SECONDS: f64 = 60.0;

/// In metres, and metres per second.
const ARENA_RADIUS: f64 = 40.0;
const RUN_SPEED: f64 = 6.0;
const JUMP_SPEED: f64 = 4.2;
const GRAVITY: f64 = 9.8;

#[derive(Default)]
struct Player {
    position: [f64; 3],
    velocity: [f64; 3],
    /// Where it wants to go, in radians, and how fast.
    heading: f64,
    speed: f64,
    yaw: f64,
    health: i32,
}

/// A minute of players who run, stop, turn, jump and get hurt, in metres with y up.
pub fn csv(tick_rate: f64, seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut players: Vec<_> = (0..PLAYERS).map(|_| Player::new(&mut random)).collect();
    let mut csv = String::from("tick,id,x,y,z,vx,vy,vz,yaw,health\n");
    for tick in 0..(SECONDS * tick_rate) as u64 {
        for (id, player) in players.iter_mut().enumerate() {
            player.step(1.0 / tick_rate, &mut random);
            let Player { position: [x, y, z], velocity: [vx, vy, vz], yaw, health, .. } = player;
            let yaw = yaw.to_degrees().rem_euclid(360.0);
            writeln!(
                csv,
                "{tick},{id},{x:.4},{y:.4},{z:.4},{vx:.4},{vy:.4},{vz:.4},{yaw:.2},{health}"
            )
            .expect("a string takes any text");
        }
    }
    csv
}

impl Player {
    fn new(random: &mut Rng) -> Self {
        let position = [1.0, 0.0, 1.0].map(|used| used * (random.f64() - 0.5) * ARENA_RADIUS);
        Self { position, health: 100, ..Self::default() }
    }

    fn step(&mut self, seconds: f64, random: &mut Rng) {
        let mut happens = |per_second: f64| random.f64() < per_second * seconds;
        let (changes_mind, stops, jumps, is_hit) =
            (happens(0.7), happens(0.15), happens(0.2), happens(0.1));
        let [x, y, z] = self.position;
        if changes_mind {
            let strayed = x.hypot(z) > ARENA_RADIUS;
            (self.heading, self.speed) =
                (if strayed { (-z).atan2(-x) } else { random.f64() * TAU }, RUN_SPEED);
        } else if stops {
            self.speed = 0.0;
        }
        if is_hit {
            self.health = (self.health - random.i32(5..40) - 1).rem_euclid(100) + 1;
        }

        let response = (8.0 * seconds).min(1.0);
        let off_course = (self.heading - self.yaw + TAU / 2.0).rem_euclid(TAU) - TAU / 2.0;
        self.yaw += (off_course + (random.f64() - 0.5) * 0.02 * self.speed) * response;
        self.velocity[0] += (self.heading.cos() * self.speed - self.velocity[0]) * response;
        self.velocity[2] += (self.heading.sin() * self.speed - self.velocity[2]) * response;
        self.velocity[1] = if y > 0.0 {
            self.velocity[1] - GRAVITY * seconds
        } else {
            f64::from(jumps) * JUMP_SPEED
        };
        for (position, velocity) in self.position.iter_mut().zip(self.velocity) {
            *position += velocity * seconds;
        }
        self.position[1] = self.position[1].max(0.0);
    }
}
