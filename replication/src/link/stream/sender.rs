use std::{collections::VecDeque, ops::Range};

use rangemap::RangeMap;
use smallvec::SmallVec;

use super::{USUAL_CAPACITY, WINDOW};
use crate::base::PacketNumber;

/// The sending half of a reliable, ordered stream of bytes, for a [`Section`](crate::Section) to send.
///
/// It keeps each byte until a packet with it has arrived, and says which bytes are due. The section
/// writes a *segment* of those, with its offset and length, in a format of its own. At the other end
/// it gives that to a [`StreamReceiver`](crate::StreamReceiver). Offsets count from the first byte pushed.
///
/// ```
/// use std::ops::Range;
/// use tickwire_replication::{PacketNumber, StreamSender};
///
/// fn send(sender: &mut StreamSender, packet: PacketNumber) -> Option<(Range<u64>, Vec<u8>)> {
///     let segment = sender.due(1, 1000).next()?;
///     sender.on_sent(packet, segment.clone());
///     Some((segment.clone(), sender.bytes(segment).collect()))
/// }
///
/// let (mut sender, packet) = (StreamSender::default(), PacketNumber::default());
/// sender.push(b"hello");
/// assert_eq!(send(&mut sender, packet), Some((0..5, b"hello".to_vec())));
/// assert_eq!(sender.due(1, 1000).next(), None);
///
/// sender.on_ack(packet, false);
/// assert_eq!(sender.due(1, 1000).next(), Some(0..5));
/// ```
#[derive(Debug, Default)]
pub struct StreamSender {
    /// The stream from `acked` on.
    bytes: VecDeque<u8>,
    acked: u64,
    sent: u64,
    /// For each byte that is not acknowledged, how many packets in flight have it.
    copies: RangeMap<u64, u32>,
    in_flight: VecDeque<(PacketNumber, Range<u64>)>,
}

impl StreamSender {
    /// Appends to the stream. There is no limit: hold back while [`acked`](Self::acked) is far behind.
    pub fn push(&mut self, bytes: &[u8]) {
        self.copies.insert(self.end()..self.end() + bytes.len() as u64, 0);
        self.bytes.extend(bytes);
    }

    /// The offset of the first byte that is not known to have arrived.
    pub fn acked(&self) -> u64 {
        self.acked
    }

    /// The offset after the last byte that was ever sent.
    pub fn sent(&self) -> u64 {
        self.sent
    }

    /// The offset after the last byte pushed.
    pub fn end(&self) -> u64 {
        self.acked + self.bytes.len() as u64
    }

    /// The ranges, in order, that have not arrived and are in fewer than `copies` packets in flight.
    /// With one copy, a byte is due again only once its packet is lost. More copies hide loss.
    ///
    /// They end within `window` bytes of [`acked`](Self::acked), and within 512 KiB.
    pub fn due(&self, copies: u32, window: u64) -> impl Iterator<Item = Range<u64>> {
        let limit = self.acked + window.min(WINDOW);
        self.copies
            .iter()
            .take_while(move |(range, _)| range.start < limit)
            .filter(move |&(_, &in_flight)| in_flight < copies)
            .map(move |(range, _)| range.start..range.end.min(limit))
    }

    /// The bytes of a segment, as far as it lies between [`acked`](Self::acked) and [`end`](Self::end).
    pub fn bytes(&self, segment: Range<u64>) -> impl Iterator<Item = u8> {
        let index = |offset: u64| (offset.clamp(self.acked, self.end()) - self.acked) as usize;
        self.bytes.range(index(segment.start)..index(segment.end.max(segment.start))).copied()
    }

    /// The segment has left in `packet`. A packet carries at most one.
    pub fn on_sent(&mut self, packet: PacketNumber, segment: Range<u64>) {
        self.change_copies(&segment, 1);
        self.sent = self.sent.max(segment.end.min(self.end()));
        self.in_flight.push_back((packet, segment));
    }

    /// Takes the news that a packet has arrived or is lost, in the order sent. A packet without a
    /// segment is ignored.
    pub fn on_ack(&mut self, packet: PacketNumber, has_arrived: bool) {
        if self.in_flight.front().is_none_or(|(oldest, _)| *oldest != packet) {
            return;
        }
        let Some((_, segment)) = self.in_flight.pop_front() else { return };
        if !has_arrived {
            return self.change_copies(&segment, -1);
        }
        self.copies.remove(segment);
        let acked = self.copies.first_range_value().map_or(self.end(), |(range, _)| range.start);
        self.bytes.drain(..(acked - self.acked) as usize);
        self.acked = acked;
        if self.bytes.is_empty() {
            self.bytes.shrink_to(USUAL_CAPACITY);
        }
    }

    /// The number of bytes that are in no packet in flight, and have not arrived.
    pub(super) fn backlog(&self) -> u64 {
        let waiting = self.copies.iter().filter(|&(_, &in_flight)| in_flight == 0);
        waiting.map(|(range, _)| range.end - range.start).sum()
    }

    /// Overwrites with zeros the bytes of `range` that were never sent. It must have some.
    pub(super) fn zero_unsent(&mut self, range: Range<u64>) {
        let (start, end) = (range.start.max(self.sent) - self.acked, range.end - self.acked);
        self.bytes.range_mut(start as usize..end as usize).for_each(|byte| *byte = 0);
    }

    fn change_copies(&mut self, segment: &Range<u64>, change: i32) {
        let changed: SmallVec<[_; 16]> = (self.copies.overlapping(segment))
            .map(|(range, copies)| {
                let overlap = range.start.max(segment.start)..range.end.min(segment.end);
                (overlap, copies.saturating_add_signed(change))
            })
            .collect();
        self.copies.extend(changed);
    }
}
