//! The sending half of a pipe, which repeats each byte in several packets until it is acknowledged.

use std::{collections::VecDeque, ops::Range, time::Duration};

use tickwire_replication::{Time, codec::BitWriter};

use crate::wire::{
    golomb,
    pipe::format::{LENGTH_ORDER, LONG_OFFSET, OffsetFormat, SHORT_OFFSET, WINDOW},
};

/// For how many packets a run of losses is remembered.
const LOSS_MEMORY: u32 = 1024;

/// A new link is taken to lose single packets, until this many have arrived.
const INITIAL_LOSS_MEMORY: u32 = 128;

/// How long a copy waits for a packet that leaves anyway, before it gets its own.
const COPY_WAIT: Duration = Duration::from_millis(60);

struct Byte {
    value: u8,
    has_arrived: bool,
    /// How many packets with this byte are neither acknowledged nor lost yet.
    in_flight: u8,
}

pub(crate) struct Sender {
    /// The stream from the first byte that is not acknowledged.
    bytes: VecDeque<Byte>,
    /// The offset of the first of `bytes`.
    base: u64,
    /// The offset after the last byte ever sent.
    sent_end: u64,
    /// The fragment that `write` wrote last, which counts once `sent` is called.
    planned: Range<u64>,
    in_flight: VecDeque<Range<u64>>,
    last_sent: Time,
    losses: LossHistory,
}

/// Sets the number of copies to one more than the longest recent run of lost packets.
struct LossHistory {
    /// For each length of run from one up, for how many more packets it is remembered.
    remembered: Vec<u32>,
    run: usize,
    least: u8,
}

impl LossHistory {
    fn note(&mut self, has_arrived: bool) {
        self.run = if has_arrived { 0 } else { self.run + 1 };
        for (length, left) in (1..).zip(&mut self.remembered) {
            *left = if length == self.run { LOSS_MEMORY } else { left.saturating_sub(1) };
        }
    }

    fn copies(&self) -> u8 {
        let longest = self.remembered.iter().rposition(|&left| left > 0).map_or(0, |at| at + 1);
        self.least.max(longest as u8 + 1)
    }
}

impl Sender {
    pub fn new((least, most): (u8, u8)) -> Self {
        let remembered =
            (1..most).map(|length| if length == 1 { INITIAL_LOSS_MEMORY } else { 0 }).collect();
        Self {
            bytes: VecDeque::new(),
            base: 0,
            sent_end: 0,
            planned: 0..0,
            in_flight: VecDeque::new(),
            last_sent: Time::ZERO,
            losses: LossHistory { remembered, run: 0, least },
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes.iter().map(|&value| Byte {
            value,
            has_arrived: false,
            in_flight: 0,
        }));
    }

    /// How many bytes are not acknowledged.
    pub fn backlog(&self) -> usize {
        self.bytes.len()
    }

    /// Whether bytes are waiting for their first packet.
    pub fn is_backed_up(&self) -> bool {
        self.base + self.bytes.len() as u64 > self.sent_end
    }

    pub fn is_due(&self, now: Time) -> bool {
        let copies = if now.since(self.last_sent) >= COPY_WAIT { self.losses.copies() } else { 1 };
        self.needing_copies(copies).is_some()
    }

    /// Writes one fragment in `room` bits. Bytes that are in no packet come first, and copies take
    /// the room that is left.
    pub fn write(&mut self, room: usize, writer: &mut BitWriter<'_>) {
        let Some(wanted) = self.needing_copies(self.losses.copies()) else { return };
        let needed = self.needing_copies(1).unwrap_or(wanted.clone());
        let fits = |fragment: &Range<u64>| self.cost(fragment) <= room;
        let last_end = needed.end.min(needed.start + room as u64 / 8);
        let fragment = (wanted.start..=needed.start)
            .map(|start| start..needed.end)
            .chain((needed.start + 1..=last_end).rev().map(|end| needed.start..end))
            .find(fits);
        let Some(fragment) = fragment else { return };

        let offset_format = self.offset_format(fragment.start);
        writer.write_bit(offset_format == LONG_OFFSET);
        writer.write_bits(fragment.start, offset_format.bits);
        golomb::write(fragment.end - fragment.start - 1, LENGTH_ORDER, writer);
        self.bytes_in(&fragment).for_each(|byte| writer.write_bits(byte.value.into(), 8));
        self.planned = fragment;
    }

    pub fn sent(&mut self, now: Time) {
        let fragment = self.planned.clone();
        self.bytes_in(&fragment).for_each(|byte| byte.in_flight = byte.in_flight.saturating_add(1));
        (self.sent_end, self.last_sent) = (self.sent_end.max(fragment.end), now);
        self.in_flight.push_back(fragment);
    }

    pub fn on_ack(&mut self, has_arrived: bool) {
        let Some(fragment) = self.in_flight.pop_front() else { return };
        self.losses.note(has_arrived);
        for byte in self.bytes_in(&fragment) {
            byte.in_flight = byte.in_flight.saturating_sub(1);
            byte.has_arrived |= has_arrived;
        }
        while self.bytes.front().is_some_and(|byte| byte.has_arrived) {
            self.bytes.pop_front();
            self.base += 1;
        }
    }

    /// The span of the unacknowledged bytes that are in flight in fewer than `copies` packets.
    fn needing_copies(&self, copies: u8) -> Option<Range<u64>> {
        let is_short = |byte: &Byte| !byte.has_arrived && byte.in_flight < copies;
        let mut window = self.bytes.iter().take(WINDOW);
        let (first, last) = (window.clone().position(is_short)?, window.rposition(is_short)?);
        Some(self.base + first as u64..self.base + last as u64 + 1)
    }

    fn bytes_in(&mut self, fragment: &Range<u64>) -> impl Iterator<Item = &mut Byte> {
        let [start, end] =
            [fragment.start, fragment.end].map(|at| at.saturating_sub(self.base) as usize);
        self.bytes.range_mut(start..end)
    }

    /// The shortest format that the receiver can resolve. The first byte that it lacks is somewhere
    /// from `base` to `sent_end`.
    fn offset_format(&self, start: u64) -> OffsetFormat {
        let shifted = start + SHORT_OFFSET.behind;
        if shifted >= self.sent_end && shifted - self.base < 1 << SHORT_OFFSET.bits {
            SHORT_OFFSET
        } else {
            LONG_OFFSET
        }
    }

    fn cost(&self, fragment: &Range<u64>) -> usize {
        let length = fragment.end - fragment.start;
        let head = 1 + self.offset_format(fragment.start).bits as usize;
        head + golomb::length(length - 1, LENGTH_ORDER) + 8 * length as usize
    }
}
