//! One number of an input, coded against its own past.
//!
//! The pipe delivers every move in order, so both ends learn the same from each.

use tickwire_replication::codec::{
    BitReader, BitWriter, DecodeError, IntegerRange, lanes::Encoding,
};

use crate::wire::golomb;

/// Running means are kept in sixteenths.
const ONE: u32 = 16;

#[derive(Clone, Debug)]
pub(super) struct Lane {
    codes: IntegerRange,
    wraps: bool,
    value: i64,
    /// Its last change, which was none if it stood still.
    change: i64,
    /// A bit for each of the last moves, newest lowest: whether it changed.
    activity: u16,
    /// How many bits each guess has lately missed by: that it holds, and that it goes on changing.
    misses: [u32; 2],
}

impl Lane {
    pub fn new(encoding: &Encoding, lane: usize) -> Self {
        let codes = encoding.codes(lane);
        Self {
            codes,
            wraps: matches!(encoding, Encoding::Angle(_)),
            value: codes.clamp(0),
            change: 0,
            activity: 0,
            misses: [codes.bits() / 2 * ONE; 2],
        }
    }

    pub fn value(&self) -> i64 {
        self.value
    }

    /// Whether it changes so often that every move should say if it did.
    pub fn is_busy(&self) -> bool {
        self.activity.count_ones() >= 3
    }

    /// Whether it has changed in so many moves running that saying so would waste a bit.
    pub fn is_restless(&self) -> bool {
        self.activity & 0x3f == 0x3f
    }

    pub fn write(&self, value: i64, writer: &mut BitWriter<'_>) {
        if self.codes.bits() > 1 {
            let (guess, order) = self.guess();
            golomb::write(self.miss(value, guess), order, writer);
        } else if self.is_restless() {
            writer.write_bit(value != self.value);
        }
    }

    pub fn read(&self, reader: &mut BitReader<'_>) -> Result<i64, DecodeError> {
        if self.codes.bits() <= 1 {
            let has_flipped = !self.is_restless() || reader.read_bit()?;
            let is_lowest = self.value == self.codes.min();
            return Ok(if is_lowest == has_flipped { self.codes.max() } else { self.codes.min() });
        }
        let (at, (guess, order)) = (reader.position(), self.guess());
        let miss = golomb::read(order, reader)?;
        let value = guess.wrapping_add((miss >> 1) as i64 ^ -((miss & 1) as i64));
        let value = if self.wraps { value & self.codes.max() } else { value };
        if !self.codes.contains(value) {
            return Err(DecodeError::new(at, "an input is outside its range"));
        }
        Ok(value)
    }

    pub fn learn(&mut self, value: i64) {
        let has_changed = value != self.value;
        if has_changed {
            for (which, guess) in self.guesses().into_iter().enumerate() {
                let bits = u64::BITS - self.miss(value, guess).leading_zeros();
                self.misses[which] = (2 * self.misses[which] + bits * ONE) / 3;
            }
        }
        self.activity = self.activity << 1 | u16::from(has_changed);
        (self.change, self.value) = (self.distance(value, self.value), value);
    }

    fn guesses(&self) -> [i64; 2] {
        [self.value, self.value.wrapping_add(self.change)]
    }

    /// The better guess, and the order of the code for its miss.
    fn guess(&self) -> (i64, u32) {
        let which = usize::from(self.misses[1] < self.misses[0]);
        (self.guesses()[which], (self.misses[which].saturating_sub(ONE / 4) / ONE).min(63))
    }

    fn distance(&self, value: i64, from: i64) -> i64 {
        let spare = if self.wraps { i64::BITS - self.codes.bits().max(1) } else { 0 };
        value.wrapping_sub(from) << spare >> spare
    }

    fn miss(&self, value: i64, guess: i64) -> u64 {
        let distance = self.distance(value, guess);
        (distance << 1 ^ distance >> 63) as u64
    }
}
