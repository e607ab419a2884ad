//! Symbols that are ready to be written, so that their cost is known before they are put in a packet.

use std::ops::Range;

use super::{
    coder::Coder,
    contexts::{CodedSymbol, Context, Models, TypeStart},
};
use crate::{
    base::{PacketError, growth},
    entropy::{Cost, Interval, MAX_RAW_BITS, Model, RangeEncoder},
    world::BLOCK_LANES,
};

/// A symbol in the lowest byte, then the number of raw bits that follow it, and then those.
#[derive(Clone, Copy, Debug)]
pub(super) struct SymbolAndBits(pub u32);

impl SymbolAndBits {
    /// Takes the low `count` bits of `raw`.
    #[inline(always)]
    pub fn new(symbol: u32, raw: u32, count: u32) -> Self {
        Self(symbol | count << 8 | (raw & !u32::MAX.wrapping_shl(count)) << 16)
    }

    #[inline(always)]
    pub fn symbol(self) -> u8 {
        self.0 as u8
    }

    #[inline(always)]
    fn raw_bits(self) -> u32 {
        self.0 >> 8 & 255
    }
}

/// One step of the range coder.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub interval: Interval,
    pub code: SymbolAndBits,
    /// The symbol's model, or [`RAW_ONLY`].
    pub model: u32,
    /// The column of the statistics that it counts toward.
    pub column: u32,
}

const RAW_ONLY: u32 = u32::MAX;

impl Token {
    const EMPTY: Self =
        Self { interval: Interval::WHOLE, code: SymbolAndBits(0), model: RAW_ONLY, column: 0 };

    #[inline(always)]
    pub fn write_all(tokens: &[Self], encoder: &mut RangeEncoder) {
        encoder.write_all(
            tokens
                .iter()
                .map(|token| (token.interval, (token.code.0 >> 16) as u16, token.code.raw_bits())),
        );
    }

    #[inline(always)]
    pub fn symbol(&self) -> Option<CodedSymbol> {
        (self.model != RAW_ONLY).then(|| CodedSymbol::new(self.model as usize, self.code.symbol()))
    }

    #[inline(always)]
    pub fn cost(&self) -> Cost {
        Cost((self.interval.cost() + self.code.raw_bits() * Cost::PER_BIT).into())
    }
}

/// A list of tokens that can be written a block at a time.
#[derive(Debug, Default)]
pub(super) struct Tokens {
    buffer: Vec<Token>,
    pub len: usize,
}

impl Tokens {
    #[inline(always)]
    pub fn get(&self, range: Range<u32>) -> &[Token] {
        &self.buffer[range.start as usize..range.end as usize]
    }

    pub fn all(&self) -> &[Token] {
        &self.buffer[..self.len]
    }

    /// The room after the last token. What is written there counts once `len` says so.
    #[inline(always)]
    pub fn next_block(&mut self) -> &mut [Token; BLOCK_LANES] {
        if self.buffer.len() < self.len + BLOCK_LANES {
            growth::resize(&mut self.buffer, self.len + BLOCK_LANES, Token::EMPTY);
        }
        self.buffer[self.len..].first_chunk_mut().expect("there is room")
    }
}

/// Turns values into tokens, and adds their cost to the statistics.
pub(super) struct TokenWriter<'a> {
    pub models: &'a [Model],
    pub start: TypeStart,
    pub tokens: &'a mut Tokens,
    pub columns: &'a mut [Cost],
    pub cost: Cost,
    column: u32,
}

impl<'a> TokenWriter<'a> {
    #[inline(always)]
    pub fn new(
        models: &'a Models,
        start: TypeStart,
        tokens: &'a mut Tokens,
        columns: &'a mut [Cost],
    ) -> Self {
        Self { models: &models.all, start, tokens, columns, column: start.column, cost: Cost::ZERO }
    }

    #[inline(always)]
    fn push(&mut self, interval: Interval, model: u32, symbol: u8, raw: u64, raw_bits: u32) {
        let code = SymbolAndBits::new(symbol.into(), raw as u32, raw_bits.min(MAX_RAW_BITS));
        let token = Token { interval, code, model, column: self.column };
        self.cost += token.cost();
        self.columns[self.column as usize] += token.cost();
        self.tokens.next_block()[0] = token;
        self.tokens.len += 1;
    }
}

impl Coder for TokenWriter<'_> {
    const IS_WRITING: bool = true;

    #[inline(always)]
    fn symbol_and_bits(
        &mut self,
        context: Context,
        symbol: u8,
        raw: u64,
        raw_bits: impl Fn(u8) -> u32,
    ) -> Result<(u8, u64), PacketError> {
        let count = raw_bits(symbol);
        let model = self.start.model + context.0 as u32;
        self.push(self.models[model as usize].interval(symbol), model, symbol, raw, count);
        if count > MAX_RAW_BITS {
            self.bits(raw >> MAX_RAW_BITS, count - MAX_RAW_BITS)?;
        }
        Ok((symbol, low_bits(raw, count)))
    }

    fn bits(&mut self, value: u64, count: u32) -> Result<u64, PacketError> {
        for done in (0..count).step_by(MAX_RAW_BITS as usize) {
            self.push(Interval::WHOLE, RAW_ONLY, 0, value >> done, count - done);
        }
        Ok(if count < u64::BITS { low_bits(value, count) } else { value })
    }

    #[inline(always)]
    fn charge_to(&mut self, lane: usize) {
        self.column = self.start.column + lane as u32;
    }
}

#[inline(always)]
fn low_bits(value: u64, count: u32) -> u64 {
    value & ((1 << count) - 1)
}
