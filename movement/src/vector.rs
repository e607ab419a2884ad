//! Vector arithmetic that gives the same bits on every platform.

use std::ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign};

use tickwire_replication::codec::Components;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Vector(pub [f64; 3]);

impl Vector {
    pub const ZERO: Self = Self([0.0; 3]);

    #[inline]
    pub fn dot(self, Self([x, y, z]): Self) -> f64 {
        self.0[0] * x + self.0[1] * y + self.0[2] * z
    }

    #[inline]
    pub fn cross(self, Self([x, y, z]): Self) -> Self {
        let [a, b, c] = self.0;
        Self([b * z - c * y, c * x - a * z, a * y - b * x])
    }

    #[inline]
    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    /// The unit vector, unless this one is so short that its direction is only rounding error.
    #[inline]
    pub fn try_normalize(self) -> Option<Self> {
        let length = self.length();
        (length > 1e-10).then(|| self * (1.0 / length))
    }

    /// The part at right angles to a unit vector.
    #[inline]
    pub fn reject_from(self, unit: Self) -> Self {
        self - unit * self.dot(unit)
    }

    /// Shortened to `limit` if it is longer.
    #[inline]
    pub fn clamp_length(self, limit: f64) -> Self {
        let length = self.length();
        if length > limit { self * (limit / length) } else { self }
    }

    pub fn is_finite(self) -> bool {
        self.dot(self).is_finite()
    }

    /// A vector from the game, which counts as zero unless it is finite.
    pub fn or_zero(vector: [f64; 3]) -> Self {
        if Self(vector).is_finite() { Self(vector) } else { Self::ZERO }
    }

    #[inline]
    pub fn zip(self, Self([x, y, z]): Self, each: impl Fn(f64, f64) -> f64) -> Self {
        Self([each(self.0[0], x), each(self.0[1], y), each(self.0[2], z)])
    }
}

impl Add for Vector {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        self.zip(other, |a, b| a + b)
    }
}

impl Sub for Vector {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.zip(other, |a, b| a - b)
    }
}

impl Mul<f64> for Vector {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f64) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor, self.0[2] * factor])
    }
}

impl Neg for Vector {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        self * -1.0
    }
}

impl AddAssign for Vector {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Vector {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

pub(crate) fn to_f64_array<C: Components, const N: usize>(value: &C) -> [f64; N] {
    std::array::from_fn(|at| if at < C::LEN { value.component(at) } else { 0.0 })
}
