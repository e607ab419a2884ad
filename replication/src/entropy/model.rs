//! The probabilities of up to 16 symbols, and how they are learned.

use super::cost::Cost;

use std::hint::select_unpredictable as select;

/// Probabilities are fractions of two to this power, so that coding needs no division.
pub(super) const PRECISION: u32 = 16;

const SYMBOLS: usize = 16;

/// The probability that is left once every symbol has its minimum of one unit.
const SPARE: u32 = (1 << PRECISION) - SYMBOLS as u32;

/// A model follows about this many of the last symbols.
const MEMORY: u16 = 1024;

/// Multiples of this spread evenly over 16 bits.
const GOLDEN_RATIO: u16 = 40_503;

/// How many symbols a model has learned from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Seen(u16);

impl Seen {
    /// A new model trusts its probabilities as much as this many symbols.
    pub const PRIOR: Self = Self(8);

    /// Counts one more. Past a model's memory the count goes in a circle.
    #[inline(always)]
    pub fn advance(&mut self) -> Self {
        self.0 = self.0.checked_add(1).unwrap_or(MEMORY);
        *self
    }
}

/// The part of all probability that one symbol has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Interval {
    pub start: u16,
    pub width: u16,
}

impl Interval {
    /// For raw bits that follow no symbol. It costs next to nothing.
    pub const WHOLE: Self = Self { start: 0, width: u16::MAX };

    /// What the symbol costs, in the units of [`Cost`]. For a very unlikely one it is only about that.
    #[inline(always)]
    pub fn cost(self) -> u32 {
        COSTS[usize::from(self.width >> COST_SHIFT)].into()
    }
}

/// How likely each symbol is. No symbol is ever impossible.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(32))]
pub(crate) struct Model {
    /// Where each symbol's interval starts.
    starts: [u16; SYMBOLS],
}

impl Model {
    /// A model with probabilities in the ratio of `weights`.
    pub const fn new(weights: &[u16]) -> Self {
        let (mut starts, mut total, mut symbol) = ([0; SYMBOLS], 0, 0);
        while symbol < weights.len() {
            (total, symbol) = (total + weights[symbol] as u32, symbol + 1);
        }
        let (mut below, mut symbol) = (0, 1);
        while symbol < SYMBOLS {
            below += if symbol <= weights.len() { weights[symbol - 1] as u32 } else { 0 };
            starts[symbol] = (below * SPARE / total) as u16 + symbol as u16;
            symbol += 1;
        }

        Self { starts }
    }

    /// Moves the probabilities toward `symbol`, by less the more symbols the model has `seen`.
    #[inline(always)]
    pub fn learn(&mut self, symbol: u8, Seen(seen): Seen) {
        let rate = u32::from(u16::MAX / seen.min(MEMORY));
        // A rare symbol's step is a fraction of a unit, and rounding it one way would starve or bloat it.
        let dither = u32::from(seen.wrapping_mul(GOLDEN_RATIO));
        for (start, index) in self.starts.iter_mut().zip(0..) {
            // The intervals up to the symbol's move toward their lowest start, and the rest toward their highest.
            let is_below = index <= u16::from(symbol);
            let distance = select(
                is_below,
                start.wrapping_sub(index),
                (SPARE as u16 + index).wrapping_sub(*start),
            );
            let step = ((u32::from(distance) * rate + dither) >> 16) as u16;
            *start = start.wrapping_add(select(is_below, step.wrapping_neg(), step));
        }
    }

    #[inline(always)]
    pub fn interval(&self, symbol: u8) -> Interval {
        let start_of = |symbol: u8| self.starts[usize::from(symbol) % SYMBOLS];
        // The last interval ends at 2^16, which wraps to zero.
        Interval {
            start: start_of(symbol),
            width: start_of(symbol + 1).wrapping_sub(start_of(symbol)),
        }
    }

    /// The symbol whose interval holds `point`.
    #[inline(always)]
    pub(super) fn find(&self, point: u16) -> u8 {
        (self.starts.iter().map(|&start| u16::from(start <= point)).sum::<u16>() - 1) as u8
    }
}

/// Widths that differ only in so many of their lowest bits count as costing the same.
const COST_SHIFT: u32 = 4;

static COSTS: [u16; 1 << (PRECISION - COST_SHIFT)] = {
    let (mut table, mut index) = ([(PRECISION * Cost::PER_BIT) as u16; _], 1);
    while index < table.len() {
        // Each squaring gives one more binary digit of the width's logarithm.
        let (whole, mut digit) = (index.ilog2(), Cost::PER_BIT / 2);
        let mut value = (index as f64 + 0.5) / (1 << whole) as f64;
        let mut logarithm = (whole + COST_SHIFT) * Cost::PER_BIT;
        while digit > 0 {
            value *= value;
            if value >= 2.0 {
                (value, logarithm) = (value / 2.0, logarithm + digit);
            }
            digit /= 2;
        }
        table[index] -= logarithm as u16;
        index += 1;
    }
    table
};
