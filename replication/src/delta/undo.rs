//! Lets a receiver take back what it has applied to its history for a packet that it then refuses.

use super::{
    baselines::Baseline,
    contexts::Models,
    entry::{Entry, Slot},
    history::{History, HistoryObserver, Totals},
    predictor::PredictorBlock,
};
use crate::{
    base::Tick,
    entropy::{Model, Seen},
    schema::TypeIndex,
    world::RowId,
};

/// One change of a baseline, with what was there before.
#[derive(Debug)]
enum Change {
    Updated(Slot, Baseline),
    /// The type's last opened row was this one.
    Opened(Slot, TypeIndex, RowId),
    Closed(Baseline),
}

#[derive(Debug, Default)]
pub(super) struct UndoJournal {
    totals: Totals,
    changes: Vec<Change>,
    /// The predictors of the baselines in `changes`.
    blocks: Vec<PredictorBlock>,
    models: Vec<(usize, Model, Seen)>,
}

impl UndoJournal {
    /// Makes the history as it is now the one to go back to.
    pub fn checkpoint(&mut self, history: &History) {
        self.totals = history.totals;
        self.changes.clear();
        self.blocks.clear();
        self.models.clear();
    }

    /// Takes the history back to the last checkpoint.
    pub fn undo(&mut self, history: &mut History) {
        history.totals = self.totals;
        self.models.drain(..).rev().for_each(|(index, model, seen)| {
            (history.models.all[index], history.models.seen[index]) = (model, seen)
        });
        let History { baselines, layouts, last_opened_rows, .. } = history;
        for change in self.changes.drain(..).rev() {
            let (slot, baseline) = match change {
                Change::Updated(slot, baseline) => (slot, baseline),
                Change::Closed(baseline) => (baselines.insert(baseline), baseline),
                Change::Opened(slot, kind, row) => {
                    baselines.remove(slot, layouts);
                    last_opened_rows[kind.get()] = row;
                    continue;
                }
            };
            let count =
                if baseline.updates == 0 { 0 } else { layouts.of(baseline.kind).blocks.len() };
            baselines.restore(
                slot,
                baseline,
                self.blocks.drain(self.blocks.len() - count..).as_slice(),
                layouts,
            );
        }
    }

    /// Keeps the predictor of a slot, and returns its baseline.
    #[inline(always)]
    fn save(&mut self, history: &History, slot: Slot) -> Baseline {
        let baseline = &history.baselines.by_slot[slot.index()];
        self.blocks.extend_from_slice(
            history.baselines.predictor(baseline, history.layouts.of(baseline.kind).blocks.len()),
        );
        *baseline
    }
}

impl HistoryObserver for UndoJournal {
    #[inline(always)]
    fn updating(&mut self, history: &History, slot: Slot, _: RowId, _: Tick, _: Option<&Entry>) {
        let baseline = self.save(history, slot);
        self.changes.push(Change::Updated(slot, baseline));
    }

    fn opened(&mut self, history: &History, slot: Slot, entry: &Entry) {
        self.changes.push(Change::Opened(
            slot,
            entry.kind,
            history.last_opened_rows[entry.kind.get()],
        ));
    }

    fn closing(&mut self, history: &History, slot: Slot) {
        let baseline = self.save(history, slot);
        self.changes.push(Change::Closed(baseline));
    }

    #[inline(always)]
    fn learning(&mut self, index: usize, models: &Models) {
        self.models.push((index, models.all[index], models.seen[index]));
    }
}
