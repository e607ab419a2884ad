//! An ordered stream of bytes in each direction, which hides loss by sending bytes more than once.
//!
//! A packet has one fragment of the stream: the low bits of its offset, its length, and its bytes.

mod format;
mod receiver;
mod sender;

use tickwire_replication::{
    Offer, PacketNumber, Section, Tick, Time,
    codec::{BitReader, BitWriter, DecodeError},
};

use crate::wire::pipe::{receiver::Receiver, sender::Sender};

/// One end's two directions.
pub(crate) struct Pipe {
    pub sender: Sender,
    pub receiver: Receiver,
}

/// A pipe as a section of replication's packets, with the state `T` that its user keeps for the
/// connection.
pub(crate) struct PipeSection<T> {
    pub pipe: Pipe,
    pub stream: T,
}

impl<T> PipeSection<T> {
    pub fn new(copies: (u8, u8), stream: T) -> Self {
        Self { pipe: Pipe { sender: Sender::new(copies), receiver: Receiver::default() }, stream }
    }
}

impl<T: Send + Sync + 'static> Section for PipeSection<T> {
    fn is_due(&self, now: Time) -> bool {
        self.pipe.sender.is_due(now)
    }

    fn write(&mut self, offer: Offer, writer: &mut BitWriter<'_>) {
        self.pipe.sender.write(offer.bits, writer);
    }

    fn sent(&mut self, now: Time, _: PacketNumber) {
        self.pipe.sender.sent(now);
    }

    fn on_ack(&mut self, _: PacketNumber, has_arrived: bool) {
        self.pipe.sender.on_ack(has_arrived);
    }

    fn stage(&mut self, _: Tick, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        self.pipe.receiver.stage(reader)
    }

    fn commit(&mut self, _: Time) {
        self.pipe.receiver.commit();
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
            let (mut sender, mut receiver) = (Sender::new((1, 4)), Receiver::default());
            let (loss, delay) = (random.f64() * 0.6, random.usize(..40));
            let (mut sent, mut deliveries) = (Vec::new(), VecDeque::new());
            for turn in 0..1500 {
                if turn < 200 {
                    let fresh: Vec<_> = (0..random.usize(..9)).map(|_| random.u8(..)).collect();
                    sender.push(&fresh);
                    sent.extend(fresh);
                }
                let (mut packet, room) = (Vec::new(), random.usize(..200));
                let mut writer = BitWriter::appending(&mut packet);
                sender.write(room, &mut writer);
                let bits = writer.position();
                writer.finish().unwrap();
                assert!(bits <= room);
                let delivery = (bits > 0).then(|| random.f64() >= loss);
                delivery.inspect(|_| sender.sent(Time::ZERO));
                if delivery == Some(true) {
                    let mut reader = BitReader::new(&packet);
                    receiver.stage(&mut reader).unwrap();
                    assert_eq!(reader.position(), bits);
                    receiver.commit();
                }
                deliveries.push_back(delivery);
                if deliveries.len() > delay {
                    deliveries.pop_front().flatten().inspect(|&delivery| sender.on_ack(delivery));
                }
            }
            assert_eq!(receiver.ready(), sent, "seed {seed}");
        }
    }
}
