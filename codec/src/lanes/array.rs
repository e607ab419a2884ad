//! An array's lanes are those of its elements, in order.

use alloc::vec::Vec;

use super::{Encoding, Lanes, RaiseError, RowReader, RowWidth, RowWriter};
use crate::{
    format::Format,
    wire::array::{for_each_array, try_array},
};

macro_rules! array {
    ([$($generics:tt)*] $element:ty, $format:ty) => {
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
for_each_array!(array);
