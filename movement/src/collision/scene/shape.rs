//! Shapes, as convex pieces under a tree of their bounds.

use std::sync::Arc;

use parry3d::{
    bounding_volume::Aabb,
    partitioning::{Bvh, BvhBuildStrategy},
    shape::{SharedShape, Triangle, TypedShape},
};

use crate::{
    collision::{
        queries::Capsule,
        scene::{
            error::SceneError,
            piece::{Piece, from_parry},
        },
    },
    pose::Pose,
    vector::Vector,
};

/// Something solid, in its own coordinates. Clones share their memory.
#[derive(Clone, Debug)]
pub struct Shape(Arc<Pieces>);

#[derive(Debug)]
struct Pieces {
    list: Vec<Piece>,
    tree: Bvh,
}

impl Shape {
    /// A box about the origin, which reaches this far either way on each axis.
    pub fn cuboid(half_extents: [f64; 3]) -> Result<Self, SceneError> {
        for half in half_extents {
            check_size("half extent", half)?;
        }
        Self::of(vec![Piece::Box { pose: Pose::IDENTITY, half: Vector(half_extents) }])
    }

    /// A capsule, or a sphere.
    pub fn capsule(capsule: Capsule) -> Result<Self, SceneError> {
        check_size("radius", capsule.radius)?;
        check_points(&capsule.ends)?;
        Self::of(vec![Piece::Capsule { axis: capsule.ends.map(Vector), radius: capsule.radius }])
    }

    /// Triangles, each as three indices into `vertices`. Both sides of each are solid, and the space
    /// that they enclose is not. Those with no area are left out.
    pub fn mesh(vertices: &[[f64; 3]], triangles: &[[u32; 3]]) -> Result<Self, SceneError> {
        check_points(vertices)?;
        let mut pieces = Vec::with_capacity(triangles.len());
        for (triangle, &[a, b, c]) in triangles.iter().enumerate() {
            let corner = |index: u32| match vertices.get(index as usize) {
                Some(&vertex) => Ok(Vector(vertex)),
                None => Err(SceneError::NoSuchVertex { triangle, index, vertices: vertices.len() }),
            };
            pieces.extend(Piece::triangle([corner(a)?, corner(b)?, corner(c)?]));
        }
        Self::of(pieces)
    }

    /// The adapter for parry3d 0.31, and so for rapier's colliders. It takes any convex shape with
    /// bounds, triangle meshes, height fields, and compounds of those.
    ///
    /// A hull becomes a mesh. Cylinders, cones and rounded shapes are measured by parry, in `f32` and
    /// to a few millimetres. For those to give the same bits on every platform, turn on the feature
    /// `enhanced-determinism`.
    pub fn from_parry031(shape: &SharedShape) -> Result<Self, SceneError> {
        let mut pieces = Vec::new();
        split(shape, Pose::IDENTITY, &mut pieces)?;
        Self::of(pieces)
    }

    fn of(list: Vec<Piece>) -> Result<Self, SceneError> {
        let bounds: Vec<Aabb> = list.iter().map(Piece::bounds).collect();
        if list.is_empty() {
            return Err(SceneError::EmptyShape);
        }
        for each in &bounds {
            check_points(&[from_parry(each.mins).0, from_parry(each.maxs).0])?;
        }
        Ok(Self(Arc::new(Pieces {
            list,
            tree: Bvh::from_leaves(BvhBuildStrategy::Binned, &bounds),
        })))
    }

    pub(super) fn bounds(&self) -> Aabb {
        self.0.tree.root_aabb()
    }

    /// The distance from the origin that no point of the shape exceeds.
    pub(super) fn reach(&self) -> f64 {
        let bounds = self.bounds();
        from_parry(bounds.mins.abs().max(bounds.maxs.abs())).length()
    }

    /// How far a point is from the box around the shape.
    pub(super) fn distance_to_bounds(&self, point: Vector) -> f64 {
        let bounds = self.bounds();
        (point
            - point.zip(from_parry(bounds.mins), f64::max).zip(from_parry(bounds.maxs), f64::min))
        .length()
    }

    /// Visits at least the pieces that reach into `region`.
    pub(super) fn visit(&self, region: impl FnOnce() -> Aabb, mut each: impl FnMut(&Piece)) {
        match &self.0.list[..] {
            [only] => each(only),
            list => self.0.tree.intersect_aabb(&region()).for_each(|at| each(&list[at as usize])),
        }
    }
}

fn split(shape: &SharedShape, pose: Pose, pieces: &mut Vec<Piece>) -> Result<(), SceneError> {
    let place = |point| Vector(pose.to_world(from_parry(point).0));
    let triangle = |Triangle { a, b, c }| Piece::triangle([a, b, c].map(place));
    match shape.as_typed_shape() {
        TypedShape::Cuboid(cuboid) => {
            pieces.push(Piece::Box { pose, half: from_parry(cuboid.half_extents) });
        }
        TypedShape::Ball(ball) => {
            let axis = [Vector(pose.position()); 2];
            pieces.push(Piece::Capsule { axis, radius: ball.radius.into() });
        }
        TypedShape::Capsule(capsule) => {
            let axis = [capsule.segment.a, capsule.segment.b].map(place);
            pieces.push(Piece::Capsule { axis, radius: capsule.radius.into() });
        }
        TypedShape::Triangle(only) => pieces.extend(triangle(*only)),
        TypedShape::TriMesh(mesh) => pieces.extend(mesh.triangles().filter_map(triangle)),
        TypedShape::HeightField(field) => pieces.extend(field.triangles().filter_map(triangle)),
        TypedShape::ConvexPolyhedron(hull) => {
            let (points, faces) = hull.to_trimesh();
            let corners = faces.iter().map(|face| face.map(|at| place(points[at as usize])));
            pieces.extend(corners.filter_map(Piece::triangle));
        }
        TypedShape::Compound(compound) => {
            for (inner, part) in compound.shapes() {
                let rotation = inner.rotation.to_array().map(f64::from);
                split(
                    part,
                    pose.compose(&Pose::new(from_parry(inner.translation).0, rotation)),
                    pieces,
                )?;
            }
        }
        _ if shape.as_support_map().is_some() => {
            pieces.push(Piece::Convex { pose, shape: shape.clone() });
        }
        _ => return Err(SceneError::UnsupportedShape(format!("{:?}", shape.shape_type()))),
    }
    Ok(())
}

/// The largest coordinate or size in a scene.
pub(super) const MAX_EXTENT: f64 = 1e9;

fn check_size(name: &'static str, value: f64) -> Result<(), SceneError> {
    if (0.0..=MAX_EXTENT).contains(&value) { Ok(()) } else { Err(SceneError::Size { name, value }) }
}

pub(super) fn check_points(points: &[[f64; 3]]) -> Result<(), SceneError> {
    match points.iter().find(|point| !point.iter().all(|part| part.abs() <= MAX_EXTENT)) {
        Some(&point) => Err(SceneError::Point(point)),
        None => Ok(()),
    }
}
