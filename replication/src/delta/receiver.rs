//! The receiving half of the state stream.

use tickwire_codec::range::RangeDecoder;

use super::{
    Action, Entry, Layouts, MAX_PACKET_LANES, SnapshotPool, addressing,
    coder::Parser,
    contexts::{Context, Sighting},
    fragment,
    history::History,
    row::{self, Buffers, Reference},
    sharing::Motions,
    transcript::{Source, Transcripts},
};
use crate::{
    PacketError, Tick,
    error::require,
    link::{Header, PipeReceiver, Seq},
};

/// Follows the link's [`Reader`](crate::link::Reader) calls: `begin`, perhaps `stage`, and then
/// `commit` or `abort`.
#[derive(Debug)]
pub(crate) struct StateReceiver {
    history: History,
    /// Received, but not known by the sender to be.
    unconfirmed: Transcripts,
    /// How many of those are folded in. They stay so after an abort, since the packets that come
    /// out of order mostly share a confirmed point.
    folded: usize,
    /// The packet at hand, and how many of the entries are its own. The rest came in fragments.
    source: Option<(Source, usize)>,
    entries: Vec<Entry>,
    sightings: Vec<Sighting>,
    newest_tick: Tick,
    pipe: PipeReceiver,
    snapshots: SnapshotPool,
    motions: Motions,
    buffers: Buffers,
    /// The stream as it was before the packet at hand restarted it.
    replaced: Option<Box<Self>>,
}

impl StateReceiver {
    pub fn new(layouts: &Layouts) -> Self {
        Self {
            history: History::new(layouts),
            unconfirmed: Transcripts::default(),
            folded: 0,
            source: None,
            entries: Vec::new(),
            sightings: Vec::new(),
            newest_tick: Tick::default(),
            pipe: PipeReceiver::new(fragment::longest_message(&layouts.protocol)),
            snapshots: SnapshotPool::default(),
            motions: Motions::default(),
            buffers: Buffers::default(),
            replaced: None,
        }
    }

    /// Folds history exactly up to `confirmed`, and returns its digest.
    pub fn begin(&mut self, confirmed: Seq, restarts: bool) -> u64 {
        if restarts {
            let fresh = Self::new(&self.history.layouts);
            self.replaced = Some(Box::new(std::mem::replace(self, fresh)));
        }
        let count = self.unconfirmed.count_before(confirmed);
        if count < self.folded {
            self.history.undo(&mut self.motions);
            self.folded = 0;
        }
        if self.folded == 0 {
            self.history.checkpoint(&mut self.motions);
        }
        for transcript in self.unconfirmed.iter().take(count).skip(self.folded) {
            let (receipts, sightings) =
                (transcript.receipts.cloned(), transcript.sightings.copied());
            self.history.fold(transcript.source, receipts, sightings, &mut self.motions);
        }
        self.folded = count;
        self.history.refresh();
        self.history.digest()
    }

    /// Whether the packet at hand starts history again.
    pub fn is_restarting(&self) -> bool {
        self.replaced.is_some()
    }

    /// If the packet is optimistic, all those since its confirmed point have been committed.
    pub fn stage(
        &mut self,
        header: &Header,
        decoder: &mut RangeDecoder,
    ) -> Result<(), PacketError> {
        let (seq, tick) = (header.seq, header.tick.unwrap_or_default());
        require(tick >= self.newest_tick, "goes back in time")?;
        match header.is_optimistic {
            true => self.history.assume(&self.unconfirmed, self.folded, &mut self.motions),
            false => self.history.assume_nothing(),
        }
        let mut parser = Parser {
            contexts: &self.history.contexts,
            first: Context::default(),
            decoder,
            sightings: &mut self.sightings,
        };
        let has_piece = addressing::read(&self.history, tick, &mut self.entries, &mut parser)?;
        let count = self.entries.len();
        self.source = Some((Source { seq, tick, is_piped: false }, count));

        let (mut weight, mut teachers) = (count, self.history.teachers(seq, count).peekable());
        for at in 0..count {
            let sighted = self.sightings.len();
            weight += self.stage_row(at, decoder)?;
            require(weight <= MAX_PACKET_LANES, "has too many values")?;
            if teachers.next_if_eq(&at).is_none() {
                self.sightings.truncate(sighted);
            }
        }
        if has_piece {
            self.pipe.stage(decoder)?;
            for message in self.pipe.messages() {
                fragment::read(&self.history, tick, message, &mut self.entries)?;
            }
        }
        Ok(())
    }

    /// Returns the row's weight in lanes.
    #[inline]
    fn stage_row(&mut self, at: usize, decoder: &mut RangeDecoder) -> Result<usize, PacketError> {
        let (history, entry) = (&mut self.history, &mut self.entries[at]);
        if entry.action == Action::Close {
            return Ok(0);
        }
        let layout = history.layouts.of(entry.kind);
        let first = history.contexts.of_type(entry.kind, layout.width());
        let coder = &mut Parser {
            contexts: &history.contexts,
            first,
            decoder,
            sightings: &mut self.sightings,
        };
        let track = history.track_before(entry);
        if entry.action == Action::Update {
            entry.shift = row::code_shift(coder, track.and_then(|track| track.shift()), None)?;
        }
        let reference = match track {
            Some(track) => Reference::Baseline(track.baseline(entry.tick, entry.shift)),
            None => Reference::Fresh(history.last_opening(entry.kind)),
        };
        let mut row = self.buffers.blank(coder, layout);
        let weight = row.code(layout, reference)?;
        row::check(layout, row.values)?;
        entry.row = Some(self.snapshots.make(entry.kind, row.values, row.parts));
        Ok(weight)
    }

    /// The most channels that were ever agreed at once.
    pub fn slot_count(&self) -> usize {
        self.history.slot_count()
    }

    pub fn staged(&self) -> &[Entry] {
        &self.entries
    }

    pub fn commit(&mut self) {
        self.replaced = None;
        self.pipe.commit();
        (0..std::mem::take(&mut self.folded)).for_each(|_| drop(self.unconfirmed.pop()));
        if let Some((source, count)) = self.source {
            self.newest_tick = source.tick;
            let (own, piped) = self.entries.split_at_mut(count);
            self.unconfirmed.push(source, own.iter_mut().map(Entry::receipt), &self.sightings);
            for message in piped.chunk_by_mut(|a, b| a.tick == b.tick) {
                let source = Source { tick: message[0].tick, is_piped: true, ..source };
                self.unconfirmed.push(source, message.iter_mut().map(Entry::receipt), &[]);
            }
        }
        self.clear();
    }

    pub fn abort(&mut self) {
        if let Some(replaced) = self.replaced.take() {
            *self = *replaced;
            return;
        }
        self.pipe.abort();
        self.clear();
    }

    fn clear(&mut self) {
        self.source = None;
        self.entries.clear();
        self.sightings.clear();
    }
}
