//! A model of human aim: it reacts late, lags in a turn, wobbles, and stops when it is close enough.

use std::f64::consts::{PI, TAU};

use fastrand::Rng;
use glam::{DVec2, DVec3, Vec3Swizzles, dvec2};

/// Outside a fight, the aim stops turning within this many radians of its target.
const DEAD_ZONE: f64 = 0.12;

/// Where a bot looks. Each pair of angles is a yaw and a pitch, in radians.
pub struct Aim {
    pub angles: DVec2,
    /// How fast the aim turns, in radians a second.
    speed: DVec2,
    /// A random offset from the wanted direction, which drifts.
    wobble: DVec2,
    /// The seconds until the aim reacts to a new target.
    delay: f64,
    /// The turning speed for each radian of error, per second.
    gain: f64,
    /// The usual size of `wobble`.
    wobble_size: f64,
}

impl Aim {
    pub fn new(random: &mut Rng) -> Self {
        Self {
            angles: dvec2(random.f64() * TAU, 0.0),
            speed: DVec2::ZERO,
            wobble: DVec2::ZERO,
            delay: 0.0,
            gain: 6.0 + 4.0 * random.f64(),
            wobble_size: 0.01 + 0.02 * random.f64(),
        }
    }

    pub fn hesitate(&mut self, random: &mut Rng) {
        self.delay = 0.12 + 0.2 * random.f64();
    }

    /// Turns toward `wanted` for `step` seconds, and returns by what angle it is still off.
    pub fn follow(&mut self, wanted: DVec2, is_fighting: bool, step: f64, random: &mut Rng) -> f64 {
        let noise = dvec2(random.f64() - 0.5, 0.5 * (random.f64() - 0.5));
        self.wobble += noise * self.wobble_size * 8.0 * step.sqrt() - self.wobble * 3.0 * step;
        self.delay -= step;

        let off = wanted - self.angles;
        let off = dvec2((off.x + PI).rem_euclid(TAU) - PI, off.y);
        let is_resting = self.delay > 0.0 || (!is_fighting && off.length() < DEAD_ZONE);
        let wanted_speed = if is_resting { DVec2::ZERO } else { (off + self.wobble) * self.gain };
        self.speed =
            self.speed.lerp(wanted_speed.clamp_length_max(9.0), 1.0 - (-20.0 * step).exp());
        self.angles += self.speed * step;
        off.length()
    }
}

/// The angles that look along `direction`. A yaw of zero looks along negative Z.
pub fn angles_of(direction: DVec3) -> DVec2 {
    dvec2((-direction.x).atan2(-direction.z), direction.y.atan2(direction.xz().length()))
}
