//! Maps, sets and queues. A map's keys are lossless, and its values take the field's format.

use alloc::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    format,
    vec::Vec,
};
#[cfg(feature = "std")]
use {
    core::hash::{BuildHasher, Hash},
    std::collections::{HashMap, HashSet},
};

use super::{entries::Entries, length};
use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, Layout, Lossless, Nesting, Wire,
    format::{Format, Leaf},
    lanes::{Encoding, Lanes, RaiseError, RowReader, RowWidth, RowWriter, parts},
};

fn write_entry<K: Wire, V: Wire<F>, F>(
    key: &K,
    value: &V,
    format: &F,
    writer: &mut BitWriter<'_>,
) -> Result<(), EncodeError> {
    key.write_wire(&Lossless, writer)?;
    value.write_wire(format, writer)
}

fn read_entry<K: Wire, V: Wire<F>, F>(
    format: &F,
    reader: &mut BitReader<'_>,
) -> Result<(K, V), DecodeError> {
    Ok((K::read_wire(&Lossless, reader)?, V::read_wire(format, reader)?))
}

/// Calls `visit` with the index, the key and the value of the first `len` entries.
fn visit_first<K, V, E>(
    entries: &impl Entries<K, V>,
    len: usize,
    mut visit: impl FnMut(usize, &K, &V) -> Result<(), E>,
) -> Result<(), E> {
    let mut indices = 0..len;
    entries.visit(|key, value| indices.next().map_or(Ok(()), |index| visit(index, key, value)))
}

macro_rules! collection {
    ($kind:literal, [$($generics:tt)*] $ty:ty, $key:ty, where $($bounds:tt)*) => {
        impl<V: Wire<F::Element>, F: Format, $($generics)*> Wire<F> for $ty where $($bounds)* {
            const LEAF: Leaf = V::LEAF;

            fn write_wire(&self, format: &F, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
                let (len, format) = (writer.write_len(self.len(), format.max_len())?, format.element());
                writer.nested(|writer| {
                    visit_first(self, len, |index, key, value| {
                        writer.write_element(index, |writer| write_entry(key, value, &format, writer))
                    })
                })
            }

            fn read_wire(format: &F, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                let (len, format) = (reader.read_len(format.max_len())?, format.element());
                let mut entries = Vec::new();
                reader.nested(|reader| reader.read_elements(&mut entries, len, |reader| read_entry(&format, reader)))?;
                Ok(Self::from_entries(entries))
            }

            fn wire_layout(format: &F, nesting: &mut Nesting) -> Layout {
                let (key, value) = (<$key>::wire_layout(&Lossless, nesting), V::wire_layout(&format.element(), nesting));
                let entry = if $kind == "map" {
                    let max_bits = key.max_bits().zip(value.max_bits()).and_then(|(key, value)| key.checked_add(value));
                    Layout::new(format!("({key} to {value})"), max_bits)
                } else {
                    value
                };
                length::counted($kind, format.max_len(), &entry)
            }

            fn wire_eq(&self, other: &Self, format: &F) -> bool {
                self.len() == other.len()
                    && self.len() <= format.max_len()
                    && self.matches(other, |a, b| a.wire_eq(b, &format.element()))
            }
        }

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
                let entries = row.part()?.decode_each(format.max_len(), |reader| read_entry(&format.element(), reader));
                Ok(Self::from_entries(entries?))
            }
        }
    };
}

collection!("list", [] VecDeque<V>, (), where);
collection!("set", [] BTreeSet<V>, (), where V: Ord);
collection!("map", [K] BTreeMap<K, V>, K, where K: Wire + Ord);
#[cfg(feature = "std")]
collection!("set", [S] HashSet<V, S>, (), where V: Ord + Hash, S: BuildHasher + Default);
#[cfg(feature = "std")]
collection!("map", [K, S] HashMap<K, V, S>, K, where K: Wire + Ord + Hash, S: BuildHasher + Default);
