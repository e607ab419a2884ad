//! The replicated state of a car or the ball.

use rapier3d::math::{Rotation, Vector};
use tickwire::{
    movement::{Placed, Placement, Pose},
    prelude::*,
};

use crate::pitch;

/// In metres, as every length is.
pub const BALL_RADIUS: f32 = 1.25;

/// A car is a box with this half length, half height and half width. Its nose points along its own X.
pub const CAR_HALF_SIZE: [f32; 3] = [1.3, 0.5, 0.8];

/// The most boost that a car holds.
pub const FULL_BOOST: u16 = 600;

/// One of the two sides.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Team {
    /// Plays toward +X.
    Blue,
    /// Plays toward -X.
    Orange,
}

impl Team {
    /// The sign of X at the goal that the team attacks.
    pub fn direction(self) -> f32 {
        if self == Self::Blue { 1.0 } else { -1.0 }
    }
}

/// What a piece is.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The ball, which also keeps the time of the match, since a step knows only its bodies.
    Ball {
        /// The tick at which play starts, or last started.
        #[wire(varint)]
        kick_off: u64,
    },
    /// A car. Even numbers are blue, and odd ones orange.
    Car {
        /// Counts from zero.
        number: u8,
    },
}

/// All that a step knows of a car or the ball. Y is up.
///
/// Both ends round it to these steps after every tick. They are fine, so that the rounding does not
/// disturb the physics.
#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Piece {
    /// What it is.
    pub kind: Kind,
    /// Where its centre is.
    #[wire(step = 0.001, rate = velocity)]
    pub position: [f32; 3],
    /// A quaternion.
    #[wire(rotation, bits = 15, rate = spin)]
    pub rotation: [f32; 4],
    /// In metres a second.
    #[wire(step = 0.002)]
    pub velocity: [f32; 3],
    /// In radians a second, about the world's axes.
    #[wire(step = 0.002)]
    pub spin: [f32; 3],
    /// What a car has in its tank, up to [`FULL_BOOST`].
    #[wire(range = 0..=FULL_BOOST)]
    pub boost: u16,
}

impl Piece {
    /// A piece at rest, where it stands for a kick-off.
    pub fn at_kick_off(kind: Kind) -> Self {
        let (position, rotation, boost) = ([0.0, BALL_RADIUS, 0.0], [0.0, 0.0, 0.0, 1.0], 0);
        let ball = Self { kind, position, rotation, velocity: [0.0; 3], spin: [0.0; 3], boost };
        let (Kind::Car { number }, Some(team)) = (kind, ball.team()) else { return ball };
        let [x, z] = pitch::kick_off_spot(number / 2).map(|it| it * team.direction());
        Self {
            position: [x, CAR_HALF_SIZE[1], z],
            rotation: if team == Team::Blue { rotation } else { [0.0, 1.0, 0.0, 0.0] },
            boost: FULL_BOOST / 2,
            ..ball
        }
    }

    /// Whether it is the ball.
    pub fn is_ball(&self) -> bool {
        matches!(self.kind, Kind::Ball { .. })
    }

    /// A car's team.
    pub fn team(&self) -> Option<Team> {
        let Kind::Car { number } = self.kind else { return None };
        Some(if number % 2 == 0 { Team::Blue } else { Team::Orange })
    }

    /// In metres a second.
    pub fn speed(&self) -> f32 {
        Vector::from(self.velocity).length()
    }

    /// Where a car's nose points.
    pub(crate) fn forward(&self) -> Vector {
        Rotation::from_array(self.rotation) * Vector::X
    }
}

impl Placed for Piece {
    fn placement(&self) -> Placement {
        Placement::body(
            Pose::from_components(self.position, self.rotation),
            self.velocity,
            self.spin,
        )
    }
}
