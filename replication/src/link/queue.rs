use std::collections::VecDeque;

use super::packet_numbers::MAX_UNACKED;

/// The queue keeps room for this many bytes, and gives back what a burst has added.
const USUAL_BYTES: usize = 32 * 1024;

/// Packets that wait for the transport, in one buffer.
#[derive(Debug, Default)]
pub(crate) struct PacketQueue {
    bytes: Vec<u8>,
    /// Where the oldest waiting packet starts.
    start: usize,
    lengths: VecDeque<usize>,
}

impl PacketQueue {
    pub fn push(&mut self, prefix: &[u8], body: &[u8]) {
        let popped = std::mem::take(&mut self.start);
        self.bytes.drain(..popped);
        if popped > 0 && self.bytes.capacity() > 16 * (popped + self.bytes.len()) + USUAL_BYTES {
            self.bytes.shrink_to_fit();
        }
        self.bytes.extend_from_slice(prefix);
        self.bytes.extend_from_slice(body);
        self.lengths.push_back(prefix.len() + body.len());
    }

    pub fn pop(&mut self) -> Option<&[u8]> {
        let length = self.lengths.pop_front()?;
        self.start += length;
        Some(&self.bytes[self.start - length..self.start])
    }

    pub fn is_empty(&self) -> bool {
        self.lengths.is_empty()
    }

    /// Whether to queue no more probes. The window bounds only the numbered packets that nobody takes.
    pub fn is_full(&self) -> bool {
        self.lengths.len() >= MAX_UNACKED as usize
    }
}
