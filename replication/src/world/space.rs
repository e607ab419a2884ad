//! Distances in the game's world.

use tickwire_codec::Components;

/// An axis of a 3D world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Axis {
    X,
    Y,
    Z,
}

pub(crate) type Point = [f64; 3];

/// A vector's first three components. A 2D vector lies at zero on the third axis.
pub(crate) fn point_of<V: Components>(vector: &V) -> Point {
    std::array::from_fn(|axis| if axis < V::LEN { vector.component(axis) } else { 0.0 })
}

#[inline]
pub(crate) fn distance_squared(a: Point, b: Point) -> f64 {
    let [x, y, z] = [0, 1, 2].map(|axis| a[axis] - b[axis]);
    x * x + y * y + z * z
}

/// Where an actor is relevant: within its cull distance of its position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sphere {
    pub centre: Point,
    pub radius: f64,
}

impl Sphere {
    #[inline]
    pub fn holds_any(&self, points: &[Point]) -> bool {
        let limit = self.radius * self.radius;
        points.iter().any(|&point| distance_squared(point, self.centre) <= limit)
    }
}

/// How the game measures distances.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Space {
    /// A metre, in the game's units.
    pub metre: f64,
    pub ignored_axis: Option<Axis>,
}

impl Default for Space {
    fn default() -> Self {
        Self { metre: 1.0, ignored_axis: None }
    }
}

impl Space {
    /// A position with zero on the ignored axis. Nothing if it is not finite.
    pub fn project(&self, mut point: Point) -> Option<Point> {
        if let Some(axis) = self.ignored_axis {
            point[axis as usize] = 0.0;
        }
        point.iter().all(|part| part.is_finite()).then_some(point)
    }
}
