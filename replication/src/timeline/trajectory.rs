//! Where an object goes after its newest state. The client shows this, and the server works it out
//! too, to know how wrong the client is.

use tickwire_codec::lanes::{Encoding, Value};

use super::{
    blend,
    reader::{Values, dequantise},
    sample::Motion,
};
use crate::{
    base::{Moment, quaternion},
    schema::{Field, Schema, Smoothing},
};

#[derive(Clone, Copy)]
pub(crate) struct Trajectory<'a> {
    pub newest: (Moment, &'a [i64]),
    /// The state before, with the last moment at which it is known to have held.
    pub previous: Option<(Moment, &'a [i64])>,
}

impl Trajectory<'_> {
    /// The value at `moment`. `rest` is the last tick up to then at which the receiver knew that it
    /// had everything.
    pub fn extrapolate(
        &self,
        schema: &Schema,
        smoothing: &Smoothing,
        tick_rate: f64,
        rest: Option<Moment>,
        moment: Moment,
    ) -> Values {
        let has_rested = rest.is_some_and(|rest| rest.ticks_since(self.newest.0) >= 1.0);
        if has_rested
            || !smoothing.interpolates
            || moment <= self.newest.0
            || !self.is_moving(schema)
        {
            return dequantise(schema, self.newest.1);
        }
        self.carry(schema, smoothing, tick_rate, moment).0
    }

    /// The value at `moment` of an object that keeps moving, as far as its limits allow.
    pub(super) fn carry(
        &self,
        schema: &Schema,
        smoothing: &Smoothing,
        tick_rate: f64,
        moment: Moment,
    ) -> (Values, Motion) {
        let ((date, row), limits) = (self.newest, smoothing.extrapolation);
        let previous = self.previous.map(|(left, before)| {
            (dequantise(schema, before), date.ticks_since(left).max(0.25) / tick_rate)
        });
        let start = dequantise(schema, row);
        let after = |seconds| {
            let mut values = start.clone();
            if seconds != 0.0 {
                blend::extrapolate(
                    schema,
                    &mut values,
                    previous.as_ref().map(|(values, ago)| (&values[..], *ago)),
                    seconds,
                );
            }
            values
        };
        let wanted = moment.ticks_since(date) / tick_rate;
        let mut seconds = wanted.clamp(-limits.seconds, limits.seconds);
        let mut values = after(seconds);
        if let Some((field, limit)) = schema.position().zip(limits.distance) {
            let gone = distance(field, &start, &values);
            if gone > limit {
                seconds *= limit / gone;
                values = after(seconds);
            }
        }
        (values, if seconds == wanted { Motion::Extrapolated } else { Motion::Overdue })
    }

    /// An object that was seen not to change is at rest, whatever its velocity says.
    #[inline]
    pub fn is_moving(&self, schema: &Schema) -> bool {
        let (row, before) = (self.newest.1, self.previous.map(|(_, before)| before));
        let has_moved = |(field, before): (&Field, &[i64])| {
            let unrated = field.lanes.start
                + schema.rate_of(field).map_or(0, |rate| rate.lanes.len())
                ..field.lanes.end;
            !field.is_discrete && before[unrated.clone()] != row[unrated]
        };
        before.is_none_or(|before| before.iter().ne(row))
            && (schema.has_velocity(row) || schema.position().zip(before).is_some_and(has_moved))
    }
}

pub(super) fn length(vector: [f64; 3]) -> f64 {
    vector.iter().map(|part| part * part).sum::<f64>().sqrt()
}

/// The value of a position field, or of its rate.
#[inline]
pub(crate) fn position_of(field: &Field, row: &[i64]) -> [f64; 3] {
    let mut values = [Value::Real(0.0); 3];
    for (axis, (at, encoding)) in field.encodings_by_lane().enumerate() {
        encoding.dequantise(&row[at..], &mut values[axis..]);
    }
    values.map(Value::real)
}

/// How far apart a field's two values are: in its own unit, or in radians for a rotation.
pub(crate) fn distance(field: &Field, a: &[Value], b: &[Value]) -> f64 {
    let squares = field.encodings_by_lane().map(|(at, encoding)| match encoding {
        Encoding::Items(_) => 0.0,
        _ if a[at..][..encoding.lanes()] == b[at..][..encoding.lanes()] => 0.0,
        Encoding::Rotation(_) | Encoding::Quaternion(_) => {
            let [a, b] = [a, b].map(|values| quaternion::normalise(blend::rotation(&values[at..])));
            let cosine = quaternion::dot(a, b);
            // Twice the tangent of half the angle, which is never less than the angle.
            4.0 * (1.0 - cosine * cosine).max(0.0) / (cosine * cosine).max(0.25)
        }
        _ => {
            let change = blend::change(encoding, a[at], b[at]);
            if change.is_finite() { change * change } else { f64::MAX }
        }
    });
    squares.sum::<f64>().sqrt()
}
