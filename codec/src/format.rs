//! The formats that `#[wire(..)]` attributes stand for, beside the quantisers.
//!
//! Only a hand-written [`Wire`](crate::Wire) implementation needs to name them.

mod adapter;
mod check;

pub use adapter::Adapter;
#[doc(hidden)]
pub use adapter::{Here, Inside, With};
#[doc(hidden)]
pub use check::Leaf;

use crate::{
    AngleQuantiser, HalfQuantiser, IntegerRange, Lossless, QuantiserError, RotationQuantiser,
    ScalarQuantiser, UnitQuantiser,
};

/// The most elements, bytes or bits in a field without `max_len`.
pub const DEFAULT_MAX_LEN: usize = 65_536;

/// An integer in this many bits, in two's complement if its type is signed: `bits = 5`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitWidth(u32);

impl BitWidth {
    /// A width of 1 to 64 bits.
    pub const fn new(bits: u32) -> Result<Self, QuantiserError> {
        if bits < 1 || bits > 64 { Err(QuantiserError::IntegerBits) } else { Ok(Self(bits)) }
    }

    /// The width.
    pub const fn bits(&self) -> u32 {
        self.0
    }
}

/// An integer as a [bit-level varint](crate::BitWriter::write_varint), in zigzag form if its type
/// is signed: `varint`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Varint;

/// An integer as [LEB128](crate::BitWriter::write_byte_varint), in zigzag form if its type is
/// signed: `byte_varint`.
#[cfg(feature = "std")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ByteVarint;

/// A string or collection with a limit of its own, and the format of its elements: `max_len = 32`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limited<F = Lossless> {
    max_len: u32,
    element: F,
}

impl<F> Limited<F> {
    /// At most `max_len` elements, each in the format `element`.
    pub const fn new(max_len: u32, element: F) -> Self {
        Self { max_len, element }
    }
}

/// A format that options, tuples and collections hand on to what they hold.
pub trait Format: Copy + sealed::Sealed {
    /// The format within an option, a tuple, an array or a box.
    #[doc(hidden)]
    type Member: Copy;
    /// The format within a collection, which uses up one length limit.
    #[doc(hidden)]
    type Element: Copy;

    /// See [`Member`](Self::Member).
    #[doc(hidden)]
    fn member(&self) -> Self::Member;

    /// See [`Element`](Self::Element).
    #[doc(hidden)]
    fn element(&self) -> Self::Element;

    /// The length limit of a string or a collection.
    #[doc(hidden)]
    fn max_len(&self) -> usize;
}

/// A format that arrays and boxes hand on too. The quantisers are not among these: they take an
/// array of floats whole, as a vector.
pub trait Elementwise: Format {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! plain {
    ($($format:ty $(: $marker:ident)?),*) => {$(
        impl sealed::Sealed for $format {}
        $(impl $marker for $format {})?

        impl Format for $format {
            type Member = Self;
            type Element = Self;

            #[inline(always)]
            fn member(&self) -> Self {
                *self
            }

            #[inline(always)]
            fn element(&self) -> Self {
                *self
            }

            #[inline(always)]
            fn max_len(&self) -> usize {
                DEFAULT_MAX_LEN
            }
        }
    )*};
}
plain!(Lossless: Elementwise, IntegerRange: Elementwise, BitWidth: Elementwise, Varint: Elementwise);
plain!(ScalarQuantiser, AngleQuantiser, RotationQuantiser, UnitQuantiser, HalfQuantiser);
#[cfg(feature = "std")]
plain!(ByteVarint: Elementwise);

impl<F> sealed::Sealed for Limited<F> {}
impl<F: Copy> Elementwise for Limited<F> {}

impl<F: Copy> Format for Limited<F> {
    type Member = Self;
    type Element = F;

    #[inline(always)]
    fn member(&self) -> Self {
        *self
    }

    #[inline(always)]
    fn element(&self) -> F {
        self.element
    }

    #[inline(always)]
    fn max_len(&self) -> usize {
        self.max_len as usize
    }
}
