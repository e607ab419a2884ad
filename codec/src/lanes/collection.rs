//! A map, a set or a queue is one part, with an item for each entry.

use alloc::vec::Vec;

use super::{Encoding, Lanes, RaiseError, RowReader, RowWidth, RowWriter, parts};
use crate::{
    Wire,
    format::Format,
    wire::{
        collection::{for_each_collection, read_entry, read_wide_entry, visit_first, write_entry},
        entries::Entries,
    },
};

macro_rules! collection {
    ($kind:ident, [$($generics:tt)*] $ty:ty, $key:ty, where $($bounds:tt)*) => {
        impl<V: Wire<F::Element>, F: Format, $($generics)*> Lanes<F> for $ty where $($bounds)* {
            fn describe(format: &F, encodings: &mut Vec<Encoding>) {
                parts::describe::<Self, F>(format, encodings);
            }

            fn width(_: &F) -> RowWidth {
                RowWidth::PART
            }

            fn lower(&self, format: &F, row: &mut RowWriter) {
                row.part(|items| {
                    visit_first(self, items.fit_len(self.len(), format.max_len())?, |index, key, value| {
                        let pushed = items.push_encoded(|writer| write_entry(key, value, &format.element(), writer));
                        pushed.map_err(|error| error.in_element(index))
                    })
                });
            }

            fn raise(format: &F, row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
                let items = row.part()?;
                let read = if items.is_wide() { read_wide_entry } else { read_entry };
                let entries = items.decode_each(format.max_len(), |reader| read(&format.element(), reader));
                Ok(Self::from_entries(entries?))
            }
        }
    };
}
for_each_collection!(collection);
