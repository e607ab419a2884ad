//! The parts of the delta form that all types share.

use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, Wire,
    bits::{mask, sign_extend, varint},
};

/// A bit field this narrow is written whole: a flag and the shortest varint would save next to nothing.
const ALWAYS_WHOLE: u32 = 8;

impl BitWriter<'_> {
    /// Writes the delta form of `value`: one bit for whether it differs from `baseline`, and if so
    /// [the change](Wire::write_wire_change).
    #[inline]
    pub fn write_delta<T: Wire<F>, F>(
        &mut self,
        value: &T,
        baseline: &T,
        format: &F,
    ) -> Result<(), EncodeError> {
        let changed = !value.wire_eq(baseline, format);
        self.write_bit(changed);
        if changed { value.write_wire_change(baseline, format, self) } else { Ok(()) }
    }

    /// The delta form of each value that has a baseline.
    #[inline]
    pub(crate) fn write_deltas<T: Wire<F>, F>(
        &mut self,
        values: &[T],
        baselines: &[T],
        format: &F,
    ) -> Result<(), EncodeError> {
        values.iter().zip(baselines).enumerate().try_for_each(|(index, (value, baseline))| {
            self.write_delta(value, baseline, format).map_err(|error| error.in_element(index))
        })
    }

    /// Writes a bit field of `width` bits whole, or as its wrapping distance from `base` if that is
    /// shorter.
    #[inline]
    pub(crate) fn write_near(&mut self, field: u64, base: u64, width: u32) {
        if width > ALWAYS_WHOLE {
            let distance = varint::zigzag(sign_extend(field.wrapping_sub(base), width));
            let near = varint::bits(distance) < width;
            self.write_bit(near);
            if near {
                return self.write_varint(distance);
            }
        }
        self.put(field, width);
    }
}

impl BitReader<'_> {
    /// Applies what [`write_delta`](BitWriter::write_delta) wrote to `baseline`. After an error
    /// that may be partly changed.
    #[inline]
    pub fn read_delta<T: Wire<F>, F>(
        &mut self,
        baseline: &mut T,
        format: &F,
    ) -> Result<(), DecodeError> {
        if self.read_bit()? { baseline.read_wire_change(format, self) } else { Ok(()) }
    }

    #[inline]
    pub(crate) fn read_deltas<T: Wire<F>, F>(
        &mut self,
        baselines: &mut [T],
        format: &F,
    ) -> Result<(), DecodeError> {
        baselines.iter_mut().enumerate().try_for_each(|(index, baseline)| {
            self.read_delta(baseline, format).map_err(|error| error.in_element(index))
        })
    }

    #[inline]
    pub(crate) fn read_near(&mut self, base: u64, width: u32) -> Result<u64, DecodeError> {
        if width > ALWAYS_WHOLE && self.read_bit()? {
            Ok(base.wrapping_add_signed(self.read_zigzag()?) & mask(width))
        } else {
            self.read_bits(width)
        }
    }
}
