use std::fmt;

use crate::schema::{Field, RowRef, Schema};

/// Which of an object's fields an update changed.
#[derive(Clone, PartialEq)]
pub struct ChangedFields {
    schema: Schema,
    bits: FieldBits,
}

impl ChangedFields {
    pub(super) fn new(schema: &Schema, bits: FieldBits) -> Self {
        Self { schema: schema.for_game().clone(), bits }
    }

    /// The object's type.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Whether the field with this name on the wire changed.
    pub fn contains(&self, field: &str) -> bool {
        self.iter().any(|name| name == field)
    }

    /// The names of the fields that changed, in the schema's order.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        let fields = self.schema.fields().iter().enumerate();
        fields.filter(|(index, _)| self.bits.contains(*index)).map(|(_, field)| field.name())
    }

    /// Whether no field changed. Only a client that
    /// [reports every update](crate::ClientConfig::report_every_update) gets such an event.
    pub fn is_empty(&self) -> bool {
        self.bits.is_empty()
    }
}

impl fmt::Debug for ChangedFields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// A bit for each field of a type. Those of the first 64 take no allocation.
#[derive(Clone, PartialEq)]
pub(super) struct FieldBits(u64, Box<[u64]>);

impl FieldBits {
    /// The game's fields in which two rows differ.
    #[inline(always)]
    pub fn changed(schema: &Schema, old: RowRef, new: RowRef) -> Self {
        let differs = |field: &Field| {
            // A fold, and not `any`, so that there is no branch for each lane.
            let lanes = field.lanes.clone();
            lanes.fold(false, |differs, lane| differs | (old.lanes[lane] != new.lanes[lane]))
                || field.parts.clone().any(|part| old.parts[part] != new.parts[part])
        };
        let word = |fields: &[Field]| {
            fields.iter().rev().fold(0, |word, field| word << 1 | u64::from(differs(field)))
        };
        let fields = schema.fields_for_game();
        match fields.split_at_checked(64) {
            Some((first, rest)) => Self(word(first), rest.chunks(64).map(word).collect()),
            None => Self(word(fields), Box::default()),
        }
    }

    pub fn contains(&self, field: usize) -> bool {
        (field / 64).checked_sub(1).map_or(self.0, |word| self.1[word]) >> (field % 64) & 1 == 1
    }

    pub fn is_empty(&self) -> bool {
        self.0 == 0 && self.1.iter().all(|&word| word == 0)
    }
}
