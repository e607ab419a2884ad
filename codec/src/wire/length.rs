//! The lengths and elements of strings and collections.
//!
//! An element that takes no bits is written as one zero bit. A length can therefore be held against
//! the input that is left, and the work of decoding is proportional to the input's size.

use alloc::vec::Vec;

use crate::{BitReader, BitWriter, DecodeError, EncodeError, Problem};

/// The most memory that is reserved for each bit of input, before elements have proved to be there.
const RESERVED_BYTES_PER_BIT: usize = 4;

impl BitWriter<'_> {
    /// How many of `len` elements to write: all, or in a field that clamps at most `limit`.
    #[inline(always)]
    pub(crate) fn fit_len(&mut self, len: usize, limit: usize) -> Result<usize, EncodeError> {
        if len > limit {
            self.misfit(move || Problem::TooLong { len: len as u64, limit })?;
        }
        Ok(len.min(limit))
    }

    /// Writes and returns [that number](Self::fit_len).
    #[inline(always)]
    pub(crate) fn write_len(&mut self, len: usize, limit: usize) -> Result<usize, EncodeError> {
        let len = self.fit_len(len, limit)?;
        self.write_varint(len as u64);
        Ok(len)
    }

    #[inline(always)]
    pub(crate) fn write_element(
        &mut self,
        index: usize,
        write: impl FnOnce(&mut Self) -> Result<(), EncodeError>,
    ) -> Result<(), EncodeError> {
        let start = self.position();
        write(self).map_err(|error| error.in_element(index))?;
        if self.position() == start {
            self.write_bit(false);
        }
        Ok(())
    }
}

impl BitReader<'_> {
    /// A length that is within `limit`, with a bit of input left for each element.
    #[inline(always)]
    pub(crate) fn read_len(&mut self, limit: usize) -> Result<usize, DecodeError> {
        let (start, len) = (self.position(), self.read_varint()?);
        self.check_len(start, len, limit)
    }

    #[inline(always)]
    pub(crate) fn check_len(
        &self,
        start: usize,
        len: u64,
        limit: usize,
    ) -> Result<usize, DecodeError> {
        let len = within_limit(start, len, limit)?;
        self.require(len as u64)?;
        Ok(len)
    }

    #[inline(always)]
    pub(crate) fn read_filler(&mut self) -> Result<(), DecodeError> {
        let start = self.position();
        if self.read_bit()? {
            return Err(DecodeError::new(
                start,
                "the bit that stands for an empty element is not zero",
            ));
        }
        Ok(())
    }

    /// Reads elements until `list` has `len`.
    #[inline(always)]
    pub(crate) fn read_elements<T>(
        &mut self,
        list: &mut Vec<T>,
        len: usize,
        mut read: impl FnMut(&mut Self) -> Result<T, DecodeError>,
    ) -> Result<(), DecodeError> {
        let affordable =
            self.remaining().saturating_mul(RESERVED_BYTES_PER_BIT) / size_of::<T>().max(1);
        list.reserve_exact((len - list.len()).min(affordable));
        for index in list.len()..len {
            let start = self.position();
            list.push(read(self).map_err(|error| error.in_element(index))?);
            if self.position() == start {
                self.read_filler().map_err(|error| error.in_element(index))?;
            }
        }
        Ok(())
    }

    /// Reads a length without a limit and that many elements, as the [wide form](crate::mapping) has them.
    pub(crate) fn read_wide_elements<T>(
        &mut self,
        read: impl FnMut(&mut Self) -> Result<T, DecodeError>,
    ) -> Result<Vec<T>, DecodeError> {
        let (len, mut list) = (self.read_len(usize::MAX)?, Vec::new());
        self.nested(|reader| reader.read_elements(&mut list, len, read)).map(|()| list)
    }
}

#[inline(always)]
pub(crate) fn within_limit(start: usize, len: u64, limit: usize) -> Result<usize, DecodeError> {
    if len > limit as u64 {
        return Err(DecodeError::new(start, Problem::TooLong { len, limit }));
    }
    Ok(len as usize)
}
