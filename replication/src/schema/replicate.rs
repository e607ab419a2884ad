//! The trait of a game's own replicated structs.

use std::any::TypeId;

use tickwire_codec::{
    Exemptions, NetId,
    lanes::{RaiseError, RowReader, RowWriter},
};

use super::{
    definition::{Schema, SchemaBuilder},
    part::Part,
};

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

/// Makes `schema` that of `T`, which can find the ids within its strings, lists and opaque values.
pub(super) fn bound_to<T: Replicate>(schema: SchemaBuilder) -> SchemaBuilder {
    schema.for_rust_type(TypeId::of::<T>(), references_in_parts::<T>)
}

/// Decodes a row as a `T` and writes that again, since the writer notes each id that it is given.
fn references_in_parts<T: Replicate>(schema: &Schema, lanes: &[i64], parts: &[Part]) -> Vec<NetId> {
    let (values, mut lowered) = (schema.values_of(lanes), RowWriter::default());
    let own = schema.own().map(|own| own.binding.own_row((&values, parts), None, true));
    let value = match own {
        Some(row) => {
            row.ok().and_then(|(values, parts)| T::raise(&mut RowReader::new(&values, &parts)).ok())
        }
        None => T::raise(&mut RowReader::new(&values, parts)).ok(),
    };
    // Another version may have sent what the type's own attributes refuse.
    let lenient = Exemptions { clamp: true, non_finite: true };
    value.iter().for_each(|value| lowered.exempt(lenient, |row| value.lower(row)));
    lowered.references_in_parts().to_vec()
}
