use alloc::string::String;

use super::length;
use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, Layout, Lossless, Nesting, Wire,
    format::Format, layout::Kind,
};

/// The longest start of `text` that has at most `limit` bytes and splits no character.
#[inline]
pub(crate) fn cut(text: &str, limit: usize) -> &str {
    (0..=limit.min(text.len())).rev().find_map(|len| text.get(..len)).unwrap_or_default()
}

/// `bytes`, which begin at the bit `start`, as text.
#[inline]
pub(crate) fn utf8(bytes: &[u8], start: usize) -> Result<&str, DecodeError> {
    crate::bits::utf8::from_utf8(bytes)
        .map_err(|error| DecodeError::new(start + 8 * error.valid_up_to(), "the text is not UTF-8"))
}

impl BitWriter<'_> {
    #[inline(always)]
    pub(crate) fn write_str(&mut self, text: &str, limit: usize) -> Result<(), EncodeError> {
        let text =
            if text.len() > limit { cut(text, self.fit_len(text.len(), limit)?) } else { text };
        self.write_varint(text.len() as u64);
        self.write_aligned(text.as_bytes());
        Ok(())
    }
}

impl<'a> BitReader<'a> {
    #[inline(always)]
    pub(crate) fn read_byte_string(&mut self, limit: usize) -> Result<&'a [u8], DecodeError> {
        let len = length::within_limit(self.position(), self.read_varint()?, limit)?;
        self.read_aligned(len)
    }

    #[inline(always)]
    pub(crate) fn read_str(&mut self, limit: usize) -> Result<&'a str, DecodeError> {
        let bytes = self.read_byte_string(limit)?;
        utf8(bytes, self.position() - 8 * bytes.len())
    }
}

impl<F: Format<Element = Lossless>> Wire<F> for String {
    const READS_WIDE: bool = true;

    #[inline(always)]
    fn write_wire(&self, format: &F, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        writer.write_str(self, format.max_len())
    }

    #[inline(always)]
    fn read_wire(format: &F, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        reader.read_str(format.max_len()).map(Self::from)
    }

    fn read_wide(_: &F, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        reader.read_str(usize::MAX).map(Self::from)
    }

    fn wire_layout(format: &F, _: &mut Nesting) -> Layout {
        Layout(Kind::Text(format.max_len()))
    }

    #[inline]
    fn wire_eq(&self, other: &Self, format: &F) -> bool {
        self == other && self.len() <= format.max_len()
    }
}
