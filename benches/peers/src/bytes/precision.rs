//! How exactly every contestant must send a trace.

use tickwire::codec::lanes::{Encoding, Value};

use crate::cli::measure::trace_schema::TraceSchema;

/// The settings of `tickwire measure` that decide a trace's schema, under the same names.
pub struct Precision {
    pub position_step: f64,
    pub velocity_step: f64,
    pub spin_step: f64,
    pub rotation_bits: u32,
    pub angle_bits: u32,
    pub tolerance: Option<f64>,
}

impl Precision {
    /// Game precision with every step doubled `doublings` times, for a trace in which a
    /// centimetre is `centimetre` long.
    pub fn game(centimetre: f64, doublings: i32) -> Self {
        let (scale, bits) = (2f64.powi(doublings), 10u32.saturating_sub_signed(doublings));
        Self {
            position_step: centimetre * scale,
            velocity_step: centimetre * scale,
            spin_step: 0.01 * scale,
            rotation_bits: bits,
            angle_bits: bits,
            tolerance: None,
        }
    }
}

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
