//! Optimistic baselines: the tracks as they will be if every unconfirmed packet has arrived.
//!
//! They depend on agreed history and those packets alone, so the two ends may work them out at
//! different times, or again. Entries in fragments are left out, as the sender cannot know which
//! packet will complete them. Slots, the list of recent channels and the odds stay the agreed ones.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use tickwire_codec::NetId;

use super::History;
use crate::{
    Tick,
    delta::{sharing::Motions, track::Track, transcript::Transcripts},
    link::Seq,
};

#[derive(Debug, Default)]
pub(super) struct Assumed {
    /// Whether the packet at hand is coded against them.
    is_used: bool,
    /// Each with the last packet that changed it. Nothing stands for a closed channel.
    tracks: HashMap<NetId, (Seq, Option<Track>)>,
    newest: Tick,
    /// The first packet that has not been taken in.
    next: Seq,
}

impl Assumed {
    /// Nothing if the agreed track applies.
    #[inline]
    pub fn track(&self, id: NetId) -> Option<Option<&Track>> {
        self.is_used.then(|| self.tracks.get(&id)).flatten().map(|(_, track)| track.as_ref())
    }

    #[inline]
    pub fn newest(&self) -> Tick {
        if self.is_used { self.newest } else { Tick::default() }
    }

    /// An entry of packet `seq` is being folded.
    #[inline]
    pub fn confirm(&mut self, id: NetId, seq: Seq, motions: &mut Motions) {
        if !self.tracks.is_empty()
            && let Entry::Occupied(entry) = self.tracks.entry(id)
            && entry.get().0 <= seq
        {
            motions.release(entry.remove().1.and_then(|track| track.motion));
        }
    }

    pub fn clear(&mut self, motions: &mut Motions) {
        if !self.tracks.is_empty() {
            let tracks = self.tracks.drain().filter_map(|(_, (_, track))| track);
            tracks.for_each(|track| motions.release(track.motion));
        }
        (self.newest, self.next) = Default::default();
    }
}

impl History {
    /// The next packet is coded against agreed history alone.
    pub fn assume_nothing(&mut self) {
        self.assumed.is_used = false;
    }

    /// It is also coded against the `unconfirmed` packets, after the first `folded` of them.
    pub fn assume(&mut self, unconfirmed: &Transcripts, folded: usize, motions: &mut Motions) {
        let Self { assumed, slots, layouts, .. } = self;
        assumed.is_used = true;
        for transcript in unconfirmed.iter().skip(folded) {
            let source = transcript.source;
            if source.is_piped || source.seq < assumed.next {
                continue;
            }
            for receipt in transcript.receipts.cloned() {
                let agreed = || slots.get(slots.find(receipt.id, receipt.slot)?).cloned();
                let (seq, known) =
                    assumed.tracks.entry(receipt.id).or_insert_with(|| (source.seq, agreed()));
                let ending = match known {
                    Some(track) => track.extend(receipt, source.tick, layouts, motions).err(),
                    None => Some(receipt),
                };
                if let Some(receipt) = ending {
                    *known = Track::start(receipt, source.tick);
                }
                (*seq, assumed.newest) = (source.seq, assumed.newest.max(source.tick));
            }
            assumed.next = Seq(source.seq.0 + 1);
        }
    }

    /// A packet that may have been assumed was lost.
    pub fn retract(&mut self, motions: &mut Motions) {
        self.assumed.clear(motions);
    }
}
