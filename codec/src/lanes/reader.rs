use alloc::sync::Arc;

use super::{Items, RowWidth, Value};
use crate::{DecodeError, Problem};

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
        Ok(self.values(1)?[0])
    }

    #[inline]
    pub(super) fn values(&mut self, count: usize) -> Result<&'a [Value], RaiseError> {
        // Not `ok_or`, which would make and drop an error for each value that is there.
        let Some(values) = self.values.split_off(..count) else { return Err(RaiseError::RowEnded) };
        Ok(values)
    }

    /// Moves past what [`RowWriter::blank`](super::RowWriter::blank) wrote.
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
