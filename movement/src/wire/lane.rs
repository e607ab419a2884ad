//! One number of an input, coded as its residual against a prediction from the moves before.
//!
//! The stream delivers every move in order, so both ends make the same predictions.

use tickwire_replication::codec::{
    BitReader, BitWriter, DecodeError, IntegerRange, lanes::Encoding, unzigzag, zigzag,
};

use crate::wire::golomb;

/// One bit, in the fixed-point unit of the running means.
const ONE: u32 = 16;

#[derive(Clone, Debug)]
pub(super) struct LaneCoder {
    codes: IntegerRange,
    /// Whether the number is an angle, whose changes go the short way round.
    wraps: bool,
    value: i64,
    /// The number's change in the last move, which may be zero.
    change: i64,
    /// Whether the number changed in each of the last 16 moves, with the newest in the lowest bit.
    recent_changes: u16,
    /// The running mean size of the residual for each prediction: that the number stays, and that
    /// it changes as it last did.
    residual_bits: [u32; 2],
}

impl LaneCoder {
    pub fn new(encoding: &Encoding, lane: usize) -> Self {
        let codes = encoding.codes(lane);
        Self {
            codes,
            wraps: matches!(encoding, Encoding::Angle(_)),
            value: codes.clamp(0),
            change: 0,
            recent_changes: 0,
            residual_bits: [codes.bits() / 2 * ONE; 2],
        }
    }

    pub fn value(&self) -> i64 {
        self.value
    }

    /// Whether the number changes so often that every move has a bit to say if it did.
    pub fn changes_often(&self) -> bool {
        self.recent_changes.count_ones() >= 3
    }

    /// Whether the number has changed in so many moves in a row that it is sent without that bit.
    pub fn changes_always(&self) -> bool {
        self.recent_changes & 0x3f == 0x3f
    }

    pub fn write(&self, value: i64, writer: &mut BitWriter<'_>) {
        if self.codes.bits() > 1 {
            let (prediction, order) = self.prediction();
            golomb::write(self.residual(value, prediction), order, writer);
        } else if self.changes_always() {
            writer.write_bit(value != self.value);
        }
    }

    pub fn read(&self, reader: &mut BitReader<'_>) -> Result<i64, DecodeError> {
        if self.codes.bits() <= 1 {
            let has_flipped = !self.changes_always() || reader.read_bit()?;
            let is_lowest = self.value == self.codes.min();
            return Ok(if is_lowest == has_flipped { self.codes.max() } else { self.codes.min() });
        }
        let (at, (prediction, order)) = (reader.position(), self.prediction());
        let residual = golomb::read(order, reader)?;
        let value = prediction.wrapping_add(unzigzag(residual));
        let value = if self.wraps { value & self.codes.max() } else { value };
        if !self.codes.contains(value) {
            return Err(DecodeError::new(at, "an input is outside its range"));
        }
        Ok(value)
    }

    pub fn update(&mut self, value: i64) {
        let has_changed = value != self.value;
        if has_changed {
            for (which, prediction) in self.predictions().into_iter().enumerate() {
                let bits = u64::BITS - self.residual(value, prediction).leading_zeros();
                self.residual_bits[which] = (2 * self.residual_bits[which] + bits * ONE) / 3;
            }
        }
        self.recent_changes = self.recent_changes << 1 | u16::from(has_changed);
        (self.change, self.value) = (self.distance(value, self.value), value);
    }

    fn predictions(&self) -> [i64; 2] {
        [self.value, self.value.wrapping_add(self.change)]
    }

    /// The prediction that has lately been better, and the Golomb order for its residual.
    fn prediction(&self) -> (i64, u32) {
        let which = usize::from(self.residual_bits[1] < self.residual_bits[0]);
        (
            self.predictions()[which],
            (self.residual_bits[which].saturating_sub(ONE / 4) / ONE).min(63),
        )
    }

    fn distance(&self, value: i64, from: i64) -> i64 {
        let spare = if self.wraps { i64::BITS - self.codes.bits().max(1) } else { 0 };
        value.wrapping_sub(from) << spare >> spare
    }

    fn residual(&self, value: i64, prediction: i64) -> u64 {
        zigzag(self.distance(value, prediction))
    }
}
