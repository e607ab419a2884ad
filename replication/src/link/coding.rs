//! Flags and numbers on top of the range coder, and what they cost.

use std::{
    iter::Sum,
    ops::{Add, AddAssign, Sub},
};

use tickwire_codec::range::{RangeDecoder, RangeEncoder, RangeError, SymbolModel};

/// An amount of information, in 256ths of a bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cost(pub u64);

impl Cost {
    pub const ZERO: Self = Self(0);

    pub const fn bits(bits: u64) -> Self {
        Self(bits * SymbolModel::BIT as u64)
    }

    pub const fn bytes(bytes: usize) -> Self {
        Self::bits(bytes as u64 * 8)
    }

    pub fn whole_bytes(self) -> usize {
        (self.0 / Self::bytes(1).0) as usize
    }

    pub fn as_bits(self) -> f64 {
        self.0 as f64 / f64::from(SymbolModel::BIT)
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

/// Stops at zero: what is left of some room.
impl Sub for Cost {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::ZERO, Add::add)
    }
}

/// The odds of a number's class where nothing is learned: the smaller, the likelier.
pub(crate) const SMALL: SymbolModel =
    SymbolModel::new(&[24, 16, 12, 10, 8, 7, 6, 5, 4, 4, 3, 2, 2, 1, 1, 4]);

/// The class of every number longer than 14 bits. Its length follows in full.
const LONG: u8 = 15;

/// The symbol that stands for a number: its length in bits.
#[inline]
pub(crate) fn class_of(number: u64) -> u8 {
    (u64::BITS - number.leading_zeros()).min(LONG.into()) as u8
}

/// Folds a signed number so that small ones of either sign stay small.
#[inline]
pub(crate) fn zigzag(number: i64) -> u64 {
    (number << 1 ^ number >> 63) as u64
}

#[inline]
pub(crate) fn unzigzag(number: u64) -> i64 {
    (number >> 1) as i64 ^ -((number & 1) as i64)
}

/// Where symbols go: into a packet, or onto the scales.
pub(crate) trait Sink {
    fn symbol(&mut self, model: &SymbolModel, symbol: u8);

    fn bits(&mut self, value: u64, count: u32);

    fn number(&mut self, model: &SymbolModel, number: u64) {
        let (class, length) = (class_of(number), u64::BITS - number.leading_zeros());
        self.symbol(model, class);
        if class == LONG {
            self.bits((length - 1).into(), 6);
        }
        self.bits(number, length.saturating_sub(1));
    }

    fn small(&mut self, number: u64) {
        self.number(&SMALL, number);
    }
}

impl Sink for RangeEncoder {
    fn symbol(&mut self, model: &SymbolModel, symbol: u8) {
        RangeEncoder::symbol(self, model, symbol);
    }

    fn bits(&mut self, value: u64, count: u32) {
        RangeEncoder::bits(self, value, count);
    }
}

/// Adds up what would be written.
#[derive(Default)]
pub(crate) struct Meter(pub Cost);

impl Meter {
    pub fn weigh(write: impl FnOnce(&mut Self)) -> Cost {
        let mut meter = Self::default();
        write(&mut meter);
        meter.0
    }
}

impl Sink for Meter {
    fn symbol(&mut self, model: &SymbolModel, symbol: u8) {
        self.0 += Cost(model.cost(symbol).into());
    }

    fn bits(&mut self, _: u64, count: u32) {
        self.0 += Cost::bits(count.into());
    }
}

/// Reads what a [`Sink`] was given.
pub(crate) trait Source {
    fn number(&mut self, model: &SymbolModel) -> Result<u64, RangeError>;

    fn small(&mut self) -> Result<u64, RangeError> {
        self.number(&SMALL)
    }
}

impl Source for RangeDecoder<'_> {
    fn number(&mut self, model: &SymbolModel) -> Result<u64, RangeError> {
        let length = match self.symbol(model)? {
            0 => return Ok(0),
            LONG => self.bits(6)? as u32 + 1,
            class => class.into(),
        };
        Ok(1 << (length - 1) | self.bits(length - 1)?)
    }
}
