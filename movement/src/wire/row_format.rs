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
        let mut row = RowWriter::finite_only();
        (self.lower)(value, &Lossless, &mut row);
        row
    }

    pub fn raise(&self, values: &[Value], parts: &[Arc<Items>]) -> Result<T, RaiseError> {
        (self.raise)(&Lossless, &mut RowReader::new(values, parts))
    }

    /// What `accept` makes of `value` once the fields that do not fit are as in `last_good`. If it
    /// still refuses, as for the size of the whole, every string and list goes back too.
    pub fn repair<R>(
        &self,
        value: &T,
        last_good: &T,
        mut accept: impl FnMut(&T) -> Result<R, EncodeError>,
    ) -> Option<R> {
        let (new, old) = (self.lower(value), self.lower(last_good));
        let (mut values, mut at) = (new.values().to_vec(), 0);
        for encoding in self.encodings.iter().filter(|encoding| encoding.lanes() > 0) {
            let (mut codes, range) = ([0; 4], at..at + encoding.lanes());
            let own = values.get_mut(range.clone())?;
            if new.quantise(at, encoding, &mut codes).is_err() {
                // Quantising also brings the blank of a variant that was not there into range.
                encoding.quantise(old.values().get(range.clone())?, &mut codes);
                encoding.dequantise(&codes, own);
            }
            at = range.end;
        }
        [true, false].into_iter().find_map(|keeps_new_parts| {
            let parts = new.parts().zip(old.parts()).map(|(new, old)| {
                let kept = new.ok().filter(|_| keeps_new_parts).or(old.ok());
                Arc::new(kept.cloned().unwrap_or_default())
            });
            accept(&self.raise(&values, &parts.collect::<Vec<_>>()).ok()?).ok()
        })
    }
}
