use std::{collections::VecDeque, ops::Range, time::Duration};

use tickwire_replication::{Time, codec::BitWriter};

use crate::wire::{
    golomb,
    pipe::format::{FAR, LENGTH_ORDER, NEAR, Reach, WINDOW},
};

/// For how many packets a run of losses is remembered.
const MEMORY: u32 = 1024;

/// A new link is taken to lose single packets, until this many have arrived.
const PROBATION: u32 = 128;

/// How long a copy waits for a packet to ride in, before it gets its own.
const COPY_WAIT: Duration = Duration::from_millis(60);

struct Byte {
    value: u8,
    has_arrived: bool,
    /// How many packets with it have no fate yet.
    in_flight: u8,
}

pub(crate) struct Sender {
    /// From the first that is not known to have arrived.
    bytes: VecDeque<Byte>,
    base: u64,
    /// The offset after the last byte ever sent.
    high: u64,
    planned: Range<u64>,
    in_flight: VecDeque<Range<u64>>,
    last_sent: Time,
    losses: Losses,
}

/// Sets the number of copies to one more than the longest recent run of lost packets.
struct Losses {
    /// For each length of run from one up, for how many more packets it is remembered.
    remembered: Vec<u32>,
    run: usize,
    least: u8,
}

impl Losses {
    fn note(&mut self, has_arrived: bool) {
        self.run = if has_arrived { 0 } else { self.run + 1 };
        for (length, left) in (1..).zip(&mut self.remembered) {
            *left = if length == self.run { MEMORY } else { left.saturating_sub(1) };
        }
    }

    fn copies(&self) -> u8 {
        let longest = self.remembered.iter().rposition(|&left| left > 0).map_or(0, |at| at + 1);
        self.least.max(longest as u8 + 1)
    }
}

impl Sender {
    pub fn new((least, most): (u8, u8)) -> Self {
        let remembered = (1..most).map(|length| if length == 1 { PROBATION } else { 0 }).collect();
        Self {
            bytes: VecDeque::new(),
            base: 0,
            high: 0,
            planned: 0..0,
            in_flight: VecDeque::new(),
            last_sent: Time::ZERO,
            losses: Losses { remembered, run: 0, least },
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes.iter().map(|&value| Byte {
            value,
            has_arrived: false,
            in_flight: 0,
        }));
    }

    /// How many bytes are not known to have arrived.
    pub fn backlog(&self) -> usize {
        self.bytes.len()
    }

    /// Whether bytes are waiting for their first packet.
    pub fn is_backed_up(&self) -> bool {
        self.base + self.bytes.len() as u64 > self.high
    }

    pub fn is_due(&self, now: Time) -> bool {
        let copies = if now.since(self.last_sent) >= COPY_WAIT { self.losses.copies() } else { 1 };
        self.short_of(copies).is_some()
    }

    /// Bytes that are in no packet come first, and copies take the room that is left.
    pub fn write(&mut self, room: usize, writer: &mut BitWriter<'_>) {
        let Some(wanted) = self.short_of(self.losses.copies()) else { return };
        let needed = self.short_of(1).unwrap_or(wanted.clone());
        let fits = |piece: &Range<u64>| self.cost(piece) <= room;
        let last_end = needed.end.min(needed.start + room as u64 / 8);
        let piece = (wanted.start..=needed.start)
            .map(|start| start..needed.end)
            .chain((needed.start + 1..=last_end).rev().map(|end| needed.start..end))
            .find(fits);
        let Some(piece) = piece else { return };

        let reach = self.reach(piece.start);
        writer.write_bit(reach == FAR);
        writer.write_bits(piece.start, reach.bits);
        golomb::write(piece.end - piece.start - 1, LENGTH_ORDER, writer);
        self.among(&piece).for_each(|byte| writer.write_bits(byte.value.into(), 8));
        self.planned = piece;
    }

    pub fn sent(&mut self, now: Time) {
        let piece = self.planned.clone();
        self.among(&piece).for_each(|byte| byte.in_flight = byte.in_flight.saturating_add(1));
        (self.high, self.last_sent) = (self.high.max(piece.end), now);
        self.in_flight.push_back(piece);
    }

    pub fn settle(&mut self, has_arrived: bool) {
        let Some(piece) = self.in_flight.pop_front() else { return };
        self.losses.note(has_arrived);
        for byte in self.among(&piece) {
            byte.in_flight = byte.in_flight.saturating_sub(1);
            byte.has_arrived |= has_arrived;
        }
        while self.bytes.front().is_some_and(|byte| byte.has_arrived) {
            self.bytes.pop_front();
            self.base += 1;
        }
    }

    /// From the first byte to the last that is in fewer packets than this.
    fn short_of(&self, copies: u8) -> Option<Range<u64>> {
        let is_short = |byte: &Byte| !byte.has_arrived && byte.in_flight < copies;
        let mut window = self.bytes.iter().take(WINDOW);
        let (first, last) = (window.clone().position(is_short)?, window.rposition(is_short)?);
        Some(self.base + first as u64..self.base + last as u64 + 1)
    }

    fn among(&mut self, piece: &Range<u64>) -> impl Iterator<Item = &mut Byte> {
        let [start, end] = [piece.start, piece.end].map(|at| at.saturating_sub(self.base) as usize);
        self.bytes.range_mut(start..end)
    }

    /// The first byte that the receiver lacks is somewhere from `base` to `high`.
    fn reach(&self, start: u64) -> Reach {
        let shifted = start + NEAR.behind;
        if shifted >= self.high && shifted - self.base < 1 << NEAR.bits { NEAR } else { FAR }
    }

    fn cost(&self, piece: &Range<u64>) -> usize {
        let length = piece.end - piece.start;
        let head = 1 + self.reach(piece.start).bits as usize;
        head + golomb::length(length - 1, LENGTH_ORDER) + 8 * length as usize
    }
}
