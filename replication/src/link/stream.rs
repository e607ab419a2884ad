//! The reliable, ordered stream.
//!
//! [`StreamSender`] and [`StreamReceiver`] move bytes, and know nothing of packets' formats, so that
//! a registered section can use them too. [`MessageSender`] and [`MessageReceiver`] add what this
//! crate's own streams share: a length before each message, and a header before each segment.

mod messages;
mod receiver;
mod sender;

pub(crate) use messages::{MessageReceiver, MessageSender};
pub use receiver::StreamReceiver;
pub use sender::StreamSender;

/// The most bytes from the first that is not acknowledged to the last that is sent.
const WINDOW: u64 = 512 * 1024;

/// A stream's buffer gives back the memory beyond this many bytes that a burst has added.
const USUAL_CAPACITY: usize = 64 * 1024;

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;
    use crate::base::PacketNumber;

    #[test]
    fn bytes_arrive_in_order_through_any_loss_delay_and_number_of_copies() {
        for seed in 0..60 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut sender, mut receiver) = (StreamSender::default(), StreamReceiver::default());
            let (loss, delay, copies) = (random.f64() * 0.6, random.usize(..40), random.u32(1..4));
            let (mut pushed, mut acks) = (Vec::new(), VecDeque::new());
            for packet in (0..2500).map(PacketNumber) {
                if packet.0 < 200 {
                    let fresh: Vec<_> = (0..random.usize(..9)).map(|_| random.u8(..)).collect();
                    sender.push(&fresh);
                    pushed.extend(fresh);
                }
                let has_arrived = random.f64() >= loss;
                let due = sender.due(copies, 300).next();
                if let Some(due) = due {
                    // A segment may run on into bytes that the receiver has.
                    let segment = due.start..sender.end().min(due.start + random.u64(1..25));
                    if has_arrived {
                        let bytes: Vec<_> = sender.bytes(segment.clone()).collect();
                        receiver.stage(segment.start, &bytes).unwrap();
                        receiver.commit();
                    }
                    sender.on_sent(packet, segment);
                }
                acks.push_back((packet, has_arrived));
                if acks.len() > delay {
                    let (packet, has_arrived) = acks.pop_front().unwrap();
                    sender.on_ack(packet, has_arrived);
                }
            }
            assert_eq!(receiver.ready(), pushed, "seed {seed}");
            assert_eq!(sender.acked(), sender.end(), "seed {seed}");
        }
    }
}
