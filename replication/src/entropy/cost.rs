//! How much room symbols take.

use std::{
    iter::Sum,
    ops::{Add, AddAssign, Sub},
};

/// An amount of information, in 256ths of a bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cost(pub u64);

impl Cost {
    pub const ZERO: Self = Self(0);

    pub const PER_BIT: u32 = 256;

    pub const fn bits(bits: u64) -> Self {
        Self(bits * Self::PER_BIT as u64)
    }

    pub const fn bytes(bytes: usize) -> Self {
        Self::bits(bytes as u64 * 8)
    }

    pub fn whole_bytes(self) -> usize {
        (self.0 / Self::bytes(1).0) as usize
    }

    pub fn as_bits(self) -> f64 {
        self.0 as f64 / f64::from(Self::PER_BIT)
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

/// Stops at zero: what is left of some room.
impl Sub for Cost {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::ZERO, Add::add)
    }
}
