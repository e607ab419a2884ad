//! A value read from a timeline, and how it was arrived at.

use crate::{base::Moment, schema::Values};

/// How an object's value at some moment is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Motion {
    /// The value is a state, unchanged: the object is not moving, or this end writes it.
    Resting,
    /// The value lies between two states.
    Interpolated,
    /// No later state has come, so the newest is extrapolated.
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
    /// How the value is known.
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

/// A [`Sample`] before it is turned into the game's type.
pub(crate) struct RawSample {
    pub values: Values,
    /// The index of the state before the moment, whose parts go with the values.
    pub index: usize,
    /// When the object left that state.
    pub from_moment: Moment,
    pub motion: Motion,
    /// The index of the state after the moment and the share, if the values are interpolated.
    pub to: Option<(usize, f64)>,
}

impl<T: Clone> Sample<T> {
    /// A value that is known exactly, at `moment`.
    pub fn exact(value: T, from_moment: Moment) -> Self {
        let from = value.clone();
        Self { value, motion: Motion::Resting, from, from_moment, to: None, share: 0.0 }
    }
}
