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

    /// Codes `count` bits, at most 32, at one bit each, some time after a symbol.
    fn bits(&mut self, value: u64, count: u32) -> Result<u64, RangeError>;

    /// What is coded next is charged to `lane`.
    fn turn_to(&mut self, lane: usize);

    #[inline]
    fn flag(&mut self, context: Context, flag: bool) -> Result<bool, RangeError> {
        Ok(self.symbol(context, flag.into())? == 1)
    }

    /// The same as `bits`, for up to 64.
    #[inline]
    fn long_bits(&mut self, value: u64, count: u32) -> Result<u64, RangeError> {
        let Some(above) = count.checked_sub(33) else { return self.bits(value, count) };
        Ok(self.bits(value >> 32, above + 1)? << 32 | self.bits(value & 0xffff_ffff, 32)?)
    }

    /// The length in bits of a magnitude.
    #[inline]
    fn length(&mut self, scale: Scale, magnitude: u64) -> Result<u32, RangeError> {
        let length = u64::BITS - magnitude.leading_zeros();
        Ok(match self.symbol(scale.length, ESCAPE.min(length as u8))? {
            ESCAPE => {
                let below = length.saturating_sub(1);
                let high = self.symbol(scale.escape, (below / 4) as u8)?;
                let low = self.bits((below % 4).into(), 2)?;
                u32::from(high) * 4 + low as u32 + 1
            }
            symbol => symbol.into(),
        })
    }

    #[inline]
    fn unsigned(&mut self, scale: Scale, number: u64) -> Result<u64, RangeError> {
        Ok(match self.length(scale, number)? {
            0 => 0,
            length => {
                let top = 1 << (length - 1);
                top | self.long_bits(number & (top - 1), length - 1)?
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
                let bits = self
                    .long_bits(magnitude & (top - 1) | if number < 0 { top } else { 0 }, length)?;
                let magnitude = (bits | top) as i64;
                if bits & top == 0 { magnitude } else { magnitude.wrapping_neg() }
            }
        })
    }
}

/// A symbol, raw bits, or one and then the other, ready to be written.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    bits: u32,
    sighting: Sighting,
    pub lane: u16,
    /// Known once it is weighed.
    cost: u16,
    has_symbol: bool,
    bit_count: u8,
}

impl Token {
    /// Places the tokens, whose contexts count from `first`, and returns what they cost.
    #[inline]
    pub fn weigh(tokens: &mut [Self], contexts: &Contexts, first: Context) -> Cost {
        let costs = tokens.iter_mut().map(|token| {
            token.sighting = token.sighting.after(first);
            let symbol = token
                .sighting()
                .map_or(0, |sighting| contexts.model(sighting.context()).cost(sighting.symbol()));
            token.cost = (u64::from(symbol) + Cost::bits(token.bit_count.into()).0) as u16;
            token.cost()
        });
        costs.sum()
    }

    #[inline]
    pub fn cost(&self) -> Cost {
        Cost(self.cost.into())
    }

    #[inline]
    pub fn write(&self, contexts: &Contexts, encoder: &mut RangeEncoder) {
        if self.has_symbol {
            encoder.symbol(contexts.model(self.sighting.context()), self.sighting.symbol());
        }
        encoder.bits(self.bits.into(), self.bit_count.into());
    }

    #[inline]
    pub fn sighting(&self) -> Option<Sighting> {
        self.has_symbol.then_some(self.sighting)
    }
}

/// Turns values into tokens, so that a packet can be planned before it is written. It needs no model,
/// so its tokens serve any connection.
pub(super) struct Tokeniser<'a> {
    tokens: &'a mut Vec<Token>,
    lane: u16,
}

impl<'a> Tokeniser<'a> {
    pub fn new(tokens: &'a mut Vec<Token>) -> Self {
        Self { tokens, lane: 0 }
    }
}

impl Coder for Tokeniser<'_> {
    const IS_WRITING: bool = true;

    #[inline]
    fn symbol(&mut self, context: Context, symbol: u8) -> Result<u8, RangeError> {
        let (sighting, lane) = (Sighting::new(context, symbol), self.lane);
        self.tokens.push(Token {
            bits: 0,
            sighting,
            lane,
            cost: 0,
            has_symbol: true,
            bit_count: 0,
        });
        Ok(symbol)
    }

    #[inline]
    fn bits(&mut self, value: u64, count: u32) -> Result<u64, RangeError> {
        let last = self.tokens.last_mut().expect("raw bits follow a symbol");
        if last.bit_count == 0 {
            (last.bits, last.bit_count) = (value as u32, count as u8);
        } else {
            let token = Token { bits: value as u32, bit_count: count as u8, ..*last };
            self.tokens.push(Token { has_symbol: false, ..token });
        }
        Ok(value)
    }

    #[inline]
    fn turn_to(&mut self, lane: usize) {
        self.lane = lane as u16;
    }
}

/// Reads values from a packet, and notes each symbol for the model to learn later.
pub(super) struct Parser<'a, 'packet> {
    pub contexts: &'a Contexts,
    /// Where the contexts that it is given count from.
    pub first: Context,
    pub decoder: &'a mut RangeDecoder<'packet>,
    pub sightings: &'a mut Vec<Sighting>,
}

impl Coder for Parser<'_, '_> {
    const IS_WRITING: bool = false;

    #[inline]
    fn symbol(&mut self, context: Context, _: u8) -> Result<u8, RangeError> {
        let context = context.after(self.first);
        let symbol = self.decoder.symbol(self.contexts.model(context))?;
        self.sightings.push(Sighting::new(context, symbol));
        Ok(symbol)
    }

    #[inline]
    fn bits(&mut self, _: u64, count: u32) -> Result<u64, RangeError> {
        self.decoder.bits(count)
    }

    #[inline]
    fn turn_to(&mut self, _: usize) {}
}
