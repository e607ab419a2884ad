//! An ordered stream of bytes in each direction, which hides loss by sending bytes more than once.
//!
//! A packet has one piece of the stream: the low bits of its offset, its length, and its bytes.

mod format;
mod receiver;
mod sender;

use tickwire_replication::{
    Offer, PacketNumber, Section, Tick, Time,
    codec::{BitReader, BitWriter, DecodeError},
};

use crate::wire::pipe::{receiver::Receiver, sender::Sender};

pub(crate) struct Pipe {
    pub sender: Sender,
    pub receiver: Receiver,
}

/// A pipe, and what one end keeps for as long as the connection lasts.
pub(crate) struct End<T> {
    pub pipe: Pipe,
    pub talk: T,
}

impl<T> End<T> {
    pub fn new(copies: (u8, u8), talk: T) -> Self {
        Self { pipe: Pipe { sender: Sender::new(copies), receiver: Receiver::default() }, talk }
    }
}

impl<T: Send + Sync + 'static> Section for End<T> {
    fn is_due(&self, now: Time) -> bool {
        self.pipe.sender.is_due(now)
    }

    fn write(&mut self, offer: Offer, writer: &mut BitWriter<'_>) {
        self.pipe.sender.write(offer.bits, writer);
    }

    fn sent(&mut self, now: Time, _: PacketNumber) {
        self.pipe.sender.sent(now);
    }

    fn settle(&mut self, _: PacketNumber, has_arrived: bool) {
        self.pipe.sender.settle(has_arrived);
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
            let (mut sent, mut fates) = (Vec::new(), VecDeque::new());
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
                let fate = (bits > 0).then(|| random.f64() >= loss);
                fate.inspect(|_| sender.sent(Time::ZERO));
                if fate == Some(true) {
                    let mut reader = BitReader::new(&packet);
                    receiver.stage(&mut reader).unwrap();
                    assert_eq!(reader.position(), bits);
                    receiver.commit();
                }
                fates.push_back(fate);
                if fates.len() > delay {
                    fates.pop_front().flatten().inspect(|&fate| sender.settle(fate));
                }
            }
            assert_eq!(receiver.ready(), sent, "seed {seed}");
        }
    }
}
