use alloc::{sync::Arc, vec::Vec};
use core::{iter::repeat_n, ops::Add};

use super::{Items, Value};
use crate::{DecodeError, Problem};

/// How many values and parts a field takes in a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RowWidth {
    values: usize,
    parts: usize,
}

impl RowWidth {
    /// One value.
    pub const VALUE: Self = Self { values: 1, parts: 0 };

    /// One part.
    pub const PART: Self = Self { values: 0, parts: 1 };

    /// The sum of `widths`.
    #[inline]
    pub fn total(widths: &[Self]) -> Self {
        widths.iter().fold(Self::default(), |sum, &width| sum + width)
    }

    /// This width `count` times over.
    #[inline]
    pub const fn times(self, count: usize) -> Self {
        Self { values: self.values * count, parts: self.parts * count }
    }
}

impl Add for RowWidth {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { values: self.values + other.values, parts: self.parts + other.parts }
    }
}

/// Collects a value's numbers and parts. Reusing one writer avoids allocation.
#[derive(Debug, Default)]
pub struct RowWriter {
    values: Vec<Value>,
    /// Parts beyond `part_count` are kept for their memory only.
    parts: Vec<(Items, bool)>,
    part_count: usize,
}

impl RowWriter {
    /// Starts a new row.
    pub fn clear(&mut self) {
        self.values.clear();
        self.part_count = 0;
    }

    /// Appends a number.
    #[inline]
    pub fn value(&mut self, value: impl Into<Value>) {
        self.values.push(value.into());
    }

    /// Appends a variable-length part. `fill` gets it empty, and returns false if it had to clamp
    /// or cut something to make it fit.
    pub fn part(&mut self, fill: impl FnOnce(&mut Items) -> bool) {
        if self.part_count == self.parts.len() {
            self.parts.push(Default::default());
        }
        let (items, fitted) = &mut self.parts[self.part_count];
        items.clear();
        *fitted = fill(items);
        self.part_count += 1;
    }

    /// Appends [zeros](Value::Blank) and empty parts, for a variant that is not there.
    #[inline]
    pub fn blank(&mut self, width: RowWidth) {
        self.values.extend(repeat_n(Value::Blank, width.values));
        (0..width.parts).for_each(|_| self.part(|_| true));
    }

    /// The numbers written.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// The parts written, each with whether it fitted.
    pub fn parts(&self) -> impl ExactSizeIterator<Item = (&Items, bool)> {
        self.parts[..self.part_count].iter().map(|(items, fitted)| (items, *fitted))
    }
}

/// Why a row cannot become a value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RaiseError {
    /// The type read more than its encodings describe.
    #[error("the row is shorter than the type")]
    RowEnded,
    /// A lane holds a number that the field's type has no value for.
    #[error("{0} is not a value of the field's type")]
    NoSuchValue(i64),
    /// A part's bytes are not a value of the field's type, or are over its limit. Bits count from
    /// the start of the item.
    #[error(transparent)]
    Part(#[from] DecodeError),
    /// The field's type or its adapter refuses the value, for this reason.
    #[error("{0}")]
    Refused(Problem),
}

/// Hands out a row's numbers and parts in order.
#[derive(Debug)]
pub struct RowReader<'a> {
    values: &'a [Value],
    parts: &'a [Arc<Items>],
}

impl<'a> RowReader<'a> {
    /// A reader at the start of a row.
    pub fn new(values: &'a [Value], parts: &'a [Arc<Items>]) -> Self {
        Self { values, parts }
    }

    /// The next number.
    #[inline]
    pub fn value(&mut self) -> Result<Value, RaiseError> {
        self.values.split_off_first().copied().ok_or(RaiseError::RowEnded)
    }

    #[inline]
    pub(super) fn values(&mut self, count: usize) -> Result<&'a [Value], RaiseError> {
        self.values.split_off(..count).ok_or(RaiseError::RowEnded)
    }

    /// Moves past what [`RowWriter::blank`] wrote.
    #[inline]
    pub fn skip(&mut self, width: RowWidth) -> Result<(), RaiseError> {
        self.values(width.values)?;
        self.parts.split_off(..width.parts).map(drop).ok_or(RaiseError::RowEnded)
    }

    /// The next variable-length part.
    pub fn part(&mut self) -> Result<&'a Arc<Items>, RaiseError> {
        self.parts.split_off_first().ok_or(RaiseError::RowEnded)
    }
}
