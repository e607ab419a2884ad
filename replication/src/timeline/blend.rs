//! Interpolates a row's values between two states, and extrapolates them after the last.

use tickwire_codec::lanes::{Encoding, Value};

use super::{
    arithmetic::{
        add, can_blend, difference, is_real, is_rotation, length, rotation, set_rotation,
    },
    curve,
};
use crate::schema::{Schema, Values};

/// A tangent is at most this many times the distance between the two states. A longer one would
/// carry a value past its end, as into the wall that stopped it.
const LONGEST_TANGENT: f64 = 3.0;

/// The time between two states, and the point in it at which a value is wanted.
#[derive(Clone, Copy)]
pub(super) struct Span {
    /// How much of the time has passed, from 0 to 1.
    pub share: f64,
    pub seconds: f64,
    /// Whether the object stood still at the start, whatever its velocity said.
    pub starts_still: bool,
}

/// Moves `values` part of the way to `to`. Whatever is not a float stays as it is.
pub(super) fn interpolate(schema: &Schema, values: &mut [Value], to: &[Value], span: Span) {
    let from = Values::from_slice(values);
    for field in schema.fields().iter().filter(|field| can_blend(field, &from, to)) {
        let rates = schema.rate_of(field).map_or(0..0, |rate| rate.lanes.clone());
        // How far an axis would move over the whole span at its first rate, and at its second.
        let tangents = |axis: usize| {
            let first = if span.starts_still { 0.0 } else { from[rates.start + axis].real() };
            [first, to[rates.start + axis].real()].map(|rate| rate * span.seconds)
        };

        // A rotation with an angular velocity follows a cubic of its own.
        if !rates.is_empty() && is_rotation(&field.encodings()[0]) {
            let at = field.lanes.start;
            let spins = [0, 1].map(|end| [0, 1, 2].map(|axis| tangents(axis)[end]));
            let (from, to) = (rotation(&from[at..]), rotation(&to[at..]));
            set_rotation(&mut values[at..], curve::hermite_rotation(from, to, spins, span.share));
            continue;
        }

        // The axes that have a rate follow a cubic, with tangents that are shortened together.
        let axes = field.encodings_by_lane().take(rates.len()).enumerate();
        let axes = axes.map(|(axis, (at, encoding))| {
            let (change, tangents) = (difference(encoding, from[at], to[at]), tangents(axis));
            (at, encoding, add_whole_turns(encoding, change, tangents), tangents)
        });
        let longest = LONGEST_TANGENT * length(axes.clone().map(|(_, _, change, _)| change));
        let lengths = [0, 1].map(|end| length(axes.clone().map(|(.., tangents)| tangents[end])));
        for (at, encoding, change, tangents) in axes {
            let tangents = [0, 1].map(|end| tangents[end] * (longest / lengths[end]).min(1.0));
            let curved = curve::hermite(change, tangents, span.share);
            let moved = if curved.is_finite() { curved } else { change * span.share };
            add(encoding, &mut values[at], moved);
        }

        // The other floats and rotations move at an even speed.
        for (at, encoding) in field.encodings_by_lane().skip(rates.len()) {
            if is_real(encoding) {
                add(encoding, &mut values[at], difference(encoding, from[at], to[at]) * span.share);
            } else if is_rotation(encoding) {
                let turned = curve::slerp(rotation(&from[at..]), rotation(&to[at..]), span.share);
                set_rotation(&mut values[at..], turned);
            }
        }
    }
}

/// Adds to an angle's `change` the whole turns that its two tangents clearly account for.
fn add_whole_turns(encoding: &Encoding, change: f64, [first, second]: [f64; 2]) -> f64 {
    let Encoding::Angle(angle) = encoding else { return change };
    let turns = ((first + second) / 2.0 - change) / angle.turn();
    let is_clear = (turns - turns.round()).abs() < 0.25;
    if is_clear { change + turns.round() * angle.turn() } else { change }
}

/// Moves `values` on by `seconds`. A field with a rate moves by that. A position without one moves
/// as it did from the `previous` values, which are so many seconds older. Everything else stays.
pub(super) fn extrapolate(
    schema: &Schema,
    values: &mut [Value],
    previous: Option<&(Values, f64)>,
    seconds: f64,
) {
    let start = Values::from_slice(values);
    for field in schema.fields().iter().filter(|field| !field.is_discrete) {
        let rates = schema.rate_of(field).map_or(&[][..], |rate| &start[rate.lanes.clone()]);
        for (axis, (at, encoding)) in field.encodings_by_lane().enumerate() {
            match (rates.get(axis), previous) {
                (Some(_), _) if is_rotation(encoding) => {
                    let by = [0, 1, 2].map(|axis| rates[axis].real() * seconds);
                    if by.iter().all(|angle| angle.is_finite()) {
                        set_rotation(&mut values[at..], curve::rotate(rotation(&start[at..]), by));
                    }
                }
                (Some(rate), _) => add(encoding, &mut values[at], rate.real() * seconds),
                (None, Some((before, age))) if field.is_position() => {
                    let change = difference(encoding, before[at], start[at]);
                    add(encoding, &mut values[at], change * (seconds / age));
                }
                _ => {}
            }
        }
    }
}
