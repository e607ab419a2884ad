use crate::{Moment, Tick, schema::Part, time::Shift};

/// When a state was sent, and how it follows the one before.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stamp {
    pub tick: Tick,
    /// Nothing for a state that was true at its tick.
    pub shift: Option<Shift>,
    /// Whether the object got there by a jump.
    pub is_cut: bool,
    /// Whether the receiver itself wrote the object until then, so that no earlier state is of use.
    pub takes_over: bool,
}

impl Stamp {
    pub fn at(tick: Tick) -> Self {
        Self { tick, ..Self::default() }
    }

    /// When the state was true.
    #[inline]
    pub fn date(&self) -> Moment {
        Shift::date(self.tick, self.shift)
    }
}

/// An object's recent rows, oldest first. There is always at least one.
#[derive(Debug)]
pub(crate) struct States {
    stamps: Vec<Stamp>,
    rows: Vec<i64>,
    width: usize,
    parts: Vec<Part>,
    part_count: usize,
}

impl States {
    pub fn new(stamp: Stamp, row: &[i64], parts: &[Part]) -> Self {
        Self {
            stamps: vec![stamp],
            rows: row.to_vec(),
            width: row.len(),
            parts: parts.to_vec(),
            part_count: parts.len(),
        }
    }

    pub fn len(&self) -> usize {
        self.stamps.len()
    }

    pub fn stamp(&self, index: usize) -> &Stamp {
        &self.stamps[index]
    }

    pub fn row(&self, index: usize) -> &[i64] {
        &self.rows[index * self.width..][..self.width]
    }

    pub fn parts(&self, index: usize) -> &[Part] {
        &self.parts[index * self.part_count..][..self.part_count]
    }

    pub fn newest(&self) -> (&Stamp, &[i64], &[Part]) {
        let last = self.len() - 1;
        (self.stamp(last), self.row(last), self.parts(last))
    }

    /// Keeps the newest state alone, as if it were from before any tick.
    pub fn forget_time(&mut self) {
        let (_, row, parts) = self.newest();
        *self = Self::new(Stamp::default(), row, parts);
    }

    /// The index of the newest state that was true at or before `moment`.
    pub fn index_at(&self, moment: Moment) -> Option<usize> {
        self.stamps.partition_point(|stamp| stamp.date() <= moment).checked_sub(1)
    }

    /// How many were sent up to `tick`.
    pub fn count_by(&self, tick: Tick) -> usize {
        self.stamps.partition_point(|stamp| stamp.tick <= tick)
    }

    /// Adds a state that was sent no earlier than the others. The newest one told again, with its
    /// date, is no second state.
    #[inline]
    pub fn push(&mut self, mut stamp: Stamp, row: &[i64], parts: &[Part], keep: u64) {
        let (&last, last_row, last_parts) = self.newest();
        if stamp.date() <= last.date() {
            if (last_row, last_parts) == (row, parts) && !stamp.takes_over {
                let index = self.len() - 1;
                return self.stamps[index].shift = last.shift.or(stamp.shift.map(|_| Shift(0)));
            }
            stamp.shift = Some(Shift::between(stamp.tick, last.date()));
        }
        if self.stamps.len() == self.stamps.capacity() {
            self.drop_stale(Tick::new(stamp.tick.get().saturating_sub(keep)));
        }
        self.stamps.push(stamp);
        self.rows.extend_from_slice(row);
        self.parts.extend_from_slice(parts);
    }

    /// Takes out the state of `tick`, which never arrived, unless it is the only one.
    pub fn remove(&mut self, tick: Tick) {
        let found = self
            .count_by(tick)
            .checked_sub(1)
            .filter(|&index| self.stamps[index].tick == tick && self.len() > 1);
        let Some(index) = found else { return };
        let is_cut = self.stamps[index].is_cut;
        self.drain(index, 1);
        self.stamps.get_mut(index).into_iter().for_each(|next| next.is_cut |= is_cut);
    }

    /// Drops the states that no moment from `tick` on needs, if they are a fair part of the whole.
    /// A peer's dates must not make the list grow, so this goes by when they were sent.
    fn drop_stale(&mut self, tick: Tick) {
        let stale = self.count_by(tick).saturating_sub(3);
        if stale > self.len() / 4 {
            self.drain(0, stale);
        }
    }

    fn drain(&mut self, first: usize, count: usize) {
        self.stamps.drain(first..first + count);
        self.rows.drain(first * self.width..(first + count) * self.width);
        self.parts.drain(first * self.part_count..(first + count) * self.part_count);
    }
}
