//! Strings, lists and opaque values as variable-length parts.

use alloc::{borrow::Cow, boxed::Box, format, string::String, vec::Vec};

use super::{Encoding, Items, Lanes, RaiseError, RowReader, RowWidth, RowWriter};
use crate::{
    BitReader, DecodeError, Layout, Lossless, Problem, Wire,
    format::{Elementwise, Format},
    wire::{length::within_limit, list::is_byte, text},
};

/// Byte strings and bit sets are cut into items of this many bytes, so that a change to a long one
/// does not send it all.
pub(crate) const CHUNK: usize = 64;

/// Describes a part whose items are the pieces of a `T`.
pub(super) fn describe<T: Wire<F>, F>(format: &F, encodings: &mut Vec<Encoding>) {
    encodings.push(Encoding::Items(Layout::schema_text::<T, F>("", format)));
}

/// Describes a part whose one item is a whole `T`.
pub fn describe_whole<T: Wire<F>, F>(format: &F, encodings: &mut Vec<Encoding>) {
    encodings.push(Encoding::Items(Layout::schema_text::<T, F>("one ", format)));
}

/// Writes a part whose one item is `value`.
pub fn lower_whole<T: Wire<F>, F>(value: &T, format: &F, row: &mut RowWriter) {
    row.part(|items| items.push_encoded(|writer| value.write_wire(format, writer)));
}

/// Reads a part whose one item is a `T`. A part that is hidden from this end has no item, and reads
/// as the value whose bits and lengths are all zero.
pub fn raise_whole<T: Wire<F>, F>(format: &F, row: &mut RowReader<'_>) -> Result<T, RaiseError> {
    let items = row.part()?;
    let Some(item) = items.only()? else {
        return Ok(read_blank(format)?);
    };
    Ok(Items::decode_item(item, |reader| read_item(items, format, reader))?)
}

fn read_item<T: Wire<F>, F>(
    items: &Items,
    format: &F,
    reader: &mut BitReader<'_>,
) -> Result<T, DecodeError> {
    if items.is_wide() { T::read_wide(format, reader) } else { T::read_wire(format, reader) }
}

fn read_blank<T: Wire<F>, F>(format: &F) -> Result<T, DecodeError> {
    static ZEROS: [u8; 4096] = [0; 4096];
    /// A hand-written type may read on for as long as there are zeros.
    const MAX_ZEROS: usize = 16 << 20;
    let mut zeros = Cow::Borrowed(&ZEROS[..]);
    loop {
        match T::read_wire(format, &mut BitReader::blank(&zeros)) {
            Err(error)
                if matches!(error.problem(), Problem::Ended { .. }) && zeros.len() < MAX_ZEROS =>
            {
                zeros = alloc::vec![0; 4 * zeros.len()].into();
            }
            result => return result,
        }
    }
}

/// Lets a type with a hand-written [`Wire`] be a replicated field, which is sent whole whenever it
/// changes. Generic parameters go first, in brackets: `lanes_from_wire!([T: Wire] Ring<T>)`.
#[macro_export]
macro_rules! lanes_from_wire {
    ([$($generics:tt)*] $ty:ty) => {
        $crate::lanes_from_wire!(@in $crate::Lossless, [$($generics)*] $ty);
    };
    (@in $format:ty, [$($generics:tt)*] $ty:ty) => {
        impl<$($generics)*> $crate::lanes::Lanes<$format> for $ty {
            fn describe(format: &$format, encodings: &mut $crate::__derive::Vec<$crate::lanes::Encoding>) {
                $crate::__derive::describe_whole::<Self, $format>(format, encodings);
            }

            fn width(_: &$format) -> $crate::lanes::RowWidth {
                $crate::lanes::RowWidth::PART
            }

            fn lower(&self, format: &$format, row: &mut $crate::lanes::RowWriter) {
                $crate::__derive::lower_whole(self, format, row);
            }

            fn raise(
                format: &$format,
                row: &mut $crate::lanes::RowReader<'_>,
            ) -> ::core::result::Result<Self, $crate::lanes::RaiseError> {
                $crate::__derive::raise_whole(format, row)
            }
        }
    };
    ($ty:ty) => {
        $crate::lanes_from_wire!([] $ty);
    };
}

lanes_from_wire!(@in F, [T: Wire<F::Member>, F: Elementwise] Box<T>);

impl<F: Format<Element = Lossless>> Lanes<F> for String {
    fn describe(format: &F, encodings: &mut Vec<Encoding>) {
        describe::<Self, F>(format, encodings);
    }

    fn width(_: &F) -> RowWidth {
        RowWidth::PART
    }

    fn lower(&self, format: &F, row: &mut RowWriter) {
        row.part(|items| {
            let kept = text::cut(self, items.fit_len(self.len(), format.max_len())?);
            if !kept.is_empty() {
                items.push(kept.as_bytes());
            }
            Ok(())
        });
    }

    fn raise(format: &F, row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
        let items = row.part()?;
        let bytes = items.only()?.unwrap_or_default();
        within_limit(0, bytes.len() as u64, items.limit(format.max_len()))?;
        Ok(text::utf8(bytes, 0)?.into())
    }
}

impl<T: Wire<F::Element>, F: Format> Lanes<F> for Vec<T> {
    fn describe(format: &F, encodings: &mut Vec<Encoding>) {
        describe::<Self, F>(format, encodings);
    }

    fn width(_: &F) -> RowWidth {
        RowWidth::PART
    }

    fn lower(&self, format: &F, row: &mut RowWriter) {
        row.part(|items| {
            let kept = &self[..items.fit_len(self.len(), format.max_len())?];
            if let Some(bytes) = T::as_byte_string(kept) {
                bytes.chunks(CHUNK).for_each(|chunk| items.push(chunk));
                return Ok(());
            }
            kept.iter().enumerate().try_for_each(|(index, element)| {
                let pushed =
                    items.push_encoded(|writer| element.write_wire(&format.element(), writer));
                pushed.map_err(|error| error.in_element(index))
            })
        });
    }

    fn raise(format: &F, row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
        let items = row.part()?;
        if !is_byte::<T, _>() {
            return Ok(items.decode_each(format.max_len(), |reader| {
                read_item(items, &format.element(), reader)
            })?);
        }
        let mut list = Vec::with_capacity(within_limit(
            0,
            items.byte_len() as u64,
            items.limit(format.max_len()),
        )?);
        for (index, chunk) in items.iter().enumerate() {
            check_chunk(chunk.len(), CHUNK, index, items)?;
            T::extend_from_byte_string(&mut list, chunk);
        }
        Ok(list)
    }
}

/// Every chunk is `full` but the last, which is not empty.
pub(super) fn check_chunk(
    len: usize,
    full: usize,
    index: usize,
    items: &Items,
) -> Result<(), DecodeError> {
    if len == full || (index + 1 == items.len() && (1..full).contains(&len)) {
        return Ok(());
    }
    Err(DecodeError::new(0, format!("a chunk is {len} long, and should be {full}"))
        .in_element(index))
}
