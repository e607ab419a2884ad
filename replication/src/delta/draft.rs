//! One tick's entries for one connection: coded and weighed, but not yet in packets.

use std::ops::Range;

use tickwire_codec::NetId;

use super::{
    Action, Entry, MAX_PACKET_LANES, Motions,
    addressing::{self, Contents, Coverage},
    coder::{Token, Tokeniser},
    contexts::{Context, Sighting},
    history::History,
    row::{Buffers, Reference, code_shift},
    sharing::Codings,
};
use crate::{
    Tick,
    link::{Cost, Seq},
};

/// How an entry left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Carrier {
    /// With the low bits of its number, which tell it from all the others in flight.
    Packet(u16),
    /// In fragments. These always arrive, and nothing else may be sent on the channel until then.
    Pipe,
}

impl Carrier {
    pub(super) fn packet(seq: Seq) -> Self {
        Self::Packet(seq.0 as u16)
    }
}

#[derive(Debug)]
pub(super) struct Drafted {
    pub entry: Entry,
    pub tokens: Range<usize>,
    pub cost: Cost,
    /// In lanes.
    weight: usize,
    /// The id of its channel's first entry, and its own place in the draft.
    order: (NetId, usize),
    carrier: Option<Carrier>,
}

/// One serves all the connections of a thread in turn, and lets them share their work.
#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub(super) tick: Tick,
    /// Whether its rows assume the packets in flight.
    pub(super) is_optimistic: bool,
    /// The most urgent first.
    pub(super) drafted: Vec<Drafted>,
    pub(super) tokens: Vec<Token>,
    cost: Cost,
    spans_packets: bool,
    /// The entries before this have left.
    next: usize,
    /// The entries planned for the next packet, in the order in which it has them.
    pub(super) planned: Vec<usize>,
    /// What their rows cost.
    pub(super) planned_cost: Cost,
    pub(super) addressing: Vec<Token>,
    pub(super) addressing_cost: Cost,
    pub(super) sightings: Vec<Sighting>,
    pub(super) motions: Motions,
    codings: Codings,
    buffers: Buffers,
}

impl Draft {
    pub(super) fn begin(&mut self, tick: Tick, is_optimistic: bool) {
        (self.tick, self.is_optimistic) = (tick, is_optimistic);
        (self.cost, self.spans_packets, self.next) = (Cost::ZERO, false, 0);
        self.drafted.clear();
        self.tokens.clear();
        self.planned.clear();
    }

    /// Says whether more than one connection will use it.
    pub fn set_sharing(&mut self, is_sharing: bool) {
        self.motions.is_sharing = is_sharing;
    }

    /// Every connection has had its turn.
    pub fn finish_tick(&mut self) {
        self.motions.forget(&mut self.codings);
    }

    pub fn is_optimistic(&self) -> bool {
        self.is_optimistic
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

    /// The entries of one channel are added one after the other, and travel together. An update needs
    /// a confirmed open. The entry's slot is that of its last one.
    #[inline]
    pub(super) fn add(&mut self, history: &mut History, mut entry: Entry) {
        entry.slot = match entry.action {
            Action::Open => None,
            _ => history.slot_of(entry.id, entry.slot.unwrap_or_default()),
        };
        let first_token = self.tokens.len();
        let (cost, weight) = self.code(history, &entry);
        let sibling = self.drafted.last().filter(|last| last.entry.channel == entry.channel);
        let order = (sibling.map_or(entry.id, |sibling| sibling.order.0), self.drafted.len());
        let tokens = first_token..self.tokens.len();
        self.drafted.push(Drafted {
            entry,
            tokens,
            cost,
            weight: 1 + weight,
            order,
            carrier: None,
        });
        self.cost += cost;
    }

    /// Appends the tokens of an entry's row, and returns their cost and its weight.
    #[inline]
    fn code(&mut self, history: &mut History, entry: &Entry) -> (Cost, usize) {
        const INFALLIBLE: &str = "only reading can fail";
        let Some(row) = &entry.row else { return (Cost::ZERO, 0) };
        let layout = history.layouts.of(entry.kind);
        let first = history.contexts.of_type(entry.kind, layout.width());
        let (start, track) = (self.tokens.len(), history.track_before(entry));
        if entry.action == Action::Update {
            let agreed = track.and_then(|track| track.shift());
            debug_assert!(
                entry.slot.is_some() && (agreed.is_some() || entry.shift.is_none()),
                "{} is updated against what is not agreed",
                entry.id
            );
            code_shift(&mut Tokeniser::new(&mut self.tokens), agreed, entry.shift)
                .expect(INFALLIBLE);
        }
        let mut code = |tokens: &mut Vec<Token>, reference| {
            let coder = &mut Tokeniser::new(tokens);
            self.buffers.holding(coder, row).code(layout, reference).expect(INFALLIBLE)
        };
        let weight = match track.map(|track| (track, track.baseline(entry.tick, entry.shift))) {
            Some((track, baseline)) if self.motions.is_sharing => {
                let code = |tokens: &mut _| code(tokens, Reference::Baseline(baseline));
                self.codings.share((track, row, baseline.ticks), &mut self.tokens, code)
            }
            Some((_, baseline)) => code(&mut self.tokens, Reference::Baseline(baseline)),
            None => code(&mut self.tokens, Reference::Fresh(history.last_opening(entry.kind))),
        };
        (Token::weigh(&mut self.tokens[start..], &history.contexts, first), weight)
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
            self.planned_cost = self.waiting()[..count].iter().map(|drafted| drafted.cost).sum();
            let fits = self.planned_cost + self.addressing_cost <= room;
            if fits || count == 0 {
                return fits;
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
        let mut coder = Tokeniser::new(&mut self.addressing);
        let coverage = if listed.is_empty() { Coverage::Nothing } else { coverage };
        let contents = Contents {
            has_piece,
            coverage,
            listed: listed.iter().map(entry),
            named: named.iter().map(entry),
        };
        addressing::write(history, contents, &mut coder).expect("only reading can fail");
        self.addressing_cost =
            Token::weigh(&mut self.addressing, &history.contexts, Context::default());
        listed_count
    }
}
