//! Sends the values that are too large for a row.
//!
//! Such a value goes ahead, in chunks, as its changes against the last one delivered. The row keeps
//! the older value meanwhile, so the object's other fields do not wait, and names the new one once it
//! has arrived. One version finishes before the next starts.

use std::{ops::Range, sync::Arc};

use tickwire_codec::NetId;

use super::Outbox;
use crate::{
    delta::diff,
    limits::MAX_INLINE_VALUE,
    messages::Chunk,
    schema::{Part, empty_part, size_of_part},
};

const CHUNK_BYTES: usize = 2048;

#[derive(Debug)]
struct Transfer {
    value: Part,
    changes: Vec<u8>,
    pushed: usize,
    /// Where the last chunk pushed ends in the stream.
    end: u64,
}

#[derive(Debug)]
struct LargeValue {
    part: usize,
    newest: Part,
    delivered: Option<Part>,
    transfer: Option<Transfer>,
}

impl LargeValue {
    fn is_behind(&self) -> bool {
        self.delivered.as_ref().is_none_or(|delivered| !Arc::ptr_eq(delivered, &self.newest))
    }
}

/// The large values of one member.
#[derive(Debug, Default)]
pub(super) struct LargeValues {
    values: Vec<LargeValue>,
    /// Whether the client was ever sent a chunk, which it must be told to drop in the end.
    pub has_pushed: bool,
}

pub(super) fn is_large(value: &Part) -> bool {
    size_of_part(value) > MAX_INLINE_VALUE
}

impl LargeValues {
    pub const fn new() -> Self {
        Self { values: Vec::new(), has_pushed: false }
    }

    /// Takes a part's newest value, or gives it back if it is small.
    pub fn divert(&mut self, part: usize, value: Part) -> Option<Part> {
        if !is_large(&value) {
            // A version still on its way is older than this, and must never be shown.
            self.values.retain(|large| large.part != part);
            return Some(value);
        }
        match self.values.iter_mut().find(|large| large.part == part) {
            Some(large) => large.newest = value,
            None => self.values.push(LargeValue {
                part,
                newest: value,
                delivered: None,
                transfer: None,
            }),
        }
        None
    }

    /// The version of a part that the client has.
    pub fn delivered(&self, part: usize) -> Part {
        self.values
            .iter()
            .find(|large| large.part == part)
            .and_then(|large| large.delivered.clone())
            .unwrap_or_else(empty_part)
    }

    pub fn abandon(&mut self) {
        self.values.clear();
    }

    /// Whether the client lacks the newest version of some value.
    #[inline]
    pub fn is_behind(&self) -> bool {
        self.values.iter().any(|large| large.transfer.is_some() || large.is_behind())
    }

    /// Whether it lacks every version of some value.
    pub fn is_missing(&self) -> bool {
        self.values.iter().any(|large| large.delivered.is_none())
    }

    pub fn is_sending(&self, parts: &Range<usize>) -> bool {
        self.values.iter().any(|large| parts.contains(&large.part))
    }

    /// Calls `arrived` with each part whose version on its way has arrived.
    pub fn collect(&mut self, outbox: &Outbox, mut arrived: impl FnMut(usize)) {
        for large in &mut self.values {
            let is_done = |transfer: &mut Transfer| {
                transfer.pushed == transfer.changes.len()
                    && transfer.end <= outbox.chunks_confirmed()
            };
            if let Some(transfer) = large.transfer.take_if(is_done) {
                large.delivered = Some(transfer.value);
                arrived(large.part);
            }
        }
    }

    /// Pushes a chunk of each value that has one to send, and returns whether any had.
    pub fn push(&mut self, id: NetId, outbox: &mut Outbox) -> bool {
        let mut pushed = false;
        for large in &mut self.values {
            if large.transfer.is_none() && large.is_behind() {
                let mut changes = Vec::new();
                diff::write(
                    &large.delivered.clone().unwrap_or_else(empty_part),
                    &large.newest,
                    &mut changes,
                );
                large.transfer =
                    Some(Transfer { value: large.newest.clone(), changes, pushed: 0, end: 0 });
            }
            let Some(transfer) =
                large.transfer.as_mut().filter(|transfer| transfer.pushed < transfer.changes.len())
            else {
                continue;
            };
            let range = transfer.pushed..transfer.changes.len().min(transfer.pushed + CHUNK_BYTES);
            let (is_first, is_last, is_fresh) =
                (range.start == 0, range.end == transfer.changes.len(), large.delivered.is_none());
            transfer.pushed = range.end;
            transfer.end = outbox.push_chunk(&Chunk::Bytes {
                id,
                part: large.part,
                is_first,
                is_last,
                is_fresh,
                bytes: &transfer.changes[range],
            });
            pushed = true;
        }
        self.has_pushed |= pushed;
        pushed
    }
}
