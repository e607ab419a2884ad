use std::collections::BTreeMap;

use integer_encoding::VarInt;

use super::{SPAN, WIDTH_BITS};
use crate::{
    base::{PacketError, limits::MAX_PACKET_SIZE, require},
    entropy::RangeDecoder,
};

/// The most pieces kept behind a gap. A packet with one more is refused, and sent again later.
const MAX_EARLY_PIECES: usize = 4096;

/// Puts a pipe's pieces together. A piece is staged first, so that the messages that it completes
/// can be checked before anything is kept.
#[derive(Debug)]
pub(crate) struct MessageReceiver {
    max_message: usize,
    /// Everything before this has arrived.
    end: u64,
    /// The start of a message that is not complete, then whatever is staged.
    bytes: Vec<u8>,
    kept: usize,
    /// How many of `bytes` are whole messages.
    whole: usize,
    /// Pieces behind a gap, by their start.
    early: BTreeMap<u64, Vec<u8>>,
    staged_early: Option<(u64, Vec<u8>)>,
}

impl MessageReceiver {
    pub fn new(max_message: usize) -> Self {
        Self {
            max_message,
            end: 0,
            bytes: Vec::new(),
            kept: 0,
            whole: 0,
            early: BTreeMap::new(),
            staged_early: None,
        }
    }

    /// How many bytes have arrived without a gap.
    pub fn bytes_received(&self) -> u64 {
        self.end
    }

    pub fn stage(&mut self, decoder: &mut RangeDecoder) -> Result<(), PacketError> {
        let width = decoder.bits(WIDTH_BITS)? as u32;
        let ahead = decoder.bits(width)?.wrapping_sub(self.end) & ((1 << width) - 1);
        let length = decoder.small()?.saturating_add(1);
        require(
            length <= MAX_PACKET_SIZE as u64 && ahead + length <= SPAN,
            "has a piece beyond the window",
        )?;
        let (start, end) = (self.end + ahead, self.end + ahead + length);
        let before = self.early.range(..end).next_back();
        require(
            before.is_none_or(|(at, piece)| at + piece.len() as u64 <= start),
            "repeats part of a message",
        )?;

        for _ in 0..length {
            self.bytes.push(decoder.bits(8)? as u8);
        }
        if ahead > 0 {
            self.staged_early = Some((start, self.bytes.drain(self.kept..).collect()));
            return require(
                self.early.len() < MAX_EARLY_PIECES,
                "has one piece too many behind a gap",
            );
        }
        while let Some(piece) = self.early.get(&self.staged_end()) {
            self.bytes.extend_from_slice(piece);
        }
        while let Some((length, rest)) = split_length(&self.bytes[self.whole..]) {
            require(
                length <= self.max_message as u64,
                "starts a message that is longer than its limit",
            )?;
            if length > rest.len() as u64 {
                return Ok(());
            }
            self.whole = self.bytes.len() - rest.len() + length as usize;
        }
        require(self.bytes.len() - self.whole < 10, "has a message without a length")
    }

    /// The messages that the staged piece completes.
    pub fn messages(&self) -> impl Iterator<Item = &[u8]> {
        let mut whole = &self.bytes[..self.whole];
        std::iter::from_fn(move || {
            let (length, rest) = split_length(whole)?;
            let message;
            (message, whole) = rest.split_at(length as usize);
            Some(message)
        })
    }

    /// Keeps the staged piece, and forgets the messages that it completed.
    pub fn commit(&mut self) {
        self.end = self.staged_end();
        while let Some(absorbed) = self.early.first_entry().filter(|piece| *piece.key() < self.end)
        {
            absorbed.remove();
        }
        self.early.extend(self.staged_early.take());
        if self.whole > 0 {
            self.bytes.drain(..std::mem::take(&mut self.whole));
            self.bytes.shrink_to(SPAN as usize / 8);
        }
        self.kept = self.bytes.len();
    }

    pub fn abort(&mut self) {
        self.bytes.truncate(self.kept);
        (self.whole, self.staged_early) = (0, None);
    }

    fn staged_end(&self) -> u64 {
        self.end + (self.bytes.len() - self.kept) as u64
    }
}

fn split_length(bytes: &[u8]) -> Option<(u64, &[u8])> {
    u64::decode_var(bytes).map(|(length, used)| (length, &bytes[used..]))
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::entropy::{RangeEncoder, SymbolSink};

    /// Keeps a piece of so many zeros, if it may be kept.
    fn take(receiver: &mut MessageReceiver, start: u64, length: u64) -> Result<(), PacketError> {
        let mut encoder = RangeEncoder::default();
        encoder.bits(24, WIDTH_BITS);
        encoder.bits(start, 24);
        encoder.small(length - 1);
        (0..length).for_each(|_| encoder.bits(0, 8));
        let staged = receiver.stage(&mut RangeDecoder::new(encoder.finish()));
        staged.map(|()| receiver.commit()).inspect_err(|_| receiver.abort())
    }

    #[test]
    fn a_piece_must_lie_within_the_span_and_fit_a_packet() {
        let (receiver, most) = (&mut MessageReceiver::new(10), MAX_PACKET_SIZE as u64);
        let beyond = Err(PacketError::Invalid("has a piece beyond the window"));
        assert_eq!(take(receiver, SPAN - 1, 2), beyond);
        assert_eq!(take(receiver, SPAN - 2, 2), Ok(()));
        assert_eq!(take(receiver, 1, most + 1), beyond);
        assert_eq!(take(receiver, 1, most), Ok(()));
    }

    #[test]
    fn pieces_behind_a_gap_may_touch_but_not_overlap() {
        let receiver = &mut MessageReceiver::new(10);
        take(receiver, 10, 5).unwrap();
        for (start, length) in [(14, 1), (9, 2), (0, 20)] {
            let repeats = Err(PacketError::Invalid("repeats part of a message"));
            assert_eq!(take(receiver, start, length), repeats);
        }
        assert_eq!([take(receiver, 15, 1), take(receiver, 0, 10)], [Ok(()), Ok(())]);
        assert_eq!(receiver.end, 16);
    }

    #[test]
    fn only_so_many_pieces_wait_behind_a_gap() {
        let receiver = &mut MessageReceiver::new(10);
        let kept = (1..SPAN).take_while(|&start| take(receiver, start, 1).is_ok()).count();
        assert_eq!(kept, MAX_EARLY_PIECES);
    }
}
