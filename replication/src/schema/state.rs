//! The two kinds of value that an actor can hold: a struct of the game's, and a record.

use std::{
    any::{Any, TypeId},
    sync::Arc,
};

use tickwire_codec::{
    EncodeError,
    lanes::{RaiseError, RowReader, RowWriter},
    mapping::RowSlices,
};

use super::{
    definition::Schema,
    dyn_state::DynState,
    part::Part,
    protocol::{Protocol, TypeIndex},
    record::Record,
    replicate::Replicate,
    row::{Row, RowRef, with_path},
};
use crate::base::Error;

/// What an actor holds: a type that implements [`Replicate`], or a [`Record`].
#[expect(private_bounds, reason = "the private bound seals the trait")]
pub trait State: SealedState {}

impl<T: Replicate> State for T {}

impl State for Record {}

impl<T: SealedState> DynState for T {
    fn lower(&self, row: &mut RowWriter) {
        self.lower_row(row);
    }

    fn duplicate(&self) -> Box<dyn DynState> {
        Box::new(self.clone())
    }

    fn propose(
        &self,
        schema: &Schema,
        row: &mut RowReader<'_>,
    ) -> Result<Box<dyn DynState>, RaiseError> {
        let mut proposed = Box::new(self.clone());
        proposed.swap_fields(&mut T::raise_row(schema, row)?);
        Ok(proposed)
    }

    fn adopt(&mut self, mut proposed: Box<dyn Any>) {
        self.swap_fields(proposed.downcast_mut().expect("a proposal is of its object's type"));
    }
}

/// The methods of [`State`], which only this crate may call. Those that [`Replicate`] has too are
/// explained there.
pub(crate) trait SealedState: Clone + Send + Sync + 'static {
    const HAS_BLENDS: bool = false;
    const IS_RECORD: bool = false;

    /// The type that this value spawns as.
    fn type_index(&self, protocol: &Protocol) -> Result<TypeIndex, Error>;

    /// Whether an object of the type at `index` can be read as a `Self`.
    fn reads(protocol: &Protocol, index: TypeIndex) -> bool;

    fn lower_row(&self, row: &mut RowWriter);

    fn raise_row(schema: &Schema, row: &mut RowReader<'_>) -> Result<Self, RaiseError>;

    fn blend_fields(&mut self, _from: &Self, _to: &Self, _share: f32) {}

    fn swap_fields(&mut self, other: &mut Self) {
        std::mem::swap(self, other);
    }
}

impl<T: Replicate> SealedState for T {
    const HAS_BLENDS: bool = <T as Replicate>::HAS_BLENDS;

    fn type_index(&self, protocol: &Protocol) -> Result<TypeIndex, Error> {
        protocol.type_of::<T>()
    }

    fn reads(protocol: &Protocol, index: TypeIndex) -> bool {
        protocol.index_of(TypeId::of::<T>()) == Some(index)
    }

    fn lower_row(&self, row: &mut RowWriter) {
        self.lower(row);
    }

    fn raise_row(_: &Schema, row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
        T::raise(row)
    }

    fn blend_fields(&mut self, from: &Self, to: &Self, share: f32) {
        Replicate::blend(self, from, to, share);
    }

    fn swap_fields(&mut self, other: &mut Self) {
        self.swap_replicated(other);
    }
}

impl SealedState for Record {
    const IS_RECORD: bool = true;

    fn type_index(&self, protocol: &Protocol) -> Result<TypeIndex, Error> {
        protocol.type_of_schema(&self.schema)
    }

    fn reads(_: &Protocol, _: TypeIndex) -> bool {
        true
    }

    fn lower_row(&self, row: &mut RowWriter) {
        for field in self.schema.fields() {
            row.exempt(*field.exemptions, |row| {
                self.values[field.lanes.clone()].iter().for_each(|&value| row.value(value));
                for part in &self.parts[field.parts.clone()] {
                    row.part(|items| {
                        part.iter().for_each(|item| items.push(item));
                        Ok(())
                    });
                }
            });
        }
    }

    fn raise_row(schema: &Schema, row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
        let values = (0..schema.lane_count()).map(|_| row.value()).collect::<Result<_, _>>()?;
        let parts =
            (0..schema.part_count()).map(|_| row.part().cloned()).collect::<Result<_, _>>()?;
        Ok(Self { schema: schema.clone(), values, parts })
    }
}

/// Makes a `T` of a row of `schema`. If that is another version's, the fields that it lacks are those of
/// `base`, a row of the game's version, or else their defaults.
pub(crate) fn raise<T: State>(
    schema: &Schema,
    row: RowSlices,
    base: Option<RowSlices>,
) -> Result<T, RaiseError> {
    let Some(own) = schema.own() else {
        return T::raise_row(schema, &mut RowReader::new(row.0, row.1));
    };
    let (values, parts) = own.binding.own_row(row, base, !T::IS_RECORD)?;
    T::raise_row(&own.schema, &mut RowReader::new(&values, &parts))
}

/// The same without a base, and fast enough for every frame. `own_parts` are the row's
/// [parts for the game](Schema::parts_for_game), if it has those.
#[inline]
pub(crate) fn raise_drawn<T: State>(
    schema: &Schema,
    (values, parts): RowSlices,
    own_parts: Option<&[Part]>,
) -> Result<T, RaiseError> {
    let Some(own) = schema.own() else {
        return T::raise_row(schema, &mut RowReader::new(values, parts));
    };
    let own_parts =
        if own.binding.maps_parts() { own_parts.filter(|_| !T::IS_RECORD) } else { Some(parts) };
    match own_parts {
        Some(parts) => {
            own.binding.with_own_values(values, parts, |row| T::raise_row(&own.schema, row))
        }
        None => raise(schema, (values, parts), None),
    }
}

/// A `lowered` value of the game's as a record of `schema`, if that is another version's. The fields that
/// the game lacks are those of `base`. Whether the numbers fit is left to whoever quantises the record.
pub(crate) fn record_for_writer(
    schema: &Schema,
    lowered: &RowWriter,
    base: RowRef,
) -> Result<Option<Record>, Error> {
    let Some(own) = schema.own() else { return Ok(None) };
    Row::check_value_count(&own.schema, lowered)?;
    let mut parts = Vec::new();
    for field in own.schema.fields() {
        let refused = |error| with_path(error, &own.schema, field);
        for (at, encoding) in field.encodings_by_lane() {
            if lowered.values()[at..][..encoding.lanes()].iter().any(|it| !it.real().is_finite()) {
                let checked = lowered.quantise(at, encoding, &mut [0; 4]);
                checked.map_err(|problem| refused(EncodeError::new(problem)))?;
            }
        }
        for part in lowered.parts().skip(field.parts.start).take(field.parts.len()) {
            parts.push(Arc::new(part.map_err(|error| refused(error.clone()))?.clone()));
        }
    }
    let base = (&schema.values_of(base.lanes)[..], base.parts);
    let mapped = own.binding.writers_row((lowered.values(), &parts), base);
    let (values, parts) =
        mapped.map_err(|error| EncodeError::from(error.in_field("", schema.name())))?;
    Ok(Some(Record { schema: schema.clone(), values, parts }))
}
