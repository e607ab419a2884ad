//! The agreed channels, by slot and by id.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use tickwire_codec::NetId;

use crate::{capacity, delta::track::Track};

/// An agreed channel's index. Both ends hand them out alike, so none is ever announced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot(pub(in crate::delta) u32);

#[derive(Debug, Default)]
pub(super) struct Slots {
    tracks: Vec<Option<Track>>,
    /// The last is used next.
    free: Vec<Slot>,
    /// Hashed by their tracks' ids, which a map would hold a second time.
    taken: HashTable<Slot>,
    hasher: RandomState,
}

impl Slots {
    /// Free ones too.
    pub fn count(&self) -> usize {
        self.tracks.len()
    }

    #[inline]
    pub fn get(&self, slot: Slot) -> Option<&Track> {
        self.tracks.get(slot.0 as usize)?.as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, slot: Slot) -> Option<&mut Track> {
        self.tracks.get_mut(slot.0 as usize)?.as_mut()
    }

    #[inline]
    pub fn find(&self, id: NetId, hint: Slot) -> Option<Slot> {
        let holds = |&slot: &Slot| self.get(slot).is_some_and(|track| track.id == id);
        Some(hint)
            .filter(holds)
            .or_else(|| self.taken.find(self.hasher.hash_one(id), holds).copied())
    }

    pub fn insert(&mut self, track: Track) -> Slot {
        let Self { tracks, free, taken, hasher } = self;
        let slot = free.pop().unwrap_or_else(|| {
            capacity::push(tracks, None);
            Slot(tracks.len() as u32 - 1)
        });
        tracks[slot.0 as usize] = Some(track);
        let hash = |slot: &Slot| {
            tracks[slot.0 as usize].as_ref().map_or(0, |track| hasher.hash_one(track.id))
        };
        taken.insert_unique(hash(&slot), slot, hash);
        slot
    }

    /// # Panics
    /// If the slot is free.
    pub fn remove(&mut self, slot: Slot) -> Track {
        let track = self.tracks[slot.0 as usize].take().expect("the slot is taken");
        if let Ok(entry) = self.taken.find_entry(self.hasher.hash_one(track.id), |&at| at == slot) {
            entry.remove();
        }
        self.free.push(slot);
        track
    }

    /// Forgets the slots from `count` on, which are free.
    pub fn truncate(&mut self, count: usize) {
        if count < self.tracks.len() {
            self.tracks.truncate(count);
            self.free.retain(|slot| (slot.0 as usize) < count);
        }
    }
}
