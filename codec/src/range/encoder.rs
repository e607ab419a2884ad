use alloc::vec::Vec;

use super::{MAX_OMITTED, MIN_RANGE, RAW_CHUNK, SymbolModel, shortest_offset};

/// Writes symbols and raw bits into one packet at a time, reusing its buffer.
#[derive(Clone, Debug)]
pub struct RangeEncoder {
    bytes: Vec<u8>,
    low: u64,
    range: u64,
    packet: Vec<u8>,
}

impl RangeEncoder {
    /// An encoder at the start of a packet.
    pub const fn new() -> Self {
        Self { bytes: Vec::new(), low: 0, range: u64::MAX, packet: Vec::new() }
    }

    /// Writes `symbol` at the odds that `model` gives it.
    ///
    /// # Panics
    /// If the model has no such symbol.
    #[inline]
    pub fn symbol(&mut self, model: &SymbolModel, symbol: u8) {
        let (start, count) = model.span(symbol);
        assert!(count > 0 && usize::from(symbol) < SymbolModel::SYMBOLS, "no such symbol");
        let unit = model.unit(self.range);
        self.narrow(unit * u64::from(start), unit * u64::from(count));
    }

    /// Writes the low `count` bits of `value`, at most 64, at one bit each.
    #[inline]
    pub fn bits(&mut self, value: u64, count: u32) {
        let mut left = count.min(64);
        // No bits change nothing, and to ask first would be a branch that is hard to predict.
        loop {
            let width = left.min(RAW_CHUNK);
            left -= width;
            let unit = self.range >> width;
            self.narrow(unit * ((value >> left) & ((1 << width) - 1)), unit);
            if left == 0 {
                break;
            }
        }
    }

    /// Ends the packet and returns it; the next call starts a new one.
    ///
    /// The packet takes at most one byte more than the whole bytes in what its contents cost.
    pub fn finish(&mut self) -> &[u8] {
        self.raise(shortest_offset(self.low, self.range));
        self.bytes.extend_from_slice(&self.low.to_be_bytes());
        let zeros =
            self.bytes.iter().rev().take(MAX_OMITTED).take_while(|&&byte| byte == 0).count();
        self.bytes.truncate(self.bytes.len() - zeros);

        self.packet.clone_from(&self.bytes);
        self.bytes.clear();
        (self.low, self.range) = (0, u64::MAX);
        &self.packet
    }

    #[inline]
    fn narrow(&mut self, offset: u64, range: u64) {
        self.raise(offset);
        self.range = range;
        if range < MIN_RANGE {
            self.bytes.extend_from_slice(&((self.low >> 32) as u32).to_be_bytes());
            self.low <<= 32;
            self.range <<= 32;
        }
    }

    #[inline]
    fn raise(&mut self, offset: u64) {
        let (low, carry) = self.low.overflowing_add(offset);
        self.low = low;
        if carry {
            for byte in self.bytes.iter_mut().rev() {
                *byte = byte.wrapping_add(1);
                if *byte != 0 {
                    break;
                }
            }
        }
    }
}

impl Default for RangeEncoder {
    fn default() -> Self {
        Self::new()
    }
}
