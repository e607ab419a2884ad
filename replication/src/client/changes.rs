use std::fmt;

use smallvec::SmallVec;

use crate::{Field, Schema};

/// Which of an object's fields an update changed.
#[derive(Clone, PartialEq)]
pub struct ChangedFields {
    schema: Schema,
    bits: SmallVec<[u64; 2]>,
}

impl ChangedFields {
    #[inline]
    pub(super) fn new(schema: &Schema, mut has_changed: impl FnMut(&Field) -> bool) -> Self {
        let word = |fields: &[Field]| {
            fields.iter().rev().fold(0, |word, field| word << 1 | u64::from(has_changed(field)))
        };
        Self { schema: schema.clone(), bits: schema.fields().chunks(64).map(word).collect() }
    }

    /// Whether the field with this name on the wire changed.
    pub fn contains(&self, field: &str) -> bool {
        self.iter().any(|name| name == field)
    }

    /// The names of those that did, in the schema's order.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        let fields = self.schema.fields().iter().enumerate();
        fields
            .filter(|(index, _)| self.bits[index / 64] >> (index % 64) & 1 == 1)
            .map(|(_, field)| field.name())
    }

    /// Whether none did, as only a client that [reports every update](crate::ClientConfig::report_every_update) hears.
    pub fn is_empty(&self) -> bool {
        self.bits.iter().all(|&word| word == 0)
    }
}

impl fmt::Debug for ChangedFields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
