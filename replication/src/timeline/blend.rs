//! Values between two states, and after the last.

use tickwire_codec::lanes::{Encoding, Value};

use super::{
    curve::{self, Span},
    reader::Values,
};
use crate::{
    base::{Moment, quaternion},
    schema::{Field, Schema},
};

/// A tangent longer than this many times the way would carry a value past its end, as into the wall
/// that stopped it.
const LONGEST_TANGENT: f64 = 3.0;

/// Moves `values` part of the way to `to`. Whatever is not a float switches at the end.
pub(super) fn interpolate(schema: &Schema, values: &mut [Value], to: &[Value], span: Span) {
    let from = Values::from_slice(values);
    for field in schema.fields().iter().filter(|field| blends(field, &from, to)) {
        let rates = schema.rate_of(field).map_or(0..0, |rate| rate.lanes.clone());
        let tangents = |index: usize| {
            let first = if span.was_resting { 0.0 } else { from[rates.start + index].real() };
            [first, to[rates.start + index].real()].map(|rate| rate * span.seconds)
        };
        if let [Encoding::Rotation(_) | Encoding::Quaternion(_)] = field.encodings()
            && !rates.is_empty()
        {
            let (at, turns) =
                (field.lanes.start, [0, 1].map(|end| [0, 1, 2].map(|axis| tangents(axis)[end])));
            set_rotation(
                &mut values[at..],
                curve::swing(rotation(&from[at..]), rotation(&to[at..]), turns, span.share),
            );
            continue;
        }
        let rated = || {
            field.encodings_by_lane().take(rates.len()).enumerate().map(
                |(index, (at, encoding))| {
                    let tangents = tangents(index);
                    (
                        at,
                        encoding,
                        wind(encoding, change(encoding, from[at], to[at]), tangents),
                        tangents,
                    )
                },
            )
        };
        let way = rated().map(|(_, _, change, _)| change * change).sum::<f64>().sqrt();
        let lengths = [0, 1].map(|end| {
            rated().map(|(.., tangents)| tangents[end] * tangents[end]).sum::<f64>().sqrt()
        });
        for (at, encoding, change, tangents) in rated() {
            let tangents =
                [0, 1].map(|end| tangents[end] * (LONGEST_TANGENT * way / lengths[end]).min(1.0));
            let curved =
                Some(curve::hermite(change, tangents, span.share)).filter(|gone| gone.is_finite());
            advance(encoding, &mut values[at], curved.unwrap_or(change * span.share));
        }
        for (at, encoding) in field.encodings_by_lane().skip(rates.len()) {
            match encoding {
                Encoding::Float(_) | Encoding::Scalar(_) | Encoding::Angle(_) => {
                    advance(
                        encoding,
                        &mut values[at],
                        change(encoding, from[at], to[at]) * span.share,
                    );
                }
                Encoding::Rotation(_) | Encoding::Quaternion(_) => {
                    set_rotation(
                        &mut values[at..],
                        curve::slerp(rotation(&from[at..]), rotation(&to[at..]), span.share),
                    );
                }
                _ => {}
            }
        }
    }
}

/// The floats of two different variants have nothing to do with each other.
fn blends(field: &Field, a: &[Value], b: &[Value]) -> bool {
    let mut encodings = field.encodings_by_lane();
    !field.is_discrete
        && !encodings
            .any(|(at, encoding)| matches!(encoding, Encoding::Variant(_)) && a[at] != b[at])
}

/// Adds to an angle's `change` the whole turns that its rates clearly account for.
fn wind(encoding: &Encoding, change: f64, [first, second]: [f64; 2]) -> f64 {
    let Encoding::Angle(angle) = encoding else { return change };
    let turns = ((first + second) / 2.0 - change) / angle.turn();
    if (turns - turns.round()).abs() < 0.25 {
        change + turns.round() * angle.turn()
    } else {
        change
    }
}

/// A jump in what is shown, spread over time.
#[derive(Debug)]
pub(crate) struct Fade {
    pub start: Moment,
    pub ticks: f64,
    /// What was shown at the start, and what should have been.
    pub from: Values,
    pub to: Values,
}

impl Fade {
    /// Adds what is left of the difference at `moment`.
    pub fn apply(&self, schema: &Schema, values: &mut [Value], moment: Moment) {
        let Self { from, to, .. } = self;
        let passed = moment.ticks_since(self.start).max(0.0);
        if passed >= self.ticks {
            return;
        }
        let left = 1.0 - curve::ease(passed / self.ticks);
        for field in schema.fields() {
            let is_comparable = blends(field, from, to) && blends(field, to, values);
            for (at, encoding) in field.encodings_by_lane().filter(|_| is_comparable) {
                match encoding {
                    Encoding::Float(_) | Encoding::Scalar(_) | Encoding::Angle(_) => {
                        advance(
                            encoding,
                            &mut values[at],
                            change(encoding, to[at], from[at]) * left,
                        );
                    }
                    Encoding::Rotation(_) | Encoding::Quaternion(_)
                        if from[at..][..4] != to[at..][..4] =>
                    {
                        let [x, y, z, w] = rotation(&to[at..]);
                        let shown = curve::slerp([x, y, z, w], rotation(&from[at..]), left);
                        let turned = quaternion::multiply(
                            quaternion::multiply(shown, [-x, -y, -z, w]),
                            rotation(&values[at..]),
                        );
                        set_rotation(&mut values[at..], quaternion::normalise(turned));
                    }
                    _ => {}
                }
            }
        }
    }
}

/// Carries `values` on for `seconds`: a field by its rate, and a position without one as it moved
/// from the `previous` values, so many seconds before. Everything else holds.
pub(super) fn extrapolate(
    schema: &Schema,
    values: &mut [Value],
    previous: Option<(&[Value], f64)>,
    seconds: f64,
) {
    let start = Values::from_slice(values);
    for field in schema.fields().iter().filter(|field| !field.is_discrete) {
        let rates = schema.rate_of(field).map_or(&[][..], |rate| &start[rate.lanes.clone()]);
        for (index, (at, encoding)) in field.encodings_by_lane().enumerate() {
            match (encoding, rates.get(index), previous) {
                (Encoding::Rotation(_) | Encoding::Quaternion(_), Some(_), _) => {
                    let by = [0, 1, 2].map(|axis| rates[axis].real() * seconds);
                    if by.iter().all(|angle| angle.is_finite()) {
                        set_rotation(&mut values[at..], curve::spin(rotation(&start[at..]), by));
                    }
                }
                (_, Some(rate), _) => advance(encoding, &mut values[at], rate.real() * seconds),
                (_, None, Some((before, ago))) if field.is_position() => {
                    advance(
                        encoding,
                        &mut values[at],
                        change(encoding, before[at], start[at]) * (seconds / ago),
                    );
                }
                _ => {}
            }
        }
    }
}

fn set_rotation(values: &mut [Value], rotation: [f64; 4]) {
    values[..4].copy_from_slice(&rotation.map(Value::Real));
}

pub(super) fn rotation(values: &[Value]) -> [f64; 4] {
    [0, 1, 2, 3].map(|part| values[part].real())
}

/// From one value to another; for an angle, the short way round.
pub(super) fn change(encoding: &Encoding, from: Value, to: Value) -> f64 {
    confine_angle(encoding, to.real() - from.real())
}

/// Adds `change`, staying within the field's range. A change that is no number is none.
fn advance(encoding: &Encoding, value: &mut Value, change: f64) {
    if change.is_finite() && change != 0.0 {
        let moved = confine_angle(encoding, value.real() + change);
        *value = Value::Real(match encoding {
            Encoding::Scalar(quantiser) => {
                quantiser.range().map_or(moved, |(min, max)| moved.clamp(min, max))
            }
            _ => moved,
        });
    }
}

fn confine_angle(encoding: &Encoding, value: f64) -> f64 {
    match encoding {
        Encoding::Angle(quantiser) => {
            value - (value / quantiser.turn() + 0.5).floor() * quantiser.turn()
        }
        _ => value,
    }
}
