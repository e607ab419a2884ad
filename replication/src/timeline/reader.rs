//! What a receiver shows: the sender's clock, the states kept, and the values between and after them.

use smallvec::SmallVec;
use tickwire_codec::lanes::Value;

use super::{
    blend::{self, Fade},
    complete_ticks::CompleteTicks,
    curve,
    frame::Arrivals,
    plan::Plan,
    sample::{Motion, RawSample},
    states::States,
};
use crate::{
    base::{Moment, Tick},
    schema::{Protocol, Schema, Smoothing, TypeIndex},
};

pub(crate) type Values = SmallVec<[Value; 32]>;

pub(crate) fn dequantise(schema: &Schema, row: &[i64]) -> Values {
    let mut values = Values::from_elem(Value::Integer(0), row.len());
    schema.dequantise(row, &mut values);
    values
}

/// One object's states, with what is needed to read between them.
#[derive(Clone, Copy)]
pub(crate) struct Timeline<'a> {
    pub schema: &'a Schema,
    pub(super) smoothing: &'a Smoothing,
    pub(super) tick_rate: f64,
    pub(super) states: &'a States,
    /// Nothing where no change is ever missing, as on the server.
    pub(super) complete_ticks: Option<&'a CompleteTicks>,
    /// Only what was sent up to this tick counts.
    pub(super) heard: Tick,
    /// How many of the states that is; at least one.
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
        let (tick_rate, heard) = (protocol.tick_rate(), Tick::new(u64::MAX));
        Self { schema, smoothing, tick_rate, states, complete_ticks, heard, count: states.len() }
    }

    /// The timeline as it was once the packets up to `tick` had come, unless the object had not.
    pub fn as_of(self, tick: Tick) -> Option<Self> {
        let heard = tick.min(self.heard);
        let count = self.states.count_by(heard).min(self.count);
        (count > 0).then_some(Self { heard, count, ..self })
    }

    pub fn newest(&self) -> RawSample {
        self.read(Plan::Held(self.count - 1), Moment::default())
    }

    /// The value at `moment`: between the states around it, or on from the newest.
    pub fn sample(&self, moment: Moment) -> RawSample {
        self.read(self.plan(moment), moment)
    }

    pub fn motion(&self, moment: Moment) -> Motion {
        match self.plan(moment) {
            Plan::Held(_) => Motion::Resting,
            Plan::Between { .. } => Motion::Interpolated,
            plan => self.read(plan, moment).motion,
        }
    }

    /// The value at `moment` as it would be shown if nothing newer had come, unless nothing had.
    pub fn estimate(&self, moment: Moment) -> Option<RawSample> {
        let index = self.index_at(moment)?;
        Some(self.read(self.onward(index, moment.tick()), moment))
    }

    /// The same as [`sample`](Self::sample), but without a jump where a packet has proved the picture
    /// wrong: the difference that it made fades away.
    pub fn draw(&self, moment: Moment, arrivals: &Arrivals) -> RawSample {
        let mut reading = self.sample(moment);
        let ticks = self.smoothing.blend_back.as_secs_f64() * self.tick_rate;
        for (before, after, start) in
            arrivals.within(moment, ticks).filter(|_| self.smoothing.interpolates)
        {
            let Some((old, new)) = self.as_of(before).zip(self.as_of(after)) else { continue };
            let shown = old.plan(start);
            // More packets change nothing between two states.
            if matches!(shown, Plan::Between { .. })
                || (shown.index() + 1..=reading.index).any(|index| self.is_teleport(index))
            {
                continue;
            }
            let truth = new.plan(start);
            if truth != shown {
                let (from, to) = (old.read(shown, start).values, new.read(truth, start).values);
                Fade { start, ticks, from, to }.apply(self.schema, &mut reading.values, moment);
            }
        }
        reading
    }

    /// The moment from which the newest state is needed, if it is a change that is blended into.
    pub fn needed_from(&self) -> Option<Moment> {
        let before = self
            .count
            .checked_sub(2)
            .filter(|&before| self.smoothing.interpolates && !self.repeats(before + 1))?;
        if let Some((from, _)) = self.bridge(before) {
            return Some(self.date(from));
        }
        // How long ago an object left its rest says nothing about the link.
        let start = if self.leaves_at_once(before) {
            self.last_held(before)
        } else {
            self.date(before + 1).offset(-1.0)
        };
        (!self.is_teleport(before + 1)).then_some(start)
    }

    /// Whether the newest state has a velocity, so that a short wait for the next is no rest.
    pub fn has_velocity(&self) -> bool {
        self.schema.has_velocity(self.states.row(self.count - 1))
    }

    /// Whether the object is carried on past its newest state.
    pub fn is_moving(&self) -> bool {
        matches!(self.onward(self.count - 1, self.heard), Plan::Beyond(_))
    }

    fn read(&self, plan: Plan, moment: Moment) -> RawSample {
        let values = |index| dequantise(self.schema, self.states.row(index));
        let held = |index, motion| RawSample {
            values: values(index),
            index,
            since: self.date(index),
            motion,
            toward: None,
        };
        match plan {
            Plan::Held(index) => held(index, Motion::Resting),
            Plan::Between { index, to, start, was_resting } => {
                let mut reading = RawSample { since: start, ..held(index, Motion::Interpolated) };
                let ticks = self.date(to).ticks_since(start);
                let span = curve::Span {
                    share: moment.ticks_since(start) / ticks,
                    seconds: ticks / self.tick_rate,
                    was_resting,
                };
                if span.share > 0.0 {
                    blend::interpolate(self.schema, &mut reading.values, &values(to), span);
                }
                RawSample { toward: Some((to, span.share)), ..reading }
            }
            Plan::Beyond(index) | Plan::Before(index) => {
                let (values, motion) = self.trajectory(index).carry(
                    self.schema,
                    self.smoothing,
                    self.tick_rate,
                    moment,
                );
                RawSample { values, index, since: self.date(index), motion, toward: None }
            }
        }
    }
}
