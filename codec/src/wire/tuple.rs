//! Tuples of up to twelve members, which all take the field's format.

use alloc::vec::Vec;

use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, Layout, Nesting, Wire,
    format::{Format, Leaf},
    lanes::{Encoding, Lanes, RaiseError, RowReader, RowWidth, RowWriter},
};

macro_rules! tuple {
    ($($ty:ident $at:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple")]
        impl<$($ty: Wire<Fm::Member>,)* Fm: Format> Wire<Fm> for ($($ty,)*) {
            const LEAF: Leaf = [$($ty::LEAF,)* Leaf::Other][0];

            #[inline(always)]
            fn write_wire(&self, format: &Fm, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
                $(self.$at.write_wire(&format.member(), writer).map_err(|error| error.in_field("", stringify!($at)))?;)*
                Ok(())
            }

            #[inline(always)]
            fn read_wire(format: &Fm, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                Ok(($($ty::read_wire(&format.member(), reader).map_err(|error| error.in_field("", stringify!($at)))?,)*))
            }

            fn wire_layout(format: &Fm, nesting: &mut Nesting) -> Layout {
                Layout::fields(&[$(("", $ty::wire_layout(&format.member(), nesting))),*])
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

        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple")]
        impl<$($ty: Lanes<Fm::Member>,)* Fm: Format> Lanes<Fm> for ($($ty,)*) {
            fn describe(format: &Fm, encodings: &mut Vec<Encoding>) {
                $($ty::describe(&format.member(), encodings);)*
            }

            #[inline]
            fn width(format: &Fm) -> RowWidth {
                RowWidth::default() $(+ $ty::width(&format.member()))*
            }

            #[inline]
            fn lower(&self, format: &Fm, row: &mut RowWriter) {
                $(self.$at.lower(&format.member(), row);)*
            }

            #[inline]
            fn raise(format: &Fm, row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
                Ok(($($ty::raise(&format.member(), row)?,)*))
            }
        }
    };
}

macro_rules! every_prefix {
    ([$($done:tt)*]) => { tuple!($($done)*); };
    ([$($done:tt)*] $ty:ident $at:tt $($rest:tt)*) => {
        tuple!($($done)*);
        every_prefix!([$($done)* $ty $at] $($rest)*);
    };
}
every_prefix!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
