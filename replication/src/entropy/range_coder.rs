//! A range coder: each symbol narrows an interval of numbers by its probability, and the packet is the
//! shortest number that is left in it.
//!
//! Coding never changes a model. Both ends learn from a packet only once it is acknowledged.

use super::model::{Interval, Model, PRECISION};
use crate::base::{PacketError, require};

/// The range is kept below two to this power, and within a byte of it.
const WINDOW_BITS: u32 = 48;

const WINDOW: u64 = (1 << WINDOW_BITS) - 1;

const WINDOW_BYTES: usize = WINDOW_BITS as usize / 8;

/// The encoder keeps this many bytes above its window, so that a carry seldom reaches the buffer.
const CARRY_BYTES: usize = 8 - WINDOW_BYTES;

/// The most raw bits that are coded in one step with a symbol.
pub(crate) const MAX_RAW_BITS: u32 = 16;

/// The most zero bytes that are left off a packet's end. Without a limit, an empty packet could keep
/// a decoder busy for ever.
const MAX_OMITTED: usize = 12;

/// Writes one packet at a time, and reuses its buffer.
#[derive(Clone, Debug)]
pub(crate) struct RangeEncoder {
    buffer: Vec<u8>,
    /// Where in the buffer the eight bytes of `low` belong.
    position: usize,
    low: u64,
    range: u64,
}

impl Default for RangeEncoder {
    fn default() -> Self {
        Self { buffer: Vec::new(), position: 0, low: 0, range: WINDOW }
    }
}

impl RangeEncoder {
    /// Writes symbols, each with raw bits after it: its interval, their value and their number.
    #[inline(always)]
    pub fn write_all(&mut self, steps: impl ExactSizeIterator<Item = (Interval, u16, u32)>) {
        let needed = self.position + 4 * steps.len() + 16;
        if self.buffer.len() < needed {
            self.buffer.resize(needed, 0);
        }
        let Self { mut position, mut low, mut range, .. } = *self;
        let buffer = &mut self.buffer[..];
        for (interval, raw, raw_bits) in steps {
            let unit = range >> PRECISION;
            range = (unit * u64::from(interval.width)) >> raw_bits;
            low = add(
                &mut buffer[..position],
                low,
                unit * u64::from(interval.start) + range * u64::from(raw),
            );

            // Storing all eight bytes and moving on by those that are done takes no branch.
            buffer[position..][..8].copy_from_slice(&low.to_be_bytes());
            let shift = spare_bits(range);
            (position, low, range) = (position + shift as usize / 8, low << shift, range << shift);
        }
        (self.position, self.low, self.range) = (position, low, range);
    }

    /// Ends the packet and returns it. The next call starts a new one.
    pub fn finish(&mut self) -> &[u8] {
        self.buffer.resize(self.buffer.len().max(self.position + 8), 0);
        let (done, rest) = self.buffer.split_at_mut(self.position);
        rest[..8]
            .copy_from_slice(&add(done, self.low, to_shortest(self.low, self.range)).to_be_bytes());
        let packet = &self.buffer[CARRY_BYTES..self.position + 8];
        let zeros = packet.iter().rev().take(MAX_OMITTED).take_while(|&&byte| byte == 0).count();
        (self.position, self.low, self.range) = (0, 0, WINDOW);
        &packet[..packet.len() - zeros]
    }
}

/// Adds to `low`, and carries into the bytes that come before it.
#[inline(always)]
fn add(before: &mut [u8], low: u64, amount: u64) -> u64 {
    let (sum, carries) = low.overflowing_add(amount);
    if carries {
        for byte in before.iter_mut().rev() {
            *byte = byte.wrapping_add(1);
            if *byte != 0 {
                break;
            }
        }
    }
    sum
}

/// How many bits, in whole bytes, a range can be scaled up by.
#[inline(always)]
fn spare_bits(range: u64) -> u32 {
    (range.leading_zeros() - (u64::BITS - WINDOW_BITS)) & !7
}

/// How far above `low` lies the number in the range that ends in the most zero bytes.
fn to_shortest(low: u64, range: u64) -> u64 {
    let distance = low.wrapping_neg() & WINDOW;
    if distance < range { distance } else { distance & WINDOW >> 8 }
}

/// Reads what a [`RangeEncoder`] wrote, given the same models.
///
/// A likely symbol costs a tiny fraction of a bit, so a short packet can hold very many. A loop that
/// reads symbols needs a limit of its own.
#[derive(Clone, Debug)]
pub(crate) struct RangeDecoder<'a> {
    packet: &'a [u8],
    /// The bytes read so far, counting the zeros that stand in after the end.
    position: usize,
    /// The encoder's state at this point.
    low: u64,
    range: u64,
    /// How far the packet's number lies above `low`.
    above: u64,
}

impl<'a> RangeDecoder<'a> {
    pub fn new(packet: &'a [u8]) -> Self {
        let mut decoder = Self { packet, position: 0, low: 0, range: WINDOW, above: 0 };
        decoder.above = decoder.read_bits(WINDOW_BITS);
        decoder
    }

    /// The next symbol. [`take`](Self::take) moves past it.
    #[inline(always)]
    pub fn peek(&self, model: &Model) -> Result<u8, PacketError> {
        let point = u16::try_from(self.above / (self.range >> PRECISION));
        Ok(model.find(point.map_err(|_| NO_SYMBOL)?))
    }

    /// Moves past the symbol with this interval, and reads the raw bits that follow it.
    #[inline(always)]
    pub fn take(&mut self, interval: Interval, raw_bits: u32) -> Result<u16, PacketError> {
        let unit = self.range >> PRECISION;
        let start = unit * u64::from(interval.start);
        let range = (unit * u64::from(interval.width)) >> raw_bits;
        let raw = (self.above - start) / range;
        if raw >> raw_bits != 0 {
            return Err(NO_SYMBOL);
        }
        let (passed, shift) = (start + range * raw, spare_bits(range));
        (self.low, self.range) = (self.low.wrapping_add(passed) << shift, range << shift);
        self.above = (self.above - passed) << shift | self.read_bits(shift);
        require(self.position <= self.packet.len() + MAX_OMITTED, "ends before its contents do")?;
        Ok(raw as u16)
    }

    /// Checks that the packet is, byte for byte, what an encoder writes for everything read.
    pub fn finish(self) -> Result<(), PacketError> {
        let omitted = self.position.checked_sub(self.packet.len());
        let is_trimmed =
            omitted.is_some_and(|omitted| omitted == MAX_OMITTED || self.packet.last() != Some(&0));
        let is_shortest = self.above == to_shortest(self.low, self.range);
        require(is_trimmed && is_shortest, "does not end where its contents do")
    }

    /// `count` is a multiple of eight, and less than 64.
    #[inline(always)]
    fn read_bits(&mut self, count: u32) -> u64 {
        let rest = self.packet.get(self.position..).unwrap_or_default();
        let padded = || std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0));
        self.position += count as usize / 8;
        u64::from_be_bytes(rest.first_chunk().copied().unwrap_or_else(padded)) >> 1 >> (63 - count)
    }
}

const NO_SYMBOL: PacketError = PacketError::Invalid("has bytes that stand for no symbol");
