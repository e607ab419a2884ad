//! The sending half of the state stream.

use std::collections::VecDeque;

use tickwire_codec::range::RangeEncoder;

use super::{
    Action, Carrier, Draft, Entry, Layouts, Outgoing, fragment,
    history::History,
    transcript::{Spares, Transcript},
};
use crate::{
    Tick,
    link::{Cost, Fate, Piece, PipeSender, Seq},
};

/// What is set aside beside a piece for the symbol that announces it.
const PIECE_ANNOUNCEMENT: Cost = Cost::bits(4);

/// Where the stream's bits went.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ledger {
    /// By type, and then by lane and part; empty for a type that was never sent.
    pub lanes: Vec<Vec<Cost>>,
    pub addressing: Cost,
    pub fragments: Cost,
    pub updates: u64,
}

#[derive(Debug)]
pub(crate) struct StateSender {
    pub ledger: Ledger,
    history: History,
    in_flight: VecDeque<Transcript>,
    spares: Spares,
    pipe: PipeSender,
    /// The entries in the pipe, each lot with where its message ends and how long it is.
    in_pipe: VecDeque<(u64, usize, Transcript)>,
    planned_piece: Option<(Piece, Cost)>,
    message: Vec<u8>,
}

impl StateSender {
    pub fn new(layouts: &Layouts) -> Self {
        Self {
            ledger: Ledger {
                lanes: vec![Vec::new(); layouts.protocol.schemas().len()],
                ..Ledger::default()
            },
            history: History::new(layouts),
            in_flight: VecDeque::new(),
            spares: Spares::default(),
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
    pub fn begin(&mut self, draft: &mut Draft, tick: Tick) {
        self.history.refresh();
        draft.begin(tick);
    }

    #[inline]
    pub fn add(&mut self, draft: &mut Draft, outgoing: &Outgoing) {
        draft.add(&mut self.history, outgoing);
    }

    /// Takes back the fragments, not yet sent whole, of rows that `is_unwanted`. Returns their
    /// entries, which are as good as lost.
    pub fn withdraw(&mut self, is_unwanted: impl Fn(&Entry) -> bool) -> Vec<Entry> {
        let mut withdrawn = Vec::new();
        for (end, length, transcript) in &mut self.in_pipe {
            let has_unwanted = transcript
                .entries
                .iter()
                .any(|entry| entry.action != Action::Close && is_unwanted(entry));
            if has_unwanted && self.pipe.blank(*end, *length) {
                withdrawn.append(&mut transcript.entries);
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
        let mut transcript = self.spares.take();
        for entry in draft.first_channel().iter().map(|drafted| &drafted.entry) {
            let action = if entry.action == Action::Close { Action::Close } else { Action::Open };
            transcript.copy_entry(&draft.rows, &Entry { action, slot: None, ..entry.clone() });
            self.ledger.updates += u64::from(action == Action::Open);
        }
        draft.mark_sent(transcript.entries.len(), Carrier::Pipe);

        self.message.clear();
        fragment::write(&transcript, draft.tick, &mut self.message);
        self.in_pipe.push_back((self.pipe.push(&self.message), self.message.len(), transcript));
    }

    /// What the planned section costs.
    pub fn planned_cost(&self, draft: &Draft) -> Cost {
        let rows: Cost = draft.planned.iter().map(|&at| draft.drafted[at].cost).sum();
        rows + draft.addressing_cost + self.planned_piece.map_or(Cost::ZERO, |(_, cost)| cost)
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
        let mut transcript = Transcript { seq, ..self.spares.take() };
        transcript.sightings.extend(draft.addressing.iter().filter_map(|token| token.sighting()));
        for drafted in draft.planned.iter().map(|&at| &draft.drafted[at]) {
            transcript.copy_entry(&draft.rows, &drafted.entry);
            transcript.sightings.extend(
                draft.tokens[drafted.tokens.clone()].iter().filter_map(|token| token.sighting()),
            );
            self.ledger.charge(&drafted.entry, &draft.lane_costs[drafted.lane_costs.clone()]);
        }
        self.ledger.addressing += draft.addressing_cost;
        self.in_flight.push_back(transcript);
        draft.mark_sent(draft.planned.len(), Carrier::Packet(seq));
        draft.planned.clear();

        if let Some((piece, cost)) = self.planned_piece.take() {
            self.pipe.commit(seq, piece);
            self.ledger.fragments += cost;
        }
    }

    /// Learns the fate of packet `seq`, and reports that of each entry which it decides.
    pub fn settle(&mut self, seq: Seq, fate: Fate, mut report: impl FnMut(&Entry, Carrier, Fate)) {
        if self.in_flight.front().is_none_or(|oldest| oldest.seq != seq) {
            return;
        }
        self.pipe.settle(seq, fate);
        let mut next =
            self.in_flight.pop_front().map(|transcript| (transcript, Carrier::Packet(seq)));
        while let Some((transcript, carrier)) = next {
            if fate == Fate::Received {
                self.history.fold(&transcript);
            }
            transcript.entries.iter().for_each(|entry| report(entry, carrier, fate));
            self.spares.put(transcript);

            // The receiver saw these completed by this same packet.
            let arrived =
                self.in_pipe.front().is_some_and(|&(end, ..)| end <= self.pipe.confirmed());
            next = arrived
                .then(|| self.in_pipe.pop_front())
                .flatten()
                .map(|(.., transcript)| (transcript, Carrier::Pipe));
        }
    }
}

impl Ledger {
    #[inline]
    fn charge(&mut self, entry: &Entry, lane_costs: &[u32]) {
        if entry.action == Action::Close {
            return;
        }
        let totals = &mut self.lanes[entry.kind.get()];
        totals.resize(lane_costs.len(), Cost::ZERO);
        totals.iter_mut().zip(lane_costs).for_each(|(total, &cost)| *total += Cost(cost.into()));
        self.updates += 1;
    }
}
