//! Rows: an object's value after quantising.

use std::sync::Arc;

use smallvec::SmallVec;
use tickwire_codec::{
    EncodeError,
    lanes::{Items, RowReader, RowWriter},
};

use super::{
    definition::Schema,
    dyn_state::DynState,
    field::Field,
    part::{Part, empty_part, size_of_part},
};
use crate::base::{Error, limits::MAX_VALUE};

/// A borrowed [`Row`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct RowRef<'a> {
    pub lanes: &'a [i64],
    pub parts: &'a [Part],
}

impl RowRef<'_> {
    /// The lanes and parts of one field.
    #[inline]
    pub fn field(self, field: &Field) -> Self {
        Self { lanes: &self.lanes[field.lanes.clone()], parts: &self.parts[field.parts.clone()] }
    }

    pub fn to_row(self) -> Row {
        Row { lanes: self.lanes.to_vec(), parts: self.parts.to_vec() }
    }
}

/// An object's value as it is sent: a lane for each number, and a part for each string or list.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Row {
    pub lanes: Vec<i64>,
    pub parts: Vec<Part>,
}

impl Row {
    /// The row whose lanes are as near to zero as they can be, and whose parts are empty.
    pub fn blank(schema: &Schema) -> Self {
        Self { lanes: schema.blank().to_vec(), parts: vec![empty_part(); schema.part_count()] }
    }

    #[inline(always)]
    pub fn as_ref(&self) -> RowRef<'_> {
        RowRef { lanes: &self.lanes, parts: &self.parts }
    }

    /// Makes this row a copy of `row`, reusing its memory.
    #[inline(always)]
    pub fn set(&mut self, row: RowRef) {
        row.lanes.clone_into(&mut self.lanes);
        row.parts.clone_into(&mut self.parts);
    }

    pub fn copy_field(&mut self, field: &Field, from: RowRef) {
        self.lanes[field.lanes.clone()].copy_from_slice(from.field(field).lanes);
        self.parts[field.parts.clone()].clone_from_slice(from.field(field).parts);
    }

    pub fn blank_field(&mut self, schema: &Schema, field: &Field) {
        self.lanes[field.lanes.clone()].copy_from_slice(&schema.blank()[field.lanes.clone()]);
        self.parts[field.parts.clone()].fill_with(empty_part);
    }

    /// Fails unless `lowered` has as many values as the schema says, which a hand-written
    /// `Replicate` can get wrong.
    pub(super) fn check_value_count(schema: &Schema, lowered: &RowWriter) -> Result<(), Error> {
        let (values, parts) = (lowered.values().len(), lowered.parts().len());
        if values == schema.lane_count() && parts == schema.part_count() {
            return Ok(());
        }
        let expected = schema.lane_count() + schema.part_count();
        Err(Error::ValueCount { name: schema.name().into(), expected, given: values + parts })
    }

    /// The row of a value, unless a field does not fit.
    pub fn of(schema: &Schema, lowered: &RowWriter) -> Result<Self, Error> {
        let (mut row, mut first_error) = (Self::blank(schema), None);
        row.update(schema, lowered, |_, error| _ = first_error.get_or_insert(error))?;
        first_error.map_or(Ok(row), |error| Err(error.into()))
    }

    /// Fails if hiding a field for which `may_hide` is true would leave a client unable to read
    /// this row of `value`, because the field's adapter or its `Deserialize` refuses a blank.
    pub fn check_hiding(
        &self,
        schema: &Schema,
        value: &dyn DynState,
        may_hide: impl Fn(&Field) -> bool,
    ) -> Result<(), Error> {
        for field in schema.fields().iter().filter(|field| may_hide(field)) {
            let mut row = self.clone();
            row.blank_field(schema, field);
            let values = schema.values_of(&row.lanes);
            if let Err(error) = value.propose(schema, &mut RowReader::new(&values, &row.parts)) {
                let problem = format!(
                    "it cannot be kept from a client, which would read a blank: {error}. Put it in an `Option`"
                );
                return Err(with_path(EncodeError::new(problem), schema, field).into());
            }
        }
        Ok(())
    }

    /// The indices of the fields that a lowered value has to be clamped in.
    pub fn clamped_fields(schema: &Schema, lowered: &RowWriter) -> impl Iterator<Item = usize> {
        let is_clamped = |field: &Field| {
            lowered.clamped_parts().iter().any(|part| field.parts.contains(part))
                || field
                    .encodings_by_lane()
                    .any(|(at, encoding)| lowered.quantise(at, encoding, &mut [0; 4]) == Ok(true))
        };
        let fields = schema.fields().iter().enumerate().filter(|_| lowered.has_exemptions());
        fields.filter(move |(_, field)| is_clamped(field)).map(|(index, _)| index)
    }

    /// Quantises a lowered value into the row, and returns whether that changed it. A field that
    /// does not fit stays as it was, and `refused` gets its index and the reason.
    pub fn update(
        &mut self,
        schema: &Schema,
        lowered: &RowWriter,
        mut refused: impl FnMut(usize, EncodeError),
    ) -> Result<bool, Error> {
        Self::check_value_count(schema, lowered)?;
        let (mut changed, mut lanes) = (false, SmallVec::<[i64; 32]>::from_slice(&self.lanes));
        let parts: SmallVec<[_; 4]> = lowered.parts().map(within_limit).collect();
        for (index, field) in schema.fields().iter().enumerate() {
            let new_parts = &parts[field.parts.clone()];
            let mut problem = None;
            for (at, encoding) in field.encodings_by_lane() {
                if let Err(error) = lowered.quantise(at, encoding, &mut lanes[at..]) {
                    problem.get_or_insert_with(|| EncodeError::new(error));
                }
            }
            let problem = problem.or_else(|| new_parts.iter().find_map(|part| part.clone().err()));
            if let Some(error) = problem {
                refused(index, with_path(error, schema, field));
                continue;
            }
            for lane in field.lanes.clone() {
                changed |= std::mem::replace(&mut self.lanes[lane], lanes[lane]) != lanes[lane];
            }
            let old_parts = &mut self.parts[field.parts.clone()];
            for (part, &items) in old_parts.iter_mut().zip(new_parts.iter().flatten()) {
                if **part != *items {
                    (*part, changed) = (Arc::new(items.clone()), true);
                }
            }
        }
        Ok(changed)
    }
}

fn within_limit<'a>(part: Result<&'a Items, &EncodeError>) -> Result<&'a Items, EncodeError> {
    let items = part.map_err(Clone::clone)?;
    match size_of_part(items) {
        ..=MAX_VALUE => Ok(items),
        size => Err(EncodeError::new(format!("{size} bytes are more than {MAX_VALUE}"))),
    }
}

/// Puts `Type.field` before an error's message.
pub(super) fn with_path(error: EncodeError, schema: &Schema, field: &Field) -> EncodeError {
    error.in_field("", field.name()).in_field("", schema.name())
}
