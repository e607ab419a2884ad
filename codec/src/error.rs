//! What can go wrong in encoding and decoding, and where.

use alloc::{
    borrow::Cow,
    boxed::Box,
    format,
    string::{String, ToString},
};
use core::fmt;

/// What was wrong with a value, or with the bytes of one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// The input ends too soon.
    #[error("the input ends: {needed} bits are needed and {left} are left")]
    #[non_exhaustive]
    Ended {
        /// The bits that the value takes at least.
        needed: u64,
        /// The bits that the input still has.
        left: u64,
    },
    /// The input goes on after the value.
    #[error("{0} bytes are left over after the value")]
    TrailingBytes(usize),
    /// The caller's buffer cannot hold the value.
    #[error("the value takes {needed} bytes and the buffer has {capacity}")]
    #[non_exhaustive]
    BufferTooSmall {
        /// The length of the whole encoding.
        needed: usize,
        /// The length of the buffer.
        capacity: usize,
    },
    /// A number that its format or its type has no room for.
    #[error("{value} is outside {range}")]
    #[non_exhaustive]
    OutOfRange {
        /// The number, as text.
        value: String,
        /// What is allowed, as text.
        range: String,
    },
    /// A string, list, map or bit set is longer than its limit.
    #[error("a length of {len} is over the limit of {limit}")]
    #[non_exhaustive]
    TooLong {
        /// The length, or the length claimed.
        len: u64,
        /// The field's limit.
        limit: usize,
    },
    /// Boxes and collections lie within each other more deeply than this limit.
    #[error("the value is nested more than {0} deep")]
    TooDeep(u32),
    /// Anything else, in words.
    #[error("{0}")]
    Invalid(Cow<'static, str>),
}

impl Problem {
    #[cold]
    pub(crate) fn out_of_range<V: fmt::Display, E: fmt::Display>(value: V, min: E, max: E) -> Self {
        Self::OutOfRange { value: value.to_string(), range: format!("{min}..={max}") }
    }
}

impl From<&'static str> for Problem {
    fn from(text: &'static str) -> Self {
        Self::Invalid(text.into())
    }
}

impl From<String> for Problem {
    fn from(text: String) -> Self {
        Self::Invalid(text.into())
    }
}

/// Kept behind a box, so that a `Result` on the hot path fits in registers.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Report {
    problem: Problem,
    bit: Option<usize>,
    /// The outermost type so far.
    owner: &'static str,
    /// The way from there to the value, as in `.crew[2].name`.
    path: String,
}

impl Report {
    fn field(&self) -> String {
        format!("{}{}", self.owner, self.path).trim_start_matches('.').into()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() || !self.owner.is_empty() {
            write!(f, "{}: ", self.field())?;
        }
        write!(f, "{}", self.problem)?;
        self.bit.map_or(Ok(()), |bit| write!(f, " (at bit {bit})"))
    }
}

/// Why a value cannot be encoded, as in `Ship.health: 140 is outside 0..=100`.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct EncodeError(Box<Report>);

/// Why bytes are not a value, as in `Ship.health: 127 is outside 0..=100 (at bit 40)`.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct DecodeError(Box<Report>);

impl EncodeError {
    /// An error from a [`Problem`] or a text.
    #[cold]
    #[inline(never)]
    pub fn new(problem: impl Into<Problem>) -> Self {
        let problem = problem.into();
        Self(Box::new(Report { problem, bit: None, owner: "", path: String::new() }))
    }

    /// The same error, about the value that was read at `bit`.
    pub(crate) fn at(mut self, bit: usize) -> DecodeError {
        self.0.bit = Some(bit);
        DecodeError(self.0)
    }
}

/// For a value that is encoded by way of other bits, whose positions would mean nothing to the caller.
impl From<DecodeError> for EncodeError {
    fn from(mut error: DecodeError) -> Self {
        error.0.bit = None;
        Self(error.0)
    }
}

impl DecodeError {
    /// An error in the value that starts at `bit`, from a [`Problem`] or a text.
    #[cold]
    #[inline(never)]
    pub fn new(bit: usize, problem: impl Into<Problem>) -> Self {
        let problem = problem.into();
        Self(Box::new(Report { problem, bit: Some(bit), owner: "", path: String::new() }))
    }

    /// An error from code that does not know where it is. A caller [places](Self::or_at) it.
    #[cfg(feature = "serde")]
    pub(crate) fn unplaced(problem: Problem) -> Self {
        Self(EncodeError::new(problem).0)
    }

    #[cfg(feature = "serde")]
    pub(crate) fn or_at(mut self, bit: usize) -> Self {
        self.0.bit.get_or_insert(bit);
        self
    }

    /// Where the faulty value starts, in bits from the start of the input.
    pub fn bit(&self) -> usize {
        self.0.bit.unwrap_or(0)
    }
}

macro_rules! located {
    ($($error:ty),*) => {$(
        impl $error {
            /// What was wrong.
            pub fn problem(&self) -> &Problem {
                &self.0.problem
            }

            /// The faulty field, as in `Ship.crew[2].name`. Empty for a bare value.
            pub fn field(&self) -> String {
                self.0.field()
            }

            /// Notes that the error arose within `field` of the type `owner`.
            #[cold]
            #[must_use]
            pub fn in_field(mut self, owner: &'static str, field: &str) -> Self {
                self.0.owner = owner;
                if !field.is_empty() {
                    self.0.path.insert_str(0, &format!(".{field}"));
                }
                self
            }

            /// Notes that the error arose within the element at `index`.
            #[cold]
            #[must_use]
            pub fn in_element(mut self, index: usize) -> Self {
                self.0.owner = "";
                self.0.path.insert_str(0, &format!("[{index}]"));
                self
            }
        }

        /// The same as `Display`, so that `unwrap` and `main` print the sentence.
        impl fmt::Debug for $error {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.0, f)
            }
        }
    )*};
}
located!(EncodeError, DecodeError);

#[cfg(feature = "serde")]
pub(crate) type EncodeResult = Result<(), EncodeError>;
#[cfg(feature = "serde")]
pub(crate) type DecodeResult<T> = Result<T, DecodeError>;
