//! One tick's entries for one connection: coded and weighed, but not yet in packets.

use std::ops::Range;

use tickwire_codec::NetId;

use super::{
    Action, ChannelKey, Entry, Label, MAX_PACKET_LANES, WirePart,
    addressing::{self, Contents, Coverage},
    coder::{Token, Tokeniser},
    history::{History, Slot},
    row::{Row, code_shift},
    transcript::Transcript,
};
use crate::{
    Tick,
    link::{Cost, Seq},
    schema::TypeIndex,
    time::Shift,
};

/// How an entry left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Carrier {
    Packet(Seq),
    /// In fragments. These always arrive, and nothing else may be sent on the channel until then.
    Pipe,
}

/// What the sender has to say of one actor or subobject.
pub(crate) struct Outgoing<'a> {
    /// The entries of one channel are added one after the other, and travel together.
    pub channel: ChannelKey,
    pub stamp: u32,
    pub id: NetId,
    /// An update needs a confirmed open.
    pub action: Action,
    pub kind: TypeIndex,
    pub shift: Option<Shift>,
    pub label: Label,
    /// That of its last entry.
    pub slot: Option<Slot>,
    pub lanes: &'a [i64],
    pub parts: &'a [WirePart],
}

#[derive(Debug)]
pub(super) struct Drafted {
    pub entry: Entry,
    pub tokens: Range<usize>,
    /// Where the costs of its lanes, and then of its parts, are.
    pub lane_costs: Range<usize>,
    pub cost: Cost,
    /// In lanes.
    weight: usize,
    /// The id of its channel's first entry, and its own place in the draft.
    order: (NetId, usize),
    carrier: Option<Carrier>,
}

/// Holds nothing from one connection's turn to the next, so one serves them all.
#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub(super) tick: Tick,
    /// The most urgent first.
    pub(super) drafted: Vec<Drafted>,
    /// The rows of the entries; its own list of entries stays empty.
    pub(super) rows: Transcript,
    pub(super) lane_costs: Vec<u32>,
    pub(super) tokens: Vec<Token>,
    changes: Vec<u8>,
    cost: Cost,
    spans_packets: bool,
    /// The entries before this have left.
    next: usize,
    /// The entries planned for the next packet, in the order in which it has them.
    pub(super) planned: Vec<usize>,
    pub(super) addressing: Vec<Token>,
    pub(super) addressing_cost: Cost,
}

impl Draft {
    pub(super) fn begin(&mut self, tick: Tick) {
        (self.tick, self.cost, self.spans_packets, self.next) = (tick, Cost::ZERO, false, 0);
        self.drafted.clear();
        self.rows.clear();
        self.lane_costs.clear();
        self.tokens.clear();
        self.planned.clear();
    }

    /// What the rows so far cost.
    pub fn cost(&self) -> Cost {
        self.cost
    }

    /// The entries that have left, and how.
    pub fn sent(&self) -> impl Iterator<Item = (&Entry, Carrier)> {
        self.drafted.iter().filter_map(|drafted| Some((&drafted.entry, drafted.carrier?)))
    }

    /// Ends the list. If it is longer than a packet, what will surely fit in `room` is put in the
    /// order of ids, so that each packet covers a span of them. The most urgent channel keeps its place.
    pub fn seal(&mut self, packet_size: usize, room: Cost) {
        self.spans_packets = self.cost > Cost::bytes(packet_size);
        if self.spans_packets {
            let (first, sure) = (
                self.first_channel().len(),
                self.count_within(Cost(room.0 / 4 * 3), Cost::ZERO, usize::MAX, usize::MAX),
            );
            self.drafted[first..sure.max(first)].sort_unstable_by_key(|drafted| drafted.order);
        }
    }

    #[inline]
    pub(super) fn add(&mut self, history: &mut History, outgoing: &Outgoing) {
        let &Outgoing { channel, stamp, id, action, kind, shift, label, .. } = outgoing;
        let slot = if action == Action::Open { None } else { history.slot_of(id, outgoing.slot) };
        debug_assert!(
            action != Action::Update
                || slot.is_some_and(|slot| history.track(slot).shift.is_some() || shift.is_none()),
            "{id} is updated against what is not agreed"
        );
        let (lanes, parts) = (
            self.rows.push_row(outgoing.lanes),
            self.rows.push_parts(outgoing.parts.iter().cloned()),
        );
        let (first_token, first_cost) = (self.tokens.len(), self.lane_costs.len());
        self.lane_costs.resize(first_cost + lanes.len() + parts.len(), 0);

        let (mut cost, mut weight) = (Cost::ZERO, 1 + lanes.len());
        if action != Action::Close {
            let contexts = history.contexts.of_type(kind, lanes.len() + parts.len());
            let mut coder = Tokeniser::new(
                &history.contexts,
                &mut self.tokens,
                &mut self.lane_costs[first_cost..],
            );
            code_shift(&mut coder, slot.and_then(|slot| history.track(slot).shift), shift)
                .expect("only reading can fail");
            let (values, misses) =
                (&mut self.rows.values[lanes.clone()], &mut self.rows.misses[lanes.clone()]);
            let (mut row, baseline) = (
                Row { coder: &mut coder, contexts, values, misses },
                slot.map(|slot| history.baseline(slot, self.tick, shift)),
            );
            row.code(history.layouts.of(kind), baseline).expect("only reading can fail");
            let agreed = baseline.map_or(&[][..], |baseline| baseline.parts);
            weight += row
                .code_parts(&mut self.rows.parts[parts.clone()], agreed, &mut self.changes)
                .expect("only reading can fail");
            cost = coder.cost();
        }

        let first_id = self
            .drafted
            .last()
            .filter(|last| last.entry.channel == channel)
            .map_or(id, |last| last.order.0);
        self.drafted.push(Drafted {
            entry: Entry {
                id,
                action,
                kind,
                tick: self.tick,
                shift,
                label,
                channel,
                stamp,
                slot,
                lanes,
                parts,
            },
            tokens: first_token..self.tokens.len(),
            lane_costs: first_cost..self.lane_costs.len(),
            cost,
            weight,
            order: (first_id, self.drafted.len()),
            carrier: None,
        });
        self.cost += cost;
    }

    /// The entries of the most urgent channel that has not left.
    pub(super) fn first_channel(&self) -> &[Drafted] {
        self.waiting()
            .chunk_by(|a, b| a.entry.channel == b.entry.channel)
            .next()
            .unwrap_or_default()
    }

    /// The entries that have not left.
    pub(super) fn waiting(&self) -> &[Drafted] {
        &self.drafted[self.next..]
    }

    /// Plans as many of the most urgent entries as fit in `room` with their addressing, which may
    /// be none. Returns false if not even the addressing of none fits.
    pub(super) fn plan(&mut self, history: &History, room: Cost, has_piece: bool) -> bool {
        let mut count = self.count_within(room, Cost::ZERO, usize::MAX, MAX_PACKET_LANES);
        loop {
            self.address(history, count, has_piece);
            let rows: Cost = self.waiting()[..count].iter().map(|drafted| drafted.cost).sum();
            if rows + self.addressing_cost <= room || count == 0 {
                return rows + self.addressing_cost <= room;
            }
            count = self.count_within(
                room,
                Cost(self.addressing_cost.0 / count as u64),
                count - 1,
                MAX_PACKET_LANES,
            );
        }
    }

    /// The next `count` entries have left.
    pub(super) fn mark_sent(&mut self, count: usize, carrier: Carrier) {
        self.drafted[self.next..][..count]
            .iter_mut()
            .for_each(|drafted| drafted.carrier = Some(carrier));
        self.next += count;
    }

    /// How many of the waiting entries fit, in whole channels.
    fn count_within(
        &self,
        room: Cost,
        addressing: Cost,
        max_count: usize,
        max_weight: usize,
    ) -> usize {
        let (mut cost, mut weight, mut count) = (Cost::ZERO, 0, 0);
        for channel in self.waiting().chunk_by(|a, b| a.entry.channel == b.entry.channel) {
            for drafted in channel {
                cost += drafted.cost + addressing;
                weight += drafted.weight;
            }
            if cost > room || weight > max_weight || count + channel.len() > max_count {
                break;
            }
            count += channel.len();
        }
        count
    }

    /// Addresses the next `count` entries through the list of recent channels, unless so few of
    /// those are in the packet that naming them is cheaper.
    fn address(&mut self, history: &History, count: usize, has_piece: bool) {
        let coverage = if self.spans_packets { Coverage::Span } else { Coverage::Whole };
        let listed = self.address_with(history, count, has_piece, coverage);
        let by_list = self.addressing_cost;
        if listed > 0 && by_list > Cost::bits(16 + 6 * count as u64) {
            self.address_with(history, count, has_piece, Coverage::Nothing);
            if self.addressing_cost > by_list {
                self.address_with(history, count, has_piece, coverage);
            }
        }
    }

    /// Returns how many of the entries are bits in the list.
    fn address_with(
        &mut self,
        history: &History,
        count: usize,
        has_piece: bool,
        coverage: Coverage,
    ) -> usize {
        let entry = |at: &usize| &self.drafted[*at].entry;
        let is_listed =
            |at: &usize| coverage != Coverage::Nothing && addressing::is_listed(history, entry(at));
        let chosen = self.next..self.next + count;
        self.planned.clear();
        self.planned.extend(chosen.clone().filter(is_listed));
        let listed_count = self.planned.len();
        if listed_count < count {
            self.planned.extend(chosen.filter(|at| !is_listed(at)));
        }
        let (listed, named) = self.planned.split_at_mut(listed_count);
        listed.sort_unstable_by_key(|at| entry(at).id);
        named.sort_unstable_by_key(|at| addressing::naming_order(entry(at)));

        self.addressing.clear();
        let mut coder = Tokeniser::new(&history.contexts, &mut self.addressing, &mut []);
        let coverage = if listed.is_empty() { Coverage::Nothing } else { coverage };
        let contents = Contents {
            has_piece,
            coverage,
            listed: listed.iter().map(entry),
            named: named.iter().map(entry),
        };
        addressing::write(history, contents, &mut coder).expect("only reading can fail");
        self.addressing_cost = coder.cost();
        listed_count
    }
}
