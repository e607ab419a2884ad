//! The two kinds of value that an actor can hold: a struct of the game's, and a record.

use std::any::{Any, TypeId};

use tickwire_codec::lanes::{RaiseError, RowReader, RowWriter};

use super::{
    definition::{Schema, SchemaBuilder},
    protocol::{Protocol, TypeIndex},
    record::Record,
};
use crate::base::Error;

/// A struct whose fields are replicated. [Derive it](macro@crate::Replicate).
pub trait Replicate: Clone + Send + Sync + 'static {
    /// False if [`blend`](Self::blend) is known to do nothing.
    #[doc(hidden)]
    const HAS_BLENDS: bool = true;

    /// The type's name and fields.
    fn schema() -> SchemaBuilder;

    /// Writes the fields' values, in the schema's order.
    fn lower(&self, row: &mut RowWriter);

    /// Reads what `lower` wrote.
    fn raise(row: &mut RowReader<'_>) -> Result<Self, RaiseError>;

    /// Sets the fields that have a blend of their own, a `share` of the way between two states.
    fn blend(&mut self, from: &Self, to: &Self, share: f32) {
        let _ = (from, to, share);
    }

    /// Exchanges the replicated fields with those of `other`, and leaves any others.
    #[doc(hidden)]
    fn swap_replicated(&mut self, other: &mut Self) {
        std::mem::swap(self, other);
    }
}

/// What an actor holds: a type that implements [`Replicate`], or a [`Record`].
#[expect(private_bounds, reason = "the private bound seals the trait")]
pub trait State: Lowering {}

impl<T: Replicate> State for T {}

impl State for Record {}

/// A value of any type, as the server and a level keep it.
pub(crate) trait DynState: Any + Send + Sync {
    fn lower(&self, row: &mut RowWriter);

    fn duplicate(&self) -> Box<dyn DynState>;

    /// A copy with the replicated fields of a row.
    fn propose(
        &self,
        schema: &Schema,
        row: &mut RowReader<'_>,
    ) -> Result<Box<dyn DynState>, RaiseError>;

    /// Takes the replicated fields of a proposal.
    fn adopt(&mut self, proposed: Box<dyn Any>);
}

impl<T: Lowering> DynState for T {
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

pub(crate) trait Lowering: Clone + Send + Sync + 'static {
    const HAS_BLENDS: bool = false;

    /// The type that this value spawns as.
    fn type_index(&self, protocol: &Protocol) -> Result<TypeIndex, Error>;

    /// Whether an actor of that type can be read as this one.
    fn reads(protocol: &Protocol, index: TypeIndex) -> bool;

    fn lower_row(&self, row: &mut RowWriter);

    fn raise_row(schema: &Schema, row: &mut RowReader<'_>) -> Result<Self, RaiseError>;

    fn blend_fields(&mut self, _from: &Self, _to: &Self, _share: f32) {}

    fn swap_fields(&mut self, other: &mut Self) {
        std::mem::swap(self, other);
    }
}

impl<T: Replicate> Lowering for T {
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
