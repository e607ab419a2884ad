//! Differences and sums of dequantised values, which respect each encoding's range and wrapping.

use tickwire_codec::lanes::{Encoding, Value};

use crate::{base::quaternion, schema::Field};

/// Whether an encoding holds one real number, which can be blended by itself.
pub(super) fn is_real(encoding: &Encoding) -> bool {
    matches!(encoding, Encoding::Float(_) | Encoding::Scalar(_) | Encoding::Angle(_))
}

/// Whether an encoding holds the four numbers of a quaternion.
pub(super) fn is_rotation(encoding: &Encoding) -> bool {
    matches!(encoding, Encoding::Rotation(_) | Encoding::Quaternion(_))
}

/// Whether a field can be blended between two rows. The floats of two different variants of an enum
/// have nothing to do with each other.
pub(super) fn can_blend(field: &Field, a: &[Value], b: &[Value]) -> bool {
    let variant_differs = |(at, encoding): (usize, &Encoding)| {
        matches!(encoding, Encoding::Variant(_)) && a[at] != b[at]
    };
    !field.is_discrete && !field.encodings_by_lane().any(variant_differs)
}

/// The quaternion at the start of `values`.
pub(super) fn rotation(values: &[Value]) -> [f64; 4] {
    [0, 1, 2, 3].map(|part| values[part].real())
}

pub(super) fn set_rotation(values: &mut [Value], rotation: [f64; 4]) {
    values[..4].copy_from_slice(&rotation.map(Value::Real));
}

/// The difference from one value to another; for an angle, the short way round.
pub(super) fn difference(encoding: &Encoding, from: Value, to: Value) -> f64 {
    wrap_angle(encoding, to.real() - from.real())
}

/// Adds `change` to a value, staying within the field's range. A NaN or an infinity is not added.
pub(super) fn add(encoding: &Encoding, value: &mut Value, change: f64) {
    if change.is_finite() && change != 0.0 {
        let sum = wrap_angle(encoding, value.real() + change);
        *value = Value::Real(match encoding {
            Encoding::Scalar(grid) => grid.range().map_or(sum, |(min, max)| sum.clamp(min, max)),
            _ => sum,
        });
    }
}

/// Brings an angle within half a turn of zero, and leaves any other number as it is.
fn wrap_angle(encoding: &Encoding, value: f64) -> f64 {
    match encoding {
        Encoding::Angle(angle) => value - (value / angle.turn() + 0.5).floor() * angle.turn(),
        _ => value,
    }
}

/// The Euclidean length of a vector.
pub(super) fn length(vector: impl IntoIterator<Item = f64>) -> f64 {
    vector.into_iter().map(|part| part * part).sum::<f64>().sqrt()
}

/// The value of a position field, or of its rate. That of a 2D field has a zero for Z.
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
            let [a, b] = [a, b].map(|values| quaternion::normalise(rotation(&values[at..])));
            let cosine = quaternion::dot(a, b);
            // This squares twice the tangent of half the angle, which is never less than the angle.
            4.0 * (1.0 - cosine * cosine).max(0.0) / (cosine * cosine).max(0.25)
        }
        _ => {
            let change = difference(encoding, a[at], b[at]);
            if change.is_finite() { change * change } else { f64::MAX }
        }
    });
    squares.sum::<f64>().sqrt()
}
