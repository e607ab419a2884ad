//! An object's recent states, with their timestamps.

use std::sync::Arc;

use crate::{
    base::{Moment, Tick, TickOffset},
    schema::Part,
};

/// When a state was sent, and how it follows the one before.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Timestamp {
    pub tick: Tick,
    /// The sub-tick offset, or `None` for a state that was true at its tick.
    pub offset: Option<TickOffset>,
    /// Whether the object jumped to this state, so that it is not interpolated into.
    pub is_teleport: bool,
    /// Whether the receiver itself wrote the object until this state, so that no earlier one is of
    /// use.
    pub is_handover: bool,
}

impl Timestamp {
    pub fn at(tick: Tick) -> Self {
        Self { tick, ..Self::default() }
    }

    /// When the state was true.
    #[inline]
    pub fn moment(&self) -> Moment {
        TickOffset::apply(self.tick, self.offset)
    }

    #[inline(always)]
    fn to_lanes(self) -> [i64; TIMESTAMP_LANES] {
        let flags = i64::from(self.offset.is_some())
            | i64::from(self.is_teleport) << 1
            | i64::from(self.is_handover) << 2;
        [self.tick.get() as i64, i64::from(self.offset.unwrap_or_default().0) << 32 | flags]
    }

    #[inline(always)]
    fn from_lanes(lanes: &[i64]) -> Self {
        let (tick, packed) = (Tick::new(lanes[0] as u64), lanes[1]);
        let offset = (packed & 1 != 0).then_some(TickOffset((packed >> 32) as i32));
        Self { tick, offset, is_teleport: packed & 2 != 0, is_handover: packed & 4 != 0 }
    }
}

/// How many lanes a timestamp takes.
const TIMESTAMP_LANES: usize = 2;

/// An object's recent rows, oldest first. There is always at least one.
#[derive(Debug)]
pub(crate) struct States {
    /// Each state's timestamp and then its lanes. With one list, an update costs one cache miss.
    lanes: Vec<i64>,
    parts: Vec<Part>,
    /// On a client whose version of the type has other parts, those of each state. Else it is empty.
    own_parts: Vec<Option<Arc<[Part]>>>,
    len: usize,
    /// The lanes that one state takes, with its timestamp.
    width: usize,
    part_count: usize,
}

impl States {
    pub fn new(timestamp: Timestamp, row: &[i64], parts: &[Part]) -> Self {
        let lanes = [&timestamp.to_lanes(), row].concat();
        let (width, part_count) = (lanes.len(), parts.len());
        Self { lanes, parts: parts.to_vec(), own_parts: Vec::new(), len: 1, width, part_count }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn timestamp(&self, index: usize) -> Timestamp {
        Timestamp::from_lanes(&self.lanes[index * self.width..])
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &[i64] {
        &self.lanes[index * self.width..][TIMESTAMP_LANES..self.width]
    }

    #[inline(always)]
    pub fn parts(&self, index: usize) -> &[Part] {
        &self.parts[index * self.part_count..][..self.part_count]
    }

    #[inline(always)]
    pub fn own_parts(&self, index: usize) -> Option<&Arc<[Part]>> {
        self.own_parts.get(index)?.as_ref()
    }

    /// Notes the newest state's parts in the game's version, so that they are not mapped for every read.
    pub fn set_own_parts(&mut self, parts: Option<Arc<[Part]>>) {
        self.own_parts.resize(self.len - 1, None);
        self.own_parts.push(parts);
    }

    #[inline(always)]
    pub fn newest(&self) -> (Timestamp, &[i64], &[Part]) {
        let last = self.len - 1;
        (self.timestamp(last), self.row(last), self.parts(last))
    }

    /// Keeps the newest state alone, as if it were from before any tick.
    pub fn forget_time(&mut self) {
        let (_, row, parts) = self.newest();
        *self = Self::new(Timestamp::default(), row, parts);
    }

    /// The index of the newest state that was true at or before `moment`.
    pub fn index_at(&self, moment: Moment) -> Option<usize> {
        self.count_while(|timestamp| timestamp.moment() <= moment).checked_sub(1)
    }

    /// How many of the states were sent up to `tick`.
    pub fn count_up_to(&self, tick: Tick) -> usize {
        self.count_while(|timestamp| timestamp.tick <= tick)
    }

    /// Adds a state that was sent no earlier than the others, and drops those that no moment of the
    /// last `keep` ticks needs. A repeat of the newest state that has no later timestamp is not
    /// added.
    #[inline]
    pub fn push(&mut self, mut timestamp: Timestamp, row: &[i64], parts: &[Part], keep: u64) {
        let (last, last_row, last_parts) = self.newest();
        if timestamp.moment() <= last.moment() {
            if (last_row, last_parts) == (row, parts) && !timestamp.is_handover {
                let offset = last.offset.or(timestamp.offset.map(|_| TickOffset(0)));
                return self.lanes[(self.len - 1) * self.width..][..TIMESTAMP_LANES]
                    .copy_from_slice(&Timestamp { offset, ..last }.to_lanes());
            }
            timestamp.offset = Some(TickOffset::between(timestamp.tick, last.moment()));
        }
        if self.lanes.len() + self.width > self.lanes.capacity() {
            self.drop_stale(Tick::new(timestamp.tick.get().saturating_sub(keep)));
        }
        self.lanes.extend(timestamp.to_lanes());
        self.lanes.extend_from_slice(row);
        self.parts.extend_from_slice(parts);
        self.len += 1;
    }

    /// Drops the states that no moment from `tick` on needs, if they are over a quarter of all.
    /// This goes by the ticks in which they were sent, so that a peer's timestamps cannot make the
    /// list grow.
    fn drop_stale(&mut self, tick: Tick) {
        let stale = self.count_up_to(tick).saturating_sub(3);
        if stale > self.len / 4 {
            self.lanes.drain(..stale * self.width);
            self.parts.drain(..stale * self.part_count);
            self.own_parts.drain(..stale.min(self.own_parts.len()));
            self.len -= stale;
        }
    }

    /// How many of the first states satisfy `predicate`, by a binary search.
    fn count_while(&self, predicate: impl Fn(Timestamp) -> bool) -> usize {
        let (mut low, mut high) = (0, self.len);
        while low < high {
            let middle = (low + high) / 2;
            (low, high) =
                if predicate(self.timestamp(middle)) { (middle + 1, high) } else { (low, middle) };
        }
        low
    }
}
