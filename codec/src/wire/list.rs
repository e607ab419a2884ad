//! Lists and byte strings.

use alloc::vec::Vec;

use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, Layout, Nesting, Wire,
    format::{Format, Leaf},
    layout::Collection,
};

#[inline(always)]
pub(crate) fn is_byte<T: Wire<F>, F>() -> bool {
    T::as_byte_string(&[]).is_some()
}

/// Writes the elements from `first` on.
#[inline(always)]
fn write_elements<T: Wire<F>, F>(
    list: &[T],
    first: usize,
    format: &F,
    writer: &mut BitWriter<'_>,
) -> Result<(), EncodeError> {
    for (index, element) in (first..).zip(&list[first..]) {
        writer.write_element(
            index,
            #[inline(always)]
            |writer| element.write_wire(format, writer),
        )?;
    }
    Ok(())
}

impl<T: Wire<F::Element>, F: Format> Wire<F> for Vec<T> {
    const LEAF: Leaf = T::LEAF;
    const READS_WIDE: bool = true;

    #[inline]
    fn write_wire(&self, format: &F, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        let list = &self[..writer.write_len(self.len(), format.max_len())?];
        if let Some(bytes) = T::as_byte_string(list) {
            writer.write_aligned(bytes);
            return Ok(());
        }
        writer.nested(|writer| write_elements(list, 0, &format.element(), writer))
    }

    #[inline]
    fn read_wire(format: &F, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let mut list = Vec::new();
        if is_byte::<T, _>() {
            T::extend_from_byte_string(&mut list, reader.read_byte_string(format.max_len())?);
        } else {
            let (len, format) = (reader.read_len(format.max_len())?, format.element());
            reader.nested(|reader| {
                reader.read_elements(
                    &mut list,
                    len,
                    #[inline(always)]
                    |reader| T::read_wire(&format, reader),
                )
            })?;
        }
        Ok(list)
    }

    fn read_wide(format: &F, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        if !is_byte::<T, _>() {
            return reader.read_wide_elements(|reader| T::read_wide(&format.element(), reader));
        }
        let mut list = Vec::new();
        T::extend_from_byte_string(&mut list, reader.read_byte_string(usize::MAX)?);
        Ok(list)
    }

    fn wire_layout(format: &F, nesting: &mut Nesting) -> Layout {
        if is_byte::<T, _>() {
            return Layout::bytes(format.max_len());
        }
        Layout::list(
            Collection::List,
            format.max_len(),
            nesting.layout_of::<T, _>(&format.element()),
        )
    }

    fn wire_eq(&self, other: &Self, format: &F) -> bool {
        self.len() == other.len()
            && self.len() <= format.max_len()
            && self.iter().zip(other).all(|(a, b)| a.wire_eq(b, &format.element()))
    }

    fn write_wire_change(
        &self,
        baseline: &Self,
        format: &F,
        writer: &mut BitWriter<'_>,
    ) -> Result<(), EncodeError> {
        if is_byte::<T, _>() {
            return self.write_wire(format, writer);
        }
        let list = &self[..writer.write_len(self.len(), format.max_len())?];
        writer.nested(|writer| {
            writer.write_deltas(list, baseline, &format.element())?;
            write_elements(list, baseline.len().min(list.len()), &format.element(), writer)
        })
    }

    fn read_wire_change(
        &mut self,
        format: &F,
        reader: &mut BitReader<'_>,
    ) -> Result<(), DecodeError> {
        if is_byte::<T, _>() {
            return Self::read_wire(format, reader).map(|list| *self = list);
        }
        let (len, format) = (reader.read_len(format.max_len())?, format.element());
        self.truncate(len);
        reader.nested(|reader| {
            reader.read_deltas(self, &format)?;
            reader.read_elements(self, len, |reader| T::read_wire(&format, reader))
        })
    }
}
