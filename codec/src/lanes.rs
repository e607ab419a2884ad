//! A value as replication sees it: a row of numbers, and a few variable-length parts.
//!
//! [`Lanes`] lowers a field to its plain numbers and raises it again. It does not quantise: the
//! field's [`Encoding`]s say how, and one piece of non-generic code then serves every type.

mod array;
#[cfg(feature = "bitvec")]
mod bit_set;
mod collection;
mod encoding;
mod items;
mod option;
pub(crate) mod parts;
mod primitives;
mod reader;
mod tuple;
mod writer;

use alloc::vec::Vec;

pub use encoding::{Encoding, FloatWidth, Value};
pub(crate) use encoding::{FORMER_TEXT, current_text};
pub(crate) use items::ItemForm;
pub use items::Items;
pub use reader::{RaiseError, RowReader};
pub use writer::{PartWriter, RowWidth, RowWriter};

use crate::Lossless;

/// A type that can be a replicated field, in the format `F` that its `#[wire]` attribute names.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a replicated field in the format `{F}`",
    note = "check that the field's `#[wire(..)]` attribute suits its type",
    note = "for your own type write `#[derive(Wire)]`, or `lanes_from_wire!(Type)` beside a hand-written `Wire`"
)]
pub trait Lanes<F = Lossless>: Sized {
    /// Appends the field's encodings, in the order in which `lower` writes its values.
    fn describe(format: &F, encodings: &mut Vec<Encoding>);

    /// How many values and parts the field has. The default asks `describe`, which allocates.
    fn width(format: &F) -> RowWidth {
        let mut encodings = Vec::new();
        Self::describe(format, &mut encodings);
        encodings.iter().fold(RowWidth::default(), |width, encoding| match encoding {
            Encoding::Items(_) => width + RowWidth::PART,
            _ => width + RowWidth::VALUE.times(encoding.lanes()),
        })
    }

    /// Writes the field's values: the same number of them, whatever the field holds.
    fn lower(&self, format: &F, row: &mut RowWriter);

    /// Reads what `lower` wrote.
    fn raise(format: &F, row: &mut RowReader<'_>) -> Result<Self, RaiseError>;
}
