//! Which states of each object a client has received lately, so that the server can rewind to them.
//!
//! They are the object's baseline, and the baselines before that one. Mostly the one before is simply the
//! object's row of the tick before, which the world's store knows. So only the exceptions are logged.

use std::collections::VecDeque;

use super::{
    baselines::Baseline,
    entry::{Entry, Slot},
    history::{History, HistoryObserver},
};
use crate::{
    base::{ShortTick, Tick, TickOffset, capacity_to_keep, growth},
    timeline::Timestamp,
    world::{RowId, RowStore, Rows},
};

/// A baseline that was replaced by a state of the tick `until`.
#[derive(Clone, Copy, Debug)]
struct Replaced {
    slot: Slot,
    until: ShortTick,
    /// None if the state of `until` was the object's first.
    row: RowId,
    tick: ShortTick,
    offset: Option<TickOffset>,
    /// Whether the object jumped from here to the next state.
    has_teleported: bool,
}

/// Oldest first.
#[derive(Debug, Default)]
pub(super) struct RewindLog(VecDeque<Replaced>);

/// Fills the log while a packet is applied to the sender's history.
pub(super) struct RewindObserver<'a> {
    /// Nothing if the server does not rewind.
    pub log: Option<&'a mut RewindLog>,
    pub rows: Rows<'a>,
}

impl RewindObserver<'_> {
    fn push(&mut self, replaced: Replaced) {
        if let Some(RewindLog(log)) = &mut self.log {
            growth::reserve(log, 1);
            log.push_back(replaced);
        }
    }
}

impl HistoryObserver for RewindObserver<'_> {
    #[inline(always)]
    fn updating(
        &mut self,
        history: &History,
        slot: Slot,
        row: RowId,
        tick: Tick,
        entry: Option<&Entry>,
    ) {
        let old = &history.baselines.by_slot[slot.index()];
        let is_usual = entry.is_none()
            && old.offset().is_none()
            && old.ticks_until(tick) == 1
            && self.rows.follows(row, old.row, tick);
        if !is_usual {
            let has_teleported =
                entry.is_some_and(|entry| entry.teleported() > Some(old.tick.near(tick)));
            let (until, offset) = (tick.into(), old.offset());
            self.push(Replaced {
                slot,
                until,
                row: old.row,
                tick: old.tick,
                offset,
                has_teleported,
            });
        }
    }

    fn opened(&mut self, _: &History, slot: Slot, entry: &Entry) {
        let tick = entry.tick.into();
        self.push(Replaced {
            slot,
            until: tick,
            row: RowId::NONE,
            tick,
            offset: None,
            has_teleported: false,
        });
    }
}

impl RewindLog {
    /// Forgets what was replaced before `oldest`. It keeps room for the `in_flight` entries to be lost.
    pub fn trim(&mut self, oldest: Tick, in_flight: usize) {
        while self.0.front().is_some_and(|replaced| replaced.until.near(oldest) < oldest) {
            self.0.pop_front();
        }
        self.0.shrink_to(capacity_to_keep(self.0.capacity(), self.0.len() + in_flight));
    }

    /// The acknowledged states of the object in `slot`, oldest first, from the last one before `oldest` on.
    pub fn states(
        &self,
        slot: Slot,
        baseline: &Baseline,
        oldest: Tick,
        rows: Rows,
    ) -> Vec<(Timestamp, RowId)> {
        let mut exceptions =
            self.0.iter().rev().filter(|replaced| replaced.slot == slot).peekable();
        let mut states = vec![(
            Timestamp { offset: baseline.offset(), ..Timestamp::at(baseline.tick.near(oldest)) },
            baseline.row,
        )];
        while let Some((timestamp, row)) =
            states.last_mut().filter(|(timestamp, _)| timestamp.tick >= oldest)
        {
            let before = match exceptions
                .next_if(|replaced| replaced.until == timestamp.tick.into())
            {
                Some(Replaced { row: RowId::NONE, .. }) => break,
                Some(replaced) => {
                    timestamp.is_teleport = replaced.has_teleported;
                    (
                        Timestamp {
                            offset: replaced.offset,
                            ..Timestamp::at(replaced.tick.near(oldest))
                        },
                        replaced.row,
                    )
                }
                None => (Timestamp::at(Tick::new(timestamp.tick.get() - 1)), rows.previous(*row)),
            };
            states.push(before);
        }
        states.reverse();
        states
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn mark_rows(&self, store: &mut RowStore) {
        self.0.iter().for_each(|replaced| store.mark(replaced.row));
    }
}
