//! A value after quantising.

use std::sync::{Arc, LazyLock};

use tickwire_codec::lanes::{Items, RowWriter};

use super::Schema;
use crate::{Error, limits::MAX_VALUE};

/// A variable-length part, shared by everything that holds the same version of it.
pub(crate) type Part = Arc<Items>;

pub(crate) fn empty_part() -> Part {
    static EMPTY: LazyLock<Part> = LazyLock::new(Part::default);
    EMPTY.clone()
}

/// What a part counts as against a limit: its bytes, and one more for each item.
pub(crate) fn size_of_part(items: &Items) -> usize {
    items.byte_len() + items.len()
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Row {
    pub lanes: Vec<i64>,
    pub parts: Vec<Part>,
}

impl Row {
    pub fn blank(schema: &Schema) -> Self {
        Self {
            lanes: schema.blank().to_vec(),
            parts: (0..schema.part_count()).map(|_| empty_part()).collect(),
        }
    }

    /// A hand-written type may lower to something else than its schema.
    pub fn check(schema: &Schema, lowered: &RowWriter) -> Result<(), Error> {
        let (expected, given) = (
            (schema.lane_count(), schema.part_count()),
            (lowered.values().len(), lowered.parts().len()),
        );
        if given == expected {
            return Ok(());
        }
        Err(Error::ValueCount {
            name: schema.name().into(),
            expected: expected.0 + expected.1,
            given: given.0 + given.1,
        })
    }

    /// Quantises a lowered value into the row, and returns whether that changed it. `clamped` is
    /// called with the index of each field that did not fit.
    pub fn update(
        &mut self,
        schema: &Schema,
        lowered: &RowWriter,
        mut clamped: impl FnMut(usize),
    ) -> Result<bool, Error> {
        Self::check(schema, lowered)?;
        let (mut changed, mut parts) = (false, self.parts.iter_mut().zip(lowered.parts()));
        for (index, field) in schema.fields().iter().enumerate() {
            let mut fitted = true;
            for (at, encoding) in field.placed_encodings() {
                let mut lanes = [0; 4];
                fitted &= encoding.quantise(&lowered.values()[at..], &mut lanes);
                for (old, new) in self.lanes[at..].iter_mut().zip(&lanes[..encoding.lanes()]) {
                    changed |= std::mem::replace(old, *new) != *new;
                }
            }
            for (part, (items, part_fitted)) in parts.by_ref().take(field.parts.len()) {
                let is_allowed = size_of_part(items) <= MAX_VALUE;
                fitted &= part_fitted && is_allowed;
                if is_allowed && **part != *items {
                    (*part, changed) = (Arc::new(items.clone()), true);
                }
            }
            if !fitted {
                clamped(index);
            }
        }
        Ok(changed)
    }
}
