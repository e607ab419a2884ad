//! One convex part of a shape, and a capsule's queries against it.

use parry3d::{bounding_volume::Aabb, math, query, shape::SharedShape};

use crate::{
    collision::scene::nearest::{self, Nearest, Segment},
    pose::Pose,
    vector::Vector,
};

/// The most iterations of a sweep. One that grazes a curved surface gains a bit of precision in
/// each; others need a few.
const MAX_ITERATIONS: usize = 24;

/// A sweep ends when the gap is this part of the radius.
const TOUCHING: f64 = 1e-5;

/// A motion whose angle to a surface is below this, in radians, runs along it.
const PARALLEL: f64 = 1e-9;

#[derive(Debug)]
pub(super) enum Piece {
    Box {
        pose: Pose,
        half: Vector,
    },
    Capsule {
        axis: Segment,
        radius: f64,
    },
    Triangle {
        corners: [Vector; 3],
        normal: Vector,
    },
    /// Any other convex shape, which parry measures.
    Convex {
        pose: Pose,
        shape: SharedShape,
    },
}

impl Piece {
    /// A triangle, or `None` if it has no area.
    pub fn triangle(corners @ [a, b, c]: [Vector; 3]) -> Option<Self> {
        Some(Self::Triangle { corners, normal: (b - a).cross(c - a).try_normalize()? })
    }

    pub fn bounds(&self) -> Aabb {
        match self {
            Self::Box { pose, half } => bounds_around(box_corners(-*half, *half, pose), 0.0),
            Self::Capsule { axis, radius } => bounds_around(*axis, *radius),
            Self::Triangle { corners, .. } => bounds_around(*corners, 0.0),
            Self::Convex { pose, shape } => bounds_in_world(&shape.compute_local_aabb(), pose),
        }
    }

    pub fn nearest(&self, axis: Segment) -> Nearest {
        match self {
            Self::Capsule { axis: own, radius } => {
                nearest::to_segment(axis, *own).thickened(*radius)
            }
            Self::Triangle { corners, normal } => nearest::to_triangle(axis, *corners, *normal),
            Self::Box { pose, half } => {
                to_world(nearest::to_box(to_local(axis, pose), *half), pose)
            }
            Self::Convex { pose, shape } => {
                let axis = to_local(axis, pose);
                to_world(
                    to_convex(axis, shape).unwrap_or_else(|| to_support_plane(axis, shape)),
                    pose,
                )
            }
        }
    }

    /// The part of `motion`, if it is at most `limit`, after which a capsule touches this piece.
    pub fn sweep(
        &self,
        axis: Segment,
        radius: f64,
        motion: Vector,
        limit: f64,
    ) -> Option<(f64, Nearest)> {
        // The gap is convex in time, so Newton's method never steps past the first touch.
        let (mut time, mut iterations) = (0.0, 0);
        loop {
            let nearest = self.nearest(axis.map(|end| end + motion * time));
            let (gap, approach) = (nearest.distance - radius, -motion.dot(nearest.normal));
            if approach <= 0.0 || approach * approach <= PARALLEL * PARALLEL * motion.dot(motion) {
                return None;
            }
            if gap <= TOUCHING * radius || iterations == MAX_ITERATIONS {
                return Some((time, nearest));
            }
            (time, iterations) = (time + gap / approach, iterations + 1);
            if time.is_nan() || time > limit {
                return None;
            }
        }
    }
}

/// The nearest approach by parry. It has no answer where its iteration fails, as for some segments
/// that touch or enter the shape.
fn to_convex([a, b]: Segment, shape: &SharedShape) -> Option<Nearest> {
    let (origin, axis) =
        (math::Pose::IDENTITY, parry3d::shape::Segment::new(to_parry(a), to_parry(b)));
    let contact = query::contact(&origin, &**shape, &origin, &axis, f32::MAX).ok()??;
    let normal = from_parry(contact.normal1).try_normalize()?;
    let (point, distance) = (from_parry(contact.point1), f64::from(contact.dist));
    (point.is_finite() && distance.is_finite()).then_some(Nearest { point, normal, distance })
}

/// Of a few planes that have the whole shape behind them, the one that the segment is furthest in
/// front of. The distance is never more than the true one, so no capsule gets in by it.
fn to_support_plane(axis @ [a, b]: Segment, shape: &SharedShape) -> Nearest {
    let support = shape.as_support_map().expect("a convex piece has a support map");
    let centre = from_parry(shape.compute_local_aabb().center());
    let (outward, along) = ((a + b) * 0.5 - centre, (b - a).try_normalize().unwrap_or_default());
    let axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(Vector);
    let directions = axes.into_iter().flat_map(|axis| [axis, -axis, outward.reject_from(axis)]);
    let normals =
        directions.chain([outward, outward.reject_from(along)]).filter_map(Vector::try_normalize);
    let planes = normals.map(|normal| {
        let plane = Nearest::through(
            from_parry(support.local_support_point(to_parry(normal))),
            normal,
            axis,
        );
        let end = if a.dot(normal) <= b.dot(normal) { a } else { b };
        Nearest { point: end - normal * plane.distance, ..plane }
    });
    planes.max_by(|a, b| a.distance.total_cmp(&b.distance)).expect("the axes are directions")
}

pub(super) fn to_local([a, b]: Segment, pose: &Pose) -> Segment {
    [Vector(pose.to_local(a.0)), Vector(pose.to_local(b.0))]
}

pub(super) fn to_world(local: Nearest, pose: &Pose) -> Nearest {
    let point = Vector(pose.to_world(local.point.0));
    Nearest { point, normal: pose.rotate(local.normal), ..local }
}

pub(super) fn from_parry(vector: math::Vector) -> Vector {
    Vector(vector.to_array().map(f64::from))
}

fn to_parry(Vector([x, y, z]): Vector) -> math::Vector {
    math::Vector::new(x as f32, y as f32, z as f32)
}

/// A box that holds everything within `margin` of the points, in spite of its lower precision.
pub(super) fn bounds_around(points: impl IntoIterator<Item = Vector>, margin: f64) -> Aabb {
    let (mut low, mut high) = (Vector([f64::INFINITY; 3]), Vector([f64::NEG_INFINITY; 3]));
    for point in points {
        (low, high) = (low.zip(point, f64::min), high.zip(point, f64::max));
    }
    let slack = low.zip(high, |low, high| margin + (low.abs() + high.abs() + margin) * 2e-7);
    Aabb::new(to_parry(low - slack), to_parry(high + slack))
}

/// The bounds in the world of what has `bounds` on a body.
pub(super) fn bounds_in_world(bounds: &Aabb, pose: &Pose) -> Aabb {
    bounds_around(box_corners(from_parry(bounds.mins), from_parry(bounds.maxs), pose), 0.0)
}

fn box_corners(low: Vector, high: Vector, pose: &Pose) -> impl Iterator<Item = Vector> {
    (0..8).map(move |corner| {
        Vector(pose.to_world(std::array::from_fn(|axis| [low, high][corner >> axis & 1].0[axis])))
    })
}
