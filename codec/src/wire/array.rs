//! Arrays whose elements go one by one. A quantised array of floats is a vector instead.

use alloc::{format, vec::Vec};

use crate::{
    AngleQuantiser, BitReader, BitWriter, DecodeError, EncodeError, HalfQuantiser, Layout, Nesting,
    RotationQuantiser, ScalarQuantiser, UnitQuantiser, Wire,
    format::{Elementwise, Format, Leaf},
    lanes::{Encoding, Lanes, RaiseError, RowReader, RowWidth, RowWriter},
};

/// `core::array::try_from_fn`, which is not stable yet.
#[inline(always)]
fn try_array<T, E, const N: usize>(
    mut next: impl FnMut(usize) -> Result<T, E>,
) -> Result<[T; N], E> {
    let mut slots = [const { None }; N];
    for (index, slot) in slots.iter_mut().enumerate() {
        *slot = Some(next(index)?);
    }
    Ok(core::array::from_fn(|index| slots[index].take().expect("every slot was filled")))
}

macro_rules! array {
    ([$($generics:tt)*] $element:ty, $format:ty) => {
        impl<$($generics)*, const N: usize> Wire<$format> for [$element; N]
        where
            $element: Wire<<$format as Format>::Member>,
        {
            const LEAF: Leaf = <$element as Wire<<$format as Format>::Member>>::LEAF;

            #[inline(always)]
            fn write_wire(&self, format: &$format, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
                for (index, element) in self.iter().enumerate() {
                    element.write_wire(&format.member(), writer).map_err(|error| error.in_element(index))?;
                }
                Ok(())
            }

            #[inline(always)]
            fn read_wire(format: &$format, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                try_array(
                    #[inline(always)]
                    |index| Wire::read_wire(&format.member(), reader).map_err(|error| error.in_element(index)),
                )
            }

            fn wire_layout(format: &$format, nesting: &mut Nesting) -> Layout {
                let element = <$element>::wire_layout(&format.member(), nesting);
                let max_bits = element.max_bits().and_then(|bits| bits.checked_mul(N as u64));
                Layout::new(format!("[{element}; {N}]"), max_bits)
            }

            #[inline]
            fn wire_eq(&self, other: &Self, format: &$format) -> bool {
                self.iter().zip(other).all(|(a, b)| a.wire_eq(b, &format.member()))
            }

            #[inline]
            fn write_wire_change(&self, baseline: &Self, format: &$format, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
                writer.write_deltas(self, baseline, &format.member())
            }

            #[inline]
            fn read_wire_change(&mut self, format: &$format, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
                reader.read_deltas(self, &format.member())
            }
        }

        impl<$($generics)*, const N: usize> Lanes<$format> for [$element; N]
        where
            $element: Lanes<<$format as Format>::Member>,
        {
            fn describe(format: &$format, encodings: &mut Vec<Encoding>) {
                (0..N).for_each(|_| <$element>::describe(&format.member(), encodings));
            }

            #[inline]
            fn width(format: &$format) -> RowWidth {
                <$element>::width(&format.member()).times(N)
            }

            #[inline]
            fn lower(&self, format: &$format, row: &mut RowWriter) {
                self.iter().for_each(|element| element.lower(&format.member(), row));
            }

            #[inline]
            fn raise(format: &$format, row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
                try_array(|_| Lanes::raise(&format.member(), row))
            }
        }
    };
}
array!([T, F: Elementwise] T, F);

// One implementation for every quantised array would overlap with the one for vectors.
macro_rules! quantised {
    ($($format:ty),*) => {$(
        array!([T] Option<T>, $format);
        array!([T] Vec<T>, $format);
    )*};
}
quantised!(ScalarQuantiser, AngleQuantiser, RotationQuantiser, UnitQuantiser, HalfQuantiser);
