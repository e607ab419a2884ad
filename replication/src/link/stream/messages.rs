//! Messages of any length on a reliable stream, each after its length as a varint.
//!
//! A packet carries at most one segment of a stream: the low bits of its offset, its length, and its
//! bytes. A byte goes again only once its packet is lost, so no segment starts before the first byte
//! that the receiver lacks.

use std::ops::Range;

use integer_encoding::VarInt;
use smallvec::SmallVec;

use super::{WINDOW, receiver::StreamReceiver, sender::StreamSender};
use crate::{
    base::{PacketError, PacketNumber, limits::MAX_PACKET_SIZE, require, write_varint},
    entropy::{Cost, RangeDecoder, SymbolSink},
    link::acks::Delivery,
};

/// The bits that say how many bits of the offset follow. They cover any distance within the window.
const WIDTH_BITS: u32 = 5;

/// The most bytes in a varint.
const MAX_LENGTH_BYTES: usize = 10;

#[derive(Debug, Default)]
pub(crate) struct MessageSender {
    /// What the segments sent so far have cost.
    pub spent: Cost,
    stream: StreamSender,
    /// The segment for the next packet, and its cost.
    planned: Option<(Range<u64>, Cost)>,
}

impl MessageSender {
    /// Queues the message that is `head` and then `body`, and returns the offset at which it ends.
    pub fn push_message(&mut self, head: &[u8], body: &[u8]) -> u64 {
        let mut start = SmallVec::<[u8; 64]>::new();
        write_varint(&mut start, head.len() + body.len());
        start.extend_from_slice(head);
        self.stream.push(&start);
        self.stream.push(body);
        self.stream.end()
    }

    /// Sends zeros for what has not left of the message of `length` bytes that ends at `end`. Returns
    /// false if all of it has left.
    pub fn cancel_message(&mut self, end: u64, length: usize) -> bool {
        let has_unsent = self.stream.sent() < end;
        if has_unsent {
            self.stream.zero_unsent(end - length as u64..end);
        }
        has_unsent
    }

    /// The offset up to which everything has arrived.
    pub fn acked(&self) -> u64 {
        self.stream.acked()
    }

    /// The bytes from the first that is not known to have arrived.
    pub fn unacked_len(&self) -> usize {
        (self.stream.end() - self.stream.acked()) as usize
    }

    /// Whether everything has arrived.
    pub fn is_delivered(&self) -> bool {
        self.unacked_len() == 0
    }

    /// The bytes that wait to be sent, or to be sent again.
    pub fn backlog(&self) -> usize {
        self.stream.backlog() as usize
    }

    /// Whether there is a segment to send.
    #[inline]
    pub fn has_content(&self) -> bool {
        self.next_segment().is_some()
    }

    /// Chooses the longest segment that fits in `room` for the next packet, and returns its cost.
    pub fn plan(&mut self, room: Cost) -> Option<Cost> {
        self.planned = self.next_segment().and_then(|due| {
            let within = |room: Cost| {
                let end = due.end.min(due.start + room.whole_bytes() as u64);
                (due.start < end).then_some(due.start..end)
            };
            let header = |segment: &Range<u64>| Cost::of(|cost| self.write_header(segment, cost));
            let segment = within(room - header(&within(room)?))?;
            let cost = header(&segment) + Cost::bytes((segment.end - segment.start) as usize);
            Some((segment, cost))
        });
        self.planned_cost()
    }

    pub fn planned_cost(&self) -> Option<Cost> {
        self.planned.as_ref().map(|&(_, cost)| cost)
    }

    /// Writes the planned segment, if there is one.
    pub fn write(&self, sink: &mut impl SymbolSink) {
        if let Some((segment, _)) = &self.planned {
            self.write_header(segment, sink);
            self.stream.bytes(segment.clone()).for_each(|byte| sink.bits(byte.into(), 8));
        }
    }

    /// The planned segment, if there is one, has left in packet `number`.
    pub fn on_sent(&mut self, number: PacketNumber) {
        if let Some((segment, cost)) = self.planned.take() {
            self.stream.on_sent(number, segment);
            self.spent += cost;
        }
    }

    pub fn on_ack(&mut self, number: PacketNumber, delivery: Delivery) {
        self.stream.on_ack(number, delivery == Delivery::Received);
    }

    /// Most streams are empty in most ticks, which the first test finds out quickly.
    #[inline]
    fn next_segment(&self) -> Option<Range<u64>> {
        if self.is_delivered() { None } else { self.stream.due(1, WINDOW).next() }
    }

    /// The receiver has at least what is acknowledged, so the bits that span the distance from there
    /// are enough to give the offset.
    fn write_header(&self, segment: &Range<u64>, sink: &mut impl SymbolSink) {
        let width = u64::BITS - (segment.start - self.acked()).leading_zeros();
        sink.bits(width.into(), WIDTH_BITS);
        sink.bits(segment.start, width);
        sink.small(segment.end - segment.start - 1);
    }
}

/// Stages a segment first, so that the messages that it completes can be checked before it is kept.
#[derive(Debug)]
pub(crate) struct MessageReceiver {
    stream: StreamReceiver,
    max_message: usize,
    /// How many of the stream's staged bytes are whole messages.
    whole: usize,
}

impl MessageReceiver {
    pub fn new(max_message: usize) -> Self {
        Self { stream: StreamReceiver::default(), max_message, whole: 0 }
    }

    /// How many bytes have arrived without a gap.
    pub fn bytes_received(&self) -> u64 {
        self.stream.received()
    }

    pub fn stage(&mut self, decoder: &mut RangeDecoder) -> Result<(), PacketError> {
        let (width, received) = (decoder.bits(WIDTH_BITS)? as u32, self.stream.received());
        let ahead = decoder.bits(width)?.wrapping_sub(received) & ((1 << width) - 1);
        let last = decoder.small()?;
        require(last < MAX_PACKET_SIZE as u64, "has a segment that is longer than a packet")?;
        let mut segment = SmallVec::<[u8; 2048]>::new();
        for _ in 0..=last {
            segment.push(decoder.bits(8)? as u8);
        }
        self.stream.stage(received + ahead, &segment)?;

        let bytes = self.stream.staged();
        while let Some((length, rest)) = split_length(&bytes[self.whole..]) {
            let is_allowed = length <= self.max_message as u64;
            require(is_allowed, "starts a message that is longer than its limit")?;
            if length > rest.len() as u64 {
                return Ok(());
            }
            self.whole = bytes.len() - rest.len() + length as usize;
        }
        require(bytes.len() - self.whole < MAX_LENGTH_BYTES, "has a message without a length")
    }

    /// The messages that the staged segment completes.
    pub fn messages(&self) -> impl Iterator<Item = &[u8]> {
        let mut whole = &self.stream.staged()[..self.whole];
        std::iter::from_fn(move || {
            let length;
            (length, whole) = split_length(whole)?;
            whole.split_off(..length as usize)
        })
    }

    /// Keeps the staged segment, and forgets the messages that it completed.
    pub fn commit(&mut self) {
        self.stream.commit();
        self.stream.consume(std::mem::take(&mut self.whole));
    }

    pub fn abort(&mut self) {
        self.stream.abort();
        self.whole = 0;
    }
}

fn split_length(bytes: &[u8]) -> Option<(u64, &[u8])> {
    u64::decode_var(bytes).map(|(length, used)| (length, &bytes[used..]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::entropy::RangeEncoder;

    #[test]
    fn a_segment_is_no_longer_than_a_packet() {
        let stage = |length: usize| {
            let mut encoder = RangeEncoder::default();
            encoder.bits(0, WIDTH_BITS);
            encoder.small(length as u64 - 1);
            (0..length).for_each(|_| encoder.bits(1, 8));
            MessageReceiver::new(10).stage(&mut RangeDecoder::new(encoder.finish()))
        };
        let too_long = PacketError::Invalid("has a segment that is longer than a packet");
        assert_eq!([stage(MAX_PACKET_SIZE), stage(MAX_PACKET_SIZE + 1)], [Ok(()), Err(too_long)]);
    }
}
