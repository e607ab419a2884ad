//! A driver that chases the ball, and now and then rams an opponent.

use std::ops::Range;

use fastrand::Rng;
use rapier3d::math::Vector;

use crate::{
    driving::Controls,
    piece::{BALL_RADIUS, Kind, Piece},
    pitch,
};

/// For how many ticks a bot keeps to a plan.
const PLAN_TICKS: Range<u32> = 45..150;

/// A bot that has hardly moved for this many ticks backs off.
const STUCK_TICKS: u32 = 45;

#[derive(Clone, Copy, Debug)]
enum Plan {
    /// Hit the ball toward the goal.
    Attack,
    /// Get between the ball and the own goal.
    Defend,
    /// Drive into this car.
    Ram(Kind),
    /// Reverse out of a jam.
    BackOff,
}

/// Drives one car, on the server or on a client. It steers anew in every tick, as a player with a stick
/// does, and the others cannot know its plans.
#[derive(Clone, Debug)]
pub struct Bot {
    random: Rng,
    plan: Plan,
    ticks_left: u32,
    slow_ticks: u32,
}

impl Bot {
    /// A bot whose choices follow from the seed.
    pub fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), plan: Plan::Attack, ticks_left: 0, slow_ticks: 0 }
    }

    /// The controls of `car` for one tick, among these pieces.
    pub fn drive(&mut self, car: &Piece, pieces: &[Piece]) -> Controls {
        let (Some(team), Some(ball)) = (car.team(), pieces.iter().find(|it| it.is_ball())) else {
            return Controls::default();
        };
        self.update_plan(car, pieces);

        let here = on_floor(car.position);
        // Where a piece will be when the car gets there, roughly.
        let ahead_of = |piece: &Piece| {
            let seconds = (here.distance(on_floor(piece.position)) / 20.0).min(0.7);
            on_floor(piece.position) + on_floor(piece.velocity) * seconds
        };
        let (goal, ball_spot) = (Vector::X * team.direction() * pitch::HALF_LENGTH, ahead_of(ball));
        let target = match self.plan {
            Plan::Attack => {
                let run_up = (here.distance(ball_spot) * 0.4).min(6.0);
                ball_spot - (goal - ball_spot).normalize_or_zero() * run_up
            }
            Plan::Defend => ball_spot.lerp(-goal, 0.6),
            Plan::Ram(kind) => pieces.iter().find(|it| it.kind == kind).map_or(ball_spot, ahead_of),
            Plan::BackOff => return Controls { throttle: -1.0, steer: 1.0, ..Controls::default() },
        };

        let (forward, way) = (car.forward(), target - here);
        let angle = way.dot(forward.cross(Vector::Y)).atan2(way.dot(forward));
        let is_under_ball = here.distance(on_floor(ball.position)) < 4.0
            && (BALL_RADIUS + 1.0..5.0).contains(&ball.position[1]);
        Controls {
            // At full speed it would circle a target that is near and to one side.
            throttle: if angle.abs() > 1.0 && way.length() < 10.0 { 0.375 } else { 1.0 },
            steer: (angle * 2.5).clamp(-1.0, 1.0),
            boost: angle.abs() < 0.25,
            jump: is_under_ball && self.random.u8(..10) == 0,
        }
    }

    fn update_plan(&mut self, car: &Piece, pieces: &[Piece]) {
        let is_waiting = *car == Piece { rotation: car.rotation, ..Piece::at_kick_off(car.kind) };
        self.slow_ticks = if car.speed() < 1.5 && !is_waiting { self.slow_ticks + 1 } else { 0 };
        self.ticks_left = self.ticks_left.saturating_sub(1);
        if self.slow_ticks > STUCK_TICKS {
            (self.plan, self.ticks_left, self.slow_ticks) = (Plan::BackOff, STUCK_TICKS / 2, 0);
        } else if self.ticks_left == 0 {
            let opponents = pieces.iter().filter(|it| !it.is_ball() && it.team() != car.team());
            let opponent = self.random.choice(opponents.collect::<Vec<_>>());
            self.plan = match (self.random.u8(..10), opponent) {
                (0..2, Some(opponent)) => Plan::Ram(opponent.kind),
                (2..4, Some(_)) => Plan::Defend,
                _ => Plan::Attack,
            };
            self.ticks_left = self.random.u32(PLAN_TICKS);
        }
    }
}

fn on_floor([x, _, z]: [f32; 3]) -> Vector {
    Vector::new(x, 0.0, z)
}
