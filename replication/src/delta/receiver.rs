//! The receiving half of the state stream: decodes a packet's entries, and keeps history in step with
//! the sender's.

use super::{
    addressing,
    changes::read_changes,
    coarse::{CoarseRows, are_full_detail},
    coder::SymbolReader,
    contexts::{CodedSymbol, TypeStart},
    entry::{Action, Entry, MAX_PACKET_LANES},
    fragment,
    histories::Histories,
    layout::RowLayouts,
    residual::ForecastBlock,
    row_coder::{RowCoder, code_offset},
    undo::UndoJournal,
};
use crate::{
    base::{PacketError, PacketNumber, Tick, require, with_vector_instructions},
    entropy::RangeDecoder,
    link::{Header, MessageReceiver},
    schema::{RowRef, empty_part},
    world::{RowId, RowStore, Rows},
};

/// For each packet, the link calls `begin`, perhaps `stage`, and then `commit` or `abort`.
#[derive(Debug)]
pub(crate) struct StateReceiver {
    histories: Histories,
    /// How many of the logged packets the acknowledged history has taken in for the packet at hand.
    /// An abort leaves them applied, since the next packet mostly confirms the same ones. If it
    /// confirms fewer, the `journal` takes them back.
    applied: usize,
    journal: UndoJournal,
    rows: RowStore,
    /// The packet at hand, if it has a state section.
    staged: Option<Header>,
    entries: Vec<Entry>,
    symbols: Vec<CodedSymbol>,
    newest_tick: Tick,
    fragments: MessageReceiver,
    row_coder: RowCoder,
    coarse_rows: CoarseRows,
    forecasts: Vec<ForecastBlock>,
    /// The stream as it was before the packet at hand restarted it.
    replaced: Option<Box<Self>>,
}

impl StateReceiver {
    pub fn new(layouts: &RowLayouts) -> Self {
        Self {
            histories: Histories::new(layouts),
            applied: 0,
            journal: UndoJournal::default(),
            rows: RowStore::default(),
            staged: None,
            entries: Vec::new(),
            symbols: Vec::new(),
            newest_tick: Tick::default(),
            fragments: MessageReceiver::new(fragment::longest_message(&layouts.protocol)),
            row_coder: RowCoder::default(),
            coarse_rows: CoarseRows::default(),
            forecasts: Vec::new(),
            replaced: None,
        }
    }

    /// Brings history to exactly the packets before `confirmed`, and returns its digest.
    pub fn begin(&mut self, confirmed: PacketNumber, restarts: bool) -> u64 {
        if restarts {
            let fresh = Self::new(&self.histories.acknowledged.layouts);
            self.replaced = Some(Box::new(std::mem::replace(self, fresh)));
        }
        let Histories { acknowledged: history, log, .. } = &mut self.histories;
        let count = log.packets().take_while(|packet| packet.number < confirmed).count();
        if count < self.applied {
            self.journal.undo(history);
            self.applied = 0;
        }
        for packet in log.packets().take(count).skip(self.applied) {
            history.apply_packet(packet, Rows::of(&self.rows), &mut self.journal);
        }
        self.applied = count;
        history.digest()
    }

    /// Whether the packet at hand starts history again.
    pub fn is_restarting(&self) -> bool {
        self.replaced.is_some()
    }

    /// Decodes the state section. If the packet is optimistic, all those before it have been committed.
    pub fn stage(
        &mut self,
        header: &Header,
        decoder: &mut RangeDecoder,
    ) -> Result<(), PacketError> {
        let tick = header.tick.unwrap_or_default();
        require(tick >= self.newest_tick, "goes back in time")?;
        self.staged = Some(*header);
        if header.is_optimistic {
            self.histories.assume_arrival(tick, self.applied, Rows::of(&self.rows));
        }
        let history = self.histories.get(header.is_optimistic);
        let mut reader = SymbolReader {
            models: &history.models,
            start: TypeStart::default(),
            decoder,
            symbols: &mut self.symbols,
        };
        let has_segment = addressing::read(history, tick, &mut self.entries, &mut reader)?;

        let mut sampled = history.sampled_entries(header.number, self.entries.len()).peekable();
        with_vector_instructions(
            #[inline(always)]
            || {
                let mut lanes = self.entries.len();
                for position in 0..self.entries.len() {
                    let symbol_count = self.symbols.len();
                    lanes += self.decode_row(position, header.is_optimistic, decoder)?;
                    require(lanes <= MAX_PACKET_LANES, "has too many values")?;
                    if sampled.next_if_eq(&position).is_none() {
                        self.symbols.truncate(symbol_count);
                    }
                }
                Ok::<_, PacketError>(())
            },
        )?;

        if has_segment {
            self.fragments.stage(decoder)?;
            for message in self.fragments.messages() {
                fragment::read(
                    &self.histories.acknowledged.layouts,
                    &mut self.rows,
                    tick,
                    message,
                    &mut self.entries,
                )?;
            }
        }
        Ok(())
    }

    /// Returns what the row counts toward [`MAX_PACKET_LANES`].
    #[inline(always)]
    fn decode_row(
        &mut self,
        position: usize,
        is_optimistic: bool,
        decoder: &mut RangeDecoder,
    ) -> Result<usize, PacketError> {
        let entry = &mut self.entries[position];
        if entry.is_close() {
            return Ok(0);
        }
        let start = TypeStart { model: self.histories.first_model(entry.kind), column: 0 };
        let history = self.histories.get(is_optimistic);
        let rows = Rows::of(&self.rows);
        let coder = &mut self.row_coder;
        let (layout, baseline) =
            (history.layouts.at(entry.kind, entry.level), history.baseline_of(entry));
        let reader = &mut SymbolReader {
            models: &history.models,
            start,
            decoder,
            symbols: &mut self.symbols,
        };
        coder.row.lanes.resize(layout.lanes.len(), 0);
        if let Some(baseline) = baseline {
            if entry.action == Action::Update {
                entry.offset = code_offset(reader, baseline.offset(), None)?;
            }
            let mut basis = history.basis(layout, baseline, entry.tick, entry.offset, rows);
            if !are_full_detail(baseline.row, entry.level) {
                self.coarse_rows.set(0, layout, basis, [baseline.row, RowId::NONE], rows);
                (basis, _) = self.coarse_rows.get(0, layout);
            }
            coder.row.lanes.copy_from_slice(&basis.lanes[..layout.lanes.len()]);
            read_changes(reader, layout, basis, &mut coder.row.lanes, &mut self.forecasts)?;
        } else {
            coder.code_whole(reader, layout, history.last_opened_rows[entry.kind.get()], rows)?;
        }
        let mut lanes = layout.lanes.len();
        coder.row.parts.resize_with(layout.part_count, empty_part);
        if layout.part_count > 0 {
            lanes += coder.code_parts(
                reader,
                baseline.map_or(&[], |baseline| rows.get(baseline.row, &layout.schema).parts),
            )?;
        }
        layout.check(&self.row_coder.row.lanes)?;
        layout.expand(&mut self.row_coder.row.lanes);
        let row = self.rows.insert_collectable(entry.kind, self.row_coder.row.as_ref());
        entry.row = row.at(entry.level);
        Ok(lanes)
    }

    /// The most objects that have ever had a baseline at once.
    pub fn slot_count(&self) -> usize {
        self.histories.acknowledged.baselines.by_slot.len()
    }

    /// The entries of the packet at hand, and then those that it completes in fragments.
    pub fn staged(&self) -> &[Entry] {
        &self.entries
    }

    /// The row of a staged entry that is no close.
    #[inline]
    pub fn row(&self, entry: &Entry) -> RowRef<'_> {
        self.rows.get(entry.row, &self.histories.acknowledged.layouts.of(entry.kind).schema)
    }

    pub fn commit(&mut self) {
        self.replaced = None;
        self.fragments.commit();
        for _ in 0..std::mem::take(&mut self.applied) {
            self.histories.retire_packet(Rows::of(&self.rows));
        }
        self.histories.prune_recent();
        self.journal.checkpoint(&self.histories.acknowledged);
        if let Some(header) = self.staged {
            self.newest_tick = header.tick.unwrap_or_default();
            self.histories.log.trim(self.newest_tick);
            self.histories.log.begin(header.number, self.newest_tick, &self.symbols);
            self.entries.iter().for_each(|entry| self.histories.log.push(entry));
        }
        self.end_packet(self.staged.is_some_and(|header| !header.is_optimistic));
    }

    pub fn abort(&mut self) {
        match self.replaced.take() {
            Some(replaced) => *self = *replaced,
            None => {
                self.fragments.abort();
                self.end_packet(self.staged.is_some_and(|header| header.is_optimistic));
            }
        }
    }

    /// Forgets the packet at hand, and frees the rows that are of no more use.
    fn end_packet(&mut self, ends_optimism: bool) {
        if ends_optimism {
            self.histories.end_optimism();
        }
        self.staged = None;
        self.entries.clear();
        self.symbols.clear();
        if self.rows.is_collection_due(self.histories.row_count()) {
            self.journal.undo(&mut self.histories.acknowledged);
            self.applied = 0;
            self.rows.collect(&self.histories.acknowledged.layouts.protocol, |store| {
                self.histories.mark_rows(store)
            });
        }
    }
}
