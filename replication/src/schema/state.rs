//! The two kinds of value that an actor can hold: a struct of the game's, and a record.

use std::any::{Any, TypeId};

use tickwire_codec::lanes::{RaiseError, RowReader, RowWriter};

use super::{
    definition::Schema,
    dyn_state::DynState,
    protocol::{Protocol, TypeIndex},
    record::Record,
    replicate::Replicate,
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
    fn type_index(&self, protocol: &Protocol) -> Result<TypeIndex, Error> {
        protocol.type_of_schema(&self.schema)
    }

    fn reads(_: &Protocol, _: TypeIndex) -> bool {
        true
    }

    fn lower_row(&self, row: &mut RowWriter) {
        for field in self.schema.fields() {
            row.exempt(field.exemptions, |row| {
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
