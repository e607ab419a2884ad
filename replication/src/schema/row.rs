//! A value after quantising.

use std::sync::{Arc, LazyLock};

use super::{definition::Schema, field::Field, state::DynState};
use crate::base::{
    Error,
    limits::{MAX_INLINE_VALUE, MAX_VALUE},
};
use smallvec::SmallVec;
use tickwire_codec::lanes::{Items, RowWriter};
use tickwire_codec::{
    EncodeError,
    lanes::{RowReader, Value},
};

/// A variable-length part, shared by everything that holds the same version of it.
pub(crate) type Part = Arc<Items>;

pub(crate) static EMPTY_PART: LazyLock<Part> = LazyLock::new(Part::default);

pub(crate) fn empty_part() -> Part {
    EMPTY_PART.clone()
}

/// Whether a part is too large to travel in its row.
pub(crate) fn is_large(part: &Items) -> bool {
    size_of_part(part) > MAX_INLINE_VALUE
}

/// What a decoded row holds in place of a large part, which has come ahead of it.
pub(crate) fn large_part_marker() -> Part {
    static MARKER: LazyLock<Part> = LazyLock::new(|| {
        let mut items = Items::default();
        items.push(&[0; MAX_INLINE_VALUE]);
        Arc::new(items)
    });
    MARKER.clone()
}

/// What a part counts as against a limit: its bytes, and one more for each item.
pub(crate) fn size_of_part(items: &Items) -> usize {
    items.byte_len() + items.len()
}

/// A row that is kept elsewhere.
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
    pub fn blank(schema: &Schema) -> Self {
        Self {
            lanes: schema.blank().to_vec(),
            parts: (0..schema.part_count()).map(|_| empty_part()).collect(),
        }
    }

    #[inline(always)]
    pub fn as_ref(&self) -> RowRef<'_> {
        RowRef { lanes: &self.lanes, parts: &self.parts }
    }

    /// Makes this a copy of `row`, in the memory that it has.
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

    /// The row of a value, unless a field does not fit.
    pub fn of(schema: &Schema, lowered: &RowWriter) -> Result<Self, Error> {
        let (mut row, mut first_error) = (Self::blank(schema), None);
        row.update(schema, lowered, |_, error| _ = first_error.get_or_insert(error))?;
        first_error.map_or(Ok(row), |error| Err(error.into()))
    }

    /// Fails if a client could not read this row of `value` with the blank of a field that `may_hide`,
    /// because the field's adapter or its `Deserialize` refuses that.
    pub fn check_hiding(
        &self,
        schema: &Schema,
        value: &dyn DynState,
        may_hide: impl Fn(&Field) -> bool,
    ) -> Result<(), Error> {
        for field in schema.fields().iter().filter(|field| may_hide(field)) {
            let (mut row, mut values) = (self.clone(), vec![Value::Blank; self.lanes.len()]);
            row.blank_field(schema, field);
            schema.dequantise(&row.lanes, &mut values);
            if let Err(error) = value.propose(schema, &mut RowReader::new(&values, &row.parts)) {
                let problem = format!(
                    "it cannot be kept from a client, which would read a blank: {error}. Put it in an `Option`"
                );
                return Err(EncodeError::new(problem)
                    .in_field("", field.name())
                    .in_field("", schema.name())
                    .into());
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

    /// Quantises a lowered value into the row, and returns whether that changed it. A field that does
    /// not fit stays as it was, and `refused` gets its index and the reason.
    pub fn update(
        &mut self,
        schema: &Schema,
        lowered: &RowWriter,
        mut refused: impl FnMut(usize, EncodeError),
    ) -> Result<bool, Error> {
        Self::check(schema, lowered)?;
        let (mut changed, mut lanes) = (false, SmallVec::<[i64; 32]>::from_slice(&self.lanes));
        let parts: SmallVec<[_; 4]> = lowered.parts().map(within_limit).collect();
        for (index, field) in schema.fields().iter().enumerate() {
            let new_parts = &parts[field.parts.clone()];
            let problem = field.encodings_by_lane().find_map(|(at, encoding)| {
                lowered.quantise(at, encoding, &mut lanes[at..]).err().map(EncodeError::new)
            });
            if let Some(error) =
                problem.or_else(|| new_parts.iter().find_map(|part| part.clone().err()))
            {
                refused(index, error.in_field("", field.name()).in_field("", schema.name()));
                continue;
            }
            for lane in field.lanes.clone() {
                changed |= std::mem::replace(&mut self.lanes[lane], lanes[lane]) != lanes[lane];
            }
            for (part, &items) in
                self.parts[field.parts.clone()].iter_mut().zip(new_parts.iter().flatten())
            {
                if **part != *items {
                    (*part, changed) = (Arc::new(items.clone()), true);
                }
            }
        }
        Ok(changed)
    }
}

fn within_limit<'a>(part: Result<&'a Items, &EncodeError>) -> Result<&'a Items, EncodeError> {
    match part.map_err(Clone::clone)? {
        items if size_of_part(items) <= MAX_VALUE => Ok(items),
        items => Err(EncodeError::new(format!(
            "{} bytes are more than {MAX_VALUE}",
            size_of_part(items)
        ))),
    }
}
