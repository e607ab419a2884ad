//! Real values to integer codes, with a stated error.
//!
//! Every quantiser works in `f64` with IEEE arithmetic alone, so all platforms get the same codes.
//! The constructors are `const`, which lets the derive macros refuse a bad attribute at compile
//! time.

mod angle;
mod bulk;
mod half_float;
mod integer;
mod rotation;
mod scalar;
mod unit;

pub use angle::AngleQuantiser;
pub use half_float::HalfQuantiser;
pub use integer::IntegerRange;
pub use rotation::RotationQuantiser;
pub use scalar::ScalarQuantiser;
pub use unit::UnitQuantiser;
pub(crate) use unit::normalise;

/// The format of a field with no attribute: every value comes back as it went in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lossless;

/// Why a quantiser cannot be built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.message())]
#[non_exhaustive]
pub enum QuantiserError {
    /// The step is not between 1e-100 and 1e100.
    Step,
    /// The range is empty, or not finite.
    Range,
    /// The step is too fine for the range.
    TooManySteps,
    /// The width is not between 1 and 32 bits.
    Bits,
    /// A rotation's component is not between 3 and 30 bits wide.
    RotationBits,
    /// A unit vector's code is not between 3 and 30 bits wide.
    UnitBits,
    /// An integer is not between 1 and 64 bits wide.
    IntegerBits,
}

impl QuantiserError {
    /// The error's text, usable in a `const` context.
    pub const fn message(&self) -> &'static str {
        match self {
            Self::Step => "the step must be a positive number, between 1e-100 and 1e100",
            Self::Range => "the range must be finite, with its start below its end",
            Self::TooManySteps => "the range's ends must lie within 2^50 steps of zero",
            Self::Bits => "the width must be 1 to 32 bits",
            Self::RotationBits => "a rotation takes 3 to 30 bits a component",
            Self::UnitBits => "a unit vector takes 3 to 30 bits for each of its codes",
            Self::IntegerBits => "an integer takes 1 to 64 bits",
        }
    }
}

/// Between 2^52 and 2^53 the doubles are the integers, so a sum with this one is rounded to a whole
/// number, which can be read off its bits. Unlike a cast, that is two instructions and vectorises.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// The nearest integer, ties to even, of a number within 2^51 of zero.
#[inline(always)]
const fn round(value: f64) -> i64 {
    (value + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i64
}

/// IEEE defines the square root exactly, so both versions give the same bits.
#[inline(always)]
fn sqrt(value: f64) -> f64 {
    #[cfg(feature = "std")]
    return value.sqrt();
    #[cfg(not(feature = "std"))]
    libm::sqrt(value)
}
