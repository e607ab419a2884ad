//! Work that one connection does for all that hold the same baselines.
//!
//! Rows and motions are immutable and shared, so the same step, from the same baseline to the same
//! row, is known by its pointers. Its result is kept for the rest of the tick. Sharing changes no
//! result, so the bytes are the same however connections are spread over threads.

use std::{ops::Range, sync::Arc};

use foldhash::{HashMap, HashSet};

use super::{
    Snapshot,
    coder::Token,
    motion::{Motion, Observed},
    steps::Layout,
    track::Track,
};
use crate::Tick;

/// The addresses of a baseline's motion and row and of the next row, and the ticks between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Step(usize, usize, usize, u32);

impl Step {
    #[inline]
    fn new(from: &Track, to: &Arc<Snapshot>, ticks: f32) -> Self {
        let motion = from.motion.as_ref().map_or(0, |motion| Arc::as_ptr(motion).addr());
        Self(motion, Arc::as_ptr(&from.row).addr(), Arc::as_ptr(to).addr(), ticks.to_bits())
    }
}

/// What each step came to.
#[derive(Debug)]
struct Memo<T> {
    results: Vec<(Step, T)>,
    places: HashMap<Step, usize>,
    /// The result after the last one found. Connections mostly take the same steps in the same order,
    /// and then read the results straight through.
    next: usize,
    /// Held, so that their addresses do not become another's.
    held: Vec<(Track, Arc<Snapshot>)>,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self { results: Vec::new(), places: HashMap::default(), next: 0, held: Vec::new() }
    }
}

impl<T> Memo<T> {
    #[inline]
    fn get(&mut self, step: Step) -> Option<&T> {
        let is_next = self.results.get(self.next).is_some_and(|(next, _)| *next == step);
        let place = if is_next { self.next } else { *self.places.get(&step)? };
        self.next = place + 1;
        Some(&self.results[place].1)
    }

    fn insert(&mut self, step: Step, result: T) {
        self.places.insert(step, self.results.len());
        self.results.push((step, result));
    }

    fn clear(&mut self) {
        self.results.clear();
        self.places.clear();
    }
}

/// Whether another connection may take a step from the same track.
#[inline]
fn is_widely_held(track: &Track) -> bool {
    track.motion.as_ref().is_none_or(|motion| Arc::strong_count(motion) > 1)
}

/// Equal motions are looked for in the updates of one tick in this many. Once found, they stay shared.
const MERGE_TICKS: u64 = 8;

/// Moves tracks' motions on, and keeps the memory of those that are done with.
#[derive(Debug, Default)]
pub(crate) struct Motions {
    pub(super) is_sharing: bool,
    memo: Memo<Arc<Motion>>,
    /// This tick's results. Through them, connections whose pasts have faded come to share again.
    distinct: HashSet<Arc<Motion>>,
    /// By their number of blocks.
    free: Vec<Vec<Arc<Motion>>>,
    observed: Vec<Observed>,
}

impl Motions {
    /// The track's next row is of `tick`, and `ticks` later than its last.
    #[inline]
    pub(super) fn advance(
        &mut self,
        track: &mut Track,
        to: &Arc<Snapshot>,
        (tick, ticks): (Tick, f32),
        layout: &Layout,
    ) {
        let step = (self.is_sharing && is_widely_held(track)).then(|| Step::new(track, to, ticks));
        if let Some(known) = step.and_then(|step| self.memo.get(step)) {
            // The memo still holds the old one.
            return track.motion = Some(known.clone());
        }
        self.memo.held.extend(step.map(|_| (track.clone(), to.clone())));
        let mut motion = self.work_out(track, to, ticks, layout);
        if self.is_sharing && tick.get() / MERGE_TICKS != track.tick.get() / MERGE_TICKS {
            motion = self.merge(motion);
        }
        step.into_iter().for_each(|step| self.memo.insert(step, motion.clone()));
        track.motion = Some(motion);
    }

    fn work_out(
        &mut self,
        track: &mut Track,
        to: &Snapshot,
        ticks: f32,
        layout: &Layout,
    ) -> Arc<Motion> {
        layout.observe(track.row.lanes(), to.lanes(), ticks, &mut self.observed);
        let mut motion = match track.motion.take() {
            Some(own) if Arc::strong_count(&own) == 1 => own,
            old => {
                let blocks = self.observed.len();
                let free = self.free.get_mut(blocks).and_then(Vec::pop);
                let mut copy = free.unwrap_or_else(|| Arc::new(Motion::new(blocks)));
                Arc::make_mut(&mut copy).reset(old.as_deref());
                copy
            }
        };
        Arc::make_mut(&mut motion).learn(&self.observed, ticks);
        motion
    }

    fn merge(&mut self, motion: Arc<Motion>) -> Arc<Motion> {
        let Some(equal) = self.distinct.get(&motion).cloned() else {
            self.distinct.insert(motion.clone());
            return motion;
        };
        self.release(Some(motion));
        equal
    }

    /// Drops a motion, and keeps its memory if nothing else holds it.
    #[inline]
    pub(super) fn release(&mut self, motion: Option<Arc<Motion>>) {
        if let Some(motion) = motion.filter(|motion| Arc::strong_count(motion) == 1) {
            let blocks = motion.block_count();
            self.free.resize_with(self.free.len().max(blocks + 1), Vec::new);
            self.free[blocks].push(motion);
        }
    }

    /// Forgets the tick's results.
    pub(super) fn forget(&mut self, codings: &mut Codings) {
        let kept = 2 * self.memo.results.len() + 256;
        self.memo.clear();
        codings.memo.clear();
        codings.tokens.clear();
        while let Some((track, _)) = self.memo.held.pop().or_else(|| codings.memo.held.pop()) {
            self.release(track.motion);
        }
        let mut distinct = std::mem::take(&mut self.distinct);
        distinct.drain().for_each(|motion| self.release(Some(motion)));
        self.distinct = distinct;
        self.free.iter_mut().for_each(|free| free.truncate(kept));
    }
}

/// The tokens of rows that were coded in this tick.
#[derive(Debug, Default)]
pub(super) struct Codings {
    /// Where a row's tokens are, and its weight.
    memo: Memo<(Range<usize>, usize)>,
    tokens: Vec<Token>,
}

impl Codings {
    /// Appends to `tokens` those of a row, which `code` makes if it must, and returns its weight.
    #[inline]
    pub fn share(
        &mut self,
        (from, to, ticks): (&Track, &Arc<Snapshot>, f32),
        tokens: &mut Vec<Token>,
        code: impl FnOnce(&mut Vec<Token>) -> usize,
    ) -> usize {
        if !is_widely_held(from) {
            return code(tokens);
        }
        let step = Step::new(from, to, ticks);
        if let Some((known, weight)) = self.memo.get(step) {
            tokens.extend_from_slice(&self.tokens[known.clone()]);
            return *weight;
        }
        let (first, start) = (tokens.len(), self.tokens.len());
        let weight = code(tokens);
        self.tokens.extend_from_slice(&tokens[first..]);
        self.memo.insert(step, (start..self.tokens.len(), weight));
        self.memo.held.push((from.clone(), to.clone()));
        weight
    }
}
