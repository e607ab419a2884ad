//! What a packet said, kept by both ends until its fate is agreed.

use std::ops::Range;

use tickwire_codec::NetId;

use super::{Label, contexts::Sighting, history::Slot, predict::Misses};
use crate::{
    Tick,
    link::Seq,
    schema::{Part, TypeIndex},
    time::Shift,
};

/// The sender's name for a channel. The stream hands it back with the entry's fate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ChannelKey(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Action {
    /// A row against its baseline.
    Update,
    /// A row that stands alone, for a channel that may not be agreed yet. It may be repeated.
    Open,
    Close,
}

/// A part as a row carries it. Nothing stands for the large value that was sent apart.
pub(crate) type WirePart = Option<Part>;

/// What a packet says of one actor or subobject.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub id: NetId,
    pub action: Action,
    pub kind: TypeIndex,
    pub tick: Tick,
    /// How far the state's own date is from that, if it has one. An update can have one only if its
    /// baseline has.
    pub shift: Option<Shift>,
    pub label: Label,
    /// The sender's own, like `stamp`; neither is sent.
    pub channel: ChannelKey,
    pub stamp: u32,
    /// Its place in the history that the packet was coded against.
    pub slot: Option<Slot>,
    pub(super) lanes: Range<usize>,
    pub(super) parts: Range<usize>,
}

impl Entry {
    pub(super) fn new(
        id: NetId,
        action: Action,
        kind: TypeIndex,
        tick: Tick,
        slot: Option<Slot>,
    ) -> Self {
        let (label, channel) = Default::default();
        Self {
            id,
            action,
            kind,
            tick,
            shift: None,
            label,
            channel,
            stamp: 0,
            slot,
            lanes: 0..0,
            parts: 0..0,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Transcript {
    pub seq: Seq,
    pub entries: Vec<Entry>,
    pub values: Vec<i64>,
    pub misses: Vec<Misses>,
    pub parts: Vec<WirePart>,
    pub sightings: Vec<Sighting>,
}

impl Transcript {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.values.clear();
        self.misses.clear();
        self.parts.clear();
        self.sightings.clear();
    }

    /// Appends a row, and returns where it lies.
    #[inline]
    pub fn push_row(&mut self, values: &[i64]) -> Range<usize> {
        let start = self.values.len();
        self.values.extend_from_slice(values);
        self.misses.resize(self.values.len(), Misses::default());
        start..self.values.len()
    }

    /// Appends an entry of `other`, with its row.
    #[inline]
    pub fn copy_entry(&mut self, other: &Self, entry: &Entry) {
        let start = self.values.len();
        self.values.extend_from_slice(other.row(entry));
        self.misses.extend_from_slice(&other.misses[entry.lanes.clone()]);
        let parts = self.push_parts(other.parts_of(entry).iter().cloned());
        self.entries.push(Entry { lanes: start..self.values.len(), parts, ..*entry });
    }

    #[inline]
    pub fn push_parts(&mut self, parts: impl Iterator<Item = WirePart>) -> Range<usize> {
        let start = self.parts.len();
        self.parts.extend(parts);
        start..self.parts.len()
    }

    #[inline]
    pub fn parts_of(&self, entry: &Entry) -> &[WirePart] {
        &self.parts[entry.parts.clone()]
    }

    #[inline]
    pub fn row(&self, entry: &Entry) -> &[i64] {
        &self.values[entry.lanes.clone()]
    }
}

/// Transcripts that are done with, kept for their memory.
#[derive(Debug, Default)]
pub(super) struct Spares(Vec<Transcript>);

impl Spares {
    pub fn take(&mut self) -> Transcript {
        self.0.pop().unwrap_or_default()
    }

    pub fn put(&mut self, mut transcript: Transcript) {
        transcript.clear();
        self.0.push(transcript);
    }
}
