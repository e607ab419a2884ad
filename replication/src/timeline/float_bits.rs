//! A float that travels as an integer, so that two of its states are never blended.

use tickwire_codec::{
    BitReader, BitWriter, DecodeError, EncodeError, Layout, Lossless, Nesting, Wire,
    lanes::{Encoding, Lanes, RaiseError, RowReader, RowWidth, RowWriter},
};

/// The bits of an `f32`. Unlike a plain `u32`, they are checked where a float must be finite.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct FloatBits(u32);

impl From<f32> for FloatBits {
    fn from(value: f32) -> Self {
        Self(value.to_bits())
    }
}

impl From<FloatBits> for f32 {
    fn from(bits: FloatBits) -> Self {
        Self::from_bits(bits.0)
    }
}

impl Wire for FloatBits {
    const READS_WIDE: bool = true;

    fn write_wire(&self, format: &Lossless, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        f32::from(*self).write_wire(format, writer)
    }

    fn read_wire(format: &Lossless, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        u32::read_wire(format, reader).map(Self)
    }

    fn read_wide(format: &Lossless, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        u32::read_wide(format, reader).map(Self)
    }

    fn wire_layout(format: &Lossless, nesting: &mut Nesting) -> Layout {
        u32::wire_layout(format, nesting)
    }

    fn write_wire_change(
        &self,
        baseline: &Self,
        format: &Lossless,
        writer: &mut BitWriter<'_>,
    ) -> Result<(), EncodeError> {
        writer.check_float(f32::from(*self).into())?;
        self.0.write_wire_change(&baseline.0, format, writer)
    }

    fn read_wire_change(
        &mut self,
        format: &Lossless,
        reader: &mut BitReader<'_>,
    ) -> Result<(), DecodeError> {
        self.0.read_wire_change(format, reader)
    }
}

impl Lanes for FloatBits {
    fn describe(format: &Lossless, encodings: &mut Vec<Encoding>) {
        u32::describe(format, encodings);
    }

    fn width(format: &Lossless) -> RowWidth {
        u32::width(format)
    }

    fn lower(&self, _: &Lossless, row: &mut RowWriter) {
        // A NaN or an infinity that is not allowed is written as a float, which the integer lane
        // refuses.
        match f64::from(f32::from(*self)) {
            float if row.allows_float(float) => row.value(i64::from(self.0)),
            float => row.value(float),
        }
    }

    fn raise(format: &Lossless, row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
        u32::raise(format, row).map(Self)
    }
}
