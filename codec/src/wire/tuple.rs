//! Tuples of up to twelve members, which all take the field's format.

use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, Layout, Nesting, Wire,
    format::{Format, Leaf},
};

macro_rules! tuple {
    ($($ty:ident $at:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple")]
        impl<$($ty: Wire<Fm::Member>,)* Fm: Format> Wire<Fm> for ($($ty,)*) {
            const LEAF: Leaf = [$($ty::LEAF,)* Leaf::Other][0];
            const READS_WIDE: bool = true;

            #[inline(always)]
            fn write_wire(&self, format: &Fm, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
                $(self.$at.write_wire(&format.member(), writer).map_err(|error| error.in_field("", stringify!($at)))?;)*
                Ok(())
            }

            #[inline(always)]
            fn read_wire(format: &Fm, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                Ok(($($ty::read_wire(&format.member(), reader).map_err(|error| error.in_field("", stringify!($at)))?,)*))
            }

            fn read_wide(format: &Fm, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                Ok(($($ty::read_wide(&format.member(), reader).map_err(|error| error.in_field("", stringify!($at)))?,)*))
            }

            fn wire_layout(format: &Fm, nesting: &mut Nesting) -> Layout {
                Layout::tuple([$(nesting.layout_of::<$ty, _>(&format.member())),*])
            }

            #[inline]
            fn wire_eq(&self, other: &Self, format: &Fm) -> bool {
                true $(&& self.$at.wire_eq(&other.$at, &format.member()))*
            }

            #[inline]
            fn write_wire_change(&self, baseline: &Self, format: &Fm, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
                $(writer.write_delta(&self.$at, &baseline.$at, &format.member()).map_err(|error| error.in_field("", stringify!($at)))?;)*
                Ok(())
            }

            #[inline]
            fn read_wire_change(&mut self, format: &Fm, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
                $(reader.read_delta(&mut self.$at, &format.member()).map_err(|error| error.in_field("", stringify!($at)))?;)*
                Ok(())
            }
        }
    };
}

/// Calls `$implement!(A 0 B 1 ..)` with the type parameters and indices of each length of tuple.
macro_rules! for_each_tuple {
    ($implement:ident) => {
        for_each_tuple!($implement [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
    ($implement:ident [$($done:tt)*]) => { $implement!($($done)*); };
    ($implement:ident [$($done:tt)*] $ty:ident $at:tt $($rest:tt)*) => {
        $implement!($($done)*);
        for_each_tuple!($implement [$($done)* $ty $at] $($rest)*);
    };
}
pub(crate) use for_each_tuple;

for_each_tuple!(tuple);
