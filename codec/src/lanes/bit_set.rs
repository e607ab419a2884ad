//! A bit set of `bitvec` is one part, with an item for each chunk of its bits.

use alloc::vec::Vec;

use bitvec::{
    array::BitArray, order::BitOrder, slice::BitSlice, store::BitStore, vec::BitVec,
    view::BitViewSized,
};

use super::{Encoding, Items, Lanes, RaiseError, RowReader, RowWidth, RowWriter, parts};
use crate::{
    DecodeError, Lossless,
    format::Format,
    wire::{
        bit_set::{PortableWord, write_counted},
        length::within_limit,
    },
};

const CHUNK_BITS: usize = 8 * parts::CHUNK;

fn lower<T: BitStore, O: BitOrder>(bits: &BitSlice<T, O>, limit: usize, row: &mut RowWriter) {
    row.part(|items| {
        let mut chunks = bits[..items.fit_len(bits.len(), limit)?].chunks(CHUNK_BITS);
        chunks.try_for_each(|chunk| {
            items.push_encoded(|writer| write_counted(chunk, CHUNK_BITS, writer))
        })
    });
}

fn raise<T: BitStore, O: BitOrder>(
    items: &Items,
    limit: usize,
) -> Result<BitVec<T, O>, DecodeError> {
    let mut bits = BitVec::new();
    for (index, item) in items.iter().enumerate() {
        let len = Items::decode_item(item, |reader| reader.append_bits(&mut bits, CHUNK_BITS));
        parts::check_chunk(
            len.map_err(|error| error.in_element(index))?,
            CHUNK_BITS,
            index,
            items,
        )?;
        within_limit(0, bits.len() as u64, items.limit(limit))?;
    }
    Ok(bits)
}

impl<T: BitStore, O: BitOrder, F: Format<Element = Lossless>> Lanes<F> for BitVec<T, O> {
    fn describe(format: &F, encodings: &mut Vec<Encoding>) {
        parts::describe::<Self, F>(format, encodings);
    }

    fn width(_: &F) -> RowWidth {
        RowWidth::PART
    }

    fn lower(&self, format: &F, row: &mut RowWriter) {
        lower(self, format.max_len(), row);
    }

    fn raise(format: &F, row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
        Ok(raise(row.part()?, format.max_len())?)
    }
}

impl<A: BitViewSized<Store: BitStore<Mem: PortableWord>>, O: BitOrder> Lanes for BitArray<A, O> {
    fn describe(format: &Lossless, encodings: &mut Vec<Encoding>) {
        parts::describe::<Self, _>(format, encodings);
    }

    fn width(_: &Lossless) -> RowWidth {
        RowWidth::PART
    }

    fn lower(&self, _: &Lossless, row: &mut RowWriter) {
        lower(self.as_bitslice(), self.len(), row);
    }

    fn raise(_: &Lossless, row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
        let mut bits = Self::ZERO;
        let found = raise::<A::Store, O>(row.part()?, bits.len())?;
        bits[..found.len()].copy_from_bitslice(&found);
        Ok(bits)
    }
}
