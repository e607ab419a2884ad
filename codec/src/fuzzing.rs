//! `Arbitrary` for ids, quantisers and the values of Unreal. Every value made is one that a constructor accepts.

use arbitrary::{Arbitrary, Error, Result, Unstructured};

use crate::{
    AngleQuantiser, IntegerRange, NetId, RotationQuantiser, ScalarQuantiser, UnitQuantiser, unreal,
};

macro_rules! arbitrary {
    ($($ty:ty, |$input:ident| $make:expr;)*) => {$(
        impl Arbitrary<'_> for $ty {
            fn arbitrary($input: &mut Unstructured<'_>) -> Result<Self> {
                $make.ok_or(Error::IncorrectFormat)
            }
        }
    )*};
}
arbitrary! {
    NetId, |input| Some(match input.arbitrary()? {
        true => Self::in_level(input.arbitrary()?, input.arbitrary()?),
        false => Self::dynamic(input.arbitrary::<u64>()? >> input.int_in_range(0..=63)?),
    });
    IntegerRange, |input| {
        let (a, b): (i64, i64) = input.arbitrary()?;
        Self::new(a.min(b), a.max(b)).ok()
    };
    AngleQuantiser, |input| match (input.arbitrary()?, input.int_in_range(1..=32)?) {
        (true, bits) => Self::degrees(bits).ok(),
        (false, bits) => Self::radians(bits).ok(),
    };
    RotationQuantiser, |input| Self::new(input.int_in_range(3..=30)?).ok();
    UnitQuantiser, |input| Self::new(input.int_in_range(3..=30)?).ok();
    ScalarQuantiser, |input| {
        let positive = |number: u32| (f64::from(number) + 1.0) / 1000.0;
        let min = f64::from(input.arbitrary::<i32>()?) / 1000.0;
        let (max, step) = (min + positive(input.arbitrary()?), positive(input.arbitrary()?) / 1e5);
        match input.int_in_range(0..=32)? {
            0 if min < 0.0 => Self::with_step(step),
            0 => Self::with_range(min, max, step),
            bits => Self::with_bits(min, max, bits),
        }
        .or(Self::with_range(min, max, 1.0))
        .ok()
    };
}
arbitrary! {
    unreal::NetGuid, |input| Some(Self(input.arbitrary()?));
    unreal::MoveFlags, |input| Some(Self(input.arbitrary()?));
    unreal::ViewAngles, |input| {
        let (pitch, yaw, roll) = input.arbitrary()?;
        Some(Self { pitch, yaw, roll })
    };
    unreal::RepMovement, |input| Some(Self {
        asleep: input.arbitrary()?,
        location: input.arbitrary()?,
        rotation: input.arbitrary()?,
        linear_velocity: input.arbitrary()?,
        angular_velocity: input.arbitrary()?,
        server_frame: input.arbitrary()?,
        physics_handle: input.arbitrary()?,
        acceleration: input.arbitrary()?,
    });
}
