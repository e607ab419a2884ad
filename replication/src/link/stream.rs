//! Messages of any length, reliable and in order, sent a piece at a time.
//!
//! A pipe is a stream of bytes in which each message follows its length. A packet carries at most
//! one piece of it. A piece goes again only once its packet is declared lost, so the receiver
//! never sees a byte twice.

mod receiver;
mod sender;

pub(crate) use receiver::MessageReceiver;
pub(crate) use sender::StreamSender;

/// The most bytes between the first one unconfirmed and the last one sent.
const SPAN: u64 = 512 * 1024;

/// Enough for the length in bits of any distance up to [`SPAN`].
const WIDTH_BITS: u32 = 5;

/// A range of the stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Segment {
    start: u64,
    end: u64,
}

impl Segment {
    fn len(self) -> u64 {
        self.end - self.start
    }
}
