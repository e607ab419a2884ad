//! Maps, sets and queues. A map's keys are lossless, and its values take the field's format.

use alloc::vec::Vec;

use super::entries::Entries;
use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, Layout, Lossless, Nesting, Wire,
    format::{Format, Leaf},
    layout::Collection,
};

pub(crate) fn write_entry<K: Wire, V: Wire<F>, F>(
    key: &K,
    value: &V,
    format: &F,
    writer: &mut BitWriter<'_>,
) -> Result<(), EncodeError> {
    key.write_wire(&Lossless, writer)?;
    value.write_wire(format, writer)
}

pub(crate) fn read_entry<K: Wire, V: Wire<F>, F>(
    format: &F,
    reader: &mut BitReader<'_>,
) -> Result<(K, V), DecodeError> {
    Ok((K::read_wire(&Lossless, reader)?, V::read_wire(format, reader)?))
}

pub(crate) fn read_wide_entry<K: Wire, V: Wire<F>, F>(
    format: &F,
    reader: &mut BitReader<'_>,
) -> Result<(K, V), DecodeError> {
    Ok((K::read_wide(&Lossless, reader)?, V::read_wide(format, reader)?))
}

/// Calls `visit` with the index, the key and the value of the first `len` entries.
pub(crate) fn visit_first<K, V, E>(
    entries: &impl Entries<K, V>,
    len: usize,
    mut visit: impl FnMut(usize, &K, &V) -> Result<(), E>,
) -> Result<(), E> {
    let mut indices = 0..len;
    entries.visit(|key, value| indices.next().map_or(Ok(()), |index| visit(index, key, value)))
}

macro_rules! collection {
    ($kind:ident, [$($generics:tt)*] $ty:ty, $key:ty, where $($bounds:tt)*) => {
        impl<V: Wire<F::Element>, F: Format, $($generics)*> Wire<F> for $ty where $($bounds)* {
            const LEAF: Leaf = V::LEAF;
            const READS_WIDE: bool = true;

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

            fn read_wide(format: &F, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                reader.read_wide_elements(|reader| read_wide_entry(&format.element(), reader)).map(Self::from_entries)
            }

            fn wire_layout(format: &F, nesting: &mut Nesting) -> Layout {
                let (key, value) = (nesting.layout_of::<$key, _>(&Lossless), nesting.layout_of::<V, _>(&format.element()));
                let entry = if Collection::$kind == Collection::Map { Layout::tuple([key, value]) } else { value };
                Layout::list(Collection::$kind, format.max_len(), entry)
            }

            fn wire_eq(&self, other: &Self, format: &F) -> bool {
                self.len() == other.len()
                    && self.len() <= format.max_len()
                    && self.matches(other, |a, b| a.wire_eq(b, &format.element()))
            }
        }
    };
}

/// Calls `$implement!(kind, [generics] type, key, where bounds)` for every collection of `V`s.
macro_rules! for_each_collection {
    ($implement:ident) => {
        const _: () = {
            use alloc::collections::{BTreeMap, BTreeSet, VecDeque};

            $implement!(List, [] VecDeque<V>, (), where);
            $implement!(Set, [] BTreeSet<V>, (), where V: Ord);
            $implement!(Map, [K] BTreeMap<K, V>, K, where K: Wire + Ord);
        };
        #[cfg(feature = "std")]
        const _: () = {
            use core::hash::{BuildHasher, Hash};
            use std::collections::{HashMap, HashSet};

            $implement!(Set, [S] HashSet<V, S>, (), where V: Ord + Hash, S: BuildHasher + Default);
            $implement!(Map, [K, S] HashMap<K, V, S>, K, where K: Wire + Ord + Hash, S: BuildHasher + Default);
        };
    };
}
pub(crate) use for_each_collection;

for_each_collection!(collection);
