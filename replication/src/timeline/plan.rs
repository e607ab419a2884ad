//! An object's timeline, and the choice of the states from which its value at a moment is made.

use super::{
    arithmetic::{length, position_of},
    complete_ticks::CompleteTicks,
    states::States,
    trajectory::Trajectory,
};
use crate::{
    base::{Moment, Tick},
    schema::{Protocol, Schema, Smoothing, TypeIndex},
};

/// A gap of up to this many seconds between two states counts as motion. In a longer one the object
/// may have stood still.
pub(super) const SHORT_GAP: f64 = 0.26;
/// A gap of up to this many seconds also counts as motion if the gap before was about as long.
const REGULAR_GAP: f64 = 1.1;

/// How the value at a moment is made. Each variant has the index of the state whose discrete fields
/// are shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Plan {
    /// The state is shown as it is.
    Exact(usize),
    /// The value moves from `index`, which it left at `start`, to the state `to`.
    Interpolate { index: usize, to: usize, start: Moment, starts_still: bool },
    /// The value moves on from the state, or toward it if no earlier one is of use.
    Extrapolate(usize),
}

impl Plan {
    pub fn index(self) -> usize {
        let (Self::Exact(index) | Self::Interpolate { index, .. } | Self::Extrapolate(index)) =
            self;
        index
    }
}

/// One object's states, with what is needed to read between them.
#[derive(Clone, Copy)]
pub(crate) struct Timeline<'a> {
    pub schema: &'a Schema,
    pub(super) smoothing: &'a Smoothing,
    pub(super) tick_rate: f64,
    pub(super) states: &'a States,
    /// `None` if every tick is complete, as on the server.
    complete_ticks: Option<&'a CompleteTicks>,
    /// Whatever was sent after this tick is ignored.
    pub(super) last_tick: Tick,
    /// How many of the states were sent up to `last_tick`. It is at least one.
    pub(super) count: usize,
}

impl<'a> Timeline<'a> {
    pub fn new(
        protocol: &'a Protocol,
        kind: TypeIndex,
        states: &'a States,
        complete_ticks: Option<&'a CompleteTicks>,
    ) -> Self {
        let (schema, smoothing) = (protocol.schema_at(kind), protocol.smoothing_at(kind));
        let (tick_rate, last_tick) = (protocol.tick_rate(), Tick::new(u64::MAX));
        Self {
            schema,
            smoothing,
            tick_rate,
            states,
            complete_ticks,
            last_tick,
            count: states.len(),
        }
    }

    /// The timeline as it was once the packets up to `tick` had arrived. Returns `None` if those
    /// had no state of the object.
    pub fn as_of(self, tick: Tick) -> Option<Self> {
        let last_tick = tick.min(self.last_tick);
        let count = self.states.count_up_to(last_tick).min(self.count);
        (count > 0).then_some(Self { last_tick, count, ..self })
    }

    /// The moment from which the receiver needed the newest state in order to draw, if that state
    /// is a change that is interpolated into. The back time is chosen to cover this.
    pub fn needed_from(&self) -> Option<Moment> {
        let (newest, before) = (self.count - 1, self.count.checked_sub(2)?);
        if !self.smoothing.interpolates || self.is_repeat(newest) {
            return None;
        }
        if let Some((from, _)) = self.step_around(before) {
            return Some(self.moment(from));
        }
        // How long an object stood still before it moved says nothing about the link.
        let start = if self.moves_throughout_gap(before) {
            self.unchanged_until(before)
        } else {
            self.moment(newest).offset(-1.0)
        };
        (!self.is_teleport(newest)).then_some(start)
    }

    /// Whether the newest state has a velocity, so that a short wait for the next does not mean
    /// that the object has stopped.
    pub fn has_velocity(&self) -> bool {
        self.schema.has_velocity(self.states.row(self.count - 1))
    }

    /// Whether the object is extrapolated past its newest state.
    pub fn is_moving(&self) -> bool {
        matches!(self.plan_after(self.count - 1, self.last_tick), Plan::Extrapolate(_))
    }

    pub(super) fn plan(&self, moment: Moment) -> Plan {
        let index = self.index_at(moment);
        let next = Some(index.map_or(0, |index| index + 1)).filter(|&next| next < self.count);
        if let Some(next) = next.filter(|&next| self.states.timestamp(next).is_handover) {
            return Plan::Extrapolate(next);
        }
        let Some(index) = index.filter(|_| self.smoothing.interpolates) else {
            return Plan::Exact(index.unwrap_or(0));
        };
        let Some(next) = next else { return self.plan_after(index, self.last_tick) };
        if let Some((from, to)) = self.step_around(index) {
            return Plan::Interpolate { index, to, start: self.moment(from), starts_still: false };
        }
        if self.is_teleport(next) {
            return self.plan_after(index, self.tick_before(next));
        }
        let start = self.start_of_motion(index);
        if moment < start || self.is_repeat(next) {
            return Plan::Exact(index);
        }
        Plan::Interpolate { index, to: next, start, starts_still: start > self.moment(index) }
    }

    /// The plan after the state at `index` when no later one is used, given the packets up to
    /// `tick`.
    pub(super) fn plan_after(&self, index: usize, tick: Tick) -> Plan {
        let is_moving = self.complete_tick_after(index, tick).is_none()
            && self.trajectory(index).is_moving(self.schema);
        if is_moving { Plan::Extrapolate(index) } else { Plan::Exact(index) }
    }

    pub(super) fn trajectory(&self, index: usize) -> Trajectory<'_> {
        let before = index.checked_sub(1).filter(|_| !self.states.timestamp(index).is_teleport);
        Trajectory {
            newest: (self.moment(index), self.states.row(index)),
            previous: before.map(|before| (self.unchanged_until(before), self.states.row(before))),
        }
    }

    /// The first and the last state of the step around `index`, for an object that the game moves
    /// only every few ticks. If it has a velocity, it is meant to be drawn in continuous motion.
    fn step_around(&self, index: usize) -> Option<(usize, usize)> {
        if !self.schema.has_velocity(self.states.row(index)) {
            return None;
        }
        let to = (index + 1..self.count).find(|&later| !self.is_repeat(later))?;
        let from = (1..=index).rev().find(|&earlier| !self.is_repeat(earlier)).unwrap_or(0);
        let is_short = self.moment(to).ticks_since(self.moment(from)) <= SHORT_GAP * self.tick_rate;
        (is_short && !self.is_teleport(to)).then_some((from, to))
    }

    /// When the object left the state at `index` for the next.
    fn start_of_motion(&self, index: usize) -> Moment {
        let (earliest, end) = (self.unchanged_until(index), self.moment(index + 1));
        if self.moves_throughout_gap(index) {
            earliest
        } else {
            end.offset(-self.ticks_to_reach(index + 1).clamp(1.0, end.ticks_since(earliest)))
        }
    }

    /// Whether the object is taken to have moved for all of the time in which nothing is known of
    /// it, between the state at `index` and the next.
    fn moves_throughout_gap(&self, index: usize) -> bool {
        let start = self.unchanged_until(index);
        let gap = self.moment(index + 1).ticks_since(start);
        let is_short = gap <= SHORT_GAP * self.tick_rate;
        let is_regular = || {
            let last_gap = if index == 0 { 0.0 } else { start.ticks_since(self.moment(index - 1)) };
            gap <= REGULAR_GAP * self.tick_rate && gap <= 2.0 * last_gap
        };
        if gap <= 1.0 {
            true
        } else if start > self.moment(index) {
            is_short
        } else {
            !self.is_repeat(index)
                && (is_short || self.trajectory(index).is_moving(self.schema) || is_regular())
        }
    }

    /// How many ticks it takes from the state before `index` to that one, at that one's speed. It
    /// is zero if the state has no speed.
    fn ticks_to_reach(&self, index: usize) -> f64 {
        let velocity = self.schema.position().and_then(|field| self.schema.rate_of(field));
        let Some(velocity) = velocity else { return 0.0 };
        let speed = length(position_of(velocity, self.states.row(index)));
        let ticks = self.distance_moved(index) / speed * self.tick_rate;
        if ticks.is_finite() { ticks } else { 0.0 }
    }

    /// How far the position at `index` is from the one before.
    fn distance_moved(&self, index: usize) -> f64 {
        let Some(field) = self.schema.position() else { return 0.0 };
        let [from, to] = [index - 1, index].map(|index| position_of(field, self.states.row(index)));
        length([0, 1, 2].map(|axis| to[axis] - from[axis]))
    }

    /// Whether the state at `index` is marked as a teleport, or is beyond the snap distance.
    pub(super) fn is_teleport(&self, index: usize) -> bool {
        self.states.timestamp(index).is_teleport
            || self.smoothing.snap_distance.is_some_and(|limit| self.distance_moved(index) > limit)
    }

    /// Whether the state at `index` has the same numbers as the one before.
    fn is_repeat(&self, index: usize) -> bool {
        index > 0 && self.states.row(index) == self.states.row(index - 1)
    }

    /// The last moment before the next state at which the one at `index` is known to have been
    /// true.
    fn unchanged_until(&self, index: usize) -> Moment {
        let complete = self.complete_tick_after(index, self.tick_before(index + 1));
        complete.map_or(self.moment(index), |tick| self.moment(index + 1).min(tick.into()))
    }

    /// The last complete tick up to `limit` that shows the state at `index` to have stayed
    /// unchanged. There is none for a state with a sub-tick offset: a client wrote that, so the
    /// sender cannot know that nothing has followed it.
    fn complete_tick_after(&self, index: usize, limit: Tick) -> Option<Tick> {
        let (timestamp, limit) = (self.states.timestamp(index), limit.min(self.last_tick));
        let complete = self.complete_ticks.map_or(Some(limit), |ticks| ticks.latest(limit));
        complete.filter(|&tick| tick > timestamp.tick && timestamp.offset.is_none())
    }

    /// The tick before the one in which the state at `index` was sent.
    fn tick_before(&self, index: usize) -> Tick {
        Tick::new(self.states.timestamp(index).tick.get().saturating_sub(1))
    }

    /// When the state at `index` was true.
    pub(super) fn moment(&self, index: usize) -> Moment {
        self.states.timestamp(index).moment()
    }

    /// The index of the newest state that was true at or before `moment`.
    pub(super) fn index_at(&self, moment: Moment) -> Option<usize> {
        self.states.index_at(moment).map(|index| index.min(self.count - 1))
    }
}
