use std::collections::BTreeMap;

use super::{USUAL_CAPACITY, WINDOW};
use crate::base::{PacketError, require};

/// Once this many segments wait behind a gap, a packet with another is refused, and so counts as lost.
const MAX_EARLY_SEGMENTS: usize = 4096;

/// Puts the segments of a [`StreamSender`](crate::StreamSender) back in order. They may overlap.
///
/// A segment is staged first and committed later, as a [`Section`](crate::Section) is, because a later
/// part of its packet may prove to be invalid.
///
/// ```
/// let mut receiver = tickwire_replication::StreamReceiver::default();
/// for (offset, segment) in [(3, b"lo!"), (0, b"hel"), (1, b"ell")] {
///     receiver.stage(offset, segment)?;
///     receiver.commit();
/// }
/// assert_eq!(receiver.ready(), b"hello!");
/// # Ok::<(), tickwire_replication::PacketError>(())
/// ```
#[derive(Debug, Default)]
pub struct StreamReceiver {
    /// The bytes that are ready, and then those that the staged segment would add to them.
    bytes: Vec<u8>,
    /// How many of `bytes` are ready.
    ready: usize,
    /// The offset in the stream of the first of `bytes`.
    consumed: u64,
    /// The segments behind a gap, by offset. They do not overlap.
    early: BTreeMap<u64, Vec<u8>>,
    /// The staged segment, if it lies behind a gap.
    staged_early: Option<(u64, Vec<u8>)>,
}

impl StreamReceiver {
    /// The bytes that have arrived in order, and are not [consumed](Self::consume). There is no limit:
    /// refuse packets while there are many.
    pub fn ready(&self) -> &[u8] {
        &self.bytes[..self.ready]
    }

    /// Forgets the first `count` of the bytes that are ready.
    pub fn consume(&mut self, count: usize) {
        let count = count.min(self.ready);
        if count > 0 {
            self.bytes.drain(..count);
            self.bytes.shrink_to(USUAL_CAPACITY);
            self.ready -= count;
            self.consumed += count as u64;
        }
    }

    /// The offset of the first byte that has not arrived.
    pub fn received(&self) -> u64 {
        self.consumed + self.ready as u64
    }

    /// Whether some bytes wait behind others that were lost.
    pub fn has_gap(&self) -> bool {
        !self.early.is_empty()
    }

    /// Sets a segment aside, in place of the one staged before. It is refused if it ends over 512 KiB
    /// past what was [received](Self::received), or would wait behind a gap with 4,096 others.
    pub fn stage(&mut self, offset: u64, segment: &[u8]) -> Result<(), PacketError> {
        self.abort();
        let end = offset.saturating_add(segment.len() as u64);
        require(end <= self.received() + WINDOW, "has a segment beyond the window")?;
        if offset > self.received() {
            let has_room = self.early.len() < MAX_EARLY_SEGMENTS;
            require(has_room, "has one segment too many behind a gap")?;
            self.staged_early = Some((offset, segment.to_vec()));
            return Ok(());
        }
        let early = self.early.iter().map(|(&offset, segment)| (offset, &segment[..]));
        for (offset, segment) in [(offset, segment)].into_iter().chain(early) {
            let staged_end = self.consumed + self.bytes.len() as u64;
            let Some(known) = staged_end.checked_sub(offset) else { break };
            self.bytes.extend_from_slice(&segment[known.min(segment.len() as u64) as usize..]);
        }
        Ok(())
    }

    /// Keeps the staged segment, if there is one.
    pub fn commit(&mut self) {
        self.ready = self.bytes.len();
        let received = self.received();
        while let Some(used) = self.early.first_entry().filter(|early| *early.key() < received) {
            used.remove();
        }
        if let Some((offset, segment)) = self.staged_early.take() {
            self.keep_early(offset, &segment);
        }
    }

    /// What will be [ready](Self::ready) once the staged segment is committed.
    pub(super) fn staged(&self) -> &[u8] {
        &self.bytes
    }

    pub(super) fn abort(&mut self) {
        self.bytes.truncate(self.ready);
        self.staged_early = None;
    }

    /// Stores only the parts that are new, so that the window bounds the memory.
    fn keep_early(&mut self, offset: u64, segment: &[u8]) {
        let mut end = offset + segment.len() as u64;
        while end > offset {
            let before = self.early.range(..end).next_back();
            let before = before.map_or(0..0, |(&start, bytes)| start..start + bytes.len() as u64);
            let start = before.end.max(offset);
            if start < end {
                let part = &segment[(start - offset) as usize..(end - offset) as usize];
                self.early.insert(start, part.to_vec());
            }
            end = before.start;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Commits a segment in which each byte is its offset.
    fn receive(receiver: &mut StreamReceiver, offset: u64, length: u64) -> Result<(), PacketError> {
        let segment: Vec<_> = (offset..offset + length).map(|offset| offset as u8).collect();
        receiver.stage(offset, &segment).map(|()| receiver.commit())
    }

    #[test]
    fn a_segment_must_end_within_the_window() {
        let receiver = &mut StreamReceiver::default();
        let beyond = Err(PacketError::Invalid("has a segment beyond the window"));
        assert_eq!(receive(receiver, WINDOW - 1, 2), beyond);
        assert_eq!(receiver.stage(u64::MAX, &[0; 2]), beyond);
        assert_eq!(receive(receiver, WINDOW - 2, 2), Ok(()));
    }

    #[test]
    fn bytes_that_come_twice_behind_a_gap_are_stored_once() {
        let receiver = &mut StreamReceiver::default();
        for (offset, length) in [(10, 5), (20, 2), (14, 2), (9, 2), (5, 20), (10, 5)] {
            receive(receiver, offset, length).unwrap();
        }
        assert_eq!(receiver.early.values().map(Vec::len).sum::<usize>(), 20);
        receive(receiver, 0, 12).unwrap();
        assert_eq!((receiver.ready(), receiver.has_gap()), (&Vec::from_iter(0..25)[..], false));
    }

    #[test]
    fn a_segment_that_is_not_committed_leaves_no_trace() {
        let receiver = &mut StreamReceiver::default();
        for offset in [0, 5] {
            receiver.stage(offset, &[9; 3]).unwrap();
            assert!(receiver.ready().is_empty());
        }
        receive(receiver, 0, 2).unwrap();
        assert_eq!((receiver.ready(), receiver.has_gap()), (&[0, 1][..], false));
    }

    #[test]
    fn only_so_many_segments_wait_behind_a_gap() {
        let receiver = &mut StreamReceiver::default();
        let kept = (1..WINDOW).take_while(|&offset| receive(receiver, offset, 1).is_ok()).count();
        assert_eq!(kept, MAX_EARLY_SEGMENTS);
    }
}
