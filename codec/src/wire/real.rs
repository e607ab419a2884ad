//! Quantised floats, vectors, angles and rotations.
//!
//! A value's components go in groups of up to four. A quantiser turns a group into unsigned bit fields,
//! and the code here writes those, whichever quantiser made them.

mod packing;
pub(crate) mod quantisers;

use self::{
    packing::{GROUP, Packing},
    quantisers::Quantiser,
};
use crate::{
    AngleQuantiser, BitReader, BitWriter, Components, DecodeError, EncodeError, HalfQuantiser,
    Layout, Lossless, Nesting, Problem, RotationQuantiser, ScalarQuantiser, UnitQuantiser, Wire,
    format::Leaf,
    lanes::FloatWidth,
    layout::{Kind, RealForm, Reals},
};

/// The size of the group that starts at the component `first`.
#[inline(always)]
fn group_len<T: Components>(first: usize) -> usize {
    (T::LEN - first).min(GROUP)
}

/// The group that starts at the component `first`, filled up with zeros.
#[inline(always)]
fn group<T: Components>(value: &T, first: usize) -> [f64; GROUP] {
    let at = |at| if first + at < T::LEN { value.component(first + at) } else { 0.0 };
    [at(0), at(1), at(2), at(3)]
}

/// The bit fields of the group that starts at the component `first`.
#[inline(always)]
fn bit_fields<T: Components>(value: &T, first: usize, format: &impl Quantiser) -> [u64; GROUP] {
    format.bit_fields(group(value, first), group_len::<T>(first))
}

#[inline(always)]
fn encode<T: Components, Q: Quantiser>(
    value: &T,
    baseline: Option<&T>,
    format: &Q,
    writer: &mut BitWriter<'_>,
) -> Result<(), EncodeError> {
    for first in (0..T::LEN.div_ceil(GROUP)).map(|number| number * GROUP) {
        let (group, len) = (group(value, first), group_len::<T>(first));
        let new = match format.fast_bit_fields(group, len) {
            Some(new) => new,
            None if format.group_fits(group, len) => {
                // A half float holds NaN and the infinities.
                group.iter().try_for_each(|&component| writer.check_float(component))?;
                format.bit_fields(group, len)
            }
            None => {
                writer.misfit(|| format.problem(self::group(value, first), len))?;
                format.bit_fields(group, len)
            }
        };
        let packing = format.packing(len);
        match baseline {
            Some(baseline) => {
                packing.write_change(new, bit_fields(baseline, first, format), writer)
            }
            None => packing.write(new, writer),
        }
    }
    Ok(())
}

#[inline(always)]
fn read_group<T: Components, Q: Quantiser>(
    first: usize,
    baseline: Option<&T>,
    format: &Q,
    reader: &mut BitReader<'_>,
) -> Result<[f64; GROUP], DecodeError> {
    let (start, len) = (reader.position(), group_len::<T>(first));
    let packing: Packing = format.packing(len);
    let read = match baseline {
        Some(baseline) => packing.read_change(bit_fields(baseline, first, format), reader)?,
        None => packing.read(reader)?,
    };
    checked_components(read, len, start, format)
}

/// The components of the bit fields that were `read` at `start`.
#[inline(always)]
fn checked_components<Q: Quantiser + ?Sized>(
    read: [u64; GROUP],
    len: usize,
    start: usize,
    format: &Q,
) -> Result<[f64; GROUP], DecodeError> {
    let last = format.max_bit_field();
    for field in read {
        if field > last {
            return Err(no_such_code(start, field, last));
        }
    }
    Ok(format.components(read, len))
}

#[cold]
fn no_such_code(start: usize, code: u64, last: u64) -> DecodeError {
    DecodeError::new(start, Problem::out_of_range(format_args!("the code {code}"), 0, last))
}

#[inline(always)]
fn decode<T: Components, Q: Quantiser>(
    baseline: Option<&T>,
    format: &Q,
    reader: &mut BitReader<'_>,
) -> Result<T, DecodeError> {
    if T::LEN == 0 {
        return Ok(T::from_components(&mut || 0.0));
    }
    let mut group = read_group(0, baseline, format, reader)?;
    let (mut index, mut outcome) = (0, Ok(()));
    let value = T::from_components(&mut || {
        if T::LEN > GROUP && index > 0 && index < T::LEN && index % GROUP == 0 && outcome.is_ok() {
            outcome = read_group(index, baseline, format, reader).map(|next| group = next);
        }
        index += 1;
        group[(index - 1) % GROUP]
    });
    outcome.map(|()| value)
}

/// Groups whose format is known only from a layout.
impl RealForm {
    pub fn read_group(
        &self,
        len: usize,
        reader: &mut BitReader<'_>,
    ) -> Result<[f64; GROUP], DecodeError> {
        if let Some(format) = self.quantiser() {
            let (start, read) = (reader.position(), format.packing(len).read(reader)?);
            return checked_components(read, len, start, format);
        }
        let mut group = [0.0; GROUP];
        for component in &mut group[..len] {
            *component = match self.least_width() {
                FloatWidth::Double => read_wide(reader)?,
                _ => f32::read_wire(&Lossless, reader)?.into(),
            };
        }
        Ok(group)
    }

    pub fn write_group(
        &self,
        group: [f64; GROUP],
        len: usize,
        writer: &mut BitWriter<'_>,
    ) -> Result<(), EncodeError> {
        let Some(format) = self.quantiser() else {
            return group[..len].iter().try_for_each(|&component| match self.least_width() {
                FloatWidth::Double => component.write_wire(&Lossless, writer),
                _ => (component as f32).write_wire(&Lossless, writer),
            });
        };
        if !format.group_fits(group, len) {
            writer.misfit(|| format.problem(group, len))?;
        }
        format.packing(len).write(format.bit_fields(group, len), writer);
        Ok(())
    }
}

/// Writes a float or a component in the [wide form](crate::mapping).
pub(crate) fn write_wide(value: f64, writer: &mut BitWriter<'_>) {
    writer.write_bits(value.to_bits(), 64);
}

pub(super) fn read_wide(reader: &mut BitReader<'_>) -> Result<f64, DecodeError> {
    reader.read_bits(64).map(f64::from_bits)
}

/// Finds out whether the components of a `T` are `f64`s, from a number that an `f32` would round.
fn width_of<T: Components>() -> FloatWidth {
    let is_single = |value: f64| f64::from(value as f32) == value;
    match T::LEN == 0 || is_single(T::from_components(&mut || 0.1).component(0)) {
        true => FloatWidth::Single,
        false => FloatWidth::Double,
    }
}

macro_rules! real {
    ($($format:ident, $form:expr, $suits:expr;)*) => {$(
        impl<T: Components> Wire<$format> for T {
            const LEAF: Leaf = Leaf::Components(T::LEN);
            const READS_WIDE: bool = true;

            #[inline(always)]
            fn write_wire(&self, format: &$format, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
                const { assert!($suits, "the format does not suit this number of components") };
                encode(self, None, format, writer)
            }

            #[inline(always)]
            fn read_wire(format: &$format, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                const { assert!($suits, "the format does not suit this number of components") };
                decode(None, format, reader)
            }

            fn read_wide(_: &$format, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                reader.require(64 * T::LEN as u64)?;
                Ok(T::from_components(&mut || read_wide(reader).unwrap_or(0.0)))
            }

            fn wire_layout(format: &$format, _: &mut Nesting) -> Layout {
                Layout(Kind::Reals(Reals { form: $form(*format), len: T::LEN, holds: width_of::<T>() }))
            }

            #[inline]
            fn wire_eq(&self, other: &Self, format: &$format) -> bool {
                (0..T::LEN).step_by(GROUP).all(|first| {
                    format.group_fits(group(self, first), group_len::<T>(first))
                        && bit_fields(self, first, format) == bit_fields(other, first, format)
                })
            }

            #[inline]
            fn write_wire_change(&self, baseline: &Self, format: &$format, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
                encode(self, Some(baseline), format, writer)
            }

            #[inline]
            fn read_wire_change(&mut self, format: &$format, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
                *self = decode(Some(&*self), format, reader)?;
                Ok(())
            }
        }
    )*};
}
real! {
    ScalarQuantiser, RealForm::Scalar, true;
    AngleQuantiser, RealForm::Angle, true;
    HalfQuantiser, |_| RealForm::Float(FloatWidth::Half), true;
    RotationQuantiser, RealForm::Rotation, T::LEN % 4 == 0;
    UnitQuantiser, RealForm::Unit, T::LEN == 2 || T::LEN == 3;
}
