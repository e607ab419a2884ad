//! What both ends derive from the packets that both know arrived: baselines, scores and odds.
//!
//! It depends on those packets alone, not on how many were folded in at a time.

mod assumed;
mod journal;
mod slots;

use std::{hint::black_box, sync::Arc};

use tickwire_codec::NetId;

use super::{
    Entry, Layouts, Receipt, Snapshot,
    contexts::{Contexts, Sighting},
    motion::Motion,
    sharing::Motions,
    track::Track,
    transcript::{Borrowed, Source},
};
use crate::{Tick, capacity, link::Seq, schema::TypeIndex};
use assumed::Assumed;
use journal::Journal;
pub(crate) use slots::Slot;
use slots::Slots;

/// A channel is recent while its newest update is within this many ticks of anyone's.
const RECENT_TICKS: u64 = 12;

/// The more symbols the model has learned, the fewer of a packet's rows teach it as well as all would.
const SAMPLES: [(u64, usize); 2] = [(200_000, 32), (20_000, 128)];

/// The parts of history that are single values.
#[derive(Clone, Copy, Debug, Default)]
struct Marks {
    newest: Tick,
    last_opened: u64,
    sightings: u64,
    digest: u64,
}

#[derive(Debug)]
pub(super) struct History {
    pub layouts: Layouts,
    pub contexts: Contexts,
    marks: Marks,
    slots: Slots,
    /// By type, the row that the last new channel opened with.
    openings: Vec<Option<Arc<Snapshot>>>,
    /// The recent channels, by id, as of the last `refresh`.
    recent: Vec<(NetId, Slot)>,
    newly_recent: Vec<(NetId, Slot)>,
    is_fresh: bool,
    journal: Journal,
    assumed: Assumed,
}

impl History {
    pub fn new(layouts: &Layouts) -> Self {
        let type_count = layouts.protocol.schemas().len();
        Self {
            layouts: layouts.clone(),
            contexts: Contexts::new(type_count),
            marks: Marks::default(),
            slots: Slots::default(),
            openings: vec![None; type_count],
            recent: Vec::new(),
            newly_recent: Vec::new(),
            is_fresh: true,
            journal: Journal::default(),
            assumed: Assumed::default(),
        }
    }

    pub fn digest(&self) -> u64 {
        self.marks.digest ^ self.marks.sightings
    }

    /// The id from which a packet's first new id is counted.
    pub fn last_opened(&self) -> u64 {
        self.marks.last_opened
    }

    /// The lanes that the last new object of a type had.
    pub fn last_opening(&self, kind: TypeIndex) -> &[i64] {
        let blank = || self.layouts.of(kind).schema.blank();
        self.openings[kind.get()].as_ref().map_or_else(blank, |row| row.lanes())
    }

    pub fn slot_count(&self) -> usize {
        self.slots.count()
    }

    /// `hint` is where the channel was at some earlier time. It saves a search.
    #[inline]
    pub fn slot_of(&self, id: NetId, hint: Slot) -> Option<Slot> {
        self.slots.find(id, hint)
    }

    /// The agreed channel in a slot.
    #[inline]
    pub fn track(&self, slot: Slot) -> Option<&Track> {
        self.slots.get(slot)
    }

    /// What an entry's row is coded against.
    #[inline]
    pub fn track_before(&self, entry: &Entry) -> Option<&Track> {
        let agreed = || self.track(entry.slot.or_else(|| self.slot_of(entry.id, Slot::default()))?);
        let track = self.assumed.track(entry.id).unwrap_or_else(agreed);
        track.filter(|track| track.row.kind() == entry.kind)
    }

    /// Of a recent channel: how many ticks older than anyone's its newest update is, and its rhythm.
    #[inline]
    pub fn cadence(&self, id: NetId, slot: Slot) -> (u64, u8) {
        let newest = self.assumed.newest().max(self.marks.newest);
        let track = self.assumed.track(id).unwrap_or_else(|| self.track(slot));
        track.map_or((u64::MAX, u8::MAX), |track| (newest.since(track.tick), track.rhythm))
    }

    #[inline]
    pub fn is_recent(&self, track: &Track) -> bool {
        self.marks.newest.since(track.tick) <= RECENT_TICKS
    }

    pub fn recent(&self) -> &[(NetId, Slot)] {
        debug_assert!(self.is_fresh, "history was folded, but not refreshed");
        &self.recent
    }

    /// The places, among the `count` entries of a packet, of those whose symbols the model learns.
    pub fn teachers(&self, seq: Seq, count: usize) -> impl Iterator<Item = usize> + use<> {
        let sample = SAMPLES.iter().find(|&&(learned, _)| self.marks.sightings > learned);
        let stride = sample.map_or(1, |&(_, rows)| count.div_ceil(rows).max(1));
        ((seq.0 % stride as u64) as usize..count).step_by(stride)
    }

    /// Brings the list of recent channels up to date, after any number of folds.
    pub fn refresh(&mut self) {
        if std::mem::replace(&mut self.is_fresh, true) {
            return;
        }
        self.journal.save_recent(&self.recent);
        let mut recent = std::mem::take(&mut self.recent);
        if !self.newly_recent.is_empty() {
            recent.append(&mut self.newly_recent);
            recent.sort_unstable();
            recent.dedup();
        }
        recent.retain(|&(id, slot)| {
            self.track(slot).is_some_and(|track| track.id == id && self.is_recent(track))
        });
        if capacity::is_excessive(recent.capacity(), recent.len()) {
            recent.shrink_to(2 * recent.len());
        }
        if self.newly_recent.capacity() > capacity::USUAL_BURST {
            self.newly_recent = Vec::new();
        }
        self.recent = recent;
    }

    /// Reads what folding a packet will change. A server has long dropped that from its caches, and
    /// loops this short wait for many misses at once, where the fold would wait for each in turn.
    pub fn prefetch(&self, transcript: Borrowed) {
        for sighting in transcript.sightings {
            black_box(*self.contexts.model(sighting.context()));
        }
        for track in transcript.receipts.filter_map(|receipt| self.track(receipt.slot)) {
            black_box((
                track.row.lanes().first().copied(),
                track.motion.as_deref().map(Motion::prefetch),
            ));
        }
    }

    /// Takes in a packet that both ends know arrived.
    #[inline]
    pub fn fold(
        &mut self,
        source: Source,
        receipts: impl Iterator<Item = Receipt>,
        sightings: impl Iterator<Item = Sighting>,
        motions: &mut Motions,
    ) {
        self.is_fresh = false;
        sightings.for_each(|sighting| {
            let model = self.contexts.model_mut(sighting.context());
            self.journal.save_model(sighting.context(), model);
            model.learn(sighting.symbol());
            self.marks.sightings += 1;
        });
        if source.is_piped {
            self.assumed.clear(motions);
        }
        receipts.for_each(|receipt| {
            self.assumed.confirm(receipt.id, source.seq, motions);
            self.fold_entry(receipt, source.tick, motions);
            self.marks.newest = self.marks.newest.max(source.tick);
        });
    }

    #[inline]
    fn fold_entry(&mut self, mut receipt: Receipt, tick: Tick, motions: &mut Motions) {
        let date = tick.get() ^ receipt.shift.map_or(0, |shift| shift.0 as u64);
        let row = receipt.row.as_ref().map_or(0, |row| row.digest());
        self.marks.digest = mix(mix(self.marks.digest, receipt.id.to_bits()), date ^ row);

        let slot = self.slot_of(receipt.id, receipt.slot);
        if let Some((slot, track)) = slot.and_then(|slot| Some((slot, self.slots.get_mut(slot)?))) {
            if self.marks.newest.since(track.tick) > RECENT_TICKS {
                self.newly_recent.push((receipt.id, slot));
            }
            self.journal.save_track(slot, track);
            match track.extend(receipt, tick, &self.layouts, motions) {
                Ok(()) => return,
                Err(ending) => receipt = ending,
            }
            motions.release(self.slots.remove(slot).motion);
            self.journal.note_close();
        }
        if let Some(track) = Track::start(receipt, tick) {
            self.open(track);
        }
    }

    fn open(&mut self, track: Track) {
        let (id, kind) = (track.id, track.row.kind());
        let replaced = self.openings[kind.get()].replace(track.row.clone());
        let slot = self.slots.insert(track);
        self.journal.note_open(slot, kind, replaced);
        self.newly_recent.push((id, slot));
        self.marks.last_opened = id.to_bits();
    }
}

#[inline]
fn mix(digest: u64, value: u64) -> u64 {
    (digest ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}
