//! How a moving body moves in one tick.

use tickwire_replication::Tick;

use crate::{
    collision::queries::{BodyId, Capsule, Collision},
    pose::Pose,
    vector::Vector,
};

/// A body that moves this many times as far as in both the tick before and the tick after has been
/// teleported.
const TELEPORT_RATIO: f64 = 4.0;

/// A moving body's poses at one tick and at the tick before.
#[derive(Clone, Copy)]
pub(super) struct BodyMotion {
    pub body: BodyId,
    pub pose: Pose,
    pub previous: Pose,
}

impl BodyMotion {
    pub fn find(world: &dyn Collision, body: BodyId, tick: Tick) -> Option<Self> {
        let pose_at = |tick| world.pose(body, tick).filter(Pose::is_finite);
        let pose = pose_at(tick)?;
        let previous = pose_at(Tick::new(tick.get().saturating_sub(1))).unwrap_or(pose);
        Some(Self { body, pose, previous })
    }

    /// The velocity of the body's point that is now at `point`.
    pub fn velocity(&self, point: Vector, tick_seconds: f64) -> Vector {
        let before = Vector(self.previous.to_world(self.pose.to_local(point.0)));
        Vector::or_zero(((point - before) * (1.0 / tick_seconds)).0)
    }

    /// How far the body's point that was at `point` a tick ago has moved since.
    pub fn displacement(&self, point: Vector) -> Vector {
        Vector(self.pose.to_world(self.previous.to_local(point.0))) - point
    }

    pub fn pose_after(&self, fraction: f64) -> Pose {
        self.previous.blend(&self.pose, fraction)
    }

    /// Whether the body has jumped to its pose, and so has not passed the places in between.
    pub fn is_teleported(&self, world: &dyn Collision, tick: Tick, capsule: &Capsule) -> bool {
        let distance = self.displacement(Vector(capsule.ends[0])).length();
        let local = self.previous.to_local(capsule.ends[0]);
        let is_slower = |tick: Tick, neighbour: &Pose| {
            let pose = world.pose(self.body, tick).unwrap_or(*neighbour);
            let step = Vector(pose.to_world(local)) - Vector(neighbour.to_world(local));
            step.length() * TELEPORT_RATIO < distance
        };
        distance > capsule.radius
            && is_slower(Tick::new(tick.get().saturating_sub(2)), &self.previous)
            && is_slower(tick + 1, &self.pose)
    }
}

/// Visits the bodies that travel to within `distance` of a capsule in this tick.
pub(super) fn each_body_near(
    world: &dyn Collision,
    capsule: &Capsule,
    distance: f64,
    tick: Tick,
    mut each: impl FnMut(BodyMotion),
) {
    world.bodies_near(capsule, distance, tick, &mut |body| {
        let found = BodyMotion::find(world, body, tick);
        found.filter(|body| !body.is_teleported(world, tick, capsule)).map(&mut each);
    });
}
