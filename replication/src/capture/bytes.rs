//! The numbers, strings and tagged properties that chunks are made of.

use integer_encoding::VarInt;
use tickwire_codec::{NetId, unzigzag};

use super::error::{ChunkError, ensure};
use crate::base::{read_varint, write_varint};

/// Appends `bytes` after their length.
pub(super) fn write_bytes(out: &mut Vec<u8>, bytes: impl AsRef<[u8]>) {
    write_varint(out, bytes.as_ref().len());
    out.extend_from_slice(bytes.as_ref());
}

/// Appends an id as its difference from `base`, which is the bits of another.
pub(super) fn write_id(out: &mut Vec<u8>, id: NetId, base: u64) {
    write_varint(out, id.to_bits().wrapping_sub(base) as i64);
}

/// Appends a property: its tag, the length of its value, and the value.
pub(super) fn write_property(out: &mut Vec<u8>, tag: u64, value: impl AsRef<[u8]>) {
    write_varint(out, tag);
    write_bytes(out, value);
}

/// A text after its length.
pub(super) fn text_bytes(text: &str) -> Vec<u8> {
    [&text.len().encode_var_vec(), text.as_bytes()].concat()
}

/// Skips a property that this release does not know, unless an even tag says that it is required.
pub(super) fn skip_property(what: &'static str, tag: u64) -> Result<(), ChunkError> {
    if tag % 2 == 1 { Ok(()) } else { Err(ChunkError::Unknown(what, tag)) }
}

/// Adds an item that was read to a list that may hold no more than `limit`.
pub(super) fn push_within<T>(list: &mut Vec<T>, item: T, limit: usize) -> Result<(), ChunkError> {
    ensure(list.len() < limit, "lists more than a protocol can have")?;
    list.push(item);
    Ok(())
}

fn truncated() -> ChunkError {
    ChunkError::invalid("ends in the middle of a value")
}

/// The bytes that are left to read. Each method takes a value from their front.
#[derive(Clone, Copy)]
pub(super) struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    #[inline]
    pub fn unsigned(&mut self) -> Result<u64, ChunkError> {
        read_varint(&mut self.0).map_err(|_| truncated())
    }

    #[inline]
    pub fn signed(&mut self) -> Result<i64, ChunkError> {
        self.unsigned().map(unzigzag)
    }

    /// An unsigned number that must fit an `N`.
    pub fn bounded<N: TryFrom<u64>>(&mut self) -> Result<N, ChunkError> {
        let number = N::try_from(self.unsigned()?);
        number.map_err(|_| ChunkError::invalid("has a number that is too large"))
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8], ChunkError> {
        self.0.split_off(..length).ok_or_else(truncated)
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8, ChunkError> {
        self.0.split_off_first().copied().ok_or_else(truncated)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], ChunkError> {
        self.take(N)?.try_into().map_err(|_| truncated())
    }

    pub fn float(&mut self) -> Result<f64, ChunkError> {
        self.array().map(f64::from_le_bytes)
    }

    /// What [`write_bytes`] wrote.
    pub fn bytes(&mut self) -> Result<&'a [u8], ChunkError> {
        let length = self.bounded()?;
        self.take(length)
    }

    pub fn text(&mut self) -> Result<&'a str, ChunkError> {
        str::from_utf8(self.bytes()?).map_err(|_| ChunkError::invalid("has text that is not UTF-8"))
    }

    /// What [`write_id`] wrote.
    #[inline]
    pub fn id(&mut self, base: u64) -> Result<NetId, ChunkError> {
        NetId::from_bits(base.wrapping_add_signed(self.signed()?))
            .ok_or_else(|| ChunkError::invalid("names an id that cannot exist"))
    }

    /// The tag and the value of the next property, or `None` at the end.
    pub fn property(&mut self) -> Result<Option<(u64, Self)>, ChunkError> {
        Ok(if self.0.is_empty() { None } else { Some((self.unsigned()?, Self(self.bytes()?))) })
    }
}
