//! What history knows of one channel.

use std::sync::Arc;

use tickwire_codec::NetId;

use super::{
    Action, Layouts, Receipt, Snapshot, motion::Motion, predict::Baseline, sharing::Motions,
};
use crate::{Tick, time::Shift};

/// Nothing is carried on for longer than this many ticks, which keeps every prediction finite.
const OLDEST: f32 = 1024.0;

#[derive(Clone, Debug)]
pub(super) struct Track {
    pub id: NetId,
    pub tick: Tick,
    pub row: Arc<Snapshot>,
    pub motion: Option<Arc<Motion>>,
    /// Apart, they leave room for the rhythm.
    shift: Shift,
    has_shift: bool,
    /// The gaps between its last updates, two bits each.
    pub rhythm: u8,
}

impl Track {
    /// A channel's first entry starts its track, if that is an open.
    pub fn start(receipt: Receipt, tick: Tick) -> Option<Self> {
        let row = receipt.row.filter(|_| receipt.action == Action::Open)?;
        let (shift, has_shift) = (receipt.shift.unwrap_or_default(), receipt.shift.is_some());
        Some(Self { id: receipt.id, tick, row, motion: None, shift, has_shift, rhythm: 0 })
    }

    /// Takes a later entry, or gives it back if it ends the track: a close, or a row of another type.
    #[inline]
    pub fn extend(
        &mut self,
        receipt: Receipt,
        tick: Tick,
        layouts: &Layouts,
        motions: &mut Motions,
    ) -> Result<(), Receipt> {
        let (row, shift) = match receipt {
            Receipt { row: Some(row), shift, .. } if row.kind() == self.row.kind() => (row, shift),
            other => return Err(other),
        };
        let ticks = self.age(tick, shift).max(0.25);
        motions.advance(self, &row, (tick, ticks), layouts.of(row.kind()));
        self.rhythm = self.rhythm << 2 | (tick.since(self.tick).clamp(1, 4) - 1) as u8;
        (self.tick, self.row) = (self.tick.max(tick), row);
        (self.shift, self.has_shift) = (shift.unwrap_or_default(), shift.is_some());
        Ok(())
    }

    #[inline]
    pub fn shift(&self) -> Option<Shift> {
        self.has_shift.then_some(self.shift)
    }

    /// For a row of this tick and shift.
    #[inline]
    pub fn baseline(&self, tick: Tick, shift: Option<Shift>) -> Baseline<'_> {
        let ticks = self.age(tick, shift);
        Baseline { row: &self.row, motion: self.motion.as_deref(), ticks }
    }

    /// The ticks from its newest state's date to that of another.
    #[inline]
    fn age(&self, tick: Tick, shift: Option<Shift>) -> f32 {
        let shifted = shift.unwrap_or_default().0 as f32 - self.shift.0 as f32;
        let ticks = tick.since(self.tick).min(u32::MAX.into()) as u32;
        (ticks as f32 + shifted / Shift::TICK as f32).clamp(0.0, OLDEST)
    }
}
