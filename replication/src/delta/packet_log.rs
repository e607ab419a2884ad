//! What packets said, kept by both ends until both know whether each arrived.

use std::collections::{VecDeque, vec_deque};

use super::{
    contexts::CodedSymbol,
    entry::{Action, Entry, Slot},
};
use crate::{
    base::{PacketNumber, Tick, capacity_to_keep, growth},
    schema::TypeIndex,
    world::{RowId, RowStore},
};

/// The ticks over which the log finds how much memory it needs.
const TRIM_INTERVAL: u64 = 8;

/// An update without an offset. Nearly every entry is one, so it is logged in a fifth of the memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlainUpdate {
    pub slot: Slot,
    pub row: RowId,
    pub kind: TypeIndex,
}

#[derive(Clone, Copy, Debug)]
struct Head {
    number: PacketNumber,
    tick: Tick,
    /// How many of each of the log's three lists are the packet's.
    counts: [usize; 3],
}

#[derive(Clone)]
pub(super) struct LoggedPacket<'a> {
    pub number: PacketNumber,
    pub tick: Tick,
    pub updates: vec_deque::Iter<'a, PlainUpdate>,
    /// Every other entry, those that the packet completed in fragments included.
    pub entries: vec_deque::Iter<'a, Entry>,
    /// The symbols that the models learn from it.
    pub symbols: vec_deque::Iter<'a, CodedSymbol>,
}

/// Oldest first.
#[derive(Debug, Default)]
pub(super) struct PacketLog {
    heads: VecDeque<Head>,
    updates: VecDeque<PlainUpdate>,
    entries: VecDeque<Entry>,
    symbols: VecDeque<CodedSymbol>,
    /// The most entries and symbols that it has held since it was trimmed.
    peaks: [usize; 2],
    trimmed_at: Tick,
}

impl PacketLog {
    /// Adds a packet, to which the next calls add its entries.
    pub fn begin(&mut self, number: PacketNumber, tick: Tick, symbols: &[CodedSymbol]) {
        growth::reserve(&mut self.symbols, symbols.len());
        self.symbols.extend(symbols);
        self.heads.push_back(Head { number, tick, counts: [0, 0, symbols.len()] });
    }

    #[inline(always)]
    pub fn push_update(&mut self, update: PlainUpdate) {
        growth::reserve(&mut self.updates, 1);
        self.updates.push_back(update);
        self.heads.back_mut().expect("a packet was begun").counts[0] += 1;
    }

    #[inline(always)]
    pub fn push(&mut self, entry: &Entry) {
        if let Entry { action: Action::Update, offset: None, slot, row, kind, .. } = *entry {
            return self.push_update(PlainUpdate { slot, row, kind });
        }
        self.entries.push_back(entry.clone());
        self.heads.back_mut().expect("a packet was begun").counts[1] += 1;
    }

    pub fn packets(&self) -> impl Iterator<Item = LoggedPacket<'_>> {
        self.heads.iter().scan([0; 3], |ends, &Head { number, tick, counts }| {
            let starts = *ends;
            *ends = [0, 1, 2].map(|list| starts[list] + counts[list]);
            Some(LoggedPacket {
                number,
                tick,
                updates: self.updates.range(starts[0]..ends[0]),
                entries: self.entries.range(starts[1]..ends[1]),
                symbols: self.symbols.range(starts[2]..ends[2]),
            })
        })
    }

    /// Forgets the oldest packet.
    pub fn pop(&mut self) {
        let Some(Head { counts, .. }) = self.heads.pop_front() else { return };
        self.peaks = [self.peaks[0].max(self.entries.len()), self.peaks[1].max(self.symbols.len())];
        self.updates.drain(..counts[0]);
        self.entries.drain(..counts[1]);
        self.symbols.drain(..counts[2]);
    }

    /// Gives back the memory of a burst that has ended. Call it in every tick.
    pub fn trim(&mut self, tick: Tick) {
        if tick.since(self.trimmed_at) >= TRIM_INTERVAL {
            let [entries, symbols] =
                std::mem::replace(&mut self.peaks, [self.entries.len(), self.symbols.len()]);
            self.entries.shrink_to(capacity_to_keep(self.entries.capacity(), entries));
            self.symbols.shrink_to(capacity_to_keep(self.symbols.capacity(), symbols));
            self.trimmed_at = tick;
        }
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.updates.len() + self.entries.len()
    }

    pub fn mark_rows(&self, store: &mut RowStore) {
        self.updates.iter().for_each(|update| store.mark(update.row));
        self.entries.iter().for_each(|entry| store.mark(entry.row));
    }
}
