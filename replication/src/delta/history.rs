//! What both ends derive from the packets that both know arrived: baselines, scores and odds.
//!
//! It depends on those packets alone, not on how many were folded in at a time.

mod journal;

use foldhash::HashMap;
use tickwire_codec::NetId;

use super::{
    Action, Entry, WirePart,
    contexts::Contexts,
    predict::{Baseline, Lane},
    steps::{Layouts, Step},
    transcript::Transcript,
};
use crate::{Tick, schema::TypeIndex, time::Shift};
use journal::Journal;

/// A channel is recent while its newest update is within this many ticks of anyone's.
const RECENT_TICKS: u64 = 12;

/// An agreed channel's index. Both ends hand them out alike, so none is ever announced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot(pub(super) u32);

/// An agreed channel, without its lanes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Track {
    /// Nothing, while the slot is free.
    pub id: Option<NetId>,
    pub kind: TypeIndex,
    pub tick: Tick,
    pub shift: Option<Shift>,
    /// The gaps between its last updates, two bits each.
    pub rhythm: u8,
    /// The updates whose misses have been scored.
    scored: u8,
    next_free: Option<Slot>,
}

impl Track {
    /// The ticks from its newest state's date to that of another.
    #[inline]
    fn age(&self, tick: Tick, shift: Option<Shift>) -> f32 {
        let [then, now] = [self.shift, shift].map(|shift| shift.unwrap_or_default().0 as f32);
        (tick.since(self.tick) as f32 + (now - then) / Shift::TICK as f32).max(0.0)
    }
}

/// The parts of history that are single values.
#[derive(Clone, Copy, Debug, Default)]
struct Marks {
    newest: Tick,
    last_opened: u64,
    first_free: Option<Slot>,
    sightings: u64,
    digest: u64,
}

#[derive(Debug)]
pub(super) struct History {
    pub layouts: Layouts,
    pub contexts: Contexts,
    marks: Marks,
    tracks: Vec<(Track, Vec<Lane>, Vec<WirePart>)>,
    slots: HashMap<NetId, Slot>,
    /// The recent channels, by id, as of the last `refresh`.
    recent: Vec<(NetId, Slot)>,
    newly_recent: Vec<(NetId, Slot)>,
    is_fresh: bool,
    journal: Journal,
}

impl History {
    pub fn new(layouts: &Layouts) -> Self {
        Self {
            layouts: layouts.clone(),
            contexts: Contexts::new(layouts.protocol.schemas().len()),
            marks: Marks::default(),
            tracks: Vec::new(),
            slots: HashMap::default(),
            recent: Vec::new(),
            newly_recent: Vec::new(),
            is_fresh: true,
            journal: Journal::default(),
        }
    }

    pub fn digest(&self) -> u64 {
        self.marks.digest ^ self.marks.sightings
    }

    /// The id from which a packet's first new id is counted.
    pub fn last_opened(&self) -> u64 {
        self.marks.last_opened
    }

    pub fn slot_count(&self) -> usize {
        self.tracks.len()
    }

    /// `hint` is where the channel was at some earlier time. In a large world it saves a cache miss.
    #[inline]
    pub fn slot_of(&self, id: NetId, hint: Option<Slot>) -> Option<Slot> {
        hint.filter(|&slot| self.track(slot).id == Some(id))
            .or_else(|| self.slots.get(&id).copied())
    }

    /// # Panics
    /// If the slot is not below `slot_count`.
    #[inline]
    pub fn track(&self, slot: Slot) -> &Track {
        &self.tracks[slot.0 as usize].0
    }

    #[inline]
    pub fn baseline(&self, slot: Slot, tick: Tick, shift: Option<Shift>) -> Baseline<'_> {
        let (track, lanes, parts) = &self.tracks[slot.0 as usize];
        let ticks = track.age(tick, shift);
        Baseline { lanes, parts, ticks, seconds: f64::from(ticks) * self.layouts.tick_seconds }
    }

    /// How many ticks older than anyone's the channel's newest update is.
    #[inline]
    pub fn idle(&self, track: &Track) -> u64 {
        self.marks.newest.since(track.tick)
    }

    #[inline]
    pub fn is_recent(&self, track: &Track) -> bool {
        track.id.is_some() && self.idle(track) <= RECENT_TICKS
    }

    pub fn recent(&self) -> &[(NetId, Slot)] {
        debug_assert!(self.is_fresh, "history was folded, but not refreshed");
        &self.recent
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
            self.track(slot).id == Some(id) && self.is_recent(self.track(slot))
        });
        self.recent = recent;
    }

    /// Takes in a packet that both ends know arrived.
    pub fn fold(&mut self, transcript: &Transcript) {
        self.is_fresh = false;
        self.journal.save_models(&self.contexts, &transcript.sightings);
        for sighting in &transcript.sightings {
            self.contexts.model_mut(sighting.context()).learn(sighting.symbol());
        }
        self.marks.sightings += transcript.sightings.len() as u64;

        for entry in &transcript.entries {
            let row = transcript.row(entry);
            let summary = row.iter().fold(
                entry.tick.get() ^ entry.shift.map_or(0, |shift| shift.0 as u64),
                |sum, &value| sum.rotate_left(7).wrapping_add(value as u64),
            );
            let part_bytes =
                transcript.parts_of(entry).iter().flatten().map(|part| part.byte_len() as u64);
            let summary = part_bytes.fold(summary, mix);
            self.marks.digest = mix(mix(self.marks.digest, entry.id.to_bits()), summary);

            match (entry.action, self.slot_of(entry.id, entry.slot)) {
                (Action::Close, Some(slot)) => self.close(slot),
                (Action::Open | Action::Update, Some(slot))
                    if self.track(slot).kind == entry.kind =>
                {
                    self.update(slot, entry, transcript);
                }
                (Action::Open, other) => {
                    other.into_iter().for_each(|slot| self.close(slot));
                    self.open(entry, transcript);
                }
                (Action::Update | Action::Close, _) => {}
            }
            self.marks.newest = self.marks.newest.max(entry.tick);
        }
    }

    fn open(&mut self, entry: &Entry, transcript: &Transcript) {
        let row = transcript.row(entry);
        let track = Track {
            id: Some(entry.id),
            kind: entry.kind,
            tick: entry.tick,
            shift: entry.shift,
            rhythm: 0,
            scored: 0,
            next_free: None,
        };
        let slot = self.marks.first_free.unwrap_or_else(|| {
            self.tracks.push((Track { id: None, ..track }, Vec::new(), Vec::new()));
            Slot(self.tracks.len() as u32 - 1)
        });
        let (freed, lanes, parts) = &mut self.tracks[slot.0 as usize];
        self.journal.save_track(slot, freed, lanes, parts);
        transcript.parts_of(entry).clone_into(parts);
        self.marks.first_free = std::mem::replace(freed, track).next_free;
        lanes.clear();
        lanes.reserve_exact(row.len());
        lanes.extend(row.iter().copied().map(Lane::new));
        self.slots.insert(entry.id, slot);
        self.newly_recent.push((entry.id, slot));
        self.marks.last_opened = entry.id.to_bits();
    }

    #[inline]
    fn update(&mut self, slot: Slot, entry: &Entry, transcript: &Transcript) {
        if !self.is_recent(self.track(slot)) {
            self.newly_recent.push((entry.id, slot));
        }
        let (track, lanes, parts) = &mut self.tracks[slot.0 as usize];
        self.journal.save_track(slot, track, lanes, parts);
        parts.clone_from_slice(transcript.parts_of(entry));
        let gap = entry.tick.since(track.tick).max(1);
        let age = track.age(entry.tick, entry.shift).max(0.25);
        (track.tick, track.shift) = (track.tick.max(entry.tick), entry.shift);
        track.rhythm = track.rhythm << 2 | (gap.min(4) - 1) as u8;

        let (row, per_tick) = (transcript.row(entry), 1.0 / age);
        for step in &self.layouts.of(entry.kind).steps {
            match step {
                Step::Number(step) => step.learn(lanes, row, per_tick),
                Step::Rotation(step) => step.learn(lanes, row, per_tick),
            }
        }
        if entry.action == Action::Update {
            for (lane, &misses) in lanes.iter_mut().zip(&transcript.misses[entry.lanes.clone()]) {
                lane.score(misses, track.scored);
            }
            track.scored = track.scored.saturating_add(1);
        }
    }

    fn close(&mut self, slot: Slot) {
        let (track, lanes, parts) = &mut self.tracks[slot.0 as usize];
        self.journal.save_track(slot, track, lanes, parts);
        parts.clear();
        if let Some(id) = track.id.take() {
            self.slots.remove(&id);
        }
        track.next_free = self.marks.first_free.replace(slot);
    }
}

#[inline]
fn mix(digest: u64, value: u64) -> u64 {
    (digest ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}
