//! The *draft*: one tick's entries for one connection, encoded but not yet in packets.
//!
//! An entry is what a packet says of one object. Here it is predicted from its baseline, and its residuals
//! become tokens for the range coder. Their cost in bits is known, which says how many fit in a packet.

use std::ops::Range;

use super::{
    addressing::{self, Coverage, Name},
    changes::{Basis, plan_changes, write_changes},
    coarse::{CoarseRows, are_full_detail},
    contexts::{CodedSymbol, TypeStart},
    entry::{Action, Entry, MAX_PACKET_LANES, Slot},
    histories::Histories,
    history::History,
    layout::RowLayout,
    packet_log::PlainUpdate,
    residual::ResidualBlock,
    row_coder::{RowCoder, code_offset},
    stats::StateStats,
    tokens::{Token, TokenWriter, Tokens},
};
use crate::{
    base::{Tick, growth, with_vector_instructions},
    entropy::Cost,
    schema::TypeIndex,
    world::{RowId, Rows},
};
use tickwire_codec::NetId;

const INFALLIBLE: &str = "only reading can fail";

#[derive(Debug)]
pub(super) struct DraftedEntry {
    /// All there is to a plain update. Any other entry has its slot here too.
    pub update: PlainUpdate,
    pub channel: u32,
    /// Where the draft has the rest of it, or [`PLAIN`].
    rest: u32,
    pub tokens: Range<u32>,
    pub cost: u32,
    /// What it counts toward [`MAX_PACKET_LANES`].
    lanes: u32,
    /// The position of its actor's first entry in the order of drafting.
    actor: u32,
    /// Whether it is the update of a recent object, which a bit can address.
    is_listed: bool,
    /// Whether it is an update at another detail level than its baseline, which only a name can say.
    changes_level: bool,
    pub is_fragmented: bool,
}

const PLAIN: u32 = u32::MAX;

/// Plain updates of one type, with what they are encoded against.
struct Batch<'a> {
    history: &'a History,
    start: TypeStart,
    rows: Rows<'a>,
    /// There is at least one. Each has its channel.
    updates: &'a [(PlainUpdate, u32)],
    /// The position of their actor's first entry, if they are all of one actor.
    actor: Option<u32>,
}

/// An entry that has left.
pub(crate) struct SentEntry<'a> {
    pub channel: u32,
    /// Nothing for a plain update.
    pub entry: Option<&'a Entry>,
    pub is_fragmented: bool,
}

/// The entries that one connection is about to send. The connections of one thread reuse it.
#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub(super) tick: Tick,
    /// Whether its rows are coded as if the packets in flight had arrived.
    pub is_optimistic: bool,
    /// What all of its rows cost.
    pub cost: Cost,
    /// In the order in which they leave. The entries of one actor are adjacent, and leave together.
    pub(super) entries: Vec<DraftedEntry>,
    /// Those that are no plain updates, in full.
    others: Vec<Entry>,
    pub(super) tokens: Tokens,
    /// How many of the entries have left.
    pub(super) sent_count: usize,
    pub(super) plan: SectionPlan,
    pub(super) symbols: Vec<CodedSymbol>,
    /// The position of the first entry of the actor that is being added.
    actor: u32,
    spans_packets: bool,
    planned_blocks: Vec<ResidualBlock>,
    coarse_rows: CoarseRows,
    row_coder: RowCoder,
    sort_keys: Vec<(Slot, Option<NetId>)>,
}

/// The state section of the next packet.
#[derive(Debug, Default)]
pub(super) struct SectionPlan {
    /// Indices of the draft's entries, in the order in which the packet has them.
    pub entries: Vec<usize>,
    pub addressing: Tokens,
    pub addressing_cost: Cost,
    pub rows_cost: Cost,
}

impl Draft {
    /// Empties the draft, for the same tick.
    pub(super) fn clear(&mut self) {
        (self.cost, self.spans_packets, self.sent_count) = (Cost::ZERO, false, 0);
        self.entries.clear();
        self.others.clear();
        self.tokens.len = 0;
        self.plan.entries.clear();
    }

    /// The entries that are added from here on are those of another actor.
    #[inline(always)]
    pub fn begin_actor(&mut self) {
        self.actor = self.entries.len() as u32;
    }

    /// Adds a few updates without offsets, each with its channel. They are all of one type. If they
    /// `are_siblings` they belong to the actor that was begun, and otherwise each is an actor by itself.
    pub(super) fn add_updates(
        &mut self,
        histories: &mut Histories,
        stats: &mut StateStats,
        rows: Rows,
        updates: &[(PlainUpdate, u32)],
        are_siblings: bool,
    ) {
        let Some(&(PlainUpdate { kind, .. }, _)) = updates.first() else { return };
        let start = type_start(histories, stats, kind);
        let (history, tick) = (histories.get(self.is_optimistic), self.tick);
        let batch =
            Batch { history, start, rows, updates, actor: are_siblings.then_some(self.actor) };
        let (layout, baselines) = (history.layouts.of(kind), &history.baselines.by_slot[..]);
        let basis = move |update: PlainUpdate| {
            history.basis(layout, &baselines[update.slot.index()], tick, None, rows)
        };
        let old_row = |update: PlainUpdate| baselines[update.slot.index()].row;
        if updates.iter().all(|&(update, _)| are_full_detail(old_row(update), update.row.level())) {
            return self.add_batch(batch, stats, move |_, update| {
                (layout, basis(update), rows.padded(update.row, layout.lanes.len()))
            });
        }

        let mut coarse_rows = std::mem::take(&mut self.coarse_rows);
        let layout_of = |update: PlainUpdate| history.layouts.at(kind, update.row.level());
        with_vector_instructions(
            #[inline(always)]
            || {
                for (position, &(update, _)) in updates.iter().enumerate() {
                    let pair = [old_row(update), update.row];
                    coarse_rows.set(position, layout_of(update), basis(update), pair, rows);
                }
            },
        );
        self.add_batch(batch, stats, |position, update| {
            let layout = layout_of(update);
            let (basis, new) = coarse_rows.get(position, layout);
            (layout, basis, new)
        });
        self.coarse_rows = coarse_rows;
    }

    /// Encodes a batch. `codes` gives the layout, the basis and the new codes of the update at a position.
    ///
    /// Each pass over the batch is a short loop, in which the processor can work on several updates at once.
    #[inline(always)]
    fn add_batch<'a>(
        &mut self,
        Batch { history, start, rows, updates, actor }: Batch,
        stats: &mut StateStats,
        codes: impl Fn(usize, PlainUpdate) -> (&'a RowLayout, Basis<'a>, &'a [i64]) + Copy,
    ) {
        let baselines = &history.baselines.by_slot[..];
        let (count, first) =
            (history.layouts.of(updates[0].0.kind).blocks.len(), self.entries.len());
        growth::resize(&mut self.planned_blocks, count * updates.len(), ResidualBlock::default());
        let Self { planned_blocks, entries, tokens, row_coder, .. } = self;
        let planned = &mut planned_blocks[..];

        // The first pass works out the residuals.
        let plans = &mut *planned;
        with_vector_instructions(
            #[inline(always)]
            move || {
                let plans = updates.iter().zip(plans.chunks_exact_mut(count.max(1)));
                for (position, (&(update, _), plan)) in plans.enumerate() {
                    let (layout, basis, new) = codes(position, update);
                    plan_changes(layout, basis, new, plan);
                }
            },
        );

        // The second pass turns them into tokens.
        self.cost += with_vector_instructions(
            #[inline(always)]
            move || {
                let writer =
                    &mut TokenWriter::new(&history.models, start, tokens, &mut stats.columns);
                for (position, &(update, channel)) in updates.iter().enumerate() {
                    let before = writer.cost;
                    let baseline = &baselines[update.slot.index()];
                    let layout = history.layouts.at(update.kind, update.row.level());
                    let first_token = writer.tokens.len as u32;
                    code_offset(writer, baseline.offset(), None).expect(INFALLIBLE);
                    write_changes(writer, layout, &planned[position * count..][..count], || {
                        let (_, basis, new) = codes(position, update);
                        (basis, new)
                    })
                    .expect(INFALLIBLE);
                    let parts =
                        row_coder.write_parts(writer, layout, rows, baseline.row, update.row);
                    let changes_level = baseline.row.level() != update.row.level();
                    entries.push(DraftedEntry {
                        update,
                        channel,
                        rest: PLAIN,
                        tokens: first_token..writer.tokens.len as u32,
                        cost: (writer.cost.0 - before.0) as u32,
                        lanes: (1 + layout.lanes.len() + parts) as u32,
                        actor: actor.unwrap_or((first + position) as u32),
                        is_listed: history.is_recent(baseline) && !changes_level,
                        changes_level,
                        is_fragmented: false,
                    });
                }
                writer.cost
            },
        );
    }

    /// Adds any other entry.
    pub(super) fn add(
        &mut self,
        histories: &mut Histories,
        stats: &mut StateStats,
        rows: Rows,
        mut entry: Entry,
    ) {
        let first_token = self.tokens.len as u32;
        let mut cost = Cost::ZERO;
        let mut lanes = 1;
        let (mut is_listed, mut changes_level) = (false, false);
        if entry.is_close() {
            entry.slot =
                histories.get(self.is_optimistic).baselines.find(entry.id).unwrap_or(Slot::NONE);
        } else {
            let start = type_start(histories, stats, entry.kind);
            let history = histories.get(self.is_optimistic);
            let (layout, baseline) =
                (history.layouts.at(entry.kind, entry.level), history.baseline_of(&entry));
            let writer =
                &mut TokenWriter::new(&history.models, start, &mut self.tokens, &mut stats.columns);
            if let Some(baseline) = baseline {
                if entry.action == Action::Update {
                    changes_level = baseline.row.level() != entry.level;
                    is_listed = history.is_recent(baseline) && !changes_level;
                    code_offset(writer, baseline.offset(), entry.offset).expect(INFALLIBLE);
                }
                let basis = history.basis(layout, baseline, entry.tick, entry.offset, rows);
                self.coarse_rows.set(0, layout, basis, [baseline.row, entry.row], rows);
                let (basis, new) = self.coarse_rows.get(0, layout);
                growth::resize(
                    &mut self.planned_blocks,
                    layout.blocks.len(),
                    ResidualBlock::default(),
                );
                let planned = &mut self.planned_blocks[..layout.blocks.len()];
                plan_changes(layout, basis, new, planned);
                write_changes(writer, layout, planned, || (basis, new)).expect(INFALLIBLE);
            } else {
                self.row_coder.set_codes(layout, entry.row, rows);
                let last = history.last_opened_rows[entry.kind.get()];
                self.row_coder.code_whole(writer, layout, last, rows).expect(INFALLIBLE);
            }
            let old = baseline.map_or(RowId::NONE, |baseline| baseline.row);
            lanes += layout.lanes.len()
                + self.row_coder.write_parts(writer, layout, rows, old, entry.row);
            cost = writer.cost;
        }
        self.entries.push(DraftedEntry {
            update: PlainUpdate { slot: entry.slot, row: entry.row, kind: entry.kind },
            channel: entry.channel,
            rest: self.others.len() as u32,
            tokens: first_token..self.tokens.len as u32,
            cost: cost.0 as u32,
            lanes: lanes as u32,
            actor: self.actor,
            is_listed,
            changes_level,
            is_fragmented: false,
        });
        self.others.push(entry);
        self.cost += cost;
    }

    /// A drafted entry in full, unless it is a plain update.
    #[inline(always)]
    pub(super) fn full_entry(&self, drafted: &DraftedEntry) -> Option<&Entry> {
        self.others.get(drafted.rest as usize)
    }

    /// The tokens of the planned entries, in as few runs as they make.
    #[inline(always)]
    pub(super) fn planned_tokens(&self) -> impl Iterator<Item = &[Token]> {
        let tokens = |index: usize| &self.entries[index].tokens;
        let runs = self.plan.entries.chunk_by(move |&a, &b| tokens(a).end == tokens(b).start);
        runs.map(move |run| self.tokens.get(tokens(run[0]).start..tokens(run[run.len() - 1]).end))
    }

    /// Says that no more entries follow.
    pub fn finish(&mut self, packet_size: usize) {
        self.spans_packets = self.cost > Cost::bytes(packet_size);
    }

    /// Puts the actors that will surely fit in `room` in the order of their slots, so that each packet
    /// covers a span of those. The first actor, which is the most urgent, keeps its place.
    pub fn sort_by_slot(&mut self, room: Cost) {
        if self.spans_packets {
            let first = self.first_actor().len();
            let sure = self
                .count_within(Cost(room.0 / 4 * 3), Cost::ZERO, usize::MAX, usize::MAX)
                .max(first);
            self.sort_keys.clear();
            let id = |drafted: &DraftedEntry| {
                self.others.get(drafted.rest as usize).map(|entry| entry.id)
            };
            self.sort_keys.extend(
                self.entries[..sure].iter().map(|drafted| (drafted.update.slot, id(drafted))),
            );
            let key = |drafted: &DraftedEntry| {
                (self.sort_keys[drafted.actor as usize], drafted.tokens.start)
            };
            self.entries[first..sure].sort_unstable_by_key(key);
        }
    }

    #[inline(always)]
    pub fn sent(&self) -> impl Iterator<Item = SentEntry<'_>> {
        self.entries[..self.sent_count].iter().map(|drafted| SentEntry {
            channel: drafted.channel,
            entry: self.full_entry(drafted),
            is_fragmented: drafted.is_fragmented,
        })
    }

    /// Whether all of the entries have left.
    pub fn is_sent(&self) -> bool {
        self.waiting().is_empty()
    }

    pub(super) fn waiting(&self) -> &[DraftedEntry] {
        &self.entries[self.sent_count..]
    }

    /// The entries of the first actor that has not left.
    pub(super) fn first_actor(&self) -> &[DraftedEntry] {
        self.waiting().chunk_by(|a, b| a.actor == b.actor).next().unwrap_or_default()
    }

    /// Plans as many of the waiting entries as fit in `room` with their addressing, which may be none.
    /// Returns false if not even the addressing of none fits.
    pub(super) fn plan_packet(&mut self, history: &History, room: Cost, has_segment: bool) -> bool {
        let mut count = self.count_within(room, Cost::ZERO, usize::MAX, MAX_PACKET_LANES);
        loop {
            self.address(history, count, has_segment);
            self.plan.rows_cost =
                self.waiting()[..count].iter().map(|drafted| Cost(drafted.cost.into())).sum();
            let fits = self.plan.rows_cost + self.plan.addressing_cost <= room;
            if fits || count == 0 {
                return fits;
            }
            let each = Cost(self.plan.addressing_cost.0 / count as u64);
            count = self.count_within(room, each, count - 1, MAX_PACKET_LANES);
        }
    }

    /// How many of the waiting entries fit, in whole actors, if each needs this much `addressing`.
    fn count_within(
        &self,
        room: Cost,
        addressing: Cost,
        max_count: usize,
        max_lanes: usize,
    ) -> usize {
        let (mut cost, mut lanes, mut whole, mut actor) = (Cost::ZERO, 0, 0, u32::MAX);
        for (index, drafted) in self.waiting().iter().enumerate() {
            whole = if drafted.actor == actor { whole } else { index };
            cost += Cost(drafted.cost.into()) + addressing;
            lanes += drafted.lanes as usize;
            actor = drafted.actor;
            if cost > room || lanes > max_lanes || index >= max_count {
                return whole;
            }
        }
        self.waiting().len()
    }

    /// Addresses the next `count` entries with a bit for each recent object, unless so few of those are
    /// in the packet that naming them is cheaper.
    fn address(&mut self, history: &History, count: usize, has_segment: bool) {
        let coverage = if self.spans_packets { Coverage::Span } else { Coverage::Whole };
        let listed = self.address_with(history, count, has_segment, coverage);
        let by_bits = self.plan.addressing_cost;
        if listed > 0 && by_bits > Cost::bits(16 + 6 * count as u64) {
            self.address_with(history, count, has_segment, Coverage::Nothing);
            if self.plan.addressing_cost > by_bits {
                self.address_with(history, count, has_segment, coverage);
            }
        }
    }

    /// Returns how many of the entries are listed.
    fn address_with(
        &mut self,
        history: &History,
        count: usize,
        has_segment: bool,
        coverage: Coverage,
    ) -> usize {
        let Self { entries, others, plan, sent_count, .. } = self;
        let is_listed = |index: &usize| coverage != Coverage::Nothing && entries[*index].is_listed;
        let chosen = *sent_count..*sent_count + count;
        plan.entries.clear();
        plan.entries.extend(chosen.clone().filter(|index| !is_listed(index)));
        let named_count = plan.entries.len();
        match named_count {
            0 => plan.entries.extend(chosen),
            _ => plan.entries.extend(chosen.filter(is_listed)),
        }
        let slot = |index: &usize| entries[*index].update.slot;
        let name = |index: &usize| Name {
            slot: slot(index),
            entry: others.get(entries[*index].rest as usize),
            new_level: entries[*index].changes_level.then(|| entries[*index].update.row.level()),
        };
        let (named, listed) = plan.entries.split_at_mut(named_count);
        listed.sort_unstable_by_key(slot);
        named.sort_unstable_by_key(|index| name(index).order());

        plan.addressing.len = 0;
        let mut column = [Cost::ZERO];
        let mut writer = TokenWriter::new(
            &history.models,
            TypeStart::default(),
            &mut plan.addressing,
            &mut column,
        );
        addressing::write(
            history,
            named.iter().map(name),
            listed.iter().map(slot),
            coverage,
            has_segment,
            &mut writer,
        )
        .expect(INFALLIBLE);
        plan.addressing_cost = writer.cost;
        count - named_count
    }
}

#[inline(always)]
fn type_start(histories: &mut Histories, stats: &mut StateStats, kind: TypeIndex) -> TypeStart {
    TypeStart {
        model: histories.first_model(kind),
        column: stats.first_column(kind, histories.acknowledged.layouts.of(kind)),
    }
}
