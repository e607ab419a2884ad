use std::collections::VecDeque;

use tickwire_replication::codec::{BitReader, DecodeError};

use crate::wire::{
    golomb,
    pipe::format::{FAR, LENGTH_ORDER, NEAR, WINDOW},
};

/// The most bytes that may wait to be taken.
const MAX_READY: usize = 4 * WINDOW;

#[derive(Default)]
pub(crate) struct Receiver {
    ready: Vec<u8>,
    /// The offset of the first byte that has not arrived.
    next: u64,
    /// What has arrived from there on.
    early: VecDeque<Option<u8>>,
    /// The new bytes of the piece that was read last, and how far after `next` they start.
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
        !self.early.is_empty()
    }

    pub fn stage(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        let at = reader.position();
        let reach = if reader.read_bit()? { FAR } else { NEAR };
        let shifted =
            reader.read_bits(reach.bits)?.wrapping_sub(self.next).wrapping_add(reach.behind);
        let start = (shifted % (1 << reach.bits)) as i64 - reach.behind as i64;
        let end = start.saturating_add_unsigned(golomb::read(LENGTH_ORDER, reader)?);
        if end >= WINDOW as i64 {
            return Err(DecodeError::new(at, "a piece lies beyond the window"));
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
        self.early.resize(self.early.len().max(start + bytes.len()), None);
        for (slot, &byte) in self.early.range_mut(start..).zip(bytes) {
            slot.get_or_insert(byte);
        }
        while let Some(&Some(byte)) = self.early.front() {
            self.early.pop_front();
            self.ready.push(byte);
            self.next += 1;
        }
    }
}
