//! The vectors and quaternions of maths libraries as fields, each library behind its feature.

/// Makes a type a field that travels as the array that `$to` and `$from` convert it to and from.
macro_rules! as_array {
    (vector $ty:ty, [$scalar:ty; $len:literal], $to:expr, $from:expr) => {
        as_array!(floats $ty, [$scalar; $len], $to, $from);
    };
    (quaternion $ty:ty, [$scalar:ty; 4], $to:expr, $from:expr) => {
        as_array!(floats $ty, [$scalar; 4], $to, $from, Encoding::Quaternion(match size_of::<$scalar>() {
            4 => crate::lanes::FloatWidth::Single,
            _ => crate::lanes::FloatWidth::Double,
        }));
    };
    (integers $ty:ty, $array:ty, $to:expr, $from:expr) => {
        forward! {
            [F: crate::format::Elementwise] $ty, F => $array, F;
            format = |format| format,
            to = |value: &$ty| $to(*value),
            from = |array| Ok($from(array)),
        }
    };
    (floats $ty:ty, $array:ty, $to:expr, $from:expr $(, $encoding:expr)?) => {
        impl crate::Components for $ty {
            const LEN: usize = <$array>::LEN;

            #[inline]
            fn component(&self, index: usize) -> f64 {
                let array: $array = $to(*self);
                array.component(index)
            }

            #[inline]
            fn from_components(next: &mut impl FnMut() -> f64) -> Self {
                $from(<$array>::from_components(next))
            }
        }

        forward! {
            [] $ty, crate::Lossless => $array, crate::Lossless;
            format = |format| format,
            to = |value: &$ty| $to(*value),
            from = |array| Ok($from(array)),
            $(encoding = $encoding,)?
        }
    };
}

/// The same for types that have `From` in both directions.
macro_rules! convertible {
    ($kind:ident: $($ty:ty => [$scalar:ty; $len:tt]),* $(,)?) => {$(
        as_array!($kind $ty, [$scalar; $len], <[$scalar; $len]>::from, <$ty>::from);
    )*};
}

#[cfg(any(feature = "glam032", feature = "glam034"))]
mod glam;
#[cfg(feature = "mint")]
mod mint;
#[cfg(feature = "nalgebra035")]
mod nalgebra;
