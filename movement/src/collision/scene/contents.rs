//! The shapes in a scene: adding, moving and removing them.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use parry3d::{bounding_volume::Aabb, partitioning::Bvh};
use tickwire_replication::Tick;

use crate::{
    collision::{
        queries::BodyId,
        scene::{
            error::{FixedId, SceneError},
            path::{Path, PoseHistory},
            piece,
            shape::{self, Shape},
        },
    },
    pose::Pose,
    vector::Vector,
};

/// How many removed bodies keep their poses, for the states that still stand on them.
const MAX_REMOVED_BODIES: usize = 256;

#[derive(Clone, Debug)]
pub(super) enum Mobility {
    Fixed { pose: Pose, serial: u64 },
    Moving(BodyId, Path),
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) shape: Shape,
    pub(super) mobility: Mobility,
}

/// A [`Collision`](crate::collision::Collision) world of boxes, capsules and triangle meshes, fixed
/// or moving. Its answers do not depend on the order in which they were added.
///
/// ```
/// use tickwire_movement::collision::*;
/// use tickwire_replication::Tick;
///
/// let mut scene = Scene::new();
/// scene.add_fixed(Shape::cuboid([50.0, 0.5, 50.0])?, Pose::at([0.0, -0.5, 0.0]))?;
/// let lift = |tick: Tick| Pose::at([0.0, (tick.get() % 300) as f64 * 0.01, 0.0]);
/// scene.add_moving(BodyId::new(1), Shape::cuboid([1.0, 0.1, 1.0])?, lift)?;
///
/// let ball = Capsule { ends: [[0.0, 10.0, 0.0]; 2], radius: 0.5 };
/// let hit = scene.sweep(&ball, [0.0, -20.0, 0.0], Among::All(Tick::new(200))).unwrap();
/// assert_eq!(hit.contact.body, Some(BodyId::new(1)));
/// # Ok::<(), SceneError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub(super) entries: Vec<Option<Entry>>,
    free_slots: Vec<u32>,
    pub(super) fixed: Bvh,
    /// The moving bodies that have bounds which hold at every tick.
    pub(super) bounded: Bvh,
    /// The other moving bodies, which every query looks at.
    pub(super) unbounded: Vec<u32>,
    pub(super) bodies: BTreeMap<BodyId, u32>,
    pub(super) removed: VecDeque<(BodyId, Path)>,
    serial: u64,
}

impl Scene {
    /// An empty scene.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a shape that never moves.
    pub fn add_fixed(&mut self, shape: Shape, pose: Pose) -> Result<FixedId, SceneError> {
        check_pose(&pose)?;
        self.serial += 1;
        let (bounds, serial) = (piece::bounds_in_world(&shape.bounds(), &pose), self.serial);
        let slot = self.insert_entry(Entry { shape, mobility: Mobility::Fixed { pose, serial } });
        self.fixed.insert(bounds, slot);
        Ok(FixedId { slot, serial })
    }

    /// Removes a fixed shape.
    pub fn remove_fixed(&mut self, id: FixedId) -> Result<(), SceneError> {
        match self.entries.get(id.slot as usize) {
            Some(Some(Entry { mobility: Mobility::Fixed { serial, .. }, .. }))
                if *serial == id.serial =>
            {
                self.remove_entry(id.slot);
                Ok(())
            }
            _ => Err(SceneError::NoSuchFixed(id)),
        }
    }

    /// Adds a body whose pose is a function of the tick alone. Every query calls that function,
    /// unless the body is [confined](Self::confine).
    pub fn add_moving(
        &mut self,
        id: BodyId,
        shape: Shape,
        pose: impl Fn(Tick) -> Pose + Send + Sync + 'static,
    ) -> Result<(), SceneError> {
        let slot = self.add_body(id, shape, Path::Function(Arc::new(pose)))?;
        self.unbounded.push(slot);
        Ok(())
    }

    /// Promises that a moving body's origin stays in the box between two corners, so that queries
    /// elsewhere need not look at it.
    pub fn confine(&mut self, id: BodyId, corners: [[f64; 3]; 2]) -> Result<(), SceneError> {
        shape::check_points(&corners)?;
        let (slot, shape, Path::Function(_)) = self.body_mut(id)? else {
            return Err(SceneError::NotAFunction(id));
        };
        let bounds = piece::bounds_around(corners.map(Vector), shape.reach());
        self.set_bounds(slot, bounds);
        Ok(())
    }

    /// Adds a body whose poses the game will [record](Self::record), starting with this one.
    pub fn add_recorded(
        &mut self,
        id: BodyId,
        shape: Shape,
        tick: Tick,
        pose: Pose,
    ) -> Result<(), SceneError> {
        check_pose(&pose)?;
        self.add_body(id, shape, Path::Recorded(PoseHistory::new(tick, pose)))?;
        self.record(id, tick, pose)
    }

    /// Sets a recorded body's pose at a tick. The latest 256 are kept. Between them the body moves
    /// evenly, and beyond them it stands still.
    pub fn record(&mut self, id: BodyId, tick: Tick, pose: Pose) -> Result<(), SceneError> {
        check_pose(&pose)?;
        let (slot, shape, Path::Recorded(history)) = self.body_mut(id)? else {
            return Err(SceneError::NotRecorded(id));
        };
        history.record(tick, pose);
        let bounds =
            piece::bounds_around(history.poses().map(|at| Vector(at.position())), shape.reach());
        self.set_bounds(slot, bounds);
        Ok(())
    }

    /// Removes a moving or recorded body. The poses of the last 256 that were removed stay known, so
    /// that their riders fall from the right place.
    pub fn remove_body(&mut self, id: BodyId) -> Result<(), SceneError> {
        let slot = self.bodies.remove(&id).ok_or(SceneError::NoSuchBody(id))?;
        if let Some(Entry { mobility: Mobility::Moving(_, path), .. }) = self.remove_entry(slot) {
            if self.removed.len() == MAX_REMOVED_BODIES {
                self.removed.pop_front();
            }
            self.removed.push_back((id, path));
        }
        Ok(())
    }

    fn add_body(&mut self, id: BodyId, shape: Shape, path: Path) -> Result<u32, SceneError> {
        if self.bodies.contains_key(&id) {
            return Err(SceneError::BodyExists(id));
        }
        let slot = self.insert_entry(Entry { shape, mobility: Mobility::Moving(id, path) });
        self.bodies.insert(id, slot);
        Ok(slot)
    }

    fn body_mut(&mut self, id: BodyId) -> Result<(u32, &Shape, &mut Path), SceneError> {
        let &slot = self.bodies.get(&id).ok_or(SceneError::NoSuchBody(id))?;
        match &mut self.entries[slot as usize] {
            Some(Entry { shape, mobility: Mobility::Moving(_, path) }) => Ok((slot, shape, path)),
            _ => Err(SceneError::NoSuchBody(id)),
        }
    }

    fn set_bounds(&mut self, slot: u32, bounds: Aabb) {
        // An update in place would only ever grow the leaf's ancestors.
        self.remove_bounds(slot);
        self.bounded.insert(bounds, slot);
    }

    fn remove_bounds(&mut self, slot: u32) {
        self.fixed.remove(slot);
        self.bounded.remove(slot);
        self.unbounded.retain(|&other| other != slot);
    }

    fn insert_entry(&mut self, entry: Entry) -> u32 {
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.entries.push(None);
            self.entries.len() as u32 - 1
        });
        self.entries[slot as usize] = Some(entry);
        slot
    }

    fn remove_entry(&mut self, slot: u32) -> Option<Entry> {
        self.remove_bounds(slot);
        self.free_slots.push(slot);
        self.entries[slot as usize].take()
    }
}

fn check_pose(pose: &Pose) -> Result<(), SceneError> {
    shape::check_points(&[pose.position()])?;
    if pose.is_finite() { Ok(()) } else { Err(SceneError::Rotation(pose.rotation())) }
}
