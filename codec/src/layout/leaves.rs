//! The encodings of numbers, as a layout holds them.

use crate::{
    AngleQuantiser, HalfQuantiser, RotationQuantiser, ScalarQuantiser, UnitQuantiser,
    bits::bit_len, lanes::FloatWidth, wire::real::quantisers::Quantiser,
};

/// The values of an integer type or of a field. An `i128` holds those of every type up to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Span {
    pub min: i128,
    pub max: i128,
}

impl Span {
    #[inline(always)]
    pub const fn of_width(bits: u32, signed: bool) -> Self {
        let min = if signed { -(1 << (bits - 1)) } else { 0 };
        Self { min, max: min + (1 << bits) - 1 }
    }

    #[inline(always)]
    pub fn bits(self) -> u32 {
        bit_len((self.max - self.min) as u64)
    }

    #[inline(always)]
    pub fn contains(self, value: i128) -> bool {
        self.min <= value && value <= self.max
    }

    /// Whether the values are those of a `u64`. A lane holds one as the `i64` with the same bits.
    #[inline(always)]
    pub fn wraps(self) -> bool {
        self.max > i64::MAX.into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum IntegerForm {
    /// Two's complement, in the bits that the values need.
    Width,
    /// The distance from the lowest value.
    Range,
    Varint,
    #[cfg(feature = "std")]
    ByteVarint,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Integer {
    pub form: IntegerForm,
    /// The values that the encoding has.
    pub values: Span,
    /// The values that the field's Rust type has. Without a type, they are the encoding's.
    pub holds: Span,
}

impl Integer {
    pub fn new(form: IntegerForm, values: Span) -> Self {
        Self { form, values, holds: values }
    }

    pub fn max_bits(self) -> u32 {
        match self.form {
            IntegerForm::Width | IntegerForm::Range => self.values.bits(),
            IntegerForm::Varint => self.values.bits().div_ceil(4) * 5,
            #[cfg(feature = "std")]
            IntegerForm::ByteVarint => self.values.bits().div_ceil(7) * 8,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RealForm {
    Float(FloatWidth),
    /// Four floats that are known to be a rotation.
    Quaternion(FloatWidth),
    Scalar(ScalarQuantiser),
    Angle(AngleQuantiser),
    Rotation(RotationQuantiser),
    Unit(UnitQuantiser),
}

impl RealForm {
    /// Nothing for an `f32` or an `f64`, which is written bit for bit.
    pub fn quantiser(&self) -> Option<&dyn Quantiser> {
        match self {
            Self::Float(FloatWidth::Half) | Self::Quaternion(FloatWidth::Half) => {
                Some(&HalfQuantiser)
            }
            Self::Float(_) | Self::Quaternion(_) => None,
            Self::Scalar(quantiser) => Some(quantiser),
            Self::Angle(quantiser) => Some(quantiser),
            Self::Rotation(quantiser) => Some(quantiser),
            Self::Unit(quantiser) => Some(quantiser),
        }
    }

    /// The narrowest float that a reader needs for these values.
    pub fn least_width(self) -> FloatWidth {
        match self {
            Self::Float(width) | Self::Quaternion(width) => width,
            _ => FloatWidth::Single,
        }
    }
}

/// A float, or the components of a vector or a rotation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reals {
    pub form: RealForm,
    pub len: usize,
    /// The floats of the field's Rust type.
    pub holds: FloatWidth,
}

impl Reals {
    pub fn new(form: RealForm, len: usize) -> Self {
        Self { form, len, holds: form.least_width() }
    }

    /// The sizes of the groups in which the components are written.
    pub fn groups(self) -> impl Iterator<Item = usize> {
        (0..self.len).step_by(4).map(move |first| (self.len - first).min(4))
    }

    pub fn max_bits(self) -> u64 {
        let group_bits = |len: usize| match self.form.quantiser() {
            Some(quantiser) => u64::from(quantiser.packing(len).max_bits()),
            None => u64::from(self.form.least_width().bits()) * len as u64,
        };
        (self.len / 4) as u64 * group_bits(4)
            + if self.len.is_multiple_of(4) { 0 } else { group_bits(self.len % 4) }
    }
}
