//! A scene's answers to the character's questions.

use parry3d::bounding_volume::Aabb;
use tickwire_replication::Tick;

use crate::{
    collision::{
        queries::{Among, BodyId, Capsule, Collision, Contact, Hit},
        scene::{
            contents::{Entry, Mobility, Scene},
            nearest::{self, Nearest, Segment},
            piece::{self, Piece},
        },
    },
    pose::Pose,
    vector::Vector,
};

/// A scene less one body.
pub(super) struct SceneView<'a> {
    pub scene: &'a Scene,
    pub hidden: Option<BodyId>,
}

/// A piece, and a query in the coordinates of that piece's shape.
struct Candidate<'a> {
    piece: &'a Piece,
    axis: Segment,
    motion: Vector,
    pose: &'a Pose,
    body: Option<BodyId>,
}

impl Candidate<'_> {
    fn contact(&self, local: Nearest, radius: f64) -> Contact {
        let Nearest { point, normal, distance } = piece::to_world(local, self.pose);
        Contact::new(point.0, normal.0, radius - distance, self.body)
    }
}

impl Scene {
    /// The scene less one body: what a character sees if it is a body itself.
    pub fn without(&self, body: BodyId) -> impl Collision {
        SceneView { scene: self, hidden: Some(body) }
    }

    /// The slots of at least the moving bodies that ever reach into `region`.
    fn bodies_in<'a>(&'a self, region: &'a Aabb) -> impl Iterator<Item = u32> {
        self.bounded.intersect_aabb(region).chain(self.unbounded.iter().copied())
    }

    fn entries_at(&self, slots: impl Iterator<Item = u32>) -> impl Iterator<Item = &Entry> {
        slots.filter_map(|slot| self.entries[slot as usize].as_ref())
    }
}

impl SceneView<'_> {
    /// Visits at least the pieces that the capsule touches on its way.
    fn visit(
        &self,
        capsule: &Capsule,
        motion: Vector,
        among: Among,
        mut each: impl FnMut(Candidate),
    ) {
        let swept = |[a, b]: Segment, motion: Vector| {
            piece::bounds_around([a, b, a + motion, b + motion], capsule.radius)
        };
        let axis = capsule.ends.map(Vector);
        if !(axis[0] + axis[1] + motion).is_finite() {
            return;
        }
        let (scene, region) = (self.scene, swept(axis, motion));
        for entry in
            scene.entries_at(scene.fixed.intersect_aabb(&region).chain(scene.bodies_in(&region)))
        {
            let (pose, body) = match (&entry.mobility, among) {
                (Mobility::Fixed { pose, .. }, _) => (*pose, None),
                (Mobility::Moving(id, path), Among::All(tick)) if Some(*id) != self.hidden => {
                    (path.pose(tick), Some(*id))
                }
                _ => continue,
            };
            let (axis, motion) = (piece::to_local(axis, &pose), pose.unrotate(motion));
            entry.shape.visit(
                || swept(axis, motion),
                |piece| each(Candidate { piece, axis, motion, pose: &pose, body }),
            );
        }
    }
}

impl Collision for SceneView<'_> {
    fn sweep(&self, capsule: &Capsule, motion: [f64; 3], among: Among) -> Option<Hit> {
        // Ties must not depend on the order in which the two ends built their scenes.
        let rank =
            |hit: &Hit| (hit.fraction, hit.contact.body, hit.contact.normal, hit.contact.point);
        let mut first: Option<Hit> = None;
        self.visit(capsule, Vector(motion), among, |it| {
            let limit = first.map_or(1.0, |hit| hit.fraction);
            if let Some((time, local)) = it.piece.sweep(it.axis, capsule.radius, it.motion, limit) {
                let hit = Hit::new(time, it.contact(local, capsule.radius));
                if first.is_none_or(|first| rank(&hit) < rank(&first)) {
                    first = Some(hit);
                }
            }
        });
        first
    }

    fn contacts(&self, capsule: &Capsule, among: Among, found: &mut dyn FnMut(Contact)) {
        self.visit(capsule, Vector::ZERO, among, |it| {
            let local = it.piece.nearest(it.axis);
            if local.distance < capsule.radius {
                found(it.contact(local, capsule.radius));
            }
        });
    }

    fn pose(&self, body: BodyId, tick: Tick) -> Option<Pose> {
        self.scene.pose(body, tick)
    }

    fn bodies_near(
        &self,
        capsule: &Capsule,
        distance: f64,
        tick: Tick,
        found: &mut dyn FnMut(BodyId),
    ) {
        let [a, b] = capsule.ends.map(Vector);
        let (centre, radius) = ((a + b) * 0.5, (a - b).length() * 0.5 + capsule.radius + distance);
        let region = piece::bounds_around([centre], radius);
        for Entry { shape, mobility } in self.scene.entries_at(self.scene.bodies_in(&region)) {
            let Mobility::Moving(id, path) = mobility else { continue };
            let poses = [Tick::new(tick.get().saturating_sub(1)), tick].map(|tick| path.pose(tick));
            // A body that passes this test is in the tree's answer too, so the result is the same
            // whether or not an end has confined it.
            let origins = poses.map(|pose| Vector(pose.position()));
            let is_in_reach =
                nearest::to_segment([centre; 2], origins).distance <= shape.reach() + radius;
            // As seen from the body, the centre stays within the chord's length of the chord's
            // middle.
            let [from, to] = poses.map(|pose| Vector(pose.to_local(centre.0)));
            if is_in_reach
                && Some(*id) != self.hidden
                && shape.distance_to_bounds((from + to) * 0.5) <= radius + (to - from).length()
            {
                found(*id);
            }
        }
    }
}

impl Collision for Scene {
    fn sweep(&self, capsule: &Capsule, motion: [f64; 3], among: Among) -> Option<Hit> {
        SceneView { scene: self, hidden: None }.sweep(capsule, motion, among)
    }

    fn contacts(&self, capsule: &Capsule, among: Among, found: &mut dyn FnMut(Contact)) {
        SceneView { scene: self, hidden: None }.contacts(capsule, among, found);
    }

    fn bodies_near(
        &self,
        capsule: &Capsule,
        distance: f64,
        tick: Tick,
        found: &mut dyn FnMut(BodyId),
    ) {
        SceneView { scene: self, hidden: None }.bodies_near(capsule, distance, tick, found);
    }

    fn pose(&self, body: BodyId, tick: Tick) -> Option<Pose> {
        let Some(&slot) = self.bodies.get(&body) else {
            let (_, path) = self.removed.iter().rev().find(|(id, _)| *id == body)?;
            return Some(path.pose(tick));
        };
        match &self.entries[slot as usize].as_ref()?.mobility {
            Mobility::Moving(_, path) => Some(path.pose(tick)),
            Mobility::Fixed { .. } => None,
        }
    }
}
