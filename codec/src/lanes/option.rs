use alloc::vec::Vec;

use super::{Encoding, Lanes, RaiseError, RowReader, RowWidth, RowWriter};
use crate::format::Format;

impl<T: Lanes<F::Member>, F: Format> Lanes<F> for Option<T> {
    fn describe(format: &F, encodings: &mut Vec<Encoding>) {
        encodings.push(Encoding::Variant(2));
        T::describe(&format.member(), encodings);
    }

    #[inline]
    fn width(format: &F) -> RowWidth {
        RowWidth::VALUE + T::width(&format.member())
    }

    #[inline]
    fn lower(&self, format: &F, row: &mut RowWriter) {
        row.value(i64::from(self.is_some()));
        match self {
            Some(value) => value.lower(&format.member(), row),
            None => row.blank(T::width(&format.member())),
        }
    }

    #[inline]
    fn raise(format: &F, row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
        match row.value()?.integer() {
            0 => row.skip(T::width(&format.member())).map(|()| None),
            1 => T::raise(&format.member(), row).map(Some),
            tag => Err(RaiseError::NoSuchValue(tag)),
        }
    }
}
