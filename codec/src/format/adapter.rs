use core::marker::PhantomData;

use super::{Elementwise, Format, sealed::Sealed};
use crate::Problem;

/// Lets the foreign type `T` be a field, by turning it into a type that can be one.
///
/// The field's other attributes apply to [`Repr`](Self::Repr), and `T` may lie within options and
/// collections. In a generic type, state the bounds that such a field needs yourself.
///
/// ```
/// # use tickwire_codec::{Adapter, Problem, Wire};
/// use std::time::Duration;
///
/// struct Seconds;
///
/// impl Adapter<Duration> for Seconds {
///     type Repr = f64;
///
///     fn to_repr(value: &Duration) -> f64 {
///         value.as_secs_f64()
///     }
///
///     fn from_repr(seconds: f64) -> Result<Duration, Problem> {
///         Duration::try_from_secs_f64(seconds).map_err(|_| format!("{seconds} s is no duration").into())
///     }
/// }
///
/// #[derive(Wire)]
/// struct Spell {
///     #[wire(with = Seconds, range = 0..=60, step = 0.5)]
///     cooldown: Option<Duration>,
/// }
///
/// let spell = Spell { cooldown: Some(Duration::from_secs(3)) };
/// assert_eq!(tickwire_codec::encode(&spell)?.len(), 1);
/// # Ok::<(), tickwire_codec::EncodeError>(())
/// ```
pub trait Adapter<T> {
    /// What travels in the value's place.
    type Repr;

    /// Converts a value that is about to be sent.
    fn to_repr(value: &T) -> Self::Repr;

    /// Converts what was received, which may be anything, or says what is wrong with it.
    fn from_repr(repr: Self::Repr) -> Result<T, Problem>;
}

/// The format `F` by way of the adapter `A`. The compiler infers `P`, the number of containers
/// around the adapted type, from where `A` has an implementation.
#[doc(hidden)]
#[derive(Debug)]
pub struct With<A, F, P>(pub(crate) F, PhantomData<fn() -> (A, P)>);

#[doc(hidden)]
#[derive(Debug)]
pub enum Here {}

#[doc(hidden)]
#[derive(Debug)]
pub struct Inside<P>(PhantomData<P>);

impl<A, F, P> With<A, F, P> {
    #[inline(always)]
    pub const fn new(format: F) -> Self {
        Self(format, PhantomData)
    }
}

impl<A, F: Copy, P> Clone for With<A, F, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, F: Copy, P> Copy for With<A, F, P> {}
impl<A, F, P> Sealed for With<A, F, Inside<P>> {}
impl<A, F: Format, P> Elementwise for With<A, F, Inside<P>> {}

impl<A, F: Format, P> Format for With<A, F, Inside<P>> {
    type Member = With<A, F::Member, P>;
    type Element = With<A, F::Element, P>;

    #[inline(always)]
    fn member(&self) -> Self::Member {
        With::new(self.0.member())
    }

    #[inline(always)]
    fn element(&self) -> Self::Element {
        With::new(self.0.element())
    }

    #[inline(always)]
    fn max_len(&self) -> usize {
        self.0.max_len()
    }
}
