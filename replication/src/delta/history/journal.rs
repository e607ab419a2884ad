//! Takes folds back.
//!
//! A packet can only be read once history has been folded up to its confirmed point. If it is then
//! refused, or has to wait for an earlier one, history must return to where it was.

use tickwire_codec::{NetId, range::SymbolModel};

use super::{History, Marks, Slot, Track};
use crate::delta::{
    WirePart,
    contexts::{Context, Contexts, Sighting},
    predict::Lane,
};

/// What each change replaced, oldest first.
#[derive(Debug, Default)]
pub(super) struct Journal {
    /// The marks and the number of slots at the start; nothing while no journal is kept.
    start: Option<(Marks, usize)>,
    models: Vec<(Context, SymbolModel)>,
    /// Each track with where its lanes and its parts start in the lists below.
    tracks: Vec<(Slot, Track, usize, usize)>,
    lanes: Vec<Lane>,
    parts: Vec<WirePart>,
    recent: Vec<(NetId, Slot)>,
    has_recent: bool,
}

impl Journal {
    pub fn save_models(&mut self, contexts: &Contexts, sightings: &[Sighting]) {
        if self.start.is_some() {
            self.models.extend(
                sightings
                    .iter()
                    .map(|sighting| (sighting.context(), *contexts.model(sighting.context()))),
            );
        }
    }

    #[inline]
    pub fn save_track(&mut self, slot: Slot, track: &Track, lanes: &[Lane], parts: &[WirePart]) {
        if self.start.is_some() {
            self.tracks.push((slot, *track, self.lanes.len(), self.parts.len()));
            self.parts.extend_from_slice(parts);
            self.lanes.extend_from_slice(lanes);
        }
    }

    pub fn save_recent(&mut self, recent: &[(NetId, Slot)]) {
        if self.start.is_some() && !std::mem::replace(&mut self.has_recent, true) {
            recent.clone_into(&mut self.recent);
        }
    }
}

impl History {
    /// From here on, folds can be [undone](Self::undo).
    pub fn checkpoint(&mut self) {
        let journal = &mut self.journal;
        (journal.start, journal.has_recent) = (Some((self.marks, self.tracks.len())), false);
        journal.models.clear();
        journal.tracks.clear();
        journal.lanes.clear();
        journal.parts.clear();
    }

    /// Returns to the last checkpoint, from a refreshed history.
    pub fn undo(&mut self) {
        let journal = &mut self.journal;
        let Some((marks, slot_count)) = journal.start.take() else { return };
        for (context, model) in journal.models.drain(..).rev() {
            *self.contexts.model_mut(context) = model;
        }
        for (slot, saved, first_lane, first_part) in journal.tracks.drain(..).rev() {
            let (track, lanes, parts) = &mut self.tracks[slot.0 as usize];
            if track.id != saved.id {
                track.id.map(|id| self.slots.remove(&id));
                self.slots.extend(saved.id.map(|id| (id, slot)));
            }
            *track = saved;
            lanes.clear();
            lanes.extend(journal.lanes.drain(first_lane..));
            parts.clear();
            parts.extend(journal.parts.drain(first_part..));
        }
        if journal.has_recent {
            std::mem::swap(&mut self.recent, &mut journal.recent);
        }
        self.marks = marks;
        self.tracks.truncate(slot_count);
    }
}
