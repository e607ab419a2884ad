//! A state or an input as a row of numbers, in which one field can be replaced apart from the rest.

use std::sync::Arc;

use tickwire_replication::codec::{
    EncodeError, Lossless,
    lanes::{Encoding, Items, Lanes, RaiseError, RowReader, RowWriter, Value},
};

/// The [`Lanes`] of a `T`, kept as functions so that only `Movement::new` needs that bound.
pub(crate) struct RowFormat<T> {
    pub encodings: Vec<Encoding>,
    lower: fn(&T, &Lossless, &mut RowWriter),
    raise: fn(&Lossless, &mut RowReader<'_>) -> Result<T, RaiseError>,
}

impl<T> Clone for RowFormat<T> {
    fn clone(&self) -> Self {
        Self { encodings: self.encodings.clone(), ..*self }
    }
}

/// Which parts of a row go back to their last good values.
#[derive(Clone, Copy, PartialEq)]
enum Revert {
    /// Those that are outside the range or over the length of their field.
    OutOfRange,
    /// Also every float that is not finite, and every string and list.
    Suspect,
}

impl<T> RowFormat<T> {
    pub fn new() -> Self
    where
        T: Lanes,
    {
        let mut encodings = Vec::new();
        T::describe(&Lossless, &mut encodings);
        Self { encodings, lower: T::lower, raise: T::raise }
    }

    pub fn lower(&self, value: &T) -> RowWriter {
        let mut row = RowWriter::default();
        (self.lower)(value, &Lossless, &mut row);
        row
    }

    pub fn raise(&self, values: &[Value], parts: &[Arc<Items>]) -> Result<T, RaiseError> {
        (self.raise)(&Lossless, &mut RowReader::new(values, parts))
    }

    /// What `accept` makes of `value` once the fields that it refused are as in `last_good`.
    pub fn repair<R>(
        &self,
        value: &T,
        last_good: &T,
        mut accept: impl FnMut(&T) -> Result<R, EncodeError>,
    ) -> Option<R> {
        let (new, old) = (self.lower(value), self.lower(last_good));
        let reverted = [Revert::OutOfRange, Revert::Suspect].into_iter();
        reverted.filter_map(|revert| self.merge(&new, &old, revert)).find_map(|it| accept(&it).ok())
    }

    fn merge(&self, new: &RowWriter, old: &RowWriter, revert: Revert) -> Option<T> {
        let (mut values, mut at) = (new.values().to_vec(), 0);
        for encoding in &self.encodings {
            let (mut codes, range) = ([0; 4], at..at + encoding.lanes());
            let own = values.get_mut(range.clone()).filter(|own| !own.is_empty());
            at = range.end;
            let Some(own) = own else { continue };
            let is_suspect = own.iter().any(|value| !value.real().is_finite());
            if !encoding.quantise(own, &mut codes) || (is_suspect && revert == Revert::Suspect) {
                // Quantising also brings the blank of a variant that was not there into range.
                encoding.quantise(old.values().get(range)?, &mut codes);
                encoding.dequantise(&codes, own);
            }
        }
        let parts = new.parts().zip(old.parts()).map(|(new, old)| {
            let kept = new.ok().filter(|_| revert == Revert::OutOfRange).or(old.ok());
            Arc::new(kept.cloned().unwrap_or_default())
        });
        self.raise(&values, &parts.collect::<Vec<_>>()).ok()
    }
}
