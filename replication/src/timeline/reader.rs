//! Reads an object's value from its timeline, first as numbers and then as the game's type.

use tickwire_codec::lanes::{RaiseError, Value};

use super::{
    blend::{self, Span},
    fade::Fade,
    frame::Arrivals,
    plan::{Plan, Timeline},
    sample::{Motion, RawSample, Sample},
};
use crate::{
    base::Moment,
    schema::{State, Values, raise_drawn},
};

impl Timeline<'_> {
    /// The newest state, as it is.
    pub fn newest(&self) -> RawSample {
        self.read(Plan::Exact(self.count - 1), Moment::default())
    }

    /// The value at `moment`: interpolated between the states around it, or extrapolated.
    pub fn sample(&self, moment: Moment) -> RawSample {
        self.read(self.plan(moment), moment)
    }

    /// How the value at `moment` is known, for less work than a sample where that is possible.
    pub fn motion(&self, moment: Moment) -> Motion {
        match self.plan(moment) {
            Plan::Exact(_) => Motion::Resting,
            Plan::Interpolate { .. } => Motion::Interpolated,
            plan => self.read(plan, moment).motion,
        }
    }

    /// The value at `moment` from the states up to then alone. Returns `None` if there are none.
    pub fn estimate(&self, moment: Moment) -> Option<RawSample> {
        let index = self.index_at(moment)?;
        Some(self.read(self.plan_after(index, moment.tick()), moment))
    }

    /// The same as [`sample`](Self::sample), with error smoothing: where a recent packet changed
    /// what was being drawn, the difference fades away.
    pub fn draw(&self, moment: Moment, arrivals: &Arrivals) -> RawSample {
        let mut sample = self.sample(moment);
        let ticks = self.smoothing.blend_back.as_secs_f64() * self.tick_rate;
        let recent = arrivals.within(moment, ticks).filter(|_| self.smoothing.interpolates);
        for (before, after, start) in recent {
            let Some((old, new)) = self.as_of(before).zip(self.as_of(after)) else { continue };
            let drawn = old.plan(start);
            // Later packets do not change an interpolation, and a teleport ends any fade.
            if matches!(drawn, Plan::Interpolate { .. })
                || (drawn.index() + 1..=sample.index).any(|index| self.is_teleport(index))
            {
                continue;
            }
            let corrected = new.plan(start);
            if corrected != drawn {
                let (from, to) = (old.read(drawn, start).values, new.read(corrected, start).values);
                Fade { start, ticks, from, to }.apply(self.schema, &mut sample.values, moment);
            }
        }
        sample
    }

    fn read(&self, plan: Plan, moment: Moment) -> RawSample {
        let Self { schema, smoothing, tick_rate, .. } = *self;
        let (index, from_moment) = (plan.index(), self.moment(plan.index()));
        let (values, motion) = match plan {
            Plan::Exact(_) => (self.values(index), Motion::Resting),
            Plan::Interpolate { .. } => (self.values(index), Motion::Interpolated),
            Plan::Extrapolate(_) => {
                self.trajectory(index).extrapolate_moving(schema, smoothing, tick_rate, moment)
            }
        };
        let mut sample = RawSample { values, index, from_moment, motion, to: None };
        if let Plan::Interpolate { to, start, starts_still, .. } = plan {
            let ticks = self.moment(to).ticks_since(start);
            let share = moment.ticks_since(start) / ticks;
            if share > 0.0 {
                let span = Span { share, seconds: ticks / tick_rate, starts_still };
                blend::interpolate(schema, &mut sample.values, &self.values(to), span);
            }
            (sample.from_moment, sample.to) = (start, Some((to, share)));
        }
        sample
    }

    fn values(&self, index: usize) -> Values {
        self.schema.values_of(self.states.row(index))
    }

    /// A sample's value as a `T`, with that type's own blend functions applied.
    pub fn raise<T: State>(&self, sample: &RawSample) -> Result<T, RaiseError> {
        let mut value: T = self.raise_values(&sample.values, sample.index)?;
        if let Some((to, share)) = sample.to.filter(|_| T::HAS_BLENDS) {
            let (from, to) = (self.raise_state(sample.index)?, self.raise_state(to)?);
            value.blend_fields(&from, &to, share as f32);
        }
        Ok(value)
    }

    /// The same as [`raise`](Self::raise), with the states that the value is made from.
    pub fn raise_sample<T: State>(&self, sample: &RawSample) -> Result<Sample<T>, RaiseError> {
        Ok(Sample {
            value: self.raise(sample)?,
            motion: sample.motion,
            from: self.raise_state(sample.index)?,
            from_moment: sample.from_moment,
            to: sample.to.map(|(to, _)| self.raise_state(to)).transpose()?,
            share: sample.to.map_or(0.0, |(_, share)| share),
        })
    }

    fn raise_state<T: State>(&self, index: usize) -> Result<T, RaiseError> {
        self.raise_values(&self.values(index), index)
    }

    /// Makes a `T` from `values` and the parts of the state at `index`.
    fn raise_values<T: State>(&self, values: &[Value], index: usize) -> Result<T, RaiseError> {
        let own_parts = self.states.own_parts(index).map(|parts| &parts[..]);
        raise_drawn(self.schema, (values, self.states.parts(index)), own_parts)
    }
}
