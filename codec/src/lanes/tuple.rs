//! A tuple's lanes are those of its members, in order.

use alloc::vec::Vec;

use super::{Encoding, Lanes, RaiseError, RowReader, RowWidth, RowWriter};
use crate::{format::Format, wire::tuple::for_each_tuple};

macro_rules! tuple {
    ($($ty:ident $at:tt)*) => {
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
for_each_tuple!(tuple);
