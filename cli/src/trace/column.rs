//! The value columns of a trace, and what they mean.

use std::fmt;

/// A column of values to replicate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    /// Lower case for a known column, else as in the file: show it through
    /// [`printable`](super::printable).
    pub name: String,
    /// What its values mean.
    pub role: Role,
}

/// What a column's values mean. Known columns sort in the order of their roles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// `x`, `y` or `z`.
    Position(Axis),
    /// `vx`, `vy` or `vz`. A trace may have any subset.
    Velocity(Axis),
    /// `qx`, `qy`, `qz` or `qw`, as 0 to 3. A trace has all four or none.
    Rotation(usize),
    /// `wx`, `wy` or `wz`. A trace may have any subset.
    Spin(Axis),
    /// `yaw`.
    Yaw,
    /// `pitch`.
    Pitch,
    /// Any other column that holds only integers.
    Integer,
    /// Any other column of numbers.
    Real,
}

/// A component of a vector. `axis as usize` is its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Axis {
    /// The first component.
    X,
    /// The second component.
    Y,
    /// The third component.
    Z,
}

/// One cell. It prints in the shortest form that reads back the same, without an exponent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// A cell of a [`Role::Integer`] column.
    Integer(i64),
    /// A cell of any other column. The reader yields only finite ones.
    Real(f64),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(f),
            // Adding zero turns -0 into 0.
            Self::Real(value) => (value + 0.0).fmt(f),
        }
    }
}

/// The value columns whose names have a meaning.
pub(super) const KNOWN: [(&str, Role); 15] = [
    ("x", Role::Position(Axis::X)),
    ("y", Role::Position(Axis::Y)),
    ("z", Role::Position(Axis::Z)),
    ("vx", Role::Velocity(Axis::X)),
    ("vy", Role::Velocity(Axis::Y)),
    ("vz", Role::Velocity(Axis::Z)),
    ("qx", Role::Rotation(0)),
    ("qy", Role::Rotation(1)),
    ("qz", Role::Rotation(2)),
    ("qw", Role::Rotation(3)),
    ("wx", Role::Spin(Axis::X)),
    ("wy", Role::Spin(Axis::Y)),
    ("wz", Role::Spin(Axis::Z)),
    ("yaw", Role::Yaw),
    ("pitch", Role::Pitch),
];
