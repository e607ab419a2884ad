//! Where a body is, and how it is turned.

use tickwire_replication::codec::Components;

use crate::vector::{Vector, to_f64_array};

/// A position and a rotation. Its quaternion has unit length.
///
/// A NaN stays in it, so that a scene or a replicated field can refuse it.
///
/// ```
/// # use tickwire_movement::collision::Pose;
/// let door = Pose::at([5.0, 0.0, 0.0]).turned([0.0, 1.0, 0.0], std::f64::consts::PI);
/// assert!((door.to_world([1.0, 0.0, 0.0])[0] - 4.0).abs() < 1e-12);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    position: Vector,
    imaginary: Vector,
    real: f64,
}

impl Default for Pose {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl Pose {
    /// At the origin, and not turned.
    pub const IDENTITY: Self = Self { position: Vector::ZERO, imaginary: Vector::ZERO, real: 1.0 };

    /// A pose that is not turned.
    pub fn at(position: [f64; 3]) -> Self {
        Self { position: Vector(position), ..Self::IDENTITY }
    }

    /// A pose from a position and a quaternion. One that is zero does not turn.
    pub fn new(position: [f64; 3], [x, y, z, w]: [f64; 4]) -> Self {
        let scale = 1.0 / (x * x + y * y + z * z + w * w).sqrt();
        if scale == f64::INFINITY {
            return Self::at(position);
        }
        Self { imaginary: Vector([x, y, z]) * scale, real: w * scale, ..Self::at(position) }
    }

    /// This pose turned on the spot, about an axis of the world, with the same bits everywhere.
    #[must_use]
    pub fn turned(self, axis: [f64; 3], radians: f64) -> Self {
        let Some(axis) = Vector(axis).try_normalize() else { return self };
        let (sine, cosine) = libm::sincos(radians * 0.5);
        let [x, y, z] = (axis * sine).0;
        Self { position: self.position, ..Self::new([0.0; 3], [x, y, z, cosine]).compose(&self) }
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.position.is_finite() && self.imaginary.is_finite() && self.real.is_finite()
    }

    /// Where the body's origin is.
    pub fn position(&self) -> [f64; 3] {
        self.position.0
    }

    /// The quaternion.
    pub fn rotation(&self) -> [f64; 4] {
        let [x, y, z] = self.imaginary.0;
        [x, y, z, self.real]
    }

    /// Where a point of the body is in the world.
    #[inline]
    pub fn to_world(&self, point: [f64; 3]) -> [f64; 3] {
        (self.rotate(Vector(point)) + self.position).0
    }

    /// Where a point of the world is on the body.
    #[inline]
    pub fn to_local(&self, point: [f64; 3]) -> [f64; 3] {
        self.unrotate(Vector(point) - self.position).0
    }

    #[inline]
    pub(crate) fn rotate(&self, vector: Vector) -> Vector {
        let twice = self.imaginary.cross(vector) * 2.0;
        vector + twice * self.real + self.imaginary.cross(twice)
    }

    #[inline]
    pub(crate) fn unrotate(&self, vector: Vector) -> Vector {
        Self { real: -self.real, ..*self }.rotate(vector)
    }

    /// The pose in the world of something whose pose on this body is `inner`.
    #[must_use]
    pub fn compose(&self, inner: &Self) -> Self {
        Self {
            position: Vector(self.to_world(inner.position.0)),
            imaginary: inner.imaginary * self.real
                + self.imaginary * inner.real
                + self.imaginary.cross(inner.imaginary),
            real: self.real * inner.real - self.imaginary.dot(inner.imaginary),
        }
    }

    /// The pose `fraction` of the way to `other`, turning the short way round.
    #[must_use]
    pub fn blend(&self, other: &Self, fraction: f64) -> Self {
        let (from, to) = (self.rotation(), other.rotation());
        let alike = self.imaginary.dot(other.imaginary) + self.real * other.real;
        let weight = fraction.copysign(alike);
        Self::new(
            (self.position + (other.position - self.position) * fraction).0,
            std::array::from_fn(|at| from[at] * (1.0 - fraction) + to[at] * weight),
        )
    }

    /// The part of the rotation that is about `axis`, in radians.
    pub(crate) fn heading(&self, axis: Vector) -> f64 {
        let along = self.imaginary.dot(axis);
        if along * along + self.real * self.real > 1e-12 {
            return 2.0 * libm::atan2(along, self.real);
        }
        // Upside down, the rotation is half a turn about a level line, which turns at half the rate.
        let side = Vector([axis.0[2], axis.0[0], axis.0[1]]);
        2.0 * libm::atan2(self.imaginary.dot(axis.cross(side)), self.imaginary.dot(side))
    }

    /// From a 2D or 3D vector and a quaternion, of any maths library.
    pub fn from_components(position: impl Components, rotation: impl Components) -> Self {
        Self::new(to_f64_array(&position), to_f64_array(&rotation))
    }

    /// This pose as seen from `parent`: the reverse of [`compose`](Self::compose).
    #[must_use]
    pub fn relative_to(&self, parent: &Self) -> Self {
        let rotation = parent.turn_back().compose(self).rotation();
        Self::new(parent.to_local(self.position()), rotation)
    }

    /// The distance between the two positions.
    pub fn distance(&self, other: &Self) -> f64 {
        (Vector(self.position()) - Vector(other.position())).length()
    }

    /// The shift and the turn, both in the world's frame, that take `other` here.
    pub(crate) fn offset_from(&self, other: &Self) -> Self {
        let shift = Vector(self.position()) - Vector(other.position());
        Self::new(shift.0, self.compose(&other.turn_back()).rotation())
    }

    /// The reverse of [`offset_from`](Self::offset_from).
    pub(crate) fn offset_by(&self, offset: &Self) -> Self {
        let position = Vector(self.position()) + Vector(offset.position());
        Self::new(position.0, offset.compose(self).rotation())
    }

    fn turn_back(&self) -> Self {
        let [x, y, z, w] = self.rotation();
        Self::new([0.0; 3], [-x, -y, -z, w])
    }
}
