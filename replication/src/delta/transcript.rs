//! What packets said, kept by both ends until their fates are agreed.

use std::collections::{VecDeque, vec_deque};

use super::{Receipt, contexts::Sighting};
use crate::{Tick, capacity, link::Seq};

/// Where some entries came from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Source {
    pub seq: Seq,
    pub tick: Tick,
    /// Whether the packet only completed them: they came in fragments.
    pub is_piped: bool,
}

pub(super) struct Transcript<R, S> {
    pub source: Source,
    pub receipts: R,
    pub sightings: S,
}

pub(super) type Borrowed<'a> =
    Transcript<vec_deque::Iter<'a, Receipt>, vec_deque::Iter<'a, Sighting>>;
pub(super) type Drained<'a> =
    Transcript<vec_deque::Drain<'a, Receipt>, vec_deque::Drain<'a, Sighting>>;

/// Oldest first.
#[derive(Debug, Default)]
pub(super) struct Transcripts {
    /// Each with how many receipts and sightings it has.
    sources: VecDeque<(Source, usize, usize)>,
    receipts: VecDeque<Receipt>,
    sightings: VecDeque<Sighting>,
    /// The most receipts and sightings since the last trim.
    peaks: (usize, usize),
}

impl Transcripts {
    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    /// How many are of packets before `seq`.
    pub fn count_before(&self, seq: Seq) -> usize {
        self.sources.partition_point(|(source, ..)| source.seq < seq)
    }

    pub fn push(
        &mut self,
        source: Source,
        receipts: impl ExactSizeIterator<Item = Receipt>,
        sightings: &[Sighting],
    ) {
        self.sources.push_back((source, receipts.len(), sightings.len()));
        capacity::reserve(&mut self.receipts, receipts.len());
        self.receipts.extend(receipts);
        capacity::reserve(&mut self.sightings, sightings.len());
        self.sightings.extend(sightings);
        self.peaks =
            (self.peaks.0.max(self.receipts.len()), self.peaks.1.max(self.sightings.len()));
    }

    /// Gives back the room of a burst that ended before the last call.
    pub fn trim(&mut self) {
        let (receipts, sightings) =
            std::mem::replace(&mut self.peaks, (self.receipts.len(), self.sightings.len()));
        if capacity::is_excessive(self.receipts.capacity(), receipts) {
            self.receipts.shrink_to(receipts);
        }
        // Each receipt comes with several of these.
        if capacity::is_excessive(self.sightings.capacity() / 4, sightings / 4) {
            self.sightings.shrink_to(sightings);
        }
    }

    pub fn pop(&mut self) -> Option<Drained<'_>> {
        let (source, receipts, sightings) = self.sources.pop_front()?;
        let (receipts, sightings) =
            (self.receipts.drain(..receipts), self.sightings.drain(..sightings));
        Some(Transcript { source, receipts, sightings })
    }

    pub fn iter(&self) -> impl Iterator<Item = Borrowed<'_>> {
        self.sources.iter().scan((0, 0), |next, &(source, receipts, sightings)| {
            let first = std::mem::replace(next, (next.0 + receipts, next.1 + sightings));
            let receipts = self.receipts.range(first.0..next.0);
            Some(Transcript { source, receipts, sightings: self.sightings.range(first.1..next.1) })
        })
    }
}
