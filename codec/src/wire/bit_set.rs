//! The bit sets of `bitvec`. Bits travel in the order of their indices, whatever the store.

use bitvec::{
    array::BitArray, order::BitOrder, slice::BitSlice, store::BitStore, vec::BitVec,
    view::BitViewSized,
};

use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, Layout, Lossless, Nesting, Wire,
    format::Format, layout::Kind,
};

impl BitWriter<'_> {
    /// Writes each of `bits`, and no length. Needs the `bitvec` feature.
    pub fn write_bit_slice<T: BitStore, O: BitOrder>(&mut self, bits: &BitSlice<T, O>) {
        for word in bits.chunks(64) {
            self.put(word.iter_ones().fold(0, |value, at| value | 1 << at), word.len() as u32);
        }
    }
}

impl BitReader<'_> {
    /// Fills `bits`. Needs the `bitvec` feature.
    pub fn read_bit_slice<T: BitStore, O: BitOrder>(
        &mut self,
        bits: &mut BitSlice<T, O>,
    ) -> Result<(), DecodeError> {
        self.require(bits.len() as u64)?;
        bits.fill(false);
        for first in (0..bits.len()).step_by(64) {
            let mut word = self.read_bits((bits.len() - first).min(64) as u32)?;
            while word != 0 {
                bits.set(first + word.trailing_zeros() as usize, true);
                word &= word - 1;
            }
        }
        Ok(())
    }

    /// Reads a length and that many bits onto the end of `bits`, and returns the length.
    pub(crate) fn append_bits<T: BitStore, O: BitOrder>(
        &mut self,
        bits: &mut BitVec<T, O>,
        limit: usize,
    ) -> Result<usize, DecodeError> {
        let (first, len) =
            (bits.len(), self.read_len(limit.min(BitSlice::<T, O>::MAX_BITS - bits.len()))?);
        bits.resize(first + len, false);
        self.read_bit_slice(&mut bits[first..]).map(|()| len)
    }
}

pub(crate) fn write_counted<T: BitStore, O: BitOrder>(
    bits: &BitSlice<T, O>,
    limit: usize,
    writer: &mut BitWriter<'_>,
) -> Result<(), EncodeError> {
    let len = writer.write_len(bits.len(), limit)?;
    writer.write_bit_slice(&bits[..len]);
    Ok(())
}

impl<T: BitStore, O: BitOrder, F: Format<Element = Lossless>> Wire<F> for BitVec<T, O> {
    const READS_WIDE: bool = true;

    fn write_wire(&self, format: &F, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        write_counted(self, format.max_len(), writer)
    }

    fn read_wire(format: &F, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let mut bits = Self::new();
        reader.append_bits(&mut bits, format.max_len()).map(|_| bits)
    }

    fn read_wide(_: &F, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let mut bits = Self::new();
        reader.append_bits(&mut bits, usize::MAX).map(|_| bits)
    }

    fn wire_layout(format: &F, _: &mut Nesting) -> Layout {
        Layout::bits(format.max_len())
    }

    fn wire_eq(&self, other: &Self, format: &F) -> bool {
        self == other && self.len() <= format.max_len()
    }
}

/// A word that a `BitArray` field may be stored in. The array's length is a number of words, so one
/// of `usize` has its 64-bit layout or does not compile.
#[diagnostic::on_unimplemented(
    message = "a `BitArray` of `{Self}` has another length here than on a 64-bit target",
    note = "store it in `u32`, as in `BitArr!(for 128, in u32)` (see CHANGELOG.md)"
)]
pub trait PortableWord {}

impl PortableWord for u8 {}
impl PortableWord for u16 {}
impl PortableWord for u32 {}
impl PortableWord for u64 {}
#[cfg(target_pointer_width = "64")]
impl PortableWord for usize {}

impl<A: BitViewSized<Store: BitStore<Mem: PortableWord>>, O: BitOrder> Wire for BitArray<A, O> {
    const READS_WIDE: bool = true;

    fn write_wire(&self, _: &Lossless, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        writer.write_bit_slice(self.as_bitslice());
        Ok(())
    }

    fn read_wire(_: &Lossless, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let mut bits = Self::ZERO;
        reader.read_bit_slice(bits.as_mut_bitslice()).map(|()| bits)
    }

    fn wire_layout(_: &Lossless, _: &mut Nesting) -> Layout {
        Layout(Kind::BitArray(Self::ZERO.len()))
    }

    fn wire_eq(&self, other: &Self, _: &Lossless) -> bool {
        self.as_bitslice() == other.as_bitslice()
    }
}
