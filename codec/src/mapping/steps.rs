//! The plan for turning one layout's bits into another's.

use alloc::{string::String, vec::Vec};

use super::comparison::Local;
use crate::layout::{Copier, Integer, Reals};

/// Turns the bits of one version of a type into those of another.
#[derive(Clone, Debug)]
pub struct Mapping {
    /// The first is that of the whole value. There are none if both versions have the same bits.
    pub(super) steps: Vec<Step>,
    pub(super) local: Local,
}

/// An index into [`Mapping::steps`]. Those of a recursive type form a circle.
pub(super) type StepIndex = usize;

/// Reads one thing in the writer's encoding, and writes it in the reader's.
#[derive(Clone, Debug)]
pub(super) enum Step {
    Bool,
    Reference,
    Integer {
        from: Integer,
        to: Integer,
    },
    Reals {
        from: Reals,
        to: Reals,
    },
    /// A string, or a list of plain bytes.
    Bytes {
        from: Length,
        to: Length,
        is_text: bool,
    },
    Optional(StepIndex),
    Array(StepIndex, usize),
    List {
        from: Length,
        to: Length,
        element: StepIndex,
    },
    Struct(Members),
    /// For each of the writer's tags, the reader's tag and the variant's members, or the error.
    Enum {
        arms: Vec<Result<(u32, Members), String>>,
        reader_variants: u32,
    },
    /// A member with an opaque value in it, which its own code copies.
    Copy(Option<Copier>),
    /// The two layouts differ in a way that breaks, and this is the error.
    Fail(String),
}

/// How one end writes the length of a string or a collection.
#[derive(Clone, Copy, Debug)]
pub(super) struct Length {
    pub limit: usize,
    /// Whether the elements are plain bytes, which start at a whole byte.
    pub is_aligned: bool,
}

/// The members of a struct, a tuple or a variant.
#[derive(Clone, Debug)]
pub(super) struct Members {
    pub steps: Vec<MemberStep>,
    /// Whether the reader is a tuple, whose members have no bit before them in the wide form.
    pub is_tuple: bool,
}

#[derive(Clone, Debug)]
pub(super) struct MemberStep {
    pub name: String,
    pub source: Source,
    pub step: StepIndex,
    /// Whether a value that the reader's encoding has no room for is clamped.
    pub clamps: bool,
}

/// Where the bits of a member come from.
#[derive(Clone, Debug)]
pub(super) enum Source {
    /// They are next in the input.
    Next,
    /// They are next in the input, but the reader wants them later or never. Their place is noted.
    Passed,
    /// They are those of the passed member with this number.
    Earlier(usize),
    /// The writer lacks the member, and these are the bytes of its default.
    Default(Vec<u8>),
}
