//! Where an object goes after its newest state. The client draws this, and the server works it out
//! too, to know how wrong the client is.

use super::{arithmetic::distance, blend, sample::Motion};
use crate::{
    base::Moment,
    schema::{Field, Schema, Smoothing, Values},
};

/// The two states from which an object is extrapolated.
#[derive(Clone, Copy)]
pub(crate) struct Trajectory<'a> {
    /// The newest state's moment and lanes.
    pub newest: (Moment, &'a [i64]),
    /// The state before, with the last moment at which it is known to have been true.
    pub previous: Option<(Moment, &'a [i64])>,
}

impl Trajectory<'_> {
    /// The value at `moment`. `complete` is the last tick up to then at which the receiver knew
    /// that it had everything: if that is after the newest state, the object has stopped.
    pub fn extrapolate(
        &self,
        schema: &Schema,
        smoothing: &Smoothing,
        tick_rate: f64,
        complete: Option<Moment>,
        moment: Moment,
    ) -> Values {
        let (start, row) = self.newest;
        let has_stopped = complete.is_some_and(|complete| complete.ticks_since(start) >= 1.0);
        if has_stopped || !smoothing.interpolates || moment <= start || !self.is_moving(schema) {
            return schema.values_of(row);
        }
        self.extrapolate_moving(schema, smoothing, tick_rate, moment).0
    }

    /// The value at `moment` of an object that keeps moving, as far as its limits allow.
    pub(super) fn extrapolate_moving(
        &self,
        schema: &Schema,
        smoothing: &Smoothing,
        tick_rate: f64,
        moment: Moment,
    ) -> (Values, Motion) {
        let ((start, row), limits) = (self.newest, smoothing.extrapolation);
        let previous = self.previous.map(|(until, before)| {
            (schema.values_of(before), start.ticks_since(until).max(0.25) / tick_rate)
        });
        let newest = schema.values_of(row);
        let values_after = |seconds| {
            let mut values = newest.clone();
            if seconds != 0.0 {
                blend::extrapolate(schema, &mut values, previous.as_ref(), seconds);
            }
            values
        };
        let wanted = moment.ticks_since(start) / tick_rate;
        let mut seconds = wanted.clamp(-limits.seconds, limits.seconds);
        let mut values = values_after(seconds);
        if let Some((field, limit)) = schema.position().zip(limits.distance) {
            let moved = distance(field, &newest, &values);
            if moved > limit {
                seconds *= limit / moved;
                values = values_after(seconds);
            }
        }
        (values, if seconds == wanted { Motion::Extrapolated } else { Motion::Overdue })
    }

    /// Whether the object has a velocity, or has moved along an axis that has none. One whose two
    /// states are equal stands still, whatever its velocity says.
    #[inline]
    pub fn is_moving(&self, schema: &Schema) -> bool {
        let (row, before) = (self.newest.1, self.previous.map(|(_, before)| before));
        let has_moved = |(field, before): (&Field, &[i64])| {
            let axes_with_rate = schema.rate_of(field).map_or(0, |rate| rate.lanes.len());
            let other_axes = field.lanes.start + axes_with_rate..field.lanes.end;
            !field.is_discrete && before[other_axes.clone()] != row[other_axes]
        };
        before.is_none_or(|before| before.iter().ne(row))
            && (schema.has_velocity(row) || schema.position().zip(before).is_some_and(has_moved))
    }
}
