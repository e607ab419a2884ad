//! The step that moves all cars and the ball by one tick: on the server, in prediction and in a replay.

use rapier3d::math::Vector;
use tickwire::{
    movement::{
        Context,
        rollback::{Body, SharedSimulation},
    },
    prelude::*,
};

use crate::{
    driving::{Controls, drive, slow_down},
    physics::Physics,
    piece::{BALL_RADIUS, Kind, Piece, Team},
    pitch,
};

/// Ticks in a second.
pub const TICK_RATE: u32 = 60;

/// The ticks from a goal until the pieces go back to their places. Every client has heard of the goal by
/// then, so all predict that jump in the same tick.
const CELEBRATION: u64 = 3 * TICK_RATE as u64 / 2;

/// The ticks for which the pieces then stand still.
pub(crate) const COUNTDOWN: u64 = TICK_RATE as u64;

/// What a step reports of a piece, for a sound or a flash.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// This car has hit the ball.
    Touch,
    /// This car and one with a higher number have hit each other.
    Bump,
    /// The ball has crossed a goal line, and this team scores.
    Goal(Team),
}

/// Where a match is between two kick-offs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// A goal has been scored. The cars drive on, but no other counts.
    Celebration,
    /// The pieces stand in their places.
    Countdown,
    /// The ball is in play.
    Play,
}

impl Phase {
    /// The phase at a tick, which the ball among these pieces tells.
    pub fn of<'a>(pieces: impl IntoIterator<Item = &'a Piece>, tick: Tick) -> Self {
        let kick_off = pieces.into_iter().find_map(|piece| match piece.kind {
            Kind::Ball { kick_off } => Some(kick_off),
            Kind::Car { .. } => None,
        });
        match kick_off.unwrap_or(0).saturating_sub(tick.get()) {
            0 => Self::Play,
            1..=COUNTDOWN => Self::Countdown,
            _ => Self::Celebration,
        }
    }
}

/// The rules of the game.
pub struct Soccer;

impl SharedSimulation for Soccer {
    type State = Piece;
    type Input = Controls;
    type Event = Event;
    type World<'a> = Physics;

    fn step(&self, bodies: &mut [Body<Self>], context: &Context<Physics>) {
        let phase = Phase::of(bodies.iter().map(|body| &body.state), context.tick);
        if phase == Phase::Countdown {
            return bodies.iter_mut().for_each(line_up);
        }

        let seconds = context.duration.as_secs_f32();
        for body in bodies.iter_mut() {
            match body.state.kind {
                Kind::Car { .. } => drive(&mut body.state, body.input, seconds),
                Kind::Ball { .. } => slow_down(&mut body.state, seconds),
            }
        }
        let mut pieces: Vec<_> = bodies.iter_mut().map(|body| &mut body.state).collect();
        for [first, second] in context.world.step(&mut pieces, seconds) {
            match [first, second].map(|index| bodies[index].state.is_ball()) {
                [true, _] => bodies[second].events.push(Event::Touch),
                [_, true] => bodies[first].events.push(Event::Touch),
                _ => bodies[first].events.push(Event::Bump),
            }
        }
        if phase == Phase::Play {
            bodies.iter_mut().for_each(|body| check_for_goal(body, context.tick));
        }
    }

    /// A jump is a press, so nobody repeats it for a player whose input is not known yet.
    fn held(&self, controls: &Controls) -> Controls {
        Controls { jump: false, ..*controls }
    }
}

/// Puts a piece in its place for the kick-off.
fn line_up(body: &mut Body<Soccer>) {
    let lined_up = Piece::at_kick_off(body.state.kind);
    if Vector::from(body.state.position).distance(lined_up.position.into()) > 0.01 {
        body.teleport();
    }
    body.state = lined_up;
}

fn check_for_goal(body: &mut Body<Soccer>, tick: Tick) {
    let x = body.state.position[0];
    if body.state.is_ball() && x.abs() > pitch::HALF_LENGTH + BALL_RADIUS {
        body.events.push(Event::Goal(if x > 0.0 { Team::Blue } else { Team::Orange }));
        body.state.kind = Kind::Ball { kick_off: tick.get() + CELEBRATION + COUNTDOWN };
    }
}
