//! An object's value with its type erased.

use std::any::Any;

use tickwire_codec::lanes::{RaiseError, RowReader, RowWriter};

use super::definition::Schema;

/// A value of any [`State`](super::State) type, as the server and a level keep it.
pub(crate) trait DynState: Any + Send + Sync {
    fn lower(&self, row: &mut RowWriter);

    fn duplicate(&self) -> Box<dyn DynState>;

    /// A copy of this value whose replicated fields are those of `row`. A validator is shown it.
    fn propose(
        &self,
        schema: &Schema,
        row: &mut RowReader<'_>,
    ) -> Result<Box<dyn DynState>, RaiseError>;

    /// Takes the replicated fields of `proposed`, which must be of the same type.
    fn adopt(&mut self, proposed: Box<dyn Any>);
}
