//! Numbers and vectors that carry their format in their type.
//!
//! They need no attribute, and unlike attributes they keep their size under serde's bit-packed
//! format. The wrapped value is rounded when it is encoded, not before.

use crate::{
    AngleQuantiser, HalfQuantiser, IntegerRange, Lossless, QuantiserError, RotationQuantiser,
    ScalarQuantiser, UnitQuantiser,
};

const fn checked<F: Copy>(format: Result<F, QuantiserError>) -> F {
    match format {
        Ok(format) => format,
        Err(error) => panic!("{}", error.message()),
    }
}

macro_rules! quantised {
    ($(
        $(#[$doc:meta])*
        $name:ident<$ty:ident $(= $default:ty)? $(, $constant:ident: $int:ty)*>: $format:ty = $value:expr,
        serde $kind:ident $parameters:expr;
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name<$ty $(= $default)? $(, const $constant: $int)*>(pub $ty);

        impl<$ty $(, const $constant: $int)*> $name<$ty $(, $constant)*> {
            /// The format that the value travels in.
            pub const FORMAT: $format = checked($value);
        }

        forward! {
            [$ty: Copy $(, const $constant: $int)*] $name<$ty $(, $constant)*>, Lossless => $ty, $format;
            format = |_format| &Self::FORMAT,
            to = |value: &Self| value.0,
            from = |value| Ok(Self(value)),
        }

        #[cfg(feature = "arbitrary")]
        impl<'a, $ty: arbitrary::Arbitrary<'a> $(, const $constant: $int)*> arbitrary::Arbitrary<'a> for $name<$ty $(, $constant)*> {
            fn arbitrary(input: &mut arbitrary::Unstructured<'a>) -> arbitrary::Result<Self> {
                input.arbitrary().map(Self)
            }
        }

        #[cfg(feature = "serde")]
        crate::serde_bits::quantised_name::implement!($kind [$ty $(, const $constant: $int)*] $name<$ty $(, $constant)*>, $ty, $parameters);
    )*};
}

quantised! {
    /// A vector in whole units, whose components share a size header: `step = 1`.
    NetQuantize<V = [f32; 3]>: ScalarQuantiser = ScalarQuantiser::with_step(1.0),
    serde Stepped [1, 0, 0];
    /// A vector in tenths: `step = 0.1`.
    NetQuantize10<V = [f32; 3]>: ScalarQuantiser = ScalarQuantiser::with_step(0.1),
    serde Stepped [10, 0, 0];
    /// A vector in hundredths: `step = 0.01`.
    NetQuantize100<V = [f32; 3]>: ScalarQuantiser = ScalarQuantiser::with_step(0.01),
    serde Stepped [100, 0, 0];
    /// A float or a vector within a range: `range = MIN..=MAX, bits = BITS`.
    Fixed<T, MIN: i32, MAX: i32, BITS: u32>: ScalarQuantiser = ScalarQuantiser::with_bits(MIN as f64, MAX as f64, BITS),
    serde Fixed [BITS as i64, MIN as i64, MAX as i64];
    /// A float or a vector as half floats: `half`.
    Half<T>: HalfQuantiser = Ok(HalfQuantiser),
    serde Half [0; 3];
    /// One angle or several, in radians: `angle, bits = BITS`.
    Angle<T, BITS: u32>: AngleQuantiser = AngleQuantiser::radians(BITS),
    serde Radians [BITS as i64, 0, 0];
    /// Angles in degrees, such as pitch, yaw and roll: `degrees, bits = BITS`.
    Rotator<V, BITS: u32>: AngleQuantiser = AngleQuantiser::degrees(BITS),
    serde Degrees [BITS as i64, 0, 0];
    /// A quaternion: `rotation, bits = BITS`.
    Rotation<Q, BITS: u32>: RotationQuantiser = RotationQuantiser::new(BITS),
    serde Rotation [BITS as i64, 0, 0];
    /// A direction: `unit, bits = BITS`.
    UnitVector<V, BITS: u32>: UnitQuantiser = UnitQuantiser::new(BITS),
    serde Unit [BITS as i64, 0, 0];
    /// An integer within a range: `range = MIN..=MAX`.
    Ranged<T, MIN: i64, MAX: i64>: IntegerRange = IntegerRange::new(MIN, MAX),
    serde Integer [0, MIN, MAX];
}
