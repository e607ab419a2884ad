//! Quantised floats, vectors, angles and rotations.
//!
//! A value's components go in groups of up to four. A quantiser turns a group into unsigned bit fields,
//! and the code here writes those, whichever quantiser made them.

mod packing;
pub(crate) mod quantisers;

use alloc::format;

use self::{
    packing::{GROUP, Packing},
    quantisers::Quantiser,
};
use crate::{
    AngleQuantiser, BitReader, BitWriter, Components, DecodeError, EncodeError, HalfQuantiser,
    Layout, Nesting, Problem, RotationQuantiser, ScalarQuantiser, UnitQuantiser, Wire,
    format::Leaf,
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

macro_rules! real {
    ($($format:ident, $suits:expr;)*) => {$(
        impl<T: Components> Wire<$format> for T {
            const LEAF: Leaf = Leaf::Components(T::LEN);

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

            fn wire_layout(format: &$format, _: &mut Nesting) -> Layout {
                let groups = (0..T::LEN).step_by(GROUP).map(|first| format.packing(group_len::<T>(first)));
                let text = match T::LEN {
                    1 => format.text(),
                    len => format!("{len} components as {}", format.text()),
                };
                Layout::new(text, Some(groups.map(|packing| u64::from(packing.max_bits())).sum()))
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
    ScalarQuantiser, true;
    AngleQuantiser, true;
    HalfQuantiser, true;
    RotationQuantiser, T::LEN % 4 == 0;
    UnitQuantiser, T::LEN == 2 || T::LEN == 3;
}
