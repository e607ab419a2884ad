//! Sends the strings and lists that are too large for a row.
//!
//! Such a value goes ahead, in chunks, as its changes against the last version delivered. The row keeps
//! the older version meanwhile, so the object's other fields do not wait, and names the new one once it
//! has arrived. One version finishes before the next starts.

use std::{ops::Range, sync::Arc};

use crate::{
    delta::diff,
    messages::{Chunk, Outbox},
    schema::{EMPTY_PART, Part},
};
use tickwire_codec::NetId;

const CHUNK_BYTES: usize = 2048;

#[derive(Debug, PartialEq)]
struct Transfer {
    value: Part,
    changes: Vec<u8>,
    pushed: usize,
    /// Where the last chunk pushed ends in the stream.
    end: u64,
}

#[derive(Debug, PartialEq)]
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

/// The large values of one channel.
#[derive(Debug, Default, PartialEq)]
pub(super) struct LargeValues {
    values: Vec<LargeValue>,
    /// Whether the client was ever sent a chunk, which it must be told to drop in the end.
    pub has_pushed: bool,
}

impl LargeValues {
    /// Takes the newest version of a part that is large.
    pub fn send(&mut self, part: usize, value: &Part) {
        match self.values.iter_mut().find(|large| large.part == part) {
            Some(large) => large.newest = value.clone(),
            None => self.values.push(LargeValue {
                part,
                newest: value.clone(),
                delivered: None,
                transfer: None,
            }),
        }
    }

    /// The part is small now. A version that is still on its way is older, and must never be shown.
    pub fn cancel(&mut self, part: usize) {
        self.values.retain(|large| large.part != part);
    }

    pub fn abandon(&mut self) {
        self.values.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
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

    /// A part whose version on its way has arrived, with that version.
    pub fn take_arrived(&mut self, confirmed: u64) -> Option<(usize, Part)> {
        self.values.iter_mut().find_map(|large| {
            let transfer = large.transfer.take_if(|transfer| {
                transfer.pushed == transfer.changes.len() && transfer.end <= confirmed
            })?;
            Some((large.part, large.delivered.insert(transfer.value).clone()))
        })
    }

    /// Pushes a chunk of each value that has one to send, and returns whether any had.
    pub fn push<P>(&mut self, id: NetId, outbox: &mut Outbox<P>) -> bool {
        let mut has_pushed = false;
        for large in &mut self.values {
            if large.transfer.is_none() && large.is_behind() {
                let mut changes = Vec::new();
                diff::write(
                    large.delivered.as_ref().unwrap_or(&EMPTY_PART),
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
            let is_first = range.start == 0;
            let is_last = range.end == transfer.changes.len();
            let is_fresh = large.delivered.is_none();
            transfer.pushed = range.end;
            let bytes = &transfer.changes[range];
            transfer.end = outbox.push_chunk(&Chunk::Bytes {
                id,
                part: large.part,
                is_first,
                is_last,
                is_fresh,
                bytes,
            });
            has_pushed = true;
        }
        self.has_pushed |= has_pushed;
        has_pushed
    }
}
