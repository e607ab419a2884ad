//! Takes folds back.
//!
//! A packet can only be read once history has been folded up to its confirmed point. If it is then
//! refused, or has to wait for an earlier one, history must return to where it was.

use std::sync::Arc;

use tickwire_codec::{NetId, range::SymbolModel};

use super::{History, Marks, Slot};
use crate::{
    delta::{Snapshot, contexts::Context, sharing::Motions, track::Track},
    schema::TypeIndex,
};

#[derive(Debug)]
enum Change {
    /// With the track as it was.
    Updated(Slot, Track),
    Closed(Track),
    /// With the opening row that this replaced.
    Opened(Slot, TypeIndex, Option<Arc<Snapshot>>),
}

/// What each change replaced, oldest first.
#[derive(Debug, Default)]
pub(super) struct Journal {
    /// The marks and the number of slots at the start; nothing while no journal is kept.
    start: Option<(Marks, usize)>,
    models: Vec<(Context, SymbolModel)>,
    changes: Vec<Change>,
    recent: Vec<(NetId, Slot)>,
    has_recent: bool,
}

impl Journal {
    #[inline]
    pub fn save_model(&mut self, context: Context, model: &SymbolModel) {
        if self.start.is_some() {
            self.models.push((context, *model));
        }
    }

    #[inline]
    pub fn save_track(&mut self, slot: Slot, track: &Track) {
        if self.start.is_some() {
            self.changes.push(Change::Updated(slot, track.clone()));
        }
    }

    /// The track that was just saved has been closed.
    pub fn note_close(&mut self) {
        if let Some(Change::Updated(_, track)) = self.changes.pop() {
            self.changes.push(Change::Closed(track));
        }
    }

    pub fn note_open(&mut self, slot: Slot, kind: TypeIndex, replaced: Option<Arc<Snapshot>>) {
        if self.start.is_some() {
            self.changes.push(Change::Opened(slot, kind, replaced));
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
    pub fn checkpoint(&mut self, motions: &mut Motions) {
        let journal = &mut self.journal;
        (journal.start, journal.has_recent) = (Some((self.marks, self.slots.count())), false);
        journal.models.clear();
        for change in journal.changes.drain(..) {
            if let Change::Updated(_, track) | Change::Closed(track) = change {
                motions.release(track.motion);
            }
        }
    }

    /// Returns to the last checkpoint, from a refreshed history.
    pub fn undo(&mut self, motions: &mut Motions) {
        let journal = &mut self.journal;
        let Some((marks, slot_count)) = journal.start.take() else { return };
        for (context, model) in journal.models.drain(..).rev() {
            *self.contexts.model_mut(context) = model;
        }
        // Free slots are a stack, so in reverse each track gets its own slot back.
        for change in journal.changes.drain(..).rev() {
            match change {
                Change::Updated(slot, saved) => {
                    let track = self.slots.get_mut(slot).expect("later changes were undone");
                    motions.release(std::mem::replace(track, saved).motion);
                }
                Change::Closed(saved) => _ = self.slots.insert(saved),
                Change::Opened(slot, kind, replaced) => {
                    self.slots.remove(slot);
                    self.openings[kind.get()] = replaced;
                }
            }
        }
        if journal.has_recent {
            std::mem::swap(&mut self.recent, &mut journal.recent);
        }
        self.marks = marks;
        self.slots.truncate(slot_count);
        self.assumed.clear(motions);
    }
}
