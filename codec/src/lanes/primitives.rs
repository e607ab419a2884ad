//! Numbers, vectors, rotations and references as lanes.

use alloc::vec::Vec;
use core::iter::repeat_n;

use half::f16;

use super::{Encoding, FloatWidth, Lanes, RaiseError, RowReader, RowWidth, RowWriter};
#[cfg(feature = "std")]
use crate::format::ByteVarint;
use crate::{
    AngleQuantiser, Components, HalfQuantiser, IntegerRange, Lossless, NetId, RotationQuantiser,
    ScalarQuantiser, UnitQuantiser,
    format::{BitWidth, Varint},
    layout::Span,
    quantise::normalise,
    wire::integer::{IntegerFormat, for_each_integer},
};

macro_rules! integer {
    ($int:ident, $values:ident, $format:ident) => {
        impl Lanes<$format> for $int {
            fn describe(format: &$format, encodings: &mut Vec<Encoding>) {
                let span = format.span($values);
                encodings.push(Encoding::Integer(if span.wraps() {
                    IntegerRange::FULL
                } else {
                    IntegerRange::ordered(span.min as i64, span.max as i64)
                }));
            }

            #[inline]
            fn width(_: &$format) -> RowWidth {
                RowWidth::VALUE
            }

            #[inline]
            fn lower(&self, format: &$format, row: &mut RowWriter) {
                let saturated = i64::try_from(*self as i128).unwrap_or(i64::MAX);
                row.value(if format.span($values).wraps() { *self as i64 } else { saturated });
            }

            #[inline]
            fn raise(_: &$format, row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
                let lane = row.value()?.integer();
                let value = if $values.wraps() { i128::from(lane as u64) } else { lane.into() };
                value.try_into().map_err(|_| RaiseError::NoSuchValue(lane))
            }
        }
    };
}
for_each_integer!(integer);

macro_rules! single {
    ($($ty:ty, $encoding:expr, $lower:expr, $raise:expr;)*) => {$(
        impl Lanes for $ty {
            fn describe(_: &Lossless, encodings: &mut Vec<Encoding>) {
                encodings.push($encoding);
            }

            #[inline]
            fn width(_: &Lossless) -> RowWidth {
                RowWidth::VALUE
            }

            #[inline]
            fn lower(&self, _: &Lossless, row: &mut RowWriter) {
                row.value($lower(*self));
            }

            #[inline]
            fn raise(_: &Lossless, row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
                let value = row.value()?;
                let raise: fn(super::Value) -> Option<Self> = $raise;
                raise(value).ok_or(RaiseError::NoSuchValue(value.integer()))
            }
        }
    )*};
}
single! {
    bool, Encoding::Integer(IntegerRange::ordered(0, 1)), i64::from, |value| Some(value.integer() != 0);
    f16, Encoding::Float(FloatWidth::Half), f16::to_f64, |value| Some(HalfQuantiser.quantise(value.real()));
    f32, Encoding::Float(FloatWidth::Single), f64::from, |value| Some(value.real() as f32);
    f64, Encoding::Float(FloatWidth::Double), f64::from, |value| Some(value.real());
    NetId, Encoding::Reference, |id: NetId| id.to_bits() as i64, |value| NetId::from_bits(value.integer() as u64);
}

macro_rules! real {
    ($($format:ty, $group:literal, $encoding:expr;)*) => {$(
        impl<T: Components> Lanes<$format> for T {
            fn describe(format: &$format, encodings: &mut Vec<Encoding>) {
                const { assert!(T::LEN.is_multiple_of($group), "a rotation has four components") };
                encodings.extend(repeat_n($encoding(*format), T::LEN / $group));
            }

            #[inline]
            fn width(_: &$format) -> RowWidth {
                RowWidth::VALUE.times(T::LEN)
            }

            #[inline]
            fn lower(&self, _: &$format, row: &mut RowWriter) {
                (0..T::LEN).for_each(|index| row.value(self.component(index)));
            }

            #[inline]
            fn raise(_: &$format, row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
                let mut values = row.values(T::LEN)?.iter();
                Ok(T::from_components(&mut || values.next().map_or(0.0, |value| value.real())))
            }
        }
    )*};
}
real! {
    ScalarQuantiser, 1, Encoding::Scalar;
    AngleQuantiser, 1, Encoding::Angle;
    HalfQuantiser, 1, |_| Encoding::Float(FloatWidth::Half);
    RotationQuantiser, 4, Encoding::Rotation;
}

/// A lane for each component, within the same error bound. The octahedron's two codes jump at its
/// seams, where they could be neither predicted nor interpolated.
impl<T: Components> Lanes<UnitQuantiser> for T {
    fn describe(format: &UnitQuantiser, encodings: &mut Vec<Encoding>) {
        const { assert!(T::LEN == 2 || T::LEN == 3, "a unit vector has two or three components") };
        encodings.extend(repeat_n(Encoding::Scalar(format.component()), T::LEN));
    }

    #[inline]
    fn width(_: &UnitQuantiser) -> RowWidth {
        RowWidth::VALUE.times(T::LEN)
    }

    #[inline]
    fn lower(&self, format: &UnitQuantiser, row: &mut RowWriter) {
        let vector = [0, 1, 2].map(|at| if at < T::LEN { self.component(at) } else { 0.0 });
        // The lanes refuse a NaN.
        let unit = if format.fits(vector) { normalise(vector) } else { [f64::NAN; 3] };
        unit[..T::LEN].iter().for_each(|&component| row.value(component));
    }

    #[inline]
    fn raise(_: &UnitQuantiser, row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
        let values = row.values(T::LEN)?;
        let mut unit =
            normalise([0, 1, 2].map(|at| values.get(at).map_or(0.0, |value| value.real())))
                .into_iter();
        Ok(T::from_components(&mut || unit.next().unwrap_or(0.0)))
    }
}
