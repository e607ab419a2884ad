//! Types that are encoded as other ones: some standard types, and those with an [`Adapter`].

use core::marker::PhantomData;

use crate::{
    Adapter, IntegerRange, Lossless,
    format::{Here, With},
};

macro_rules! wide {
    ($($int:ty, $high:ty);*) => {$(
        forward! {
            [] $int, Lossless => (u64, $high), Lossless;
            format = |format| format,
            to = |value: &$int| (*value as u64, (*value >> 64) as $high),
            from = |(low, high): (u64, $high)| Ok(<$int>::from(high) << 64 | <$int>::from(low)),
        }
    )*};
}
wide!(u128, u64; i128, i64);

const CODE_POINTS: IntegerRange = IntegerRange::ordered(0, char::MAX as i64);

forward! {
    [] char, Lossless => u32, IntegerRange;
    format = |_format| &CODE_POINTS,
    to = |value: &char| u32::from(*value),
    from = |code| char::from_u32(code).ok_or_else(|| "a surrogate is not a character".into()),
}

forward! {
    [T] PhantomData<T>, Lossless => (), Lossless;
    format = |format| format,
    to = |_| (),
    from = |()| Ok(PhantomData),
}

forward! {
    [T, A: Adapter<T>, F] T, With<A, F, Here> => A::Repr, F;
    format = |format| &format.0,
    to = A::to_repr,
    from = A::from_repr,
}
