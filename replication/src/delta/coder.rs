//! One way to code symbols and numbers, which runs in both directions.
//!
//! Each call takes the value to write, and returns the value in the packet. So one function codes a
//! row for the sender and the receiver, and the two cannot drift apart.

use super::contexts::{CodedSymbol, Context, Models, NumberContext, TypeStart};
use crate::{
    base::PacketError,
    entropy::{MAX_RAW_BITS, RangeDecoder},
};

/// The symbol of a length of 15 bits or more.
const GREAT_LENGTH: u8 = 15;

pub(super) trait Coder {
    const IS_WRITING: bool;

    /// Codes a symbol, and then as many of the low bits of `raw` as `raw_bits` gives for that symbol.
    fn symbol_and_bits(
        &mut self,
        context: Context,
        symbol: u8,
        raw: u64,
        raw_bits: impl Fn(u8) -> u32,
    ) -> Result<(u8, u64), PacketError>;

    /// Codes the low `count` bits of `value`, at one bit each.
    fn bits(&mut self, value: u64, count: u32) -> Result<u64, PacketError>;

    /// The statistics count what is coded next toward `lane`.
    fn charge_to(&mut self, lane: usize);

    #[inline(always)]
    fn symbol(&mut self, context: Context, symbol: u8) -> Result<u8, PacketError> {
        Ok(self.symbol_and_bits(context, symbol, 0, |_| 0)?.0)
    }

    #[inline(always)]
    fn flag(&mut self, context: Context, flag: bool) -> Result<bool, PacketError> {
        Ok(self.symbol(context, flag.into())? == 1)
    }

    /// The length in bits of a magnitude.
    fn length(&mut self, context: NumberContext, magnitude: u64) -> Result<u32, PacketError> {
        let length = u64::BITS - magnitude.leading_zeros();
        let symbol = self.symbol(Context(context.0), GREAT_LENGTH.min(length as u8))?;
        if symbol < GREAT_LENGTH {
            return Ok(symbol.into());
        }
        let below = length.saturating_sub(1);
        let (high, low) =
            self.symbol_and_bits(Context(context.0 + 1), (below / 4) as u8, below.into(), |_| 2)?;
        Ok(u32::from(high) * 4 + low as u32 + 1)
    }

    fn unsigned(&mut self, context: NumberContext, number: u64) -> Result<u64, PacketError> {
        Ok(match self.length(context, number)? {
            0 => 0,
            length => 1 << (length - 1) | self.bits(number, length - 1)?,
        })
    }

    /// The sign takes the place of the magnitude's top bit, which is known.
    fn signed(&mut self, context: NumberContext, number: i64) -> Result<i64, PacketError> {
        let magnitude = number.unsigned_abs();
        let length = self.length(context, magnitude)?;
        let Some(top) = length.checked_sub(1).map(|below| 1 << below) else { return Ok(0) };
        let bits = self.bits(magnitude & (top - 1) | if number < 0 { top } else { 0 }, length)?;
        let magnitude = (bits | top) as i64;
        Ok(if bits & top == 0 { magnitude } else { magnitude.wrapping_neg() })
    }
}

/// Reads values from a packet, and lists each symbol for the models to learn later.
pub(super) struct SymbolReader<'a, 'packet> {
    pub models: &'a Models,
    pub start: TypeStart,
    pub decoder: &'a mut RangeDecoder<'packet>,
    pub symbols: &'a mut Vec<CodedSymbol>,
}

impl Coder for SymbolReader<'_, '_> {
    const IS_WRITING: bool = false;

    #[inline(always)]
    fn symbol_and_bits(
        &mut self,
        context: Context,
        _: u8,
        _: u64,
        raw_bits: impl Fn(u8) -> u32,
    ) -> Result<(u8, u64), PacketError> {
        let index = self.start.model as usize + context.0;
        let symbol = self.decoder.peek(&self.models.all[index])?;
        let (interval, count) = (self.models.all[index].interval(symbol), raw_bits(symbol));
        let mut raw = u64::from(self.decoder.take(interval, count.min(MAX_RAW_BITS))?);
        if count > MAX_RAW_BITS {
            raw |= self.decoder.bits(count - MAX_RAW_BITS)? << MAX_RAW_BITS;
        }
        self.symbols.push(CodedSymbol::new(index, symbol));
        Ok((symbol, raw))
    }

    fn bits(&mut self, _: u64, count: u32) -> Result<u64, PacketError> {
        self.decoder.bits(count)
    }

    #[inline(always)]
    fn charge_to(&mut self, _: usize) {}
}
