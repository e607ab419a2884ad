use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::fmt;

use half::f16;

use crate::{
    AngleQuantiser, HalfQuantiser, IntegerRange, Problem, RotationQuantiser, ScalarQuantiser,
    wire::real::quantisers::Quantiser,
};

/// One number of a field, before quantising.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// An integer, a boolean, a variant or a reference.
    Integer(i64),
    /// A float, or a component of a vector or a rotation.
    Real(f64),
    /// The zero in a lane of a variant that is not there. It fits every encoding.
    Blank,
}

impl Value {
    /// The value as an integer; a real is cut toward zero.
    #[inline]
    pub fn integer(self) -> i64 {
        match self {
            Self::Integer(value) => value,
            Self::Real(value) => value as i64,
            Self::Blank => 0,
        }
    }

    /// The value as a real.
    #[inline]
    pub fn real(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Real(value) => value,
            Self::Blank => 0.0,
        }
    }
}

impl From<i64> for Value {
    #[inline]
    fn from(value: i64) -> Self {
        Self::Integer(value)
    }
}

impl From<f64> for Value {
    #[inline]
    fn from(value: f64) -> Self {
        Self::Real(value)
    }
}

/// The IEEE format that a float is kept in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FloatWidth {
    /// A half float, to which other floats are [rounded](HalfQuantiser).
    Half,
    /// `f32`.
    Single,
    /// `f64`.
    Double,
}

impl FloatWidth {
    pub(crate) fn bits(self) -> u32 {
        self.codes().bits()
    }

    /// The float's bits as an integer that grows with the float, so that near values have near
    /// codes.
    #[inline]
    fn code(self, value: f64) -> i64 {
        let bits = match self {
            Self::Half => i64::from(HalfQuantiser.quantise(value).to_bits() as i16),
            Self::Single => i64::from((value as f32).to_bits() as i32),
            Self::Double => value.to_bits() as i64,
        };
        self.flip_negative(bits)
    }

    /// Whether `value` is not too large for this width. NaN and the infinities fit every width.
    #[inline]
    fn fits(self, value: f64) -> bool {
        match self {
            Self::Half => HalfQuantiser.fits(value),
            Self::Single => (value as f32).is_finite() || !value.is_finite(),
            Self::Double => true,
        }
    }

    #[inline]
    fn value(self, code: i64) -> f64 {
        let bits = self.flip_negative(code);
        match self {
            Self::Half => f16::from_bits(bits as u16).to_f64(),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits as u64),
        }
    }

    #[inline]
    fn flip_negative(self, bits: i64) -> i64 {
        if bits < 0 { bits ^ self.codes().max() } else { bits }
    }

    #[inline]
    fn codes(self) -> IntegerRange {
        match self {
            Self::Half => range(i16::MIN.into(), i16::MAX.into()),
            Self::Single => range(i32::MIN.into(), i32::MAX.into()),
            Self::Double => IntegerRange::FULL,
        }
    }
}

/// How one or four [`Value`]s of a row become as many integer *lanes*.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Encoding {
    /// An integer or a boolean.
    Integer(IntegerRange),
    /// Which of this many variants an enum or an option holds. The lanes of every variant follow;
    /// those of the others hold zero, or what is nearest to it.
    Variant(u32),
    /// A [`NetId`](crate::NetId), as the `i64` with its bits.
    Reference,
    /// A float, bit for bit.
    Float(FloatWidth),
    /// A quaternion's four floats, bit for bit.
    Quaternion(FloatWidth),
    /// A float on a grid.
    Scalar(ScalarQuantiser),
    /// An angle.
    Angle(AngleQuantiser),
    /// A quaternion. Its lanes are the index of the component left out, counted from `w` so that
    /// all zeros is the identity, and the other three components.
    Rotation(RotationQuantiser),
    /// A variable-length part, which takes no lane. The text describes the items' format, so that
    /// two ends can compare theirs.
    Items(String),
}

impl Encoding {
    /// The number of values, and of lanes.
    #[inline]
    pub fn lanes(&self) -> usize {
        match self {
            Self::Items(_) => 0,
            Self::Quaternion(_) | Self::Rotation(_) => 4,
            _ => 1,
        }
    }

    /// The codes that the encoding's lane number `lane` can hold.
    #[inline]
    pub fn codes(&self, lane: usize) -> IntegerRange {
        match self {
            Self::Integer(codes) => *codes,
            Self::Variant(count) => range(0, count.saturating_sub(1).into()),
            Self::Reference | Self::Items(_) => IntegerRange::FULL,
            Self::Float(width) | Self::Quaternion(width) => width.codes(),
            Self::Scalar(quantiser) => quantiser.codes(),
            Self::Angle(quantiser) => range(0, (1 << quantiser.bits()) - 1),
            Self::Rotation(_) if lane == 0 => range(0, 3),
            Self::Rotation(quantiser) => quantiser.codes(),
        }
    }

    /// Quantises the first [`lanes`](Self::lanes) values. Returns false if one did not fit, and
    /// was clamped.
    ///
    /// # Panics
    /// If either slice is shorter than that.
    #[inline(always)]
    pub fn quantise(&self, values: &[Value], lanes: &mut [i64]) -> bool {
        let fitted = match self {
            Self::Integer(_) | Self::Variant(_) | Self::Reference => {
                lanes[0] = self.codes(0).clamp(values[0].integer());
                match values[0] {
                    Value::Real(real) => lanes[0] as f64 == real,
                    other => lanes[0] == other.integer(),
                }
            }
            Self::Float(width) | Self::Quaternion(width) => {
                (0..self.lanes()).for_each(|at| lanes[at] = width.code(values[at].real()));
                values[..self.lanes()].iter().all(|value| width.fits(value.real()))
            }
            Self::Scalar(quantiser) => {
                lanes[0] = quantiser.quantise(values[0].real());
                quantiser.fits(values[0].real())
            }
            Self::Angle(quantiser) => {
                lanes[0] = quantiser.quantise(values[0].real()).into();
                quantiser.fits(values[0].real())
            }
            Self::Rotation(quantiser) => {
                let quaternion = [0, 1, 2, 3].map(|at| values[at].real());
                let (index, codes) = quantiser.quantise(quaternion);
                lanes[0] = 3 - index as i64;
                lanes[1..4].copy_from_slice(&codes);
                quantiser.fits(quaternion)
            }
            Self::Items(_) => true,
        };
        fitted || matches!(values[0], Value::Blank)
    }

    /// [Quantises](Self::quantise) the first values and dequantises them in place, with the same panic.
    /// Returns false if one did not fit, or is not finite.
    #[inline(always)]
    pub fn round(&self, values: &mut [Value]) -> bool {
        match (self, &mut *values) {
            (Self::Scalar(quantiser), [Value::Real(value), ..]) => {
                if let Some(rounded) = quantiser.round_inner(*value) {
                    *value = rounded;
                    return true;
                }
            }
            (Self::Integer(_) | Self::Variant(_), [Value::Integer(value), ..])
                if self.codes(0).contains(*value) =>
            {
                return true;
            }
            (
                Self::Rotation(quantiser),
                [Value::Real(x), Value::Real(y), Value::Real(z), Value::Real(w), ..],
            ) => {
                let quaternion = [*x, *y, *z, *w];
                let (index, codes) = quantiser.quantise(quaternion);
                [*x, *y, *z, *w] = quantiser.dequantise(index, codes);
                return quantiser.fits(quaternion);
            }
            _ => {}
        }
        self.round_through_lanes(values)
    }

    /// What [`round`](Self::round) does, without its short cuts for the usual values.
    fn round_through_lanes(&self, values: &mut [Value]) -> bool {
        let mut lanes = [0; 4];
        let is_finite = values[..self.lanes()].iter().all(|value| value.real().is_finite());
        let fits = self.quantise(values, &mut lanes);
        self.dequantise(&lanes, values);
        fits && is_finite
    }

    /// Why `values`, which are as many as the encoding has lanes, do not fit.
    #[cold]
    pub(super) fn problem(&self, values: &[Value]) -> Problem {
        // Most floats were an `f32`, which prints without the digits that widening adds.
        let text = |value: &Value| match *value {
            Value::Real(real) if f64::from(real as f32) == real => (real as f32).to_string(),
            Value::Real(real) => real.to_string(),
            other => other.integer().to_string(),
        };
        let value = values.iter().map(text).collect::<Vec<_>>().join(", ");
        match self {
            Self::Angle(_) => format!("{value} is not an angle").into(),
            Self::Rotation(_) => format!("[{value}] is not a rotation").into(),
            Self::Float(FloatWidth::Half) => Problem::out_of_range(value, f16::MIN, f16::MAX),
            Self::Float(_) | Self::Quaternion(_) => {
                format!("{value} is too large for an f32").into()
            }
            Self::Scalar(grid) => {
                Problem::out_of_range(value, grid.dequantise(i64::MIN), grid.dequantise(i64::MAX))
            }
            _ => Problem::out_of_range(value, self.codes(0).min(), self.codes(0).max()),
        }
    }

    /// The reverse of [`quantise`](Self::quantise), with the same panic.
    #[inline(always)]
    pub fn dequantise(&self, lanes: &[i64], values: &mut [Value]) {
        match self {
            Self::Integer(_) | Self::Variant(_) | Self::Reference => values[0] = lanes[0].into(),
            Self::Float(width) | Self::Quaternion(width) => {
                (0..self.lanes()).for_each(|at| values[at] = width.value(lanes[at]).into());
            }
            Self::Scalar(quantiser) => values[0] = quantiser.dequantise(lanes[0]).into(),
            Self::Angle(quantiser) => values[0] = quantiser.dequantise(lanes[0] as u32).into(),
            Self::Rotation(quantiser) => {
                let index = 3 - (lanes[0] & 3) as usize;
                let quaternion = quantiser.dequantise(index, [lanes[1], lanes[2], lanes[3]]);
                values[..4].copy_from_slice(&quaternion.map(Value::Real));
            }
            Self::Items(_) => {}
        }
    }
}

/// Two encodings with the same text give the same lanes.
impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(codes) => write!(f, "integer {}..={}", codes.min(), codes.max()),
            Self::Variant(count) => write!(f, "one of {count} variants"),
            Self::Reference => write!(f, "reference"),
            Self::Float(width) => write!(f, "f{}", width.bits()),
            Self::Quaternion(width) => write!(f, "f{} quaternion", width.bits()),
            Self::Scalar(quantiser) => f.write_str(&quantiser.text()),
            Self::Angle(quantiser) => f.write_str(&quantiser.text()),
            Self::Rotation(quantiser) => f.write_str(&quantiser.text()),
            Self::Items(format) => f.write_str(current_text(format)),
        }
    }
}

/// In the text of [`Encoding::Items`], what comes before the layout that release 0.1.0 gave the type.
pub(crate) const FORMER_TEXT: &str = "; in release 0.1.0: ";

/// The text of [`Encoding::Items`] without a [former layout](FORMER_TEXT).
pub(crate) fn current_text(text: &str) -> &str {
    text.split_once(FORMER_TEXT).map_or(text, |(current, _)| current)
}

#[inline]
fn range(min: i64, max: i64) -> IntegerRange {
    IntegerRange::ordered(min, max)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lane(encoding: &Encoding, value: f64) -> i64 {
        let mut lanes = [0];
        encoding.quantise(&[value.into()], &mut lanes);
        lanes[0]
    }

    #[test]
    fn float_lanes_keep_every_bit_and_the_order() {
        let rising = [f64::NEG_INFINITY, -2.5, -0.125, -0.0, 0.0, 0.125, 7.0, f64::INFINITY];
        for encoding in [FloatWidth::Single, FloatWidth::Double].map(Encoding::Float) {
            let lanes = rising.map(|value| lane(&encoding, value));
            assert!(lanes.is_sorted_by(|a, b| a < b));
            for (lane, value) in lanes.into_iter().zip(rising) {
                let mut back = [Value::Integer(0)];
                encoding.dequantise(&[lane], &mut back);
                assert_eq!(back[0].real().to_bits(), value.to_bits());
                assert!(encoding.codes(0).contains(lane));
            }
        }
    }

    #[test]
    fn rounding_in_place_gives_the_bits_of_quantising_and_dequantising() {
        let grids = [
            ScalarQuantiser::with_step(0.001),
            ScalarQuantiser::with_range(-0.3, 9.77, 0.25),
            ScalarQuantiser::with_range(1.1, 9.9, 0.7),
            ScalarQuantiser::with_bits(-8.5, -0.1, 5),
        ];
        let others = [
            Encoding::Integer(range(-3, 9)),
            Encoding::Variant(4),
            Encoding::Rotation(RotationQuantiser::new(15).unwrap()),
        ];
        let mut random = fastrand::Rng::with_seed(1);
        let rare = [-0.0, -1e-9, 1e12, 1e300, f64::INFINITY, f64::NAN];
        let mut value = || match random.u8(..20) {
            0 => Value::Blank,
            1 => rare[random.usize(..rare.len())].into(),
            2..5 => random.i64(-12..12).into(),
            _ => (random.f64() * 24.0 - 12.0).into(),
        };
        for encoding in grids.map(|grid| Encoding::Scalar(grid.unwrap())).iter().chain(&others) {
            for _ in 0..4000 {
                let values = [(); 4].map(|()| value());
                let (mut fast, mut slow) = (values, values);
                let fits = [encoding.round(&mut fast), encoding.round_through_lanes(&mut slow)];
                assert_eq!(fits[0], fits[1], "{values:?} in {encoding}");
                let [fast, slow] = [fast, slow].map(|it| it.map(|it| it.real().to_bits()));
                assert_eq!(fast, slow, "{values:?} in {encoding}");
            }
        }
    }

    #[test]
    fn lanes_of_zero_are_the_identity_rotation() {
        let mut values = [Value::Integer(0); 4];
        Encoding::Rotation(RotationQuantiser::new(9).unwrap()).dequantise(&[0; 4], &mut values);
        assert_eq!(values.map(Value::real), [0.0, 0.0, 0.0, 1.0]);
    }
}
