//! Symbols, raw bits and whole numbers in a packet.

use super::{
    cost::Cost,
    model::{Interval, Model},
    range_coder::{MAX_RAW_BITS, RangeDecoder, RangeEncoder},
};
use crate::base::PacketError;

/// The probabilities of a number's length where nothing is learned: the smaller, the likelier.
const SMALL: Model = Model::new(&[24, 16, 12, 10, 8, 7, 6, 5, 4, 4, 3, 2, 2, 1, 1, 4]);

/// The symbol of every number longer than 14 bits. Its length follows in full.
const LONG: u8 = 15;

/// The symbol that stands for a number: its length in bits.
#[inline]
pub(crate) fn length_symbol(number: u64) -> u8 {
    (u64::BITS - number.leading_zeros()).min(LONG.into()) as u8
}

/// Where symbols go: into a packet, or into a [`Cost`].
pub(crate) trait SymbolSink {
    /// Writes the symbol with this interval, and then at most [`MAX_RAW_BITS`] raw bits.
    fn step(&mut self, interval: Interval, raw: u16, raw_bits: u32);

    fn symbol(&mut self, model: &Model, symbol: u8) {
        self.step(model.interval(symbol), 0, 0);
    }

    /// Writes the low `count` bits of `value`, at one bit each.
    #[inline]
    fn bits(&mut self, value: u64, count: u32) {
        for done in (0..count).step_by(MAX_RAW_BITS as usize) {
            let width = (count - done).min(MAX_RAW_BITS);
            self.step(Interval::WHOLE, (value >> done & ((1 << width) - 1)) as u16, width);
        }
    }

    /// Writes a number's length as a symbol, and the bits below its top one raw.
    fn number(&mut self, model: &Model, number: u64) {
        let (symbol, length) = (length_symbol(number), u64::BITS - number.leading_zeros());
        self.symbol(model, symbol);
        if symbol == LONG {
            self.bits((length - 1).into(), 6);
        }
        self.bits(number, length.saturating_sub(1));
    }

    fn small(&mut self, number: u64) {
        self.number(&SMALL, number);
    }
}

impl SymbolSink for RangeEncoder {
    #[inline]
    fn step(&mut self, interval: Interval, raw: u16, raw_bits: u32) {
        self.write_all([(interval, raw, raw_bits)].into_iter());
    }
}

impl SymbolSink for Cost {
    #[inline]
    fn step(&mut self, interval: Interval, _: u16, raw_bits: u32) {
        // Raw bits alone count as whole bits, so that a section that is offered so many can use them.
        let symbol = if interval.width == Interval::WHOLE.width { 0 } else { interval.cost() };
        *self += Self(symbol.into()) + Self::bits(raw_bits.into());
    }
}

impl Cost {
    /// What `write` would add to a packet.
    pub fn of(write: impl FnOnce(&mut Self)) -> Self {
        let mut cost = Self::ZERO;
        write(&mut cost);
        cost
    }
}

/// Each method reads what that of a [`SymbolSink`] with the same name wrote.
impl RangeDecoder<'_> {
    pub fn symbol(&mut self, model: &Model) -> Result<u8, PacketError> {
        let symbol = self.peek(model)?;
        self.take(model.interval(symbol), 0).map(|_| symbol)
    }

    #[inline]
    pub fn bits(&mut self, count: u32) -> Result<u64, PacketError> {
        (0..count).step_by(MAX_RAW_BITS as usize).try_fold(0, |value, done| {
            let raw = self.take(Interval::WHOLE, (count - done).min(MAX_RAW_BITS))?;
            Ok(value | u64::from(raw) << done)
        })
    }

    pub fn number(&mut self, model: &Model) -> Result<u64, PacketError> {
        let length = match self.symbol(model)? {
            0 => return Ok(0),
            LONG => self.bits(6)? as u32 + 1,
            symbol => symbol.into(),
        };
        Ok(1 << (length - 1) | self.bits(length - 1)?)
    }

    pub fn small(&mut self) -> Result<u64, PacketError> {
        self.number(&SMALL)
    }
}
