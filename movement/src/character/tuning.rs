//! Speeds and rates, and how they change a velocity.

use crate::vector::Vector;

/// The speeds and rates of movement, in the game's unit of length and in seconds. A game may change
/// them for one step, through [`Step::tuning_mut`](super::Step::tuning_mut).
///
/// Each lies in `0..=1e6`. The defaults below are in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tuning {
    /// The top speed on the ground, which air control does not exceed either: 6.
    pub walk_speed: f64,
    /// The same when crouched: 3.
    pub crouch_speed: f64,
    /// The top speed in flight: 6.
    pub fly_speed: f64,
    /// At full stick: 20.48.
    pub acceleration: f64,
    /// The deceleration on the ground or in flight, with no stick or above the top speed: 20.48.
    pub braking: f64,
    /// How fast the velocity on the ground turns to follow the stick, per second: 8.
    pub ground_friction: f64,
    /// The same in flight: 0.15.
    pub flying_friction: f64,
    /// The friction times this also slows a braking character: 2.
    pub braking_friction_factor: f64,
    /// The part of the acceleration that acts in a fall: 0.05.
    pub air_control: f64,
    /// The upward speed at the start of a jump: 4.2.
    pub jump_speed: f64,
    /// The downward acceleration in a fall: 9.8.
    pub gravity: f64,
    /// The speed that gravity does not add to: 40.
    pub terminal_speed: f64,
}

impl Tuning {
    pub(super) const MAX: f64 = 1e6;

    /// The defaults in a world with this many units to a metre.
    pub(super) fn in_units(metre: f64) -> Self {
        Self {
            walk_speed: 6.0 * metre,
            crouch_speed: 3.0 * metre,
            fly_speed: 6.0 * metre,
            acceleration: 20.48 * metre,
            braking: 20.48 * metre,
            ground_friction: 8.0,
            flying_friction: 0.15,
            braking_friction_factor: 2.0,
            air_control: 0.05,
            jump_speed: 4.2 * metre,
            gravity: 9.8 * metre,
            terminal_speed: 40.0 * metre,
        }
    }

    pub(super) fn fields(&mut self) -> [(&'static str, &mut f64); 12] {
        [
            ("walk_speed", &mut self.walk_speed),
            ("crouch_speed", &mut self.crouch_speed),
            ("fly_speed", &mut self.fly_speed),
            ("acceleration", &mut self.acceleration),
            ("braking", &mut self.braking),
            ("ground_friction", &mut self.ground_friction),
            ("flying_friction", &mut self.flying_friction),
            ("braking_friction_factor", &mut self.braking_friction_factor),
            ("air_control", &mut self.air_control),
            ("jump_speed", &mut self.jump_speed),
            ("gravity", &mut self.gravity),
            ("terminal_speed", &mut self.terminal_speed),
        ]
    }

    /// Brings what the game set for one step into range. NaN becomes zero.
    pub(super) fn clamp(&mut self) {
        for (_, value) in self.fields() {
            *value = if *value > 0.0 { value.min(Self::MAX) } else { 0.0 };
        }
    }
}

/// What acts on the velocity in one mode.
pub(super) struct Propulsion {
    pub top_speed: f64,
    pub acceleration: f64,
    pub friction: f64,
    pub braking: f64,
    pub braking_friction: f64,
}

impl Propulsion {
    /// The velocity after `seconds` of `wish`, whose length, at most one, is the analog modifier: it
    /// scales both the acceleration and the top speed.
    pub fn apply(&self, mut velocity: Vector, wish: Vector, seconds: f64) -> Vector {
        let (speed, top_speed) = (velocity.length(), self.top_speed * wish.length());
        let Some(heading) = wish.try_normalize() else {
            return velocity.clamp_length(self.braked(speed, seconds));
        };
        let mut limit = top_speed;
        if speed > top_speed {
            limit = self.braked(speed, seconds).max(top_speed);
            velocity = velocity.clamp_length(limit);
        }
        let turned = heading * velocity.length();
        velocity += (turned - velocity) * (self.friction * seconds).min(1.0);
        (velocity + wish * (self.acceleration * seconds)).clamp_length(limit)
    }

    fn braked(&self, speed: f64, seconds: f64) -> f64 {
        (speed - (speed * self.braking_friction + self.braking) * seconds).max(0.0)
    }
}
