//! A hand on a mouse: it reacts late, lags in a turn, wavers, and lies still when it can.

use std::f64::consts::{PI, TAU};

use fastrand::Rng;
use glam::{DVec2, DVec3, Vec3Swizzles, dvec2};

/// Nearer than this to where it means to look, in radians, a relaxed hand stops.
const GOOD_ENOUGH: f64 = 0.12;

/// Angles are a yaw and a pitch, in radians.
pub struct Aim {
    pub angles: DVec2,
    /// In radians a second.
    speed: DVec2,
    /// How far off its idea of the right direction is.
    waver: DVec2,
    /// The seconds until it reacts to a change of mind.
    delay: f64,
    /// How many times its error it turns in a second.
    keenness: f64,
    /// The usual size of `waver`.
    unsteadiness: f64,
}

impl Aim {
    pub fn new(random: &mut Rng) -> Self {
        Self {
            angles: dvec2(random.f64() * TAU, 0.0),
            speed: DVec2::ZERO,
            waver: DVec2::ZERO,
            delay: 0.0,
            keenness: 6.0 + 4.0 * random.f64(),
            unsteadiness: 0.01 + 0.02 * random.f64(),
        }
    }

    pub fn hesitate(&mut self, random: &mut Rng) {
        self.delay = 0.12 + 0.2 * random.f64();
    }

    /// Turns toward `wanted` for `step` seconds, and returns by what angle it is still off.
    pub fn follow(&mut self, wanted: DVec2, is_tense: bool, step: f64, random: &mut Rng) -> f64 {
        let noise = dvec2(random.f64() - 0.5, 0.5 * (random.f64() - 0.5));
        self.waver += noise * self.unsteadiness * 8.0 * step.sqrt() - self.waver * 3.0 * step;
        self.delay -= step;

        let off = wanted - self.angles;
        let off = dvec2((off.x + PI).rem_euclid(TAU) - PI, off.y);
        let is_resting = self.delay > 0.0 || (!is_tense && off.length() < GOOD_ENOUGH);
        let urge = if is_resting { DVec2::ZERO } else { (off + self.waver) * self.keenness };
        self.speed = self.speed.lerp(urge.clamp_length_max(9.0), 1.0 - (-20.0 * step).exp());
        self.angles += self.speed * step;
        off.length()
    }
}

/// The angles that look along `direction`. A yaw of zero looks along negative Z.
pub fn angles_of(direction: DVec3) -> DVec2 {
    dvec2((-direction.x).atan2(-direction.z), direction.y.atan2(direction.xz().length()))
}
