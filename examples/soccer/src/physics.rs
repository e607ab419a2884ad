//! Steps the pieces with rapier3d.
//!
//! A replay starts from the server's pieces and nothing else, so a step may depend on nothing else. But
//! rapier remembers its contacts and their impulses from one step to the next, and after a rollback those
//! are from the future. So each step loads the pieces into a world that has forgotten all but the pitch.

use std::cell::RefCell;

use rapier3d::prelude::*;

use crate::{
    piece::{BALL_RADIUS, CAR_HALF_SIZE, Piece},
    pitch,
};

/// Stronger than the Earth's, so that the ball does not float.
const GRAVITY: f32 = 16.0;

/// In kilograms.
const BALL_MASS: f32 = 30.0;
const CAR_MASS: f32 = 180.0;

/// A contact is a hit if it changes the speed of the lighter piece by this many metres a second.
const HIT_SPEED: f32 = 1.0;

/// A rapier world that a step borrows. Each end has its own.
pub struct Physics {
    /// A step gets a shared reference to its world, so this is in a cell.
    world: RefCell<PhysicsWorld>,
    pitch: ColliderSet,
    keeps_contacts: bool,
}

impl Default for Physics {
    fn default() -> Self {
        Self::new()
    }
}

impl Physics {
    /// A world in which the same pieces always take the same step.
    pub fn new() -> Self {
        let mut pitch = ColliderSet::new();
        for pitch::Wall { centre, half_size: [x, y, z], yaw } in pitch::walls() {
            let wall = ColliderBuilder::cuboid(x, y, z).translation(centre.into());
            pitch.insert(wall.rotation(Vector::Y * yaw));
        }
        let world = PhysicsWorld { gravity: Vector::NEG_Y * GRAVITY, ..PhysicsWorld::new() };
        Self { world: world.into(), pitch, keeps_contacts: false }
    }

    /// A world that keeps rapier's caches from step to step, to measure what that does to a prediction.
    /// Its steps are faster, but a client's differ a little from the server's.
    pub fn keeping_contacts() -> Self {
        Self { keeps_contacts: true, ..Self::new() }
    }

    /// Moves the pieces on, and returns the indices of each two that have hit each other.
    pub fn step(&self, pieces: &mut [&mut Piece], seconds: f32) -> Vec<[usize; 2]> {
        let world = &mut *self.world.borrow_mut();
        if !self.keeps_contacts || world.bodies.len() != pieces.len() {
            self.reset(world, pieces);
        }
        // Rapier lists the bodies in the order in which they were inserted.
        for (piece, (_, body)) in pieces.iter().zip(world.bodies.iter_mut()) {
            let rotation = Rotation::from_array(piece.rotation);
            body.set_position(Pose::from_parts(piece.position.into(), rotation), true);
            body.set_linvel(piece.velocity.into(), true);
            body.set_angvel(piece.spin.into(), true);
        }

        world.integration_parameters.dt = seconds;
        world.step();

        for (piece, (_, body)) in pieces.iter_mut().zip(world.bodies.iter()) {
            (piece.position, piece.rotation) =
                (body.translation().into(), body.rotation().to_array());
            (piece.velocity, piece.spin) = (body.linvel().into(), body.angvel().into());
        }
        hits(world)
    }

    /// Leaves the world with the pitch, a new body for each piece, and its working memory.
    fn reset(&self, world: &mut PhysicsWorld, pieces: &[&mut Piece]) {
        world.colliders.clone_from(&self.pitch);
        (world.bodies, world.islands, world.broad_phase, world.narrow_phase) = Default::default();
        for (index, piece) in (0..).zip(pieces) {
            let (body, collider) = if piece.is_ball() { ball() } else { car() };
            // Whether a body sleeps is not in its piece, so none may.
            world.insert(body.can_sleep(false).user_data(index), collider);
        }
    }
}

fn ball() -> (RigidBodyBuilder, ColliderBuilder) {
    let body = RigidBodyBuilder::dynamic().linear_damping(0.3).angular_damping(0.3);
    let collider = ColliderBuilder::ball(BALL_RADIUS).mass(BALL_MASS).restitution(0.6);
    (body, collider.restitution_combine_rule(CoefficientCombineRule::Max))
}

/// A car stays upright, and slides freely: its grip is part of driving.
fn car() -> (RigidBodyBuilder, ColliderBuilder) {
    let [x, y, z] = CAR_HALF_SIZE;
    let body = RigidBodyBuilder::dynamic().enabled_rotations(false, true, false);
    let collider = ColliderBuilder::cuboid(x, y, z).mass(CAR_MASS).restitution(0.4).friction(0.0);
    let least = CoefficientCombineRule::Min;
    (body, collider.friction_combine_rule(least).restitution_combine_rule(least))
}

fn hits(world: &PhysicsWorld) -> Vec<[usize; 2]> {
    let body_of =
        |collider: ColliderHandle| Some(&world.bodies[world.colliders[collider].parent()?]);
    let hit = |pair: &ContactPair| {
        let (one, other) = (body_of(pair.collider1)?, body_of(pair.collider2)?);
        let mut indices = [one, other].map(|body| body.user_data as usize);
        indices.sort_unstable();
        let least_impulse = HIT_SPEED * one.mass().min(other.mass());
        (pair.total_impulse_magnitude() >= least_impulse).then_some(indices)
    };
    world.contact_pairs().filter_map(hit).collect()
}
