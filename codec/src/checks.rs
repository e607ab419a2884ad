//! What a writer does about values that are out of range or not finite.

use crate::Problem;

/// The checks that apply to the value being written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Checks {
    /// Whether a value that does not fit becomes the nearest one that does, instead of an error.
    pub clamps: bool,
    /// Whether a NaN or an infinity is an error even in a float that could carry it.
    pub requires_finite: bool,
}

/// The checks that a field's attributes switch off, for the field and all that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exemptions {
    /// `#[wire(clamp)]`: a value that does not fit becomes the nearest one that does.
    pub clamp: bool,
    /// `#[wire(non_finite)]`: a NaN or an infinity is allowed where finite floats are required.
    pub non_finite: bool,
}

impl Checks {
    #[inline(always)]
    pub fn except(self, exemptions: Exemptions) -> Self {
        Self {
            clamps: self.clamps || exemptions.clamp,
            requires_finite: self.requires_finite && !exemptions.non_finite,
        }
    }

    #[inline(always)]
    pub fn check_float(self, value: f64) -> Result<(), Problem> {
        if self.requires_finite && !value.is_finite() { Err(not_finite(value)) } else { Ok(()) }
    }
}

#[cold]
fn not_finite(value: f64) -> Problem {
    alloc::format!("{value} is not finite, and the field does not say `non_finite`").into()
}
