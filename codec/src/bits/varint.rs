//! Integers that take fewer bits the smaller they are.
//!
//! A value of `n` nibbles is `n - 1` zeros, a one, and the nibbles. With the length first, a reader
//! needs no loop.

use super::{BitReader, BitWriter, bit_len, mask, reader::WINDOW};
use crate::DecodeError;

/// Interleaves the signs, so that a small magnitude is a small number: 0, -1, 1, -2, ...
#[inline(always)]
pub const fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

/// The reverse of [`zigzag`].
#[inline(always)]
pub const fn unzigzag(code: u64) -> i64 {
    (code >> 1) as i64 ^ -((code & 1) as i64)
}

/// The size of `value` as a varint.
#[inline(always)]
pub(crate) const fn bits(value: u64) -> u32 {
    5 * nibbles(value)
}

#[inline(always)]
const fn nibbles(value: u64) -> u32 {
    bit_len(value | 1).div_ceil(4)
}

impl BitWriter<'_> {
    /// Writes `value` in five bits for each nibble that it needs: 5 bits below 16, 10 below 256,
    /// and 80 at most.
    #[inline(always)]
    pub fn write_varint(&mut self, value: u64) {
        let nibbles = nibbles(value);
        if nibbles <= 12 {
            self.put((value << 1 | 1) << (nibbles - 1), 5 * nibbles);
        } else {
            self.put(1 << (nibbles - 1), nibbles);
            self.put(value, 4 * nibbles);
        }
    }

    /// Writes a signed `value` as the varint of its zigzag code: 5 bits from -8 to 7.
    #[inline(always)]
    pub fn write_zigzag(&mut self, value: i64) {
        self.write_varint(zigzag(value));
    }
}

impl BitReader<'_> {
    /// Reads what [`write_varint`](BitWriter::write_varint) wrote. Any longer form is refused.
    #[inline(always)]
    pub fn read_varint(&mut self) -> Result<u64, DecodeError> {
        let (start, window) = (self.position(), self.peek());
        let count = (window | 1 << 16).trailing_zeros() + 1;
        let value = if 5 * count <= WINDOW {
            self.skip(5 * count)?;
            window >> count & mask(4 * count)
        } else {
            self.skip(count)?;
            if count > 16 {
                if self.is_blank {
                    return Ok(0);
                }
                return Err(DecodeError::new(start, "a varint is longer than 64 bits"));
            }
            self.read_bits(4 * count)?
        };
        if (value | 1) >> (4 * (count - 1)) == 0 {
            return Err(DecodeError::new(start, "a varint is longer than its value needs"));
        }
        Ok(value)
    }

    /// Reads what [`write_zigzag`](BitWriter::write_zigzag) wrote.
    #[inline(always)]
    pub fn read_zigzag(&mut self) -> Result<i64, DecodeError> {
        self.read_varint().map(unzigzag)
    }
}
