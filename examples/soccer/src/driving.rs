//! How a car answers its controls. It has no wheels: it is an upright box whose velocity is steered.

use rapier3d::math::Vector;
use tickwire::prelude::*;

use crate::piece::{CAR_HALF_SIZE, FULL_BOOST, Piece};

/// A full tank lasts two seconds, and fills again in ten.
const BOOST_PER_TICK: u16 = 5;

/// In metres a second.
const TOP_SPEED: f32 = 15.0;
const BOOSTED_SPEED: f32 = 23.0;
const JUMP_SPEED: f32 = 8.0;

/// In metres a second, each second.
const ENGINE: f32 = 16.0;
const BOOSTER: f32 = 24.0;
const BRAKES: f32 = 32.0;
const ROLLING_DRAG: f32 = 7.0;
const GRIP: f32 = 60.0;
const BALL_DRAG: f32 = 0.6;

/// The fastest turn in radians a second, and how much of that is gained in a second.
const TURN_RATE: f32 = 2.6;
const TURN_RESPONSE: f32 = 20.0;

/// What a player does in one tick.
#[derive(Wire, Clone, Copy, Debug, Default, PartialEq)]
pub struct Controls {
    /// 1 is forward, and -1 brakes and then reverses.
    #[wire(range = -1..=1, step = 0.125)]
    pub throttle: f32,
    /// 1 is right, and -1 left.
    #[wire(range = -1..=1, step = 0.125)]
    pub steer: f32,
    /// Whether the boost button is down.
    pub boost: bool,
    /// Whether the jump button has been pressed since the last tick.
    pub jump: bool,
}

/// Changes a car's velocity and spin by one tick of driving.
pub(crate) fn drive(car: &mut Piece, controls: Controls, seconds: f32) {
    let (forward, velocity) = (car.forward(), Vector::from(car.velocity));
    let right = forward.cross(Vector::Y);
    let (mut ahead, mut sideways, mut up) =
        (velocity.dot(forward), velocity.dot(right), velocity.y);
    let is_on_floor = car.position[1] < CAR_HALF_SIZE[1] + 0.05;

    if controls.boost && car.boost >= BOOST_PER_TICK {
        car.boost -= BOOST_PER_TICK;
        ahead = approach(ahead, BOOSTED_SPEED, BOOSTER * seconds);
    } else if is_on_floor {
        let wanted = controls.throttle * TOP_SPEED;
        let rate = match wanted * ahead {
            ..0.0 => BRAKES,
            _ if wanted.abs() > ahead.abs() => ENGINE,
            _ => ROLLING_DRAG,
        };
        ahead = approach(ahead, wanted, rate * seconds);
    }
    if !controls.boost {
        car.boost = FULL_BOOST.min(car.boost + 1);
    }
    if is_on_floor {
        sideways = approach(sideways, 0.0, GRIP * seconds);
        up = if controls.jump { JUMP_SPEED } else { up };
    }
    car.velocity = (forward * ahead + right * sideways + Vector::Y * up).into();

    // A car turns even at a standstill, so that a player is never stuck against a wall.
    let is_reversing = ahead < -0.5 && controls.throttle <= 0.0;
    let turn = controls.steer * if is_reversing { TURN_RATE } else { -TURN_RATE };
    car.spin[1] = approach(car.spin[1], turn, TURN_RESPONSE * seconds);
}

/// Slows the ball by a fixed amount. Damping alone would never stop it: once that takes less than half a
/// step of the velocity in a tick, the rounding gives it back.
pub(crate) fn slow_down(ball: &mut Piece, seconds: f32) {
    for motion in [&mut ball.velocity, &mut ball.spin] {
        *motion = Vector::from(*motion).move_towards(Vector::ZERO, BALL_DRAG * seconds).into();
    }
}

fn approach(value: f32, target: f32, most: f32) -> f32 {
    value + (target - value).clamp(-most, most)
}
