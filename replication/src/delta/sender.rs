//! The sending half of the state stream: drafts entries, puts them in packets, and applies acks.

use std::collections::VecDeque;

use super::{
    baselines::Baseline,
    draft::{Draft, DraftedEntry},
    entry::{Action, Entry, Slot},
    fragment,
    histories::Histories,
    history::History,
    layout::RowLayouts,
    packet_log::PlainUpdate,
    rewind::{RewindLog, RewindObserver},
    stats::StateStats,
    tokens::Token,
};
use crate::{
    base::{PacketNumber, Tick, with_vector_instructions},
    entropy::{Cost, RangeEncoder},
    link::{Delivery, MessageSender},
    timeline::Timestamp,
    world::{CloseReason, RowId, RowStore, Rows},
};
use tickwire_codec::NetId;

/// What is set aside beside a segment for the symbol that announces it.
const SEGMENT_ANNOUNCEMENT: Cost = Cost::bits(4);

/// What became of an entry. A plain update that arrives is not reported, since its channel has no use for that.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EntryAck {
    pub id: NetId,
    pub channel: u32,
    pub tick: Tick,
    pub outcome: EntryOutcome,
    pub is_fragmented: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntryOutcome {
    Lost,
    Updated,
    /// The object has its baseline in this slot.
    Opened(Slot),
    Closed(CloseReason),
}

/// An actor's entries on their way in fragments.
#[derive(Debug)]
struct Fragmented {
    /// Where their message ends in the stream.
    end: u64,
    length: usize,
    entries: Vec<Entry>,
}

#[derive(Debug)]
pub(crate) struct StateSender {
    pub stats: StateStats,
    histories: Histories,
    rewind: RewindLog,
    /// For how many ticks the rewind log keeps a state, or zero if there is no log.
    rewind_ticks: u64,
    fragments: MessageSender,
    fragmented: VecDeque<Fragmented>,
}

impl StateSender {
    pub fn new(layouts: &RowLayouts, rewind_ticks: u64) -> Self {
        Self {
            stats: StateStats::new(layouts.protocol.schemas().len()),
            histories: Histories::new(layouts),
            rewind: RewindLog::default(),
            rewind_ticks,
            fragments: MessageSender::default(),
            fragmented: VecDeque::new(),
        }
    }

    /// Forgets history, and everything in flight.
    pub fn restart(&mut self) {
        let fresh = Self::new(&self.histories.acknowledged.layouts, self.rewind_ticks);
        *self = Self { stats: std::mem::take(&mut self.stats), ..fresh };
    }

    pub fn digest(&self) -> u64 {
        self.histories.acknowledged.digest()
    }

    /// The tick of the oldest packet whose ack has not been applied.
    pub fn oldest_in_flight(&self) -> Option<Tick> {
        self.histories.log.packets().next().map(|packet| packet.tick)
    }

    /// Whether nothing is in flight.
    pub fn is_idle(&self) -> bool {
        self.oldest_in_flight().is_none() && self.fragments.is_delivered()
    }

    /// Starts a tick's draft. No ack may be applied until its entries have left.
    pub fn begin(&mut self, draft: &mut Draft, tick: Tick, is_optimistic: bool, rows: Rows) {
        // Only the receiver knows which packet completes a fragmented message, until that is acknowledged.
        (draft.tick, draft.is_optimistic) = (tick, is_optimistic && self.fragments.is_delivered());
        draft.clear();
        match draft.is_optimistic {
            true => self.histories.assume_arrival(tick, 0, rows),
            false => self.histories.end_optimism(),
        }
        self.histories.prune_recent();
        self.histories.log.trim(tick);
        self.rewind.trim(
            Tick::new(tick.get().saturating_sub(self.rewind_ticks)),
            self.histories.log.len(),
        );
    }

    /// Drafts updates of actors that are of one type and have neither offsets nor subobjects, each with
    /// its channel.
    pub fn add_updates(&mut self, draft: &mut Draft, rows: Rows, updates: &[(PlainUpdate, u32)]) {
        draft.add_updates(&mut self.histories, &mut self.stats, rows, updates, false);
    }

    /// Drafts an entry of the actor that the draft has begun.
    pub fn add(&mut self, draft: &mut Draft, rows: Rows, entry: Entry) {
        let Self { histories, stats, .. } = self;
        match entry {
            Entry { action: Action::Update, offset: None, slot, row, kind, channel, .. } => {
                draft.add_updates(
                    histories,
                    stats,
                    rows,
                    &[(PlainUpdate { slot, row, kind }, channel)],
                    true,
                );
            }
            _ => draft.add(histories, stats, rows, entry),
        }
    }

    /// Empties the draft of its entries, and takes those that have not left in packets out of the statistics.
    pub fn discard(&mut self, draft: &mut Draft) {
        draft
            .waiting()
            .iter()
            .for_each(|drafted| self.stats.uncount(draft.tokens.get(drafted.tokens.clone())));
        draft.clear();
    }

    pub fn has_content(&self, draft: &Draft) -> bool {
        !draft.is_sent() || self.fragments.has_content()
    }

    /// Whether the plan leaves nothing of the draft, and no fragments are on their way.
    pub fn plan_sends_all(&self, draft: &Draft) -> bool {
        draft.plan.entries.len() == draft.waiting().len() && self.fragments.is_delivered()
    }

    /// Plans the next packet's section, and returns whether there is one. Fragments go first, being of
    /// the actor that has waited longest, but leave up to half the room to other entries.
    pub fn plan(&mut self, draft: &mut Draft, room: Cost) -> bool {
        let mut for_segment = self.room_for_segment(draft, room);
        loop {
            let history = self.histories.get(draft.is_optimistic);
            let Some(cost) = self.fragments.plan(for_segment) else {
                return draft.plan_packet(history, room, false) && !draft.plan.entries.is_empty();
            };
            if draft.plan_packet(history, room - cost, true) {
                return true;
            }
            for_segment = for_segment.min(cost) - Cost::bytes(1);
        }
    }

    /// What the first entries leave of `room`, unless that is too little for any segment.
    fn room_for_segment(&mut self, draft: &mut Draft, room: Cost) -> Cost {
        self.fragments.plan(Cost::ZERO);
        let is_shared = self.fragments.has_content()
            && draft.plan_packet(self.histories.get(draft.is_optimistic), Cost(room.0 / 2), true)
            && !draft.plan.entries.is_empty();
        let left = is_shared.then(|| room - self.planned_cost(draft));
        left.filter(|&left| self.fragments.plan(left).is_some())
            .unwrap_or(room - SEGMENT_ANNOUNCEMENT)
    }

    pub fn planned_cost(&self, draft: &Draft) -> Cost {
        draft.plan.rows_cost
            + draft.plan.addressing_cost
            + self.fragments.planned_cost().unwrap_or_default()
    }

    /// Sends the draft's first actor in fragments, unless another's are waiting, and returns whether it
    /// did. Fragments have no baseline, so `as_open` gives the open that stands for a channel's update.
    pub fn fragment_first(
        &mut self,
        draft: &mut Draft,
        rows: Rows,
        as_open: impl Fn(u32) -> Entry,
    ) -> bool {
        if self.fragments.has_content() || draft.is_sent() {
            return false;
        }
        let standing_alone = |drafted: &DraftedEntry| match draft.full_entry(drafted) {
            Some(close) if close.is_close() => Entry { slot: Slot::NONE, ..close.clone() },
            _ => as_open(drafted.channel),
        };
        let mut entries: Vec<_> = draft.first_actor().iter().map(standing_alone).collect();
        draft.entries[draft.sent_count..][..entries.len()].iter_mut().for_each(|drafted| {
            drafted.is_fragmented = true;
            self.stats.uncount(draft.tokens.get(drafted.tokens.clone()));
        });
        draft.sent_count += entries.len();
        self.stats.updates += entries.iter().filter(|entry| !entry.is_close()).count() as u64;
        let message =
            fragment::write(&self.histories.acknowledged.layouts, rows, &mut entries, draft.tick);
        self.fragmented.push_back(Fragmented {
            end: self.fragments.push_message(&[], &message),
            length: message.len(),
            entries,
        });
        true
    }

    /// Takes back the fragmented messages, not yet sent whole, with a row that `is_unwanted`. Their
    /// entries count as lost.
    pub fn withdraw_fragments(
        &mut self,
        is_unwanted: impl Fn(&Entry) -> bool,
        acks: &mut Vec<EntryAck>,
    ) {
        for Fragmented { end, length, entries } in &mut self.fragmented {
            let has_unwanted = entries.iter().any(|entry| !entry.is_close() && is_unwanted(entry));
            if has_unwanted && self.fragments.cancel_message(*end, *length) {
                acks.extend(entries.drain(..).map(|entry| ack_of(&entry, None, true)));
            }
        }
    }

    /// Writes the planned section.
    pub fn write(&self, draft: &Draft, encoder: &mut RangeEncoder) {
        with_vector_instructions(
            #[inline(always)]
            || {
                Token::write_all(draft.plan.addressing.all(), encoder);
                for tokens in draft.planned_tokens() {
                    Token::write_all(tokens, encoder);
                }
            },
        );
        self.fragments.write(encoder);
    }

    /// The planned section went out in packet `number`.
    pub fn commit(&mut self, draft: &mut Draft, number: PacketNumber) {
        let Draft { entries, tokens, plan, symbols, .. } = draft;
        symbols.clear();
        symbols.extend(plan.addressing.all().iter().filter_map(Token::symbol));
        for position in
            self.histories.get(draft.is_optimistic).sampled_entries(number, plan.entries.len())
        {
            symbols.extend(
                tokens
                    .get(entries[plan.entries[position]].tokens.clone())
                    .iter()
                    .filter_map(Token::symbol),
            );
        }
        self.histories.log.begin(number, draft.tick, symbols);
        self.stats.updates += draft.plan.entries.len() as u64;
        for drafted in draft.plan.entries.iter().map(|&index| &draft.entries[index]) {
            self.stats.levels[drafted.update.row.level().get()] += Cost(drafted.cost.into());
            match draft.full_entry(drafted) {
                None => self.histories.log.push_update(drafted.update),
                Some(entry) => {
                    self.stats.updates -= u64::from(entry.is_close());
                    self.histories.log.push(entry);
                }
            }
        }

        self.stats.addressing += draft.plan.addressing_cost;
        draft.sent_count += draft.plan.entries.len();
        draft.plan.entries.clear();
        self.stats.fragments += self.fragments.planned_cost().unwrap_or_default();
        self.fragments.on_sent(number);
    }

    /// Applies the ack of packet `number`, and appends to `acks` what that means for its entries.
    pub fn on_ack(
        &mut self,
        number: PacketNumber,
        delivery: Delivery,
        rows: Rows,
        acks: &mut Vec<EntryAck>,
    ) {
        let Histories { acknowledged: history, log, .. } = &mut self.histories;
        let Some(packet) = log.packets().next().filter(|packet| packet.number == number) else {
            return;
        };
        self.fragments.on_ack(number, delivery);
        self.stats.gaps.note(packet.tick, delivery);
        if delivery == Delivery::Lost {
            let baselines = packet.updates.filter_map(|update| history.baselines.get(update.slot));
            acks.extend(baselines.map(|&Baseline { id, channel, .. }| EntryAck {
                id,
                channel,
                tick: packet.tick,
                outcome: EntryOutcome::Lost,
                is_fragmented: false,
            }));
            acks.extend(packet.entries.map(|entry| ack_of(entry, None, false)));
            log.pop();
            return self.histories.end_optimism();
        }

        let mut observer =
            RewindObserver { log: Some(&mut self.rewind).filter(|_| self.rewind_ticks > 0), rows };
        history.apply_packet(packet.clone(), rows, &mut observer);
        acks.extend(packet.entries.map(|entry| ack_of(entry, Some(history), false)));
        self.histories.retire_packet(rows);

        // The receiver completed these messages with this same packet.
        while self.fragmented.front().is_some_and(|message| message.end <= self.fragments.acked()) {
            self.histories.end_optimism();
            for entry in self.fragmented.pop_front().into_iter().flat_map(|message| message.entries)
            {
                self.histories.acknowledged.apply_entry(&entry, rows, &mut observer);
                acks.push(ack_of(&entry, Some(&self.histories.acknowledged), true));
            }
        }
    }

    /// The states of an object that the receiver has had since `oldest` or is about to get, oldest first.
    pub fn states_sent(
        &self,
        id: NetId,
        oldest: Tick,
        rows: Rows,
        is_lost: impl Fn(PacketNumber) -> bool,
    ) -> Vec<(Timestamp, RowId)> {
        let baselines = &self.histories.acknowledged.baselines;
        let slot = baselines.find(id).unwrap_or(Slot::NONE);
        let acknowledged =
            baselines.get(slot).map(|baseline| self.rewind.states(slot, baseline, oldest, rows));
        let mut states = acknowledged.unwrap_or_default();
        let push = |states: &mut Vec<(Timestamp, RowId)>, entry: &Entry| {
            let is_teleport =
                states.last().is_some_and(|(last, _)| entry.teleported() > Some(last.tick));
            let timestamp =
                Timestamp { offset: entry.offset, is_teleport, ..Timestamp::at(entry.tick) };
            states.extend((entry.id == id && !entry.is_close()).then_some((timestamp, entry.row)));
        };
        for packet in self.histories.log.packets().filter(|packet| !is_lost(packet.number)) {
            let updates = packet.updates.filter(|update| update.slot == slot);
            states.extend(updates.map(|update| (Timestamp::at(packet.tick), update.row)));
            packet.entries.for_each(|entry| push(&mut states, entry));
        }
        self.fragmented
            .iter()
            .flat_map(|message| &message.entries)
            .for_each(|entry| push(&mut states, entry));
        states
    }

    /// About how many rows [`mark_rows`](Self::mark_rows) marks.
    pub fn row_count(&self) -> usize {
        self.histories.row_count() + self.rewind.len()
    }

    pub fn mark_rows(&self, store: &mut RowStore) {
        self.histories.mark_rows(store);
        self.rewind.mark_rows(store);
        self.fragmented
            .iter()
            .flat_map(|message| &message.entries)
            .for_each(|entry| store.mark(entry.row));
    }
}

/// `history` has taken in the entry, or is nothing if the entry was lost.
fn ack_of(entry: &Entry, history: Option<&History>, is_fragmented: bool) -> EntryAck {
    let outcome = history.map_or(EntryOutcome::Lost, |history| match entry.action {
        Action::Update => EntryOutcome::Updated,
        Action::Open(_) => {
            EntryOutcome::Opened(history.baselines.find(entry.id).unwrap_or(Slot::NONE))
        }
        Action::Close(reason) => EntryOutcome::Closed(reason),
    });
    EntryAck { id: entry.id, channel: entry.channel, tick: entry.tick, outcome, is_fragmented }
}
