//! The receiving half of a pipe, which puts fragments back in order.

use std::collections::VecDeque;

use tickwire_replication::codec::{BitReader, DecodeError};

use crate::wire::{
    golomb,
    pipe::format::{LENGTH_ORDER, LONG_OFFSET, SHORT_OFFSET, WINDOW},
};

/// The most bytes that may wait to be taken.
const MAX_READY: usize = 4 * WINDOW;

#[derive(Default)]
pub(crate) struct Receiver {
    ready: Vec<u8>,
    /// The offset of the first byte that has not arrived.
    next: u64,
    /// The bytes from `next` on, with `None` for those that are missing.
    out_of_order: VecDeque<Option<u8>>,
    /// How far after `next` the last fragment's new bytes start, and those bytes, until its packet
    /// is committed.
    staged: (usize, Vec<u8>),
}

impl Receiver {
    /// The bytes that have arrived in order, and have not been taken.
    pub fn ready(&self) -> &[u8] {
        &self.ready
    }

    pub fn take(&mut self, count: usize) {
        self.ready.drain(..count);
    }

    /// Whether bytes wait behind some that were lost.
    pub fn has_gap(&self) -> bool {
        !self.out_of_order.is_empty()
    }

    pub fn stage(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        let at = reader.position();
        let offset_format = if reader.read_bit()? { LONG_OFFSET } else { SHORT_OFFSET };
        let shifted = reader
            .read_bits(offset_format.bits)?
            .wrapping_sub(self.next)
            .wrapping_add(offset_format.behind);
        let start = (shifted % (1 << offset_format.bits)) as i64 - offset_format.behind as i64;
        let end = start.saturating_add_unsigned(golomb::read(LENGTH_ORDER, reader)?);
        if end >= WINDOW as i64 {
            return Err(DecodeError::new(at, "a fragment lies beyond the window"));
        }
        if self.ready.len() > MAX_READY {
            return Err(DecodeError::new(at, "the game has not taken what came before"));
        }
        self.staged.0 = start.max(0) as usize;
        self.staged.1.clear();
        for offset in start..=end {
            let byte = reader.read_bits(8)? as u8;
            self.staged.1.extend((offset >= 0).then_some(byte));
        }
        Ok(())
    }

    pub fn commit(&mut self) {
        let (start, bytes) = &self.staged;
        self.out_of_order.resize(self.out_of_order.len().max(start + bytes.len()), None);
        for (slot, &byte) in self.out_of_order.range_mut(start..).zip(bytes) {
            slot.get_or_insert(byte);
        }
        while let Some(&Some(byte)) = self.out_of_order.front() {
            self.out_of_order.pop_front();
            self.ready.push(byte);
            self.next += 1;
        }
    }
}
