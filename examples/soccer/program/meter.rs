//! Turns what players see, frame by frame, into figures.

use std::time::Duration;

use rapier3d::math::Vector;
use tickwire::Time;
use tickwire_report::histogram::Histogram;

use crate::ends::{DrawnPiece, View};

/// The ball has reacted to a touch once its drawn velocity, away from the car, grows by this many metres
/// a second from one frame to the next.
const REACTION_SPEED: f32 = 1.0;

/// A touch to which the ball has not reacted in this time was a miss on the server.
const LONGEST_REACTION: Duration = Duration::from_secs(1);

/// The samples of all players.
pub struct Samples {
    pub frames: u64,
    pub replayed_ticks: u64,
    /// In metres.
    pub corrections: Histogram,
    /// In milliseconds.
    pub reactions: Histogram,
    /// The distance in metres from where another piece is drawn to where the server has it at that moment.
    pub errors: Histogram,
    pub largest_jump: f32,
}

impl Samples {
    pub fn new() -> Self {
        let [corrections, reactions, errors] = [1e-5, 0.01, 1e-5].map(Histogram::new);
        Self { frames: 0, replayed_ticks: 0, corrections, reactions, errors, largest_jump: 0.0 }
    }
}

/// Compares each of one player's frames with the one before.
#[derive(Default)]
pub struct Meter {
    last_frame: Option<(Time, Vec<DrawnPiece>)>,
    replayed_ticks: u64,
    ball_velocity: Vector,
    /// When the car hit the ball, and in which direction, until the ball reacts.
    touch: Option<(Time, Vector)>,
}

impl Meter {
    pub fn measure(&mut self, now: Time, view: &View, samples: &mut Samples) {
        samples.frames += 1;
        samples.replayed_ticks += view.replayed_ticks.saturating_sub(self.replayed_ticks);
        self.replayed_ticks = view.replayed_ticks;
        let last_frame = self.last_frame.replace((now, view.pieces.clone()));
        let Some((last_time, last_pieces)) = last_frame.filter(|_| !view.is_kick_off) else {
            (self.touch, self.ball_velocity) = (None, Vector::ZERO);
            return;
        };

        if let Some([before, after]) = view.correction {
            samples.corrections.record(before.distance(after).into());
        }
        for drawn in &view.pieces {
            let Some(last) = last_pieces.iter().find(|it| it.actor == drawn.actor) else {
                continue;
            };
            let moved = drawn.position - last.position;
            samples.largest_jump = samples.largest_jump.max(moved.distance(drawn.motion));
            if drawn.piece.is_ball() {
                let velocity = moved / now.since(last_time).as_secs_f32();
                self.time_reaction(now, view, (drawn.position, velocity), &mut samples.reactions);
            }
        }
    }

    fn time_reaction(
        &mut self,
        now: Time,
        view: &View,
        (ball, velocity): (Vector, Vector),
        reactions: &mut Histogram,
    ) {
        let change = velocity - std::mem::replace(&mut self.ball_velocity, velocity);
        self.touch.take_if(|(time, _)| now.since(*time) > LONGEST_REACTION);
        if let Some(car) = view.pieces.iter().find(|it| it.is_own && view.has_touched) {
            // Along the floor, so that a bounce is not taken for the reaction.
            self.touch.get_or_insert((now, (ball - car.position).with_y(0.0).normalize_or_zero()));
        }
        if let Some((time, _)) = self.touch.take_if(|(_, away)| change.dot(*away) >= REACTION_SPEED)
        {
            reactions.record(now.since(time).as_secs_f64() * 1000.0);
        }
    }
}
