//! The pitch: a closed box with cut corners and a goal at each end. Its centre spot is the origin.

use std::f32::consts::{FRAC_PI_4, SQRT_2};

/// From the centre to a goal line, along X.
pub const HALF_LENGTH: f32 = 32.0;
/// From the centre to a side wall, along Z.
pub const HALF_WIDTH: f32 = 22.0;
/// From the floor to the ceiling.
pub const HEIGHT: f32 = 14.0;
/// How much of each wall a corner cuts off, so that the ball never sticks there.
pub const CORNER: f32 = 6.0;
/// From the middle of a goal to a post.
pub const GOAL_HALF_WIDTH: f32 = 6.0;
/// From the floor to a crossbar.
pub const GOAL_HEIGHT: f32 = 5.0;
/// From a goal line to the back of the net.
pub const GOAL_DEPTH: f32 = 5.0;

/// Half the thickness of a wall. Nothing gets that far in one tick.
const WALL: f32 = 2.0;

/// A box that stands still.
#[derive(Clone, Copy, Debug)]
pub struct Wall {
    /// Where its centre is.
    pub centre: [f32; 3],
    /// Half its size along its own axes.
    pub half_size: [f32; 3],
    /// How it is turned about Y, in radians.
    pub yaw: f32,
}

/// The floor, the ceiling, the walls and the goals.
pub fn walls() -> Vec<Wall> {
    let (length, middle) = (HALF_LENGTH + GOAL_DEPTH + WALL, HEIGHT / 2.0);
    let (end, end_depth) = (HALF_LENGTH + GOAL_DEPTH / 2.0, GOAL_DEPTH / 2.0);
    let wall = |centre, half_size| Wall { centre, half_size, yaw: 0.0 };
    let mut walls = Vec::new();
    for sign in [-1.0, 1.0] {
        walls.extend([
            wall([0.0, middle + sign * (middle + WALL), 0.0], [length, WALL, HALF_WIDTH + WALL]),
            wall([0.0, middle, sign * (HALF_WIDTH + WALL)], [length, middle, WALL]),
            // The back of the net, and the wall above the crossbar.
            wall([sign * length, middle, 0.0], [WALL, middle, GOAL_HALF_WIDTH]),
            wall([sign * end, GOAL_HEIGHT + middle, 0.0], [end_depth, middle, GOAL_HALF_WIDTH]),
        ]);
        for side in [-1.0, 1.0] {
            let beside_goal = side * (GOAL_HALF_WIDTH + HALF_WIDTH / 2.0);
            walls.push(wall(
                [sign * end, middle, beside_goal],
                [end_depth, middle, HALF_WIDTH / 2.0],
            ));
            let corner = [sign * HALF_LENGTH, middle, side * HALF_WIDTH];
            let half_size = [CORNER / SQRT_2, middle, CORNER / SQRT_2];
            walls.push(Wall { yaw: FRAC_PI_4, ..wall(corner, half_size) });
        }
    }
    walls
}

/// The X and Z at which a blue car starts, by its place in the team. They stand in rows of three.
pub(crate) fn kick_off_spot(place: u8) -> [f32; 2] {
    let [x, z] = [[-16.0, 0.0], [-18.0, 9.0], [-20.0, -9.0]][usize::from(place % 3)];
    [x - 4.0 * f32::from(place / 3), z]
}
