//! Movement's section of a packet: one segment of a reliable stream.
//!
//! The stream is replication's. What is particular to moves is here. A loss is made up for without
//! waiting for its ack: by [parity] while small segments follow each other closely, and otherwise by
//! copies of each byte in the next packets.

mod loss_history;
mod parity;
mod segment;

use std::{collections::VecDeque, ops::Range, time::Duration};

use tickwire_replication::{
    Offer, PacketNumber, Section, StreamReceiver, StreamSender, Tick, Time,
    codec::{BitReader, BitWriter, DecodeError},
};

use self::{
    loss_history::LossHistory,
    parity::{ParityDecoder, ParityEncoder},
    segment::{MAX_PARITY, Segment, WINDOW},
};

/// The most bytes that may wait to be read.
const MAX_READY: usize = 64 * 1024;

/// How long a copy waits for a packet that leaves anyway, before it gets its own.
const COPY_WAIT: Duration = Duration::from_millis(60);

/// Parity may take a packet more than a copy does to restore a loss, so it is only for packets that
/// are at most this far apart.
const PARITY_INTERVAL: Duration = Duration::from_millis(25);

/// A client's messages since its last packet. They join the stream when the next is written, so that
/// they share one chunk.
#[derive(Default)]
pub(crate) struct Batch {
    pub bytes: Vec<u8>,
    pub messages: u64,
    /// Whether they have gathered for long enough.
    pub is_due: bool,
    /// Whether they cannot wait for the connection's send rate any longer.
    pub is_urgent: bool,
}

/// One end's two directions, with the state `T` that this end keeps for the connection.
pub(crate) struct MoveSection<T> {
    pub sender: StreamSender,
    pub receiver: StreamReceiver,
    pub stream: T,
    pub batch: Batch,
    /// The bytes up to this offset do not wait for the connection's send rate.
    pub urgent_end: u64,
    losses: LossHistory,
    last_sent: Time,
    /// Where the last segment's new bytes started.
    last_start: u64,
    /// The bytes before this offset have had parity, and need no copies.
    covered_end: u64,
    /// The segment that was written last, which counts once its packet has left.
    planned: Segment,
    /// The segments that `sender` takes to be in flight. Those at the front may have had their acks.
    in_flight: VecDeque<(PacketNumber, Segment, Option<bool>)>,
    encoder: ParityEncoder,
    /// The peer's decoder as the acks show it, without the values. It tells what needs no resending.
    peer_decoder: ParityDecoder,
    decoder: ParityDecoder,
    /// Where the segments of the packets that have had their turn end.
    in_order_end: u64,
    /// The segment being read, and its bytes with its parity after them.
    staged: Segment,
    staged_bytes: Vec<u8>,
}

impl<T> MoveSection<T> {
    pub fn new(copies: (u8, u8), stream: T) -> Self {
        Self {
            sender: StreamSender::default(),
            receiver: StreamReceiver::default(),
            stream,
            batch: Batch::default(),
            urgent_end: 0,
            losses: LossHistory::new(copies),
            last_sent: Time::ZERO,
            last_start: 0,
            covered_end: 0,
            planned: Segment::default(),
            in_flight: VecDeque::new(),
            encoder: ParityEncoder::default(),
            peer_decoder: ParityDecoder::default(),
            decoder: ParityDecoder::default(),
            in_order_end: 0,
            staged: Segment::default(),
            staged_bytes: Vec::new(),
        }
    }

    /// Whether some bytes wait for their first packet.
    pub fn is_backed_up(&self) -> bool {
        self.sender.end() > self.sender.sent() || !self.batch.bytes.is_empty()
    }

    /// From the first to the last byte that is in no packet, or in fewer than `copies` and has had no
    /// parity.
    fn due(&self, copies: u32) -> Option<Range<u64>> {
        let uncovered = (self.sender.due(copies, WINDOW))
            .map(|range| range.start.max(self.covered_end)..range.end)
            .filter(|range| !range.is_empty());
        (self.sender.due(1, WINDOW).chain(uncovered))
            .reduce(|one, other| one.start.min(other.start)..one.end.max(other.end))
    }

    /// The best segment for `room` bits. Bytes that are in no packet come first, and parity or copies
    /// take the room that is left.
    fn plan(&self, now: Time, room: usize) -> Option<Segment> {
        let wanted = self.due(self.losses.copies())?;
        let needed = self.due(1).unwrap_or(wanted.clone());
        let copied = (needed.start - wanted.start) as usize;
        let suits_parity = needed.start == self.sender.sent()
            && copied <= MAX_PARITY
            && now.since(self.last_sent) <= PARITY_INTERVAL;
        let parity = self.losses.parity(copied).filter(|_| suits_parity);
        let last_end = needed.end.min(needed.start + room as u64 / 8);
        let plain = (wanted.start..=needed.start)
            .map(|start| start..needed.end)
            .chain((needed.start + 1..=last_end).rev().map(|end| needed.start..end));
        parity
            .map(|bytes| Segment { range: needed.clone(), parity: bytes.min(MAX_PARITY) })
            .into_iter()
            .chain(plain.map(|range| Segment { range, parity: 0 }))
            .find(|segment| segment.bits(self.unacked()) <= room)
    }

    fn write_segment(&mut self, now: Time, room: usize, writer: &mut BitWriter<'_>) {
        let Some(segment) = self.plan(now, room) else { return };
        segment.write(self.unacked(), writer);
        let parity = (0..segment.parity).map(|index| self.encoder.parity(index));
        let bytes = self.sender.bytes(segment.range.clone()).chain(parity);
        bytes.for_each(|byte| writer.write_bits(byte.into(), 8));
        self.planned = segment;
    }

    /// From the first byte that is not acknowledged to the first that was never sent.
    fn unacked(&self) -> Range<u64> {
        self.sender.acked()..self.sender.sent()
    }

    /// Whether the parity that has had no ack yet is enough to restore the lost bytes of `range`, even
    /// if half of it is lost too. If not, waiting for those acks would only put off the resending.
    fn may_be_restored(&self, range: &Range<u64>) -> bool {
        let coming = self.in_flight.iter().filter(|(_, segment, has_arrived)| {
            has_arrived.is_none() && segment.range.start <= range.start + parity::SPAN
        });
        let parity = coming.map(|(_, segment, _)| segment.parity).sum::<usize>();
        parity >= 2 * self.peer_decoder.parity_needed().max(1)
    }
}

impl<T: Send + Sync + 'static> Section for MoveSection<T> {
    fn is_due(&self, now: Time) -> bool {
        let copies = if now.since(self.last_sent) >= COPY_WAIT { self.losses.copies() } else { 1 };
        self.batch.is_due || self.due(copies).is_some()
    }

    fn is_urgent(&self) -> bool {
        self.batch.is_urgent || self.sender.sent() < self.urgent_end
    }

    fn is_gathering(&self) -> bool {
        !self.batch.bytes.is_empty()
    }

    fn write(&mut self, offer: Offer, writer: &mut BitWriter<'_>) {
        if !self.batch.bytes.is_empty() {
            self.sender.push(&std::mem::take(&mut self.batch).bytes);
        }
        self.write_segment(offer.now, offer.bits, writer);
    }

    fn sent(&mut self, now: Time, packet: PacketNumber) {
        let (segment, first_new) = (self.planned.clone(), self.sender.sent());
        if segment.parity > 0 {
            // The segment before still gets copies if no more parity follows.
            self.covered_end = self.last_start;
        }
        self.sender.bytes(first_new..segment.range.end).for_each(|byte| self.encoder.push(byte));
        self.sender.on_sent(packet, segment.range.clone());
        self.in_flight.push_back((packet, segment, None));
        (self.last_sent, self.last_start) = (now, first_new);
    }

    fn settle(&mut self, _: PacketNumber, has_arrived: bool) {
        self.losses.note(has_arrived);
        let unacked = self.in_flight.iter_mut().find(|(.., has_arrived)| has_arrived.is_none());
        let Some((_, Segment { range, parity }, status)) = unacked else { return };
        *status = Some(has_arrived);
        if has_arrived {
            let (bytes, parity) = (range.clone().map(|_| 0), std::iter::repeat_n(0, *parity));
            self.peer_decoder.add(range.start, bytes, parity, |_, _| ());
        }
        while let Some((packet, Segment { range, .. }, Some(has_arrived))) = self.in_flight.front()
        {
            let is_there =
                *has_arrived || range.end <= self.sender.acked() || self.peer_decoder.has(range);
            if !is_there {
                if self.may_be_restored(range) {
                    break;
                }
                self.covered_end = self.covered_end.min(range.start);
            }
            self.sender.on_ack(*packet, is_there);
            self.in_flight.pop_front();
        }
    }

    fn stage(&mut self, _: Tick, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        let at = reader.position();
        // An early packet may have brought bytes that did not exist yet when this one was written.
        let segment = Segment::read(self.receiver.received().min(self.in_order_end), reader)?;
        if self.receiver.ready().len() > MAX_READY {
            return Err(DecodeError::new(at, "the game has not taken what came before"));
        }
        self.staged_bytes.clear();
        for _ in 0..segment.length() + segment.parity {
            self.staged_bytes.push(reader.read_bits(8)? as u8);
        }
        self.staged = segment;
        (self.receiver.stage(self.staged.range.start, &self.staged_bytes[..self.staged.length()]))
            .map_err(|_| DecodeError::new(at, "too many segments wait behind a gap"))
    }

    /// Copies would be of little use if they waited for the packet that they stand in for.
    fn commit_early(&mut self) {
        self.receiver.commit();
    }

    fn commit(&mut self, _: Time) {
        self.receiver.commit();
        self.in_order_end = self.in_order_end.max(self.staged.range.end);
        let (bytes, parity) = self.staged_bytes.split_at(self.staged.length());
        let (bytes, parity) = (bytes.iter().copied(), parity.iter().copied());
        self.decoder.add(self.staged.range.start, bytes, parity, |offset, byte| {
            // Only a peer that leaves thousands of gaps has a byte refused, and it stalls just itself.
            if self.receiver.stage(offset, &[byte]).is_ok() {
                self.receiver.commit();
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_arrive_in_order_through_any_loss_delay_and_room() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let [mut from, mut to] = [(); 2].map(|()| MoveSection::new((1, 4), ()));
            let (loss, delay) = (random.f64() * 0.6, random.usize(..40));
            let most = random.usize(1..9);
            let (mut sent, mut acks) = (Vec::new(), VecDeque::new());
            for turn in 0..1500 {
                if turn < 200 {
                    let fresh: Vec<_> = (0..random.usize(..=most)).map(|_| random.u8(..)).collect();
                    from.sender.push(&fresh);
                    sent.extend(fresh);
                }
                let (mut packet, room) = (Vec::new(), random.usize(..200));
                let mut writer = BitWriter::appending(&mut packet);
                from.write_segment(Time::ZERO, room, &mut writer);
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
