//! What both ends work out from the packets that both know arrived: baselines, predictors and models.
//!
//! It depends on those packets alone, not on how many were applied at a time.

use std::ops::Range;

use super::{
    baselines::{Baseline, BaselineTable},
    changes::Basis,
    coarse::are_full_detail,
    contexts::Models,
    entry::{Action, Entry, Slot},
    layout::{RowLayout, RowLayouts},
    packet_log::{LoggedPacket, PlainUpdate},
    prediction::RowPair,
    predictor::LearningRates,
};
use crate::{
    base::{BitSet, PacketNumber, Tick, TickOffset, growth, with_vector_instructions},
    schema::TypeIndex,
    world::{BLOCK_LANES, RowId, RowStore, Rows},
};

/// An object is *recent* while its baseline is within this many ticks of the newest.
const RECENT_TICKS: u32 = 12;

/// Once the models have learned so many symbols, they learn from only so many rows of a packet.
const SAMPLED_ROWS: [(u64, usize); 2] = [(120_000, 32), (20_000, 96)];

/// The parts of history that are single values.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Totals {
    pub newest_tick: Tick,
    /// The id from which a packet's first new id is counted.
    pub last_opened: u64,
    symbols_learned: u64,
    digest: u64,
}

/// Hears of each change of a baseline just before it is made. The receiver keeps what it needs to undo
/// it, and the server what it needs to rewind.
pub(super) trait HistoryObserver {
    /// The baseline in `slot` is about to get `row`, of `tick`. `entry` is nothing for a plain update.
    fn updating(
        &mut self,
        _history: &History,
        _slot: Slot,
        _row: RowId,
        _tick: Tick,
        _entry: Option<&Entry>,
    ) {
    }

    /// `slot` has been given to the object of `entry`, whose row is about to become its type's last opened.
    fn opened(&mut self, _history: &History, _slot: Slot, _entry: &Entry) {}

    fn closing(&mut self, _history: &History, _slot: Slot) {}

    fn learning(&mut self, _index: usize, _models: &Models) {}
}

impl HistoryObserver for () {}

/// An update that its object's predictor has yet to learn from.
#[derive(Clone, Copy, Debug)]
struct UnlearnedUpdate {
    old: RowId,
    new: RowId,
    ticks: f32,
    predictor: u32,
    kind: TypeIndex,
    /// How many it has learned from before.
    updates: u8,
}

/// So many updates are collected before the predictors learn from them, in a loop that does nothing else.
const TRAINING_BATCH: usize = 64;

#[derive(Clone, Debug)]
pub(super) struct History {
    pub layouts: RowLayouts,
    pub baselines: BaselineTable,
    pub models: Models,
    /// By type, the row with which the last new object opened.
    pub last_opened_rows: Vec<RowId>,
    pub totals: Totals,
    /// Every recent slot, and some that have ceased to be.
    pub maybe_recent: BitSet,
    unlearned: Vec<UnlearnedUpdate>,
    /// Working memory for the coarse codes of two rows.
    codes: Vec<i64>,
}

impl History {
    pub fn new(layouts: &RowLayouts) -> Self {
        let type_count = layouts.protocol.schemas().len();
        Self {
            layouts: layouts.clone(),
            baselines: BaselineTable::default(),
            models: Models::new(type_count),
            last_opened_rows: vec![RowId::NONE; type_count],
            totals: Totals::default(),
            maybe_recent: BitSet::default(),
            unlearned: Vec::new(),
            codes: Vec::new(),
        }
    }

    pub fn digest(&self) -> u64 {
        self.totals.digest ^ self.totals.symbols_learned
    }

    /// The baseline that an entry's row is coded against, if its object has one.
    #[inline(always)]
    pub fn baseline_of(&self, entry: &Entry) -> Option<&Baseline> {
        let slot =
            if entry.slot == Slot::NONE { self.baselines.find(entry.id)? } else { entry.slot };
        self.baselines.get(slot).filter(|baseline| baseline.kind == entry.kind)
    }

    /// A baseline, as a row of `tick` and `offset` is coded against it.
    #[inline(always)]
    pub fn basis<'a>(
        &'a self,
        layout: &RowLayout,
        baseline: &Baseline,
        tick: Tick,
        offset: Option<TickOffset>,
        rows: Rows<'a>,
    ) -> Basis<'a> {
        Basis {
            lanes: rows.padded(baseline.row, layout.lanes.len()),
            predictor: self.baselines.predictor(baseline, layout.blocks.len()),
            ticks: baseline.age(tick, offset),
        }
    }

    #[inline(always)]
    pub fn is_recent(&self, baseline: &Baseline) -> bool {
        baseline.ticks_until(self.totals.newest_tick) <= RECENT_TICKS
    }

    /// The recent objects among `slots`, in order.
    #[inline(always)]
    pub fn recent(&self, mut slots: Range<usize>) -> impl Iterator<Item = (Slot, &Baseline)> {
        let candidates = std::iter::from_fn(move || {
            self.maybe_recent.first_in(slots.clone()).inspect(|index| slots.start = index + 1)
        });
        candidates.filter_map(|index| {
            let slot = Slot(index as u32);
            self.baselines
                .get(slot)
                .filter(|baseline| self.is_recent(baseline))
                .map(|baseline| (slot, baseline))
        })
    }

    /// Drops from `maybe_recent` what is not recent. Only the time to search it depends on this.
    pub fn prune_recent(&mut self) {
        let mut next = 0;
        while let Some(index) = self.maybe_recent.first_in(next..usize::MAX) {
            if !self
                .baselines
                .get(Slot(index as u32))
                .is_some_and(|baseline| self.is_recent(baseline))
            {
                self.maybe_recent.remove(index);
            }
            next = index + 1;
        }
    }

    /// The positions, among the `count` entries of a packet, of those whose symbols the models learn.
    pub fn sampled_entries(
        &self,
        number: PacketNumber,
        count: usize,
    ) -> impl Iterator<Item = usize> + use<> {
        let sampled =
            SAMPLED_ROWS.iter().find(|&&(learned, _)| self.totals.symbols_learned > learned);
        let stride = sampled.map_or(1, |&(_, rows)| count.div_ceil(rows).max(1));
        ((number.0 % stride as u64) as usize..count).step_by(stride)
    }

    /// Takes in a packet that has arrived.
    pub fn apply_packet(
        &mut self,
        packet: LoggedPacket,
        rows: Rows,
        observer: &mut impl HistoryObserver,
    ) {
        self.totals.symbols_learned += packet.symbols.len() as u64;
        self.models.prefetch(packet.symbols.clone());
        with_vector_instructions(
            #[inline(always)]
            || {
                for coded in packet.symbols {
                    let (index, symbol) = coded.split();
                    observer.learning(index, &self.models);
                    self.models.all[index].learn(symbol, self.models.seen[index].advance());
                }
            },
        );
        if packet.updates.len() > 0 {
            self.totals.newest_tick = self.totals.newest_tick.max(packet.tick);
        }
        packet.updates.for_each(|&PlainUpdate { slot, row, kind }| {
            // Only a peer that lies updates an object that it has closed.
            if self.baselines.get(slot).is_some_and(|baseline| baseline.kind == kind) {
                observer.updating(self, slot, row, packet.tick, None);
                self.update(slot, row, packet.tick, None);
            }
            if self.unlearned.len() == TRAINING_BATCH {
                self.learn(rows);
            }
        });
        self.learn(rows);
        for entry in packet.entries {
            self.apply_entry(entry, rows, observer);
        }
    }

    pub fn apply_entry(&mut self, entry: &Entry, rows: Rows, observer: &mut impl HistoryObserver) {
        self.totals.digest = mix(self.totals.digest, entry.id.to_bits());
        self.totals.newest_tick = self.totals.newest_tick.max(entry.tick);
        if let Some(slot) = self.baselines.find(entry.id) {
            if !entry.is_close() && self.baselines.by_slot[slot.index()].kind == entry.kind {
                observer.updating(self, slot, entry.row, entry.tick, Some(entry));
                self.update(slot, entry.row, entry.tick, entry.offset);
                return self.learn(rows);
            }
            observer.closing(self, slot);
            self.baselines.remove(slot, &self.layouts);
        }
        if let Action::Open(_) = entry.action {
            let slot = self.baselines.insert(Baseline::first(entry));
            observer.opened(self, slot, entry);
            self.maybe_recent.insert(slot.index());
            (self.last_opened_rows[entry.kind.get()], self.totals.last_opened) =
                (entry.row, entry.id.to_bits());
            let lanes = rows.rounded(entry.row, &self.layouts.of(entry.kind).schema);
            self.totals.digest = mix(self.totals.digest, checksum(&lanes));
        }
    }

    /// Makes `row` the baseline in a slot that is taken.
    #[inline(always)]
    fn update(&mut self, slot: Slot, row: RowId, tick: Tick, offset: Option<TickOffset>) {
        if let Baseline { updates: 0, kind, .. } = self.baselines.by_slot[slot.index()] {
            self.baselines.add_predictor(slot, self.layouts.of(kind).blocks.len());
        }
        let baseline = &mut self.baselines.by_slot[slot.index()];
        let Baseline { row: old, predictor, kind, updates, .. } = *baseline;
        self.unlearned.push(UnlearnedUpdate {
            old,
            new: row,
            ticks: baseline.age(tick, offset),
            predictor,
            kind,
            updates,
        });
        baseline.advance(row, tick, offset);
        self.totals.digest = mix(
            self.totals.digest,
            tick.get() ^ offset.map_or(0, |offset| offset.0 as u64) ^ u64::from(slot.0) << 32,
        );
        self.maybe_recent.insert(slot.index());
    }

    /// Teaches the predictors the updates since the last call.
    fn learn(&mut self, rows: Rows) {
        let layouts = &self.layouts;
        let blocks = &mut self.baselines.blocks[..];
        let (unlearned, codes) = (&self.unlearned[..], &mut self.codes);
        let sum = with_vector_instructions(
            #[inline(always)]
            move || {
                let mut sums = [0i64; BLOCK_LANES];
                for update in unlearned {
                    let layout = layouts.at(update.kind, update.new.level());
                    let predictor = &mut blocks[update.predictor as usize..];
                    let (old, new) = if are_full_detail(update.old, layout.level) {
                        let lanes = layout.lanes.len();
                        (rows.padded(update.old, lanes), rows.padded(update.new, lanes))
                    } else {
                        growth::resize(codes, 2 * layout.padded_length(), 0);
                        let (old, new) = codes.split_at_mut(layout.padded_length());
                        layout.coarsen(update.old, rows, old);
                        layout.coarsen(update.new, rows, new);
                        layout.rescale(predictor, update.old.level());
                        (&*old, &*new)
                    };
                    for (block, lanes) in layout.blocks.iter().zip(new.as_chunks::<BLOCK_LANES>().0)
                    {
                        (0..BLOCK_LANES).for_each(|at| {
                            sums[at] = sums[at].wrapping_add(lanes[at] & i64::from(block.masks[at]))
                        });
                    }
                    let pair = RowPair { old, new, ticks: update.ticks.max(0.25) };
                    layout.learn(predictor, pair, LearningRates::after(update.updates));
                }
                checksum(&sums)
            },
        );
        self.totals.digest = self.totals.digest.wrapping_add(sum);
        self.unlearned.clear();
    }

    pub fn mark_rows(&self, store: &mut RowStore) {
        self.baselines.by_slot.iter().for_each(|baseline| store.mark(baseline.row));
        self.last_opened_rows.iter().for_each(|&row| store.mark(row));
    }
}

#[inline(always)]
fn checksum(lanes: &[i64]) -> u64 {
    lanes.iter().fold(0, |sum: u64, &lane| sum.rotate_left(7).wrapping_add(lane as u64))
}

#[inline(always)]
fn mix(digest: u64, value: u64) -> u64 {
    (digest ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}
