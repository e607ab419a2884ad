//! One way to code symbols and numbers, run in both directions.
//!
//! Each call takes the value to write and returns the value in the packet. So one function codes a
//! row for both halves, and they cannot drift apart.

use tickwire_codec::range::{RangeDecoder, RangeEncoder, RangeError};

use super::contexts::{Context, Contexts, Scale, Sighting};
use crate::link::Cost;

const ESCAPE: u8 = 15;

pub(super) trait Coder {
    const IS_WRITING: bool;

    fn symbol(&mut self, context: Context, symbol: u8) -> Result<u8, RangeError>;

    /// Codes `count` bits at one bit each, some time after a symbol.
    fn bits(&mut self, value: u64, count: u32) -> Result<u64, RangeError>;

    /// What was coded since the last call belongs to `lane`.
    fn charge(&mut self, lane: usize);

    /// The length in bits of a magnitude.
    #[inline]
    fn length(&mut self, scale: Scale, magnitude: u64) -> Result<u32, RangeError> {
        let length = u64::BITS - magnitude.leading_zeros();
        let in_window = length.wrapping_sub(scale.shift + 1) < u32::from(ESCAPE - 1);
        let symbol =
            if in_window { (length - scale.shift) as u8 } else { ESCAPE * u8::from(length > 0) };
        Ok(match self.symbol(scale.length, symbol)? {
            0 => 0,
            ESCAPE => {
                let below = length.saturating_sub(1);
                let high = self.symbol(scale.escape, (below / 4) as u8)?;
                let low = self.bits((below % 4).into(), 2)?;
                u32::from(high) * 4 + low as u32 + 1
            }
            symbol => (u32::from(symbol) + scale.shift).min(u64::BITS),
        })
    }

    #[inline]
    fn unsigned(&mut self, scale: Scale, number: u64) -> Result<u64, RangeError> {
        Ok(match self.length(scale, number)? {
            0 => 0,
            length => {
                let top = 1 << (length - 1);
                top | self.bits(number & (top - 1), length - 1)?
            }
        })
    }

    /// The sign takes the place of the magnitude's top bit, which is known.
    #[inline]
    fn signed(&mut self, scale: Scale, number: i64) -> Result<i64, RangeError> {
        let magnitude = number.unsigned_abs();
        Ok(match self.length(scale, magnitude)? {
            0 => 0,
            length => {
                let top = 1 << (length - 1);
                let bits =
                    self.bits(magnitude & (top - 1) | if number < 0 { top } else { 0 }, length)?;
                let magnitude = (bits | top) as i64;
                if bits & top == 0 { magnitude } else { magnitude.wrapping_neg() }
            }
        })
    }
}

/// A symbol, raw bits, or one and then the other, ready to be written.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    bits: u64,
    sighting: Sighting,
    has_symbol: bool,
    bit_count: u8,
}

impl Token {
    #[inline]
    pub fn write(&self, contexts: &Contexts, encoder: &mut RangeEncoder) {
        if self.has_symbol {
            encoder.symbol(contexts.model(self.sighting.context()), self.sighting.symbol());
        }
        encoder.bits(self.bits, self.bit_count.into());
    }

    #[inline]
    pub fn sighting(&self) -> Option<Sighting> {
        self.has_symbol.then_some(self.sighting)
    }
}

/// Turns values into tokens and weighs them, so that a packet can be planned before it is written.
pub(super) struct Tokeniser<'a> {
    contexts: &'a Contexts,
    tokens: &'a mut Vec<Token>,
    lane_costs: &'a mut [u32],
    cost: u64,
    charged: u64,
}

impl<'a> Tokeniser<'a> {
    pub fn new(
        contexts: &'a Contexts,
        tokens: &'a mut Vec<Token>,
        lane_costs: &'a mut [u32],
    ) -> Self {
        Self { contexts, tokens, lane_costs, cost: 0, charged: 0 }
    }

    pub fn cost(&self) -> Cost {
        Cost(self.cost)
    }
}

impl Coder for Tokeniser<'_> {
    const IS_WRITING: bool = true;

    #[inline]
    fn symbol(&mut self, context: Context, symbol: u8) -> Result<u8, RangeError> {
        self.cost += u64::from(self.contexts.model(context).cost(symbol));
        self.tokens.push(Token {
            bits: 0,
            sighting: Sighting::new(context, symbol),
            has_symbol: true,
            bit_count: 0,
        });
        Ok(symbol)
    }

    #[inline]
    fn bits(&mut self, value: u64, count: u32) -> Result<u64, RangeError> {
        self.cost += Cost::bits(count.into()).0;
        let last = self.tokens.last_mut().expect("raw bits follow a symbol");
        let token = Token { bits: value, bit_count: count as u8, ..*last };
        if last.bit_count == 0 {
            *last = token;
        } else {
            self.tokens.push(Token { has_symbol: false, ..token });
        }
        Ok(value)
    }

    #[inline]
    fn charge(&mut self, lane: usize) {
        self.lane_costs[lane] = (self.cost - self.charged) as u32;
        self.charged = self.cost;
    }
}

/// Reads values from a packet, and notes each symbol for the model to learn later.
pub(super) struct Parser<'a, 'packet> {
    pub contexts: &'a Contexts,
    pub decoder: &'a mut RangeDecoder<'packet>,
    pub sightings: &'a mut Vec<Sighting>,
}

impl Coder for Parser<'_, '_> {
    const IS_WRITING: bool = false;

    #[inline]
    fn symbol(&mut self, context: Context, _: u8) -> Result<u8, RangeError> {
        let symbol = self.decoder.symbol(self.contexts.model(context))?;
        self.sightings.push(Sighting::new(context, symbol));
        Ok(symbol)
    }

    #[inline]
    fn bits(&mut self, _: u64, count: u32) -> Result<u64, RangeError> {
        self.decoder.bits(count)
    }

    #[inline]
    fn charge(&mut self, _: usize) {}
}
