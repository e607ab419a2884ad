use super::{MAX_OMITTED, MIN_RANGE, RAW_CHUNK, SymbolModel, shortest_offset};

/// Why bytes are not a packet that a [`RangeEncoder`](super::RangeEncoder) wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RangeError {
    /// More was read than the packet holds.
    #[error("the packet ends before its contents do")]
    Truncated,
    /// The bytes stand for no symbol.
    #[error("the packet's bytes stand for no symbol")]
    NoSymbol,
    /// The packet does not end the way an encoder would end it.
    #[error("the packet does not end where its contents do")]
    BadEnding,
}

/// Reads what a [`RangeEncoder`](super::RangeEncoder) wrote, given the same models.
///
/// A likely symbol costs a tiny fraction of a bit, so a short packet can hold very many. Bound
/// loops by a limit of your own, not by the packet's length.
#[derive(Clone, Debug)]
pub struct RangeDecoder<'a> {
    bytes: &'a [u8],
    /// The bytes read so far, counting the zeros that stand in after the end.
    read: usize,
    /// The encoder's state at this point.
    low: u64,
    range: u64,
    /// How far the packet's number lies above `low`.
    offset: u64,
}

impl<'a> RangeDecoder<'a> {
    /// A decoder at the start of `packet`.
    pub fn new(packet: &'a [u8]) -> Self {
        let mut decoder = Self { bytes: packet, read: 0, low: 0, range: u64::MAX, offset: 0 };
        decoder.offset = decoder.word() << 32 | decoder.word();
        decoder
    }

    /// Reads a symbol that was written with `model`.
    #[inline]
    pub fn symbol(&mut self, model: &SymbolModel) -> Result<u8, RangeError> {
        let unit = model.unit(self.range);
        let symbol = model.find(self.offset / unit).ok_or(RangeError::NoSymbol)?;
        let (start, count) = model.span(symbol);
        self.narrow(unit * u64::from(start), unit * u64::from(count))?;
        Ok(symbol)
    }

    /// Reads `count` raw bits, at most 64.
    #[inline]
    pub fn bits(&mut self, count: u32) -> Result<u64, RangeError> {
        let (mut value, mut left) = (0, count.min(64));
        while left > 0 {
            let width = left.min(RAW_CHUNK);
            left -= width;
            let unit = self.range >> width;
            let chunk = self.offset / unit;
            if chunk >> width != 0 {
                return Err(RangeError::NoSymbol);
            }
            self.narrow(unit * chunk, unit)?;
            value = value << width | chunk;
        }
        Ok(value)
    }

    /// Checks that the packet is, byte for byte, what an encoder writes for everything read.
    pub fn finish(self) -> Result<(), RangeError> {
        let omitted = self.read.checked_sub(self.bytes.len());
        let trimmed =
            omitted.is_some_and(|omitted| omitted == MAX_OMITTED || self.bytes.last() != Some(&0));
        if trimmed && self.offset == shortest_offset(self.low, self.range) {
            Ok(())
        } else {
            Err(RangeError::BadEnding)
        }
    }

    #[inline]
    fn narrow(&mut self, start: u64, range: u64) -> Result<(), RangeError> {
        self.low = self.low.wrapping_add(start);
        self.offset -= start;
        self.range = range;
        if range < MIN_RANGE {
            self.low <<= 32;
            self.range <<= 32;
            self.offset = self.offset << 32 | self.word();
            if self.read > self.bytes.len() + MAX_OMITTED {
                return Err(RangeError::Truncated);
            }
        }
        Ok(())
    }

    #[inline]
    fn word(&mut self) -> u64 {
        let rest = self.bytes.get(self.read..).unwrap_or_default();
        self.read += 4;
        let word = rest
            .first_chunk()
            .copied()
            .unwrap_or_else(|| core::array::from_fn(|at| rest.get(at).copied().unwrap_or(0)));
        u32::from_be_bytes(word).into()
    }
}
