//! Each object's newest acknowledged row, by slot.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use tickwire_codec::NetId;

use super::{
    entry::{Entry, Slot},
    layout::RowLayouts,
    predictor::{LearningRates, PredictorBlock},
};
use crate::{
    base::{ShortTick, Tick, TickOffset, growth},
    schema::TypeIndex,
    world::RowId,
};

/// Nothing is predicted further than this many ticks, which keeps every prediction finite.
const MAX_AGE: u32 = 1024;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Baseline {
    pub id: NetId,
    pub tick: ShortTick,
    /// None in a slot that is free.
    pub row: RowId,
    /// [`Self::NO_OFFSET`] for a row that was true at its tick. An `Option` would make this struct larger.
    offset: i32,
    /// The sender's index of the object's channel.
    pub channel: u32,
    /// Where its predictor starts, once it has been updated.
    pub predictor: u32,
    pub kind: TypeIndex,
    /// The gaps between the object's last updates, two bits each.
    pub gaps: u8,
    /// How many updates its predictor has learned from, up to the number at which that stops mattering.
    pub updates: u8,
}

impl Baseline {
    const NO_OFFSET: i32 = i32::MIN;

    pub(super) const FREE: Self = Self {
        id: NetId::dynamic(0),
        tick: ShortTick(0),
        predictor: 0,
        row: RowId::NONE,
        offset: Self::NO_OFFSET,
        channel: 0,
        kind: TypeIndex(0),
        gaps: 0,
        updates: 0,
    };

    /// The baseline that an object's first entry makes.
    pub(super) fn first(entry: &Entry) -> Self {
        let &Entry { id, tick, row, channel, kind, offset, .. } = entry;
        Self {
            id,
            tick: tick.into(),
            row,
            channel,
            kind,
            offset: offset.map_or(Self::NO_OFFSET, |offset| offset.0),
            ..Self::FREE
        }
    }

    #[inline(always)]
    pub(super) fn advance(&mut self, row: RowId, tick: Tick, offset: Option<TickOffset>) {
        self.gaps = self.gaps << 2 | (self.ticks_until(tick).clamp(1, 4) - 1) as u8;
        self.updates = (self.updates + 1).min(LearningRates::STEADY_AFTER);
        (self.row, self.tick) = (row, tick.into());
        self.offset = offset.map_or(Self::NO_OFFSET, |offset| offset.0);
    }

    /// After 2^32 ticks this wraps on both ends alike, which costs at most a worse prediction.
    #[inline(always)]
    pub fn ticks_until(&self, tick: Tick) -> u32 {
        ShortTick::from(tick).0.wrapping_sub(self.tick.0)
    }

    #[inline(always)]
    pub fn offset(&self) -> Option<TickOffset> {
        (self.offset != Self::NO_OFFSET).then_some(TickOffset(self.offset))
    }

    /// The ticks from this row's timestamp to that of another.
    #[inline(always)]
    pub(super) fn age(&self, tick: Tick, offset: Option<TickOffset>) -> f32 {
        let ticks = self.ticks_until(tick).min(MAX_AGE) as f32;
        if (offset, self.offset()) == (None, None) {
            return ticks;
        }
        let steps =
            offset.unwrap_or_default().0 as f32 - self.offset().unwrap_or_default().0 as f32;
        (ticks + steps / TickOffset::TICK as f32).clamp(0.0, MAX_AGE as f32)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct BaselineTable {
    pub by_slot: Vec<Baseline>,
    /// The predictors of all slots, each in as many blocks as its type has.
    pub blocks: Vec<PredictorBlock>,
    /// By the number of blocks, where unused predictors start.
    free_predictors: Vec<Vec<u32>>,
    /// The last is used next.
    free: Vec<Slot>,
    /// The slots that are taken, hashed by their baselines' ids, which a map would hold a second time.
    by_id: HashTable<Slot>,
    hasher: RandomState,
}

impl BaselineTable {
    #[inline(always)]
    pub fn get(&self, slot: Slot) -> Option<&Baseline> {
        self.by_slot.get(slot.index()).filter(|baseline| baseline.row != RowId::NONE)
    }

    pub fn find(&self, id: NetId) -> Option<Slot> {
        self.by_id
            .find(self.hasher.hash_one(id), |slot| self.by_slot[slot.index()].id == id)
            .copied()
    }

    /// Adds a baseline without a predictor. Free slots are a stack, so undoing removals in reverse gives
    /// each baseline its own slot back.
    pub fn insert(&mut self, baseline: Baseline) -> Slot {
        let Self { by_slot, free, by_id, hasher, .. } = self;
        let slot = free.pop().unwrap_or_else(|| {
            growth::push(by_slot, Baseline::FREE);
            Slot(by_slot.len() as u32 - 1)
        });
        by_slot[slot.index()] = Baseline { updates: 0, ..baseline };
        let hash = |slot: &Slot| hasher.hash_one(by_slot[slot.index()].id);
        by_id.insert_unique(hash(&slot), slot, hash);
        slot
    }

    /// Frees a slot that is taken.
    pub fn remove(&mut self, slot: Slot, layouts: &RowLayouts) {
        self.remove_predictor(slot, layouts);
        let id = std::mem::replace(&mut self.by_slot[slot.index()], Baseline::FREE).id;
        if let Ok(entry) = self.by_id.find_entry(self.hasher.hash_one(id), |&other| other == slot) {
            entry.remove();
        }
        self.free.push(slot);
    }

    /// The predictor of a baseline whose type has `count` blocks. It has none until it has been updated.
    #[inline(always)]
    pub fn predictor(&self, baseline: &Baseline, count: usize) -> &[PredictorBlock] {
        if baseline.updates == 0 {
            &[]
        } else {
            &self.blocks[baseline.predictor as usize..][..count]
        }
    }

    /// Gives a slot a predictor of `count` blocks that has learned nothing, and returns where that starts.
    pub fn add_predictor(&mut self, slot: Slot, count: usize) -> u32 {
        let start = self
            .free_predictors
            .get_mut(count)
            .and_then(Vec::pop)
            .unwrap_or(self.blocks.len() as u32);
        growth::resize(&mut self.blocks, start as usize + count, PredictorBlock::default());
        self.blocks[start as usize..][..count].fill(PredictorBlock::default());
        self.by_slot[slot.index()].predictor = start;
        start
    }

    /// Gives a slot's baseline these values, and a predictor with these blocks unless there are none.
    pub fn restore(
        &mut self,
        slot: Slot,
        baseline: Baseline,
        blocks: &[PredictorBlock],
        layouts: &RowLayouts,
    ) {
        self.remove_predictor(slot, layouts);
        let predictor = self.add_predictor(slot, blocks.len());
        self.blocks[predictor as usize..][..blocks.len()].copy_from_slice(blocks);
        self.by_slot[slot.index()] = Baseline { predictor, ..baseline };
    }

    fn remove_predictor(&mut self, slot: Slot, layouts: &RowLayouts) {
        let baseline = &mut self.by_slot[slot.index()];
        let count = layouts.of(baseline.kind).blocks.len();
        if std::mem::take(&mut baseline.updates) > 0 && count > 0 {
            growth::resize(&mut self.free_predictors, count + 1, Vec::new());
            self.free_predictors[count].push(baseline.predictor);
        }
    }
}
