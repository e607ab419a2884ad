//! Which states the value at a moment is made from.

use super::{
    reader::Timeline,
    trajectory::{self, Trajectory, position_of},
};
use crate::base::{Moment, Tick};

/// A gap of up to this many seconds may be one between a moving object's updates. A longer one may
/// hide a rest.
pub(super) const SHORT_GAP: f64 = 0.26;
/// So may a gap of up to this many, if the one before was about as long.
const REGULAR_GAP: f64 = 1.1;

/// Each variant has the index of the state whose discrete fields are shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Plan {
    Held(usize),
    Between {
        index: usize,
        to: usize,
        start: Moment,
        was_resting: bool,
    },
    Beyond(usize),
    /// On the way to a state, from nowhere known.
    Before(usize),
}

impl Plan {
    pub fn index(self) -> usize {
        let (Self::Held(index)
        | Self::Between { index, .. }
        | Self::Beyond(index)
        | Self::Before(index)) = self;
        index
    }
}

impl Timeline<'_> {
    pub(super) fn plan(&self, moment: Moment) -> Plan {
        let index = self.index_at(moment);
        let next = Some(index.map_or(0, |index| index + 1)).filter(|&next| next < self.count);
        if let Some(next) = next.filter(|&next| self.states.timestamp(next).is_handover) {
            return Plan::Before(next);
        }
        let Some(index) = index.filter(|_| self.smoothing.interpolates) else {
            return Plan::Held(index.unwrap_or(0));
        };
        let Some(next) = next else { return self.onward(index, self.heard) };
        if let Some((from, to)) = self.bridge(index) {
            return Plan::Between { index, to, start: self.date(from), was_resting: false };
        }
        if self.is_teleport(next) {
            return self.onward(index, self.tick_before(next));
        }
        match self.departure(index) {
            start if moment < start || self.repeats(next) => Plan::Held(index),
            start => {
                Plan::Between { index, to: next, start, was_resting: start > self.date(index) }
            }
        }
    }

    /// The plan past a state, given the packets up to `heard`.
    pub(super) fn onward(&self, index: usize, heard: Tick) -> Plan {
        let is_moving =
            self.rest(index, heard).is_none() && self.trajectory(index).is_moving(self.schema);
        if is_moving { Plan::Beyond(index) } else { Plan::Held(index) }
    }

    pub(super) fn trajectory(&self, index: usize) -> Trajectory<'_> {
        let before = index.checked_sub(1).filter(|_| !self.states.timestamp(index).is_teleport);
        Trajectory {
            newest: (self.date(index), self.states.row(index)),
            previous: before.map(|before| (self.last_held(before), self.states.row(before))),
        }
    }

    /// A game that moves an object only every few ticks still means it to glide, if its velocity
    /// says so. These are the two states of such a step around `index`.
    pub(super) fn bridge(&self, index: usize) -> Option<(usize, usize)> {
        if !self.schema.has_velocity(self.states.row(index)) {
            return None;
        }
        let to = (index + 1..self.count).find(|&later| !self.repeats(later))?;
        let from = (1..=index).rev().find(|&earlier| !self.repeats(earlier)).unwrap_or(0);
        let is_short = self.date(to).ticks_since(self.date(from)) <= SHORT_GAP * self.tick_rate;
        (is_short && !self.is_teleport(to)).then_some((from, to))
    }

    /// When the object left the state at `index` for the next.
    fn departure(&self, index: usize) -> Moment {
        let (held, end) = (self.last_held(index), self.date(index + 1));
        if self.leaves_at_once(index) {
            held
        } else {
            end.offset(-self.run_up(index).clamp(1.0, end.ticks_since(held)))
        }
    }

    /// Whether the object is taken to have been under way from the last moment that it is known to have held.
    pub(super) fn leaves_at_once(&self, index: usize) -> bool {
        let held = self.last_held(index);
        let gap = self.date(index + 1).ticks_since(held);
        let is_short = gap <= SHORT_GAP * self.tick_rate;
        let is_regular = || {
            let last_gap =
                index.checked_sub(1).map_or(0.0, |before| held.ticks_since(self.date(before)));
            gap <= REGULAR_GAP * self.tick_rate && gap <= 2.0 * last_gap
        };
        match held > self.date(index) {
            _ if gap <= 1.0 => true,
            true => is_short,
            false => {
                !self.repeats(index)
                    && (is_short || self.trajectory(index).is_moving(self.schema) || is_regular())
            }
        }
    }

    /// How many ticks the way to the next state took at that one's speed, or zero if it has none.
    fn run_up(&self, index: usize) -> f64 {
        let Some(rate) = self.schema.position().and_then(|field| self.schema.rate_of(field)) else {
            return 0.0;
        };
        let speed = trajectory::length(position_of(rate, self.states.row(index + 1)));
        Some(self.travel(index + 1) / speed * self.tick_rate)
            .filter(|ticks| ticks.is_finite())
            .unwrap_or(0.0)
    }

    /// How far the position at `index` is from the one before.
    fn travel(&self, index: usize) -> f64 {
        self.schema.position().map_or(0.0, |field| {
            let [from, to] =
                [index - 1, index].map(|index| position_of(field, self.states.row(index)));
            trajectory::length([0, 1, 2].map(|axis| to[axis] - from[axis]))
        })
    }

    /// Whether the state at `index` is not to be blended into.
    pub(super) fn is_teleport(&self, index: usize) -> bool {
        self.states.timestamp(index).is_teleport
            || self.smoothing.snap_distance.is_some_and(|limit| self.travel(index) > limit)
    }

    /// Whether the state at `index` has the numbers of the one before.
    pub(super) fn repeats(&self, index: usize) -> bool {
        index > 0 && self.states.row(index) == self.states.row(index - 1)
    }

    /// The last moment at which the state at `index` is known to have held, before the next one.
    pub(super) fn last_held(&self, index: usize) -> Moment {
        let rest = self.rest(index, self.tick_before(index + 1));
        rest.map_or(self.date(index), |rest| self.date(index + 1).min(rest.into()))
    }

    /// The last tick up to `limit` at which the state at `index` is known to have been unchanged. A
    /// state with its own date comes from further away than the sender's word reaches.
    fn rest(&self, index: usize, limit: Tick) -> Option<Tick> {
        let (timestamp, limit) = (self.states.timestamp(index), limit.min(self.heard));
        self.complete_ticks
            .map_or(Some(limit), |complete_ticks| complete_ticks.latest(limit))
            .filter(|&rest| rest > timestamp.tick && timestamp.offset.is_none())
    }

    fn tick_before(&self, index: usize) -> Tick {
        Tick::new(self.states.timestamp(index).tick.get().saturating_sub(1))
    }

    pub(super) fn date(&self, index: usize) -> Moment {
        self.states.timestamp(index).moment()
    }

    pub(super) fn index_at(&self, moment: Moment) -> Option<usize> {
        self.states.index_at(moment).map(|index| index.min(self.count - 1))
    }
}
