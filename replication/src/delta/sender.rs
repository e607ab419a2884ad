//! The sending half of the state stream.

use std::collections::VecDeque;

use tickwire_codec::range::RangeEncoder;

use super::{
    Action, Carrier, Draft, Entry, Layouts, Ledger, Receipt,
    coder::Token,
    fragment,
    history::History,
    transcript::{Source, Transcripts},
};
use crate::{
    Tick,
    link::{Cost, Fate, Piece, PipeSender, Seq},
};

/// What is set aside beside a piece for the symbol that announces it.
const PIECE_ANNOUNCEMENT: Cost = Cost::bits(4);

const TRIM_TICKS: u64 = 16;

/// When and how an entry left, and what became of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outcome {
    pub tick: Tick,
    pub carrier: Carrier,
    pub fate: Fate,
}

/// A channel's entries in the pipe.
#[derive(Debug)]
struct Piped {
    /// Where their message ends, and how long it is.
    end: u64,
    length: usize,
    tick: Tick,
    receipts: Vec<Receipt>,
}

#[derive(Debug)]
pub(crate) struct StateSender {
    pub ledger: Ledger,
    history: History,
    in_flight: Transcripts,
    pipe: PipeSender,
    in_pipe: VecDeque<Piped>,
    planned_piece: Option<(Piece, Cost)>,
    message: Vec<u8>,
}

impl StateSender {
    pub fn new(layouts: &Layouts) -> Self {
        Self {
            ledger: Ledger::new(layouts.protocol.schemas().len()),
            history: History::new(layouts),
            in_flight: Transcripts::default(),
            pipe: PipeSender::default(),
            in_pipe: VecDeque::new(),
            planned_piece: None,
            message: Vec::new(),
        }
    }

    /// Forgets history, and everything in flight.
    pub fn restart(&mut self) {
        *self =
            Self { ledger: std::mem::take(&mut self.ledger), ..Self::new(&self.history.layouts) };
    }

    pub fn digest(&self) -> u64 {
        self.history.digest()
    }

    /// Whether the fate of all that was sent is known.
    pub fn is_settled(&self) -> bool {
        self.in_flight.is_empty() && self.pipe.is_empty()
    }

    /// Starts a tick's draft. No packet may be settled until its entries have left.
    pub fn begin(&mut self, draft: &mut Draft, tick: Tick, is_optimistic: bool) {
        self.history.refresh();
        if tick.get().is_multiple_of(TRIM_TICKS) {
            self.in_flight.trim();
        }
        draft.begin(tick, is_optimistic);
        self.assume(draft);
    }

    /// Gives history the packets in flight, as the receiver of the draft's next packet will.
    fn assume(&mut self, draft: &mut Draft) {
        match draft.is_optimistic {
            true => self.history.assume(&self.in_flight, 0, &mut draft.motions),
            false => self.history.assume_nothing(),
        }
    }

    #[inline]
    pub fn add(&mut self, draft: &mut Draft, entry: Entry) {
        draft.add(&mut self.history, entry);
    }

    /// Takes back the fragments, not yet sent whole, of rows that `is_unwanted`. Returns their
    /// entries, which are as good as lost.
    pub fn withdraw(&mut self, is_unwanted: impl Fn(&Receipt) -> bool) -> Vec<(Receipt, Tick)> {
        let mut withdrawn = Vec::new();
        for Piped { end, length, tick, receipts } in &mut self.in_pipe {
            let has_unwanted = receipts
                .iter()
                .any(|receipt| receipt.action != Action::Close && is_unwanted(receipt));
            if has_unwanted && self.pipe.blank(*end, *length) {
                withdrawn.extend(receipts.drain(..).map(|receipt| (receipt, *tick)));
            }
        }
        withdrawn
    }

    pub fn has_content(&self, draft: &Draft) -> bool {
        !draft.waiting().is_empty() || self.pipe.waiting().is_some()
    }

    /// Whether the plan leaves nothing of the draft, and no fragments are on their way.
    pub fn plan_sends_all(&self, draft: &Draft) -> bool {
        draft.planned.len() == draft.waiting().len() && self.pipe.is_empty()
    }

    /// Plans the next packet's section, and returns whether there is one. Fragments go first, being
    /// of the entry that waited longest, but leave up to half the room to other entries. If `roomy`,
    /// an entry that does not fit never will, and goes into the pipe.
    pub fn plan(&mut self, draft: &mut Draft, room: Cost, roomy: bool) -> bool {
        let planned = self.plan_within(draft, room);
        if planned || !roomy || self.pipe.waiting().is_some() || draft.waiting().is_empty() {
            return planned;
        }
        self.move_to_pipe(draft);
        self.plan_within(draft, room)
    }

    fn plan_within(&mut self, draft: &mut Draft, room: Cost) -> bool {
        let mut for_piece = self.room_for_piece(draft, room);
        loop {
            self.planned_piece = self.pipe.plan(for_piece);
            let Some((_, cost)) = self.planned_piece else {
                return draft.plan(&self.history, room, false) && !draft.planned.is_empty();
            };
            if draft.plan(&self.history, room - cost, true) {
                return true;
            }
            for_piece = for_piece.min(cost) - Cost::bytes(1);
        }
    }

    /// What the most urgent entries leave of `room`, unless that is too little for any piece.
    fn room_for_piece(&mut self, draft: &mut Draft, room: Cost) -> Cost {
        self.planned_piece = None;
        let is_shared = self.pipe.waiting().is_some()
            && draft.plan(&self.history, Cost(room.0 / 2), true)
            && !draft.planned.is_empty();
        let left = is_shared.then(|| room - self.planned_cost(draft));
        left.filter(|&left| self.pipe.plan(left).is_some()).unwrap_or(room - PIECE_ANNOUNCEMENT)
    }

    fn move_to_pipe(&mut self, draft: &mut Draft) {
        let standing_alone = |entry: &Entry| {
            let action = if entry.action == Action::Close { Action::Close } else { Action::Open };
            Entry { action, slot: None, ..entry.clone() }
        };
        let mut entries: Vec<_> =
            draft.first_channel().iter().map(|drafted| standing_alone(&drafted.entry)).collect();
        self.ledger.updates += entries.iter().filter(|entry| entry.row.is_some()).count() as u64;
        draft.mark_sent(entries.len(), Carrier::Pipe);

        self.message.clear();
        fragment::write(&entries, draft.tick, &mut self.message);
        self.in_pipe.push_back(Piped {
            end: self.pipe.push(&self.message),
            length: self.message.len(),
            tick: draft.tick,
            receipts: entries.iter_mut().map(Entry::receipt).collect(),
        });
    }

    /// What the planned section costs.
    pub fn planned_cost(&self, draft: &Draft) -> Cost {
        draft.planned_cost
            + draft.addressing_cost
            + self.planned_piece.map_or(Cost::ZERO, |(_, cost)| cost)
    }

    pub fn write(&self, draft: &Draft, encoder: &mut RangeEncoder) {
        let contexts = &self.history.contexts;
        draft.addressing.iter().for_each(|token| token.write(contexts, encoder));
        for &at in &draft.planned {
            draft.tokens[draft.drafted[at].tokens.clone()]
                .iter()
                .for_each(|token| token.write(contexts, encoder));
        }
        if let Some((piece, _)) = self.planned_piece {
            self.pipe.write(piece, encoder);
        }
    }

    /// The planned section went out in packet `seq`.
    pub fn commit(&mut self, draft: &mut Draft, seq: Seq) {
        let Draft { drafted, planned, tokens, addressing, sightings, .. } = draft;
        sightings.clear();
        sightings.extend(addressing.iter().filter_map(Token::sighting));
        for teacher in self.history.teachers(seq, planned.len()) {
            let taught = &tokens[drafted[planned[teacher]].tokens.clone()];
            sightings.extend(taught.iter().filter_map(Token::sighting));
        }
        let receipts = planned.iter().map(|&at| {
            let drafted = &mut drafted[at];
            self.ledger.charge(&drafted.entry, &tokens[drafted.tokens.clone()]);
            drafted.entry.receipt()
        });
        self.in_flight.push(Source { seq, tick: draft.tick, is_piped: false }, receipts, sightings);
        self.ledger.addressing += draft.addressing_cost;
        self.assume(draft);
        draft.mark_sent(draft.planned.len(), Carrier::packet(seq));
        draft.planned.clear();

        if let Some((piece, cost)) = self.planned_piece.take() {
            self.pipe.commit(seq, piece);
            self.ledger.fragments += cost;
        }
    }

    /// Learns the fate of packet `seq`, and reports that of each entry which it decides.
    pub fn settle(
        &mut self,
        seq: Seq,
        fate: Fate,
        draft: &mut Draft,
        mut report: impl FnMut(&Receipt, Outcome),
    ) {
        let Some(sent) = self.in_flight.iter().next().filter(|sent| sent.source.seq == seq) else {
            return;
        };
        self.history.prefetch(sent);
        let Some(sent) = self.in_flight.pop() else { return };
        self.pipe.settle(seq, fate);
        self.ledger.gaps.note(sent.source.tick, fate);
        let outcome = Outcome { tick: sent.source.tick, carrier: Carrier::packet(seq), fate };
        let receipts = sent.receipts.inspect(|receipt| report(receipt, outcome));
        match fate {
            Fate::Received => {
                self.history.fold(sent.source, receipts, sent.sightings, &mut draft.motions)
            }
            Fate::Lost => {
                receipts.for_each(drop);
                self.history.retract(&mut draft.motions);
            }
        }

        // The receiver saw these completed by this same packet.
        while self.in_pipe.front().is_some_and(|piped| piped.end <= self.pipe.confirmed())
            && let Some(Piped { tick, receipts, .. }) = self.in_pipe.pop_front()
        {
            let outcome = Outcome { tick, carrier: Carrier::Pipe, fate };
            let receipts = receipts.into_iter().inspect(|receipt| report(receipt, outcome));
            let source = Source { seq, tick, is_piped: true };
            self.history.fold(source, receipts, std::iter::empty(), &mut draft.motions);
        }
    }
}
