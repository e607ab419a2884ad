use std::collections::VecDeque;

use super::{SPAN, Segment, WIDTH_BITS};
use crate::{
    base::{PacketNumber, write_varint},
    entropy::{Cost, SymbolSink},
    link::endpoint::Delivery,
};

#[derive(Debug, Default)]
pub(crate) struct StreamSender {
    /// The stream from `confirmed` on.
    bytes: VecDeque<u8>,
    /// Everything before this has arrived.
    confirmed: u64,
    /// Everything before this has been sent at least once.
    sent: u64,
    in_flight: VecDeque<(PacketNumber, Segment)>,
    /// In the order of the stream.
    lost: VecDeque<Segment>,
}

impl StreamSender {
    /// Queues a message, and returns where in the stream it ends.
    pub fn push_message(&mut self, head: &[u8], body: &[u8]) -> u64 {
        write_varint(&mut self.bytes, head.len() + body.len());
        self.bytes.extend(head);
        self.bytes.extend(body);
        self.end()
    }

    /// Turns to zeros what has not left of the message of `length` bytes that ends at `end`. Returns
    /// false if all of it has.
    pub fn cancel_message(&mut self, end: u64, length: usize) -> bool {
        let has_unsent = self.sent < end;
        if has_unsent {
            let start = self.sent.max(end - length as u64) - self.confirmed;
            self.bytes
                .range_mut(start as usize..(end - self.confirmed) as usize)
                .for_each(|byte| *byte = 0);
        }
        has_unsent
    }

    /// Where the part of the stream that has arrived whole ends.
    pub fn acked(&self) -> u64 {
        self.confirmed
    }

    pub fn unacked_len(&self) -> usize {
        self.bytes.len()
    }

    /// Whether everything has arrived.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The bytes that wait to be sent, or to be sent again.
    pub fn backlog(&self) -> usize {
        (self.end() - self.sent + self.lost.iter().map(|piece| piece.len()).sum::<u64>()) as usize
    }

    /// The next range to send, however long.
    pub fn next_segment(&self) -> Option<Segment> {
        let fresh = Segment { start: self.sent, end: self.end().min(self.confirmed + SPAN) };
        self.lost.front().copied().or((fresh.start < fresh.end).then_some(fresh))
    }

    /// As much of the next range as fits in `room`, and what it costs.
    pub fn plan(&self, room: Cost) -> Option<(Segment, Cost)> {
        let within = |piece: Segment, room: Cost| Segment {
            end: piece.end.min(piece.start + room.whole_bytes() as u64),
            ..piece
        };
        let frame = |piece| Cost::of(|meter| self.write_frame(piece, meter));
        let longest = Some(within(self.next_segment()?, room)).filter(|piece| piece.len() > 0)?;
        let piece = Some(within(longest, room - frame(longest))).filter(|piece| piece.len() > 0)?;
        Some((piece, frame(piece) + Cost::bytes(piece.len() as usize)))
    }

    pub fn write(&self, piece: Segment, sink: &mut impl SymbolSink) {
        self.write_frame(piece, sink);
        let range = (piece.start - self.confirmed) as usize..(piece.end - self.confirmed) as usize;
        self.bytes.range(range).for_each(|&byte| sink.bits(byte.into(), 8));
    }

    /// The receiver has at least what is confirmed, so the bits that span the distance from there
    /// are enough to place the piece.
    fn write_frame(&self, piece: Segment, sink: &mut impl SymbolSink) {
        let width = u64::BITS - (piece.start - self.confirmed).leading_zeros();
        sink.bits(width.into(), WIDTH_BITS);
        sink.bits(piece.start, width);
        sink.small(piece.len() - 1);
    }

    /// The planned piece went out in packet `number`.
    pub fn on_sent(&mut self, number: PacketNumber, piece: Segment) {
        match self.lost.front_mut() {
            Some(lost) if lost.end > piece.end => lost.start = piece.end,
            Some(_) => drop(self.lost.pop_front()),
            None => self.sent = piece.end,
        }
        self.in_flight.push_back((number, piece));
    }

    pub fn on_ack(&mut self, number: PacketNumber, delivery: Delivery) {
        let Some(&(_, piece)) = self.in_flight.front().filter(|(oldest, _)| *oldest == number)
        else {
            return;
        };
        self.in_flight.pop_front();
        if delivery == Delivery::Lost {
            let at = self.lost.partition_point(|other| other.start < piece.start);
            match at.checked_sub(1).map(|before| &mut self.lost[before]) {
                Some(before) if before.end == piece.start => before.end = piece.end,
                _ => self.lost.insert(at, piece),
            }
        } else if piece.start == self.confirmed {
            let missing = self.in_flight.iter().map(|(_, piece)| piece).chain(self.lost.front());
            let confirmed = missing.map(|piece| piece.start).fold(self.sent, u64::min);
            self.bytes.drain(..(confirmed - self.confirmed) as usize);
            self.confirmed = confirmed;
            if self.bytes.is_empty() {
                self.bytes.shrink_to(SPAN as usize / 8);
            }
        }
    }

    fn end(&self) -> u64 {
        self.confirmed + self.bytes.len() as u64
    }
}
