//! Arrays whose elements go one by one. A quantised array of floats is a vector instead.

use alloc::boxed::Box;

use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, Layout, Nesting, Wire,
    format::{Format, Leaf},
    layout::Kind,
};

/// `core::array::try_from_fn`, which is not stable yet.
#[inline(always)]
pub(crate) fn try_array<T, E, const N: usize>(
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
            const READS_WIDE: bool = true;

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

            fn read_wide(format: &$format, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                try_array(|index| Wire::read_wide(&format.member(), reader).map_err(|error| error.in_element(index)))
            }

            fn wire_layout(format: &$format, nesting: &mut Nesting) -> Layout {
                Layout(Kind::Array(Box::new(nesting.layout_of::<$element, _>(&format.member())), N))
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
    };
}

/// Calls `$implement!([generics] element, format)` for every kind of array that goes element by
/// element. One implementation for every quantised array would overlap with the one for vectors.
macro_rules! for_each_array {
    ($implement:ident) => {
        $implement!([T, F: $crate::format::Elementwise] T, F);
        for_each_array!($implement: ScalarQuantiser, AngleQuantiser, RotationQuantiser, UnitQuantiser, HalfQuantiser);
    };
    ($implement:ident: $($quantiser:ident),*) => {$(
        $implement!([T] Option<T>, $crate::$quantiser);
        $implement!([T] alloc::vec::Vec<T>, $crate::$quantiser);
    )*};
}
pub(crate) use for_each_array;

for_each_array!(array);
