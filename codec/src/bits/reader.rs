use super::{MAX_DEPTH, mask};
use crate::{DecodeError, Problem};

/// The bits that one load is sure to hold, at any offset within a byte.
pub(super) const WINDOW: u32 = 57;

/// Reads what a [`BitWriter`](crate::BitWriter) wrote.
///
/// ```
/// # use tickwire_codec::BitReader;
/// let mut reader = BitReader::new(&[0x59, 0x02]);
/// assert!(reader.read_bit()?);
/// assert_eq!(reader.read_bits(9)?, 300);
/// reader.finish()?;
/// # Ok::<(), tickwire_codec::DecodeError>(())
/// ```
#[derive(Clone, Debug)]
pub struct BitReader<'a> {
    /// The input's whole bytes.
    bytes: &'a [u8],
    /// The next bit to read, which is never beyond `end`.
    position: usize,
    end: usize,
    /// Everything from bit `tail_start` on, where no eight bytes are left to load.
    tail: u64,
    tail_start: usize,
    depth: u32,
    /// Whether the input is zeros that stand for a hidden value, in which a varint reads as zero.
    pub(super) is_blank: bool,
}

impl<'a> BitReader<'a> {
    /// A reader at the start of `bytes`.
    #[inline(always)]
    pub fn new(bytes: &'a [u8]) -> Self {
        // Positions count bits, and must not overflow on a 32-bit machine.
        let bytes = &bytes[..bytes.len().min(usize::MAX / 16)];
        let (tail, tail_start) = match bytes.last_chunk() {
            Some(last) => (u64::from_le_bytes(*last) >> 8, (bytes.len() - 7) * 8),
            None => (load_short(bytes), 0),
        };
        Self {
            bytes,
            position: 0,
            end: bytes.len() * 8,
            tail,
            tail_start,
            depth: 0,
            is_blank: false,
        }
    }

    /// A reader that makes a value of `zeros`, which no writer gives for one with a varint in it.
    pub(crate) fn blank(zeros: &'a [u8]) -> Self {
        Self { is_blank: true, ..Self::new(zeros) }
    }

    /// A reader of the first `bits` bits of `bytes`, or of all if there are fewer.
    pub fn with_bit_len(bytes: &'a [u8], bits: usize) -> Self {
        let (whole, rest) = bytes.split_at(bytes.len().min(bits / 8));
        let mut reader = Self::new(whole);
        if let Some(&partial) = rest.first() {
            let partial = u64::from(partial) & mask(bits as u32 % 8);
            reader.tail |= partial << (reader.end - reader.tail_start);
            reader.end += bits % 8;
        }
        reader
    }

    /// The number of bits read.
    #[inline]
    pub fn position(&self) -> usize {
        self.position
    }

    /// The number of bits not yet read.
    #[inline]
    pub fn remaining(&self) -> usize {
        self.end - self.position
    }

    /// Reads one bit.
    #[inline(always)]
    pub fn read_bit(&mut self) -> Result<bool, DecodeError> {
        Ok(self.read_bits(1)? != 0)
    }

    /// Reads `count` bits, at most 64.
    #[inline(always)]
    pub fn read_bits(&mut self, count: u32) -> Result<u64, DecodeError> {
        let count = count.min(64);
        if count <= WINDOW {
            return Ok(self.take(count)? & mask(count));
        }
        self.require(count.into())?;
        Ok(self.take(32)? & mask(32) | (self.take(count - 32)? & mask(count - 32)) << 32)
    }

    /// Reads `count` bits, at most [`WINDOW`], and leaves anything in the bits above them.
    #[inline(always)]
    pub(crate) fn take(&mut self, count: u32) -> Result<u64, DecodeError> {
        // Where a whole word can be loaded, the bits are there.
        if self.position / 8 + 8 > self.bytes.len() {
            self.require(count.into())?;
        }
        let window = self.peek();
        self.position += count as usize;
        Ok(window)
    }

    /// Skips the zeros up to the next whole byte, and borrows `len` bytes. No bytes have no
    /// padding.
    #[inline]
    pub fn read_aligned(&mut self, len: usize) -> Result<&'a [u8], DecodeError> {
        if len == 0 {
            return Ok(&[]);
        }
        self.skip_padding()?;
        match self.bytes.get(self.position / 8..).and_then(|rest| rest.get(..len)) {
            Some(bytes) => {
                self.position += len * 8;
                Ok(bytes)
            }
            None => Err(ended(self.position, (len as u64).saturating_mul(8), self.end)),
        }
    }

    /// Checks that the rest of the current byte is zero, and returns the bytes after it.
    #[inline(always)]
    pub fn into_rest(mut self) -> Result<&'a [u8], DecodeError> {
        self.skip_padding()?;
        Ok(self.bytes.get(self.position / 8..).unwrap_or_default())
    }

    /// Checks that nothing is left but the zeros that pad the last byte.
    #[inline(always)]
    pub fn finish(self) -> Result<(), DecodeError> {
        if self.remaining() < 8 && self.peek() == 0 {
            Ok(())
        } else {
            Err(unfinished(self.position, self.end))
        }
    }

    /// Runs `read` one level deeper, or fails beyond [`MAX_DEPTH`] levels. A type that can contain
    /// itself reads its contents through this, so that no input can overflow the stack.
    #[inline(always)]
    pub fn nested<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        if self.depth >= MAX_DEPTH {
            return Err(DecodeError::new(self.position, Problem::TooDeep(MAX_DEPTH)));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// Fails unless `bits` bits are left.
    #[inline(always)]
    pub(crate) fn require(&self, bits: u64) -> Result<(), DecodeError> {
        if bits > self.remaining() as u64 {
            return Err(ended(self.position, bits, self.end));
        }
        Ok(())
    }

    /// The next [`WINDOW`] bits at least, with zeros after the end.
    #[inline(always)]
    pub(crate) fn peek(&self) -> u64 {
        let at = self.position / 8;
        match self.bytes.get(at..at + 8).and_then(|word| word.first_chunk()) {
            Some(word) => u64::from_le_bytes(*word) >> (self.position % 8),
            None => self.tail >> (self.position - self.tail_start),
        }
    }

    /// Moves past bits that were peeked at.
    #[inline(always)]
    pub(crate) fn skip(&mut self, count: u32) -> Result<(), DecodeError> {
        self.require(count.into())?;
        self.position += count as usize;
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn skip_padding(&mut self) -> Result<(), DecodeError> {
        let padding = self.position.wrapping_neg() % 8;
        if self.peek() & mask(padding as u32) != 0 {
            return Err(DecodeError::new(self.position, BAD_PADDING));
        }
        self.position = self.end.min(self.position + padding);
        Ok(())
    }
}

const BAD_PADDING: &str = "the bits that pad the byte are not zero";

/// Up to seven bytes as a number, in overlapping loads: a copy of unknown length is a call.
#[inline(always)]
fn load_short(bytes: &[u8]) -> u64 {
    let len = bytes.len();
    if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let [first, last] = [first, last].map(|half| u64::from(u32::from_le_bytes(*half)));
        first | last << (8 * (len - 4))
    } else if len > 0 {
        let byte = |at: usize| u64::from(bytes[at]) << (8 * at);
        byte(0) | byte(len / 2) | byte(len - 1)
    } else {
        0
    }
}

// The functions that build errors take numbers, not the reader, which can then stay in registers.

#[cold]
fn ended(position: usize, needed: u64, end: usize) -> DecodeError {
    DecodeError::new(position, Problem::Ended { needed, left: (end - position) as u64 })
}

#[cold]
fn unfinished(position: usize, end: usize) -> DecodeError {
    match (end - position) / 8 {
        0 => DecodeError::new(position, BAD_PADDING),
        bytes => DecodeError::new(position, Problem::TrailingBytes(bytes)),
    }
}
