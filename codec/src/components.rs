//! Vectors and rotations of any maths library, seen as a few numbers.

/// A value made of a fixed number of floats: a number, a vector, or a quaternion in the order
/// `x, y, z, w`. Whatever implements it can be a quantised field.
///
/// It is implemented for `f32`, `f64` and arrays, and for the types of mint and glam behind the
/// features of those names.
///
/// ```
/// # use tickwire_codec::Components;
/// struct Point { x: f32, y: f32 }
///
/// impl Components for Point {
///     const LEN: usize = 2;
///
///     fn component(&self, index: usize) -> f64 {
///         [self.x, self.y][index].into()
///     }
///
///     fn from_components(next: &mut impl FnMut() -> f64) -> Self {
///         Point { x: next() as f32, y: next() as f32 }
///     }
/// }
/// ```
pub trait Components: Sized {
    /// The number of components.
    const LEN: usize;

    /// The component at `index`, which is below [`LEN`](Self::LEN).
    fn component(&self, index: usize) -> f64;

    /// Builds a value, calling `next` once for each component in order.
    fn from_components(next: &mut impl FnMut() -> f64) -> Self;
}

macro_rules! float {
    ($($float:ty),*) => {$(
        impl Components for $float {
            const LEN: usize = 1;

            #[inline]
            fn component(&self, _: usize) -> f64 {
                (*self).into()
            }

            #[inline]
            fn from_components(next: &mut impl FnMut() -> f64) -> Self {
                next() as $float
            }
        }
    )*};
}
float!(f32, f64);

impl<T: Components, const N: usize> Components for [T; N] {
    const LEN: usize = T::LEN * N;

    #[inline]
    fn component(&self, index: usize) -> f64 {
        self[index / T::LEN].component(index % T::LEN)
    }

    #[inline]
    fn from_components(next: &mut impl FnMut() -> f64) -> Self {
        core::array::from_fn(|_| T::from_components(next))
    }
}
