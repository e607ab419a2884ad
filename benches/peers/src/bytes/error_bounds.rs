//! Whether a client's copy is as exact as the trace's schema promises.

use tickwire::codec::lanes::{Encoding, Value};

use crate::cli::measure::trace_schema::TraceSchema;

/// Whether every value of `copy` is within its stated bound of `source`. Nothing is quantised
/// here, so a fault in a quantiser cannot hide itself.
pub fn is_within(shape: &TraceSchema, source: &[Value], copy: &[Value]) -> bool {
    shape.encodings.iter().all(|(columns, encoding)| {
        let (source, copy) = (&source[columns.clone()], &copy[columns.clone()]);
        let apart = (source[0].real() - copy[0].real()).abs();
        // A contestant with plain floats rounds to an `f32`.
        let rounding = source[0].real().abs() * f64::from(f32::EPSILON) + 1e-9;
        match encoding {
            Encoding::Scalar(quantiser) => apart <= quantiser.max_error() + rounding,
            Encoding::Angle(quantiser) => {
                (apart % 360.0).min(360.0 - apart % 360.0) <= quantiser.max_error() + rounding
            }
            Encoding::Rotation(quantiser) => angle_between(source, copy) <= quantiser.max_error(),
            _ => source == copy,
        }
    })
}

/// In radians, between the rotations of two quaternions of any length.
fn angle_between(a: &[Value], b: &[Value]) -> f64 {
    let dot = |a: &[Value], b: &[Value]| -> f64 {
        a.iter().zip(b).map(|(a, b)| a.real() * b.real()).sum()
    };
    2.0 * (dot(a, b).abs() / (dot(a, a) * dot(b, b)).sqrt()).clamp(0.0, 1.0).acos()
}
