//! Movement's section of a packet: one segment of a reliable stream.
//!
//! The stream is replication's. What is particular to moves is here: each byte goes in several packets,
//! so that a loss delays nothing, and a segment's header is short because segments are. It has the low
//! bits of the offset, and the length.

mod loss_history;

use std::{ops::Range, time::Duration};

use tickwire_replication::{
    Offer, PacketNumber, Section, StreamReceiver, StreamSender, Tick, Time,
    codec::{BitReader, BitWriter, DecodeError},
};

use crate::wire::{golomb, section::loss_history::LossHistory};

/// The most bytes that may be in flight.
const WINDOW: u64 = 16 * 1024;

/// The most bytes that may wait to be read.
const MAX_READY: usize = 64 * 1024;

/// How long a copy waits for a packet that leaves anyway, before it gets its own.
const COPY_WAIT: Duration = Duration::from_millis(60);

/// The Golomb order of a segment's length.
const LENGTH_ORDER: u32 = 2;

/// How a segment's offset is truncated to `bits`. The offset must lie in a span of `2^bits` that
/// starts `behind` before the first byte that the receiver lacks.
#[derive(Clone, Copy, PartialEq)]
struct OffsetFormat {
    bits: u32,
    behind: u64,
}

const SHORT_OFFSET: OffsetFormat = OffsetFormat { bits: 7, behind: 32 };
const LONG_OFFSET: OffsetFormat = OffsetFormat { bits: 16, behind: 2 * WINDOW };

/// One end's two directions, with the state `T` that this end keeps for the connection.
pub(crate) struct MoveSection<T> {
    pub sender: StreamSender,
    pub receiver: StreamReceiver,
    pub stream: T,
    /// The bytes up to this offset do not wait for the connection's send rate.
    pub urgent_end: u64,
    losses: LossHistory,
    last_sent: Time,
    /// The segment that was written last, which counts once its packet has left.
    planned: Range<u64>,
    /// A buffer for the segment being read.
    segment: Vec<u8>,
}

impl<T> MoveSection<T> {
    pub fn new(copies: (u8, u8), stream: T) -> Self {
        Self {
            sender: StreamSender::default(),
            receiver: StreamReceiver::default(),
            stream,
            urgent_end: 0,
            losses: LossHistory::new(copies),
            last_sent: Time::ZERO,
            planned: 0..0,
            segment: Vec::new(),
        }
    }

    /// Whether some bytes wait for their first packet.
    pub fn is_backed_up(&self) -> bool {
        self.sender.end() > self.sender.sent()
    }

    /// From the first to the last byte that is in fewer than `copies` packets.
    fn due(&self, copies: u32) -> Option<Range<u64>> {
        self.sender.due(copies, WINDOW).reduce(|first, last| first.start..last.end)
    }

    /// The best segment for `room` bits. Bytes that are in no packet come first, and copies take the
    /// room that is left.
    fn plan(&self, room: usize) -> Option<Range<u64>> {
        let wanted = self.due(self.losses.copies())?;
        let needed = self.due(1).unwrap_or(wanted.clone());
        let last_end = needed.end.min(needed.start + room as u64 / 8);
        (wanted.start..=needed.start)
            .map(|start| start..needed.end)
            .chain((needed.start + 1..=last_end).rev().map(|end| needed.start..end))
            .find(|segment| self.bits(segment) <= room)
    }

    fn write_segment(&mut self, room: usize, writer: &mut BitWriter<'_>) {
        let Some(segment) = self.plan(room) else { return };
        let format = self.offset_format(segment.start);
        writer.write_bit(format == LONG_OFFSET);
        writer.write_bits(segment.start, format.bits);
        golomb::write(segment.end - segment.start - 1, LENGTH_ORDER, writer);
        self.sender.bytes(segment.clone()).for_each(|byte| writer.write_bits(byte.into(), 8));
        self.planned = segment;
    }

    /// The shortest format that the receiver can resolve. The first byte that it lacks is somewhere
    /// from the first that is not acknowledged to the first that was never sent.
    fn offset_format(&self, start: u64) -> OffsetFormat {
        let shifted = start + SHORT_OFFSET.behind;
        if shifted >= self.sender.sent() && shifted - self.sender.acked() < 1 << SHORT_OFFSET.bits {
            SHORT_OFFSET
        } else {
            LONG_OFFSET
        }
    }

    fn bits(&self, segment: &Range<u64>) -> usize {
        let length = segment.end - segment.start;
        let offset_bits = 1 + self.offset_format(segment.start).bits as usize;
        offset_bits + golomb::length(length - 1, LENGTH_ORDER) + 8 * length as usize
    }
}

impl<T: Send + Sync + 'static> Section for MoveSection<T> {
    fn is_due(&self, now: Time) -> bool {
        let copies = if now.since(self.last_sent) >= COPY_WAIT { self.losses.copies() } else { 1 };
        self.due(copies).is_some()
    }

    fn is_urgent(&self) -> bool {
        self.sender.sent() < self.urgent_end
    }

    fn write(&mut self, offer: Offer, writer: &mut BitWriter<'_>) {
        self.write_segment(offer.bits, writer);
    }

    fn sent(&mut self, now: Time, packet: PacketNumber) {
        self.sender.on_sent(packet, self.planned.clone());
        self.last_sent = now;
    }

    fn settle(&mut self, packet: PacketNumber, has_arrived: bool) {
        self.sender.on_ack(packet, has_arrived);
        self.losses.note(has_arrived);
    }

    fn stage(&mut self, _: Tick, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        let (at, received) = (reader.position(), self.receiver.received());
        let format = if reader.read_bit()? { LONG_OFFSET } else { SHORT_OFFSET };
        let lowest = received.wrapping_sub(format.behind);
        let above_lowest = reader.read_bits(format.bits)?.wrapping_sub(lowest) % (1 << format.bits);
        // These two count from the first byte that has not arrived.
        let first = above_lowest as i64 - format.behind as i64;
        let last = first.saturating_add_unsigned(golomb::read(LENGTH_ORDER, reader)?);
        if last >= WINDOW as i64 {
            return Err(DecodeError::new(at, "a segment lies beyond the window"));
        }
        if self.receiver.ready().len() > MAX_READY {
            return Err(DecodeError::new(at, "the game has not taken what came before"));
        }
        self.segment.clear();
        for offset in first..=last {
            let byte = reader.read_bits(8)? as u8;
            self.segment.extend((offset >= 0).then_some(byte));
        }
        (self.receiver.stage(received + first.max(0) as u64, &self.segment))
            .map_err(|_| DecodeError::new(at, "too many segments wait behind a gap"))
    }

    fn commit(&mut self, _: Time) {
        self.receiver.commit();
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;

    #[test]
    fn bytes_arrive_in_order_through_any_loss_delay_and_room() {
        for seed in 0..60 {
            let mut random = fastrand::Rng::with_seed(seed);
            let [mut from, mut to] = [(); 2].map(|()| MoveSection::new((1, 4), ()));
            let (loss, delay) = (random.f64() * 0.6, random.usize(..40));
            let (mut sent, mut acks) = (Vec::new(), VecDeque::new());
            for turn in 0..1500 {
                if turn < 200 {
                    let fresh: Vec<_> = (0..random.usize(..9)).map(|_| random.u8(..)).collect();
                    from.sender.push(&fresh);
                    sent.extend(fresh);
                }
                let (mut packet, room) = (Vec::new(), random.usize(..200));
                let mut writer = BitWriter::appending(&mut packet);
                from.write_segment(room, &mut writer);
                let bits = writer.position();
                writer.finish().unwrap();
                assert!(bits <= room);
                let has_arrived = (bits > 0).then(|| random.f64() >= loss);
                has_arrived.inspect(|_| from.sent(Time::ZERO, PacketNumber::default()));
                if has_arrived == Some(true) {
                    let mut reader = BitReader::new(&packet);
                    to.stage(Tick::default(), &mut reader).unwrap();
                    assert_eq!(reader.position(), bits);
                    to.commit(Time::ZERO);
                }
                acks.push_back(has_arrived);
                if acks.len() > delay
                    && let Some(has_arrived) = acks.pop_front().flatten()
                {
                    from.settle(PacketNumber::default(), has_arrived);
                }
            }
            assert_eq!(to.receiver.ready(), sent, "seed {seed}");
        }
    }
}
