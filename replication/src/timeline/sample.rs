//! A value read from a timeline, and how it was arrived at.

use tickwire_codec::lanes::{RaiseError, RowReader, Value};

use super::reader::{Timeline, Values, dequantise};
use crate::{base::Moment, schema::State};

/// How an object's value at some moment is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Motion {
    /// It is a state, as it is: the object is not moving, or this end writes it.
    Resting,
    /// It lies between two states.
    Interpolated,
    /// No later state has come, so the newest is carried on.
    Extrapolated,
    /// No later state has come, and [extrapolation](crate::Extrapolation) is off or has gone as far
    /// as it may.
    Overdue,
}

/// An object's value at some moment, with the states that it was made from.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sample<T> {
    /// The value.
    pub value: T,
    /// How it is known.
    pub motion: Motion,
    /// The state before the moment.
    pub from: T,
    /// When the object left that state.
    pub from_moment: Moment,
    /// The state after the moment, if the value is interpolated.
    pub to: Option<T>,
    /// How much of the time between the two has passed, from 0 to 1.
    pub share: f64,
}

/// Numbers at some moment, and the state whose parts go with them.
pub(crate) struct RawSample {
    pub values: Values,
    pub index: usize,
    pub since: Moment,
    pub motion: Motion,
    /// The state that is blended into, and how far.
    pub toward: Option<(usize, f64)>,
}

impl Timeline<'_> {
    /// The value, with the type's own blends.
    pub fn raise<T: State>(&self, reading: &RawSample) -> Result<T, RaiseError> {
        let mut value: T = self.raise_values(&reading.values, reading.index)?;
        if let Some((to, share)) = reading.toward.filter(|_| T::HAS_BLENDS) {
            value.blend_fields(
                &self.raise_state(reading.index)?,
                &self.raise_state(to)?,
                share as f32,
            );
        }
        Ok(value)
    }

    pub fn raise_sample<T: State>(&self, reading: &RawSample) -> Result<Sample<T>, RaiseError> {
        Ok(Sample {
            value: self.raise(reading)?,
            motion: reading.motion,
            from: self.raise_state(reading.index)?,
            from_moment: reading.since,
            to: reading.toward.map(|(to, _)| self.raise_state(to)).transpose()?,
            share: reading.toward.map_or(0.0, |(_, share)| share),
        })
    }

    fn raise_state<T: State>(&self, index: usize) -> Result<T, RaiseError> {
        self.raise_values(&dequantise(self.schema, self.states.row(index)), index)
    }

    fn raise_values<T: State>(&self, values: &[Value], index: usize) -> Result<T, RaiseError> {
        T::raise_row(self.schema, &mut RowReader::new(values, self.states.parts(index)))
    }
}

impl<T: Clone> Sample<T> {
    /// A value that is known as it is, at `time`.
    pub(crate) fn exact(value: T, time: Moment) -> Self {
        Self {
            from: value.clone(),
            value,
            motion: Motion::Resting,
            from_moment: time,
            to: None,
            share: 0.0,
        }
    }
}
