//! Angles: as an input holds and sends them, and wrapped to a turn.

use std::f64::consts::TAU;

use tickwire_replication::{
    Wire,
    codec::{
        AngleQuantiser, BitReader, BitWriter, DecodeError, EncodeError, Layout, Lossless, Nesting,
        lanes::{Encoding, Lanes, RaiseError, RowReader, RowWriter},
    },
};

/// The angle with the same direction that is within half a turn of zero.
pub(super) fn wrap_angle(radians: f64) -> f64 {
    radians - (radians / TAU).round() * TAU
}

/// An angle whose change is an exponential Golomb code, which suits a mouse better than a varint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Angle(i16);

impl Angle {
    const BITS: u32 = 14;
    const STEP: f64 = TAU / (1 << Self::BITS) as f64;
    /// The bits that follow the shortest prefix: the best for recorded QuakeWorld players.
    const ORDER: u32 = 4;

    pub fn new(radians: f64) -> Self {
        Self::wrapped((libm::fmod(radians, TAU) / Self::STEP).round() as i64)
    }

    fn wrapped(steps: i64) -> Self {
        Self((steps << (64 - Self::BITS) >> (64 - Self::BITS)) as i16)
    }

    pub fn radians(self) -> f64 {
        f64::from(self.0) * Self::STEP
    }
}

impl Wire for Angle {
    fn write_wire(&self, _: &Lossless, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        writer.write_bits(self.0 as u64 % (1 << Self::BITS), Self::BITS);
        Ok(())
    }

    fn read_wire(_: &Lossless, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        Ok(Self::wrapped(reader.read_bits(Self::BITS)? as i64))
    }

    fn wire_layout(_: &Lossless, _: &mut Nesting) -> Layout {
        Layout::new("angle in 14 bits, changes in Golomb order 4", Some(Self::BITS.into()))
    }

    fn wire_eq(&self, other: &Self, _: &Lossless) -> bool {
        self == other
    }

    fn write_wire_change(
        &self,
        baseline: &Self,
        _: &Lossless,
        writer: &mut BitWriter<'_>,
    ) -> Result<(), EncodeError> {
        let change = Self::wrapped(i64::from(self.0) - i64::from(baseline.0)).0;
        // A change is never zero; a caller that sends one anyway sends a whole turn.
        let size = if change == 0 { 1 << Self::BITS } else { u64::from(change.unsigned_abs()) };
        let code = size - 1 + (1 << Self::ORDER);
        let width = code.ilog2();
        writer.write_bits(1 << (width - Self::ORDER), width - Self::ORDER + 1);
        writer.write_bits(code - (1 << width), width);
        writer.write_bit(change < 0);
        Ok(())
    }

    fn read_wire_change(
        &mut self,
        _: &Lossless,
        reader: &mut BitReader<'_>,
    ) -> Result<(), DecodeError> {
        let (start, mut width) = (reader.position(), Self::ORDER);
        while !reader.read_bit()? {
            width += 1;
            if width > Self::BITS {
                return Err(DecodeError::new(start, "an angle changes by more than a turn"));
            }
        }
        let size = (reader.read_bits(width)? + (1 << width) + 1 - (1 << Self::ORDER)) as i64;
        *self = Self::wrapped(i64::from(self.0) + if reader.read_bit()? { -size } else { size });
        Ok(())
    }
}

/// As a lane, so that a move's aim is predicted from the moves before.
impl Lanes for Angle {
    fn describe(_: &Lossless, encodings: &mut Vec<Encoding>) {
        let quantiser = AngleQuantiser::radians(Self::BITS).expect("the width is in range");
        encodings.push(Encoding::Angle(quantiser));
    }

    fn lower(&self, _: &Lossless, row: &mut RowWriter) {
        row.value(self.radians());
    }

    fn raise(_: &Lossless, row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
        Ok(Self::new(row.value()?.real()))
    }
}
