//! The receiving half of the state stream.

use std::collections::VecDeque;

use tickwire_codec::range::RangeDecoder;

use super::{
    Action, Entry, Layouts, MAX_PACKET_LANES, WirePart, addressing,
    coder::Parser,
    fragment,
    history::History,
    row::{self, Row},
    transcript::{Spares, Transcript},
};
use crate::{
    PacketError, Tick,
    error::require,
    link::{PipeReceiver, Seq},
};

/// Follows the link's [`Reader`](crate::link::Reader) calls: `begin`, perhaps `stage`, and then
/// `commit` or `abort`.
#[derive(Debug)]
pub(crate) struct StateReceiver {
    history: History,
    /// Received, but not known by the sender to be.
    unconfirmed: VecDeque<Transcript>,
    /// How many of those are folded in. They stay so after an abort, since the packets that come
    /// out of order mostly share a confirmed point.
    folded: usize,
    staged: Transcript,
    staged_tick: Option<Tick>,
    newest_tick: Tick,
    spares: Spares,
    pipe: PipeReceiver,
    changes: Vec<u8>,
    /// The stream as it was before the packet at hand restarted it.
    replaced: Option<Box<Self>>,
}

impl StateReceiver {
    pub fn new(layouts: &Layouts) -> Self {
        Self {
            history: History::new(layouts),
            unconfirmed: VecDeque::new(),
            folded: 0,
            staged: Transcript::default(),
            staged_tick: None,
            newest_tick: Tick::default(),
            spares: Spares::default(),
            pipe: PipeReceiver::new(fragment::longest_message(&layouts.protocol)),
            changes: Vec::new(),
            replaced: None,
        }
    }

    /// Folds history exactly up to `confirmed`, and returns its digest.
    pub fn begin(&mut self, confirmed: Seq, restarts: bool) -> u64 {
        if restarts {
            let fresh = Self::new(&self.history.layouts);
            self.replaced = Some(Box::new(std::mem::replace(self, fresh)));
        }
        let count = self.unconfirmed.partition_point(|transcript| transcript.seq < confirmed);
        if count < self.folded {
            self.history.undo();
            self.folded = 0;
        }
        if self.folded == 0 {
            self.history.checkpoint();
        }
        self.unconfirmed
            .range(self.folded..count)
            .for_each(|transcript| self.history.fold(transcript));
        self.folded = count;
        self.history.refresh();
        self.history.digest()
    }

    /// Whether the packet at hand starts history again.
    pub fn is_restarting(&self) -> bool {
        self.replaced.is_some()
    }

    pub fn stage(
        &mut self,
        seq: Seq,
        tick: Tick,
        decoder: &mut RangeDecoder,
    ) -> Result<(), PacketError> {
        require(tick >= self.newest_tick, "goes back in time")?;
        (self.staged.seq, self.staged_tick) = (seq, Some(tick));
        let mut parser = Parser {
            contexts: &self.history.contexts,
            decoder,
            sightings: &mut self.staged.sightings,
        };
        let has_piece =
            addressing::read(&self.history, tick, &mut self.staged.entries, &mut parser)?;
        let mut weight = self.staged.entries.len();
        for at in 0..self.staged.entries.len() {
            weight += self.stage_row(at, decoder)?;
            require(weight <= MAX_PACKET_LANES, "has too many values")?;
        }
        if has_piece {
            self.pipe.stage(decoder)?;
            for message in self.pipe.messages() {
                fragment::read(&self.history, tick, message, &mut self.staged)?;
            }
        }
        Ok(())
    }

    /// Returns the row's weight in lanes.
    #[inline]
    fn stage_row(&mut self, at: usize, decoder: &mut RangeDecoder) -> Result<usize, PacketError> {
        let Entry { action, kind, slot, tick, .. } = self.staged.entries[at];
        if action == Action::Close {
            return Ok(0);
        }
        let (history, staged) = (&mut self.history, &mut self.staged);
        let layout = history.layouts.of(kind);
        let contexts =
            history.contexts.of_type(kind, layout.codes.len() + layout.schema.part_count());
        let lanes = staged.push_row(layout.schema.blank());
        let parts = staged.push_parts(std::iter::repeat_n(None, layout.schema.part_count()));
        (staged.entries[at].lanes, staged.entries[at].parts) = (lanes.clone(), parts.clone());

        let coder =
            &mut Parser { contexts: &history.contexts, decoder, sightings: &mut staged.sightings };
        let shift = row::code_shift(coder, slot.and_then(|slot| history.track(slot).shift), None)?;
        staged.entries[at].shift = staged.entries[at].shift.or(shift);
        let (values, misses) =
            (&mut staged.values[lanes.clone()], &mut staged.misses[lanes.clone()]);
        let (mut row, baseline) = (
            Row { coder, contexts, values, misses },
            slot.map(|slot| history.baseline(slot, tick, shift)),
        );
        row.code(layout, baseline)?;
        row::check(layout, row.values)?;
        let agreed = baseline.map_or(&[][..], |baseline| baseline.parts);
        Ok(lanes.len() + row.code_parts(&mut staged.parts[parts], agreed, &mut self.changes)?)
    }

    /// The most channels that were ever agreed at once.
    pub fn slot_count(&self) -> usize {
        self.history.slot_count()
    }

    /// The staged entries, each with its lanes and its parts.
    pub fn staged(&self) -> impl Iterator<Item = (&Entry, &[i64], &[WirePart])> + Clone {
        self.staged
            .entries
            .iter()
            .map(|entry| (entry, self.staged.row(entry), self.staged.parts_of(entry)))
    }

    pub fn commit(&mut self) {
        self.replaced = None;
        self.pipe.commit();
        self.unconfirmed
            .drain(..std::mem::take(&mut self.folded))
            .for_each(|transcript| self.spares.put(transcript));
        if let Some(tick) = self.staged_tick.take() {
            self.newest_tick = tick;
            self.unconfirmed.push_back(std::mem::replace(&mut self.staged, self.spares.take()));
        }
    }

    pub fn abort(&mut self) {
        if let Some(replaced) = self.replaced.take() {
            *self = *replaced;
            return;
        }
        self.pipe.abort();
        self.staged.clear();
        self.staged_tick = None;
    }
}
