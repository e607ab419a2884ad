//! A row as it is sent, shared by all that refer to it: channels, packets in flight and baselines.

use std::sync::Arc;

use crate::schema::{Part, TypeIndex};

/// A part as a row carries it. Nothing stands for the large value that was sent apart.
pub(crate) type WirePart = Option<Part>;

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Snapshot {
    /// First, so that most comparisons end here.
    digest: u64,
    kind: TypeIndex,
    lanes: Box<[i64]>,
    parts: Box<[WirePart]>,
}

impl Snapshot {
    pub fn new(kind: TypeIndex, lanes: &[i64], parts: &[WirePart]) -> Self {
        Self { digest: digest(lanes, parts), kind, lanes: lanes.into(), parts: parts.into() }
    }

    #[inline]
    pub fn kind(&self) -> TypeIndex {
        self.kind
    }

    #[inline]
    pub fn lanes(&self) -> &[i64] {
        &self.lanes
    }

    #[inline]
    pub fn parts(&self) -> &[WirePart] {
        &self.parts
    }

    #[inline]
    pub fn holds(&self, kind: TypeIndex, lanes: &[i64], parts: &[WirePart]) -> bool {
        // Rows are short and mostly differ early, which a loop finds sooner than a call would.
        self.kind == kind && self.lanes.iter().eq(lanes) && *self.parts == *parts
    }

    #[inline]
    pub(super) fn digest(&self) -> u64 {
        self.digest
    }
}

fn digest(lanes: &[i64], parts: &[WirePart]) -> u64 {
    let lengths = parts.iter().flatten().map(|part| part.byte_len() as u64);
    let numbers = lanes.iter().map(|&lane| lane as u64).chain(lengths);
    numbers.fold(0, |sum, number| sum.rotate_left(7).wrapping_add(number))
}

/// Makes snapshots in the memory of those that nothing refers to any more.
#[derive(Debug, Default)]
pub(crate) struct SnapshotPool {
    /// By type.
    shelves: Vec<Shelf>,
}

#[derive(Debug, Default)]
struct Shelf {
    lent: Vec<Arc<Snapshot>>,
    free: Vec<Arc<Snapshot>>,
    /// How many must be lent before it is worth looking for those that are done with.
    sweep_at: usize,
}

impl SnapshotPool {
    /// The row must have the lengths of its type.
    pub fn make(&mut self, kind: TypeIndex, lanes: &[i64], parts: &[WirePart]) -> Arc<Snapshot> {
        if self.shelves.len() <= kind.get() {
            self.shelves.resize_with(kind.get() + 1, Shelf::default);
        }
        let shelf = &mut self.shelves[kind.get()];
        if shelf.free.is_empty() && shelf.lent.len() >= shelf.sweep_at {
            shelf.sweep();
        }
        let reused = shelf.free.pop().and_then(|mut free| {
            let snapshot = Arc::get_mut(&mut free)?;
            snapshot.digest = digest(lanes, parts);
            snapshot.lanes.copy_from_slice(lanes);
            snapshot.parts.clone_from_slice(parts);
            Some(free)
        });
        let snapshot = reused.unwrap_or_else(|| Arc::new(Snapshot::new(kind, lanes, parts)));
        shelf.lent.push(snapshot.clone());
        snapshot
    }
}

impl Shelf {
    /// A quarter more are lent between two sweeps, so each pays for looking at five.
    fn sweep(&mut self) {
        self.free.extend(self.lent.extract_if(.., |lent| Arc::strong_count(lent) == 1));
        self.sweep_at = self.lent.len() + self.lent.len() / 4 + 16;
        self.free.truncate(4 * self.sweep_at);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snapshot_that_is_held_is_never_overwritten_and_the_rest_are_reused() {
        let (mut pool, kind) = (SnapshotPool::default(), TypeIndex(1));
        let mut held = Vec::new();
        for lane in 0..10_000 {
            let snapshot = pool.make(kind, &[lane], &[]);
            held.extend((lane % 100 == 0).then_some(snapshot));
        }
        assert!((0..).zip(&held).all(|(at, snapshot)| snapshot.lanes() == [100 * at]));
        assert!(pool.shelves[1].lent.len() + pool.shelves[1].free.len() < 2 * held.len());
    }
}
