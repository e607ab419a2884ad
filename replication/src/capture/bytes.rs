//! The numbers, strings and properties that chunks are made of.

use integer_encoding::VarInt;
use tickwire_codec::NetId;

use super::error::{Flaw, ensure};
use crate::base::write_varint;

pub(super) fn put_bytes(out: &mut Vec<u8>, bytes: impl AsRef<[u8]>) {
    write_varint(out, bytes.as_ref().len());
    out.extend_from_slice(bytes.as_ref());
}

pub(super) fn put_float(out: &mut Vec<u8>, value: f64) {
    out.extend(value.to_le_bytes());
}

/// Writes a tag, and what `fill` writes after its length.
pub(super) fn put_property(out: &mut Vec<u8>, tag: u64, fill: impl FnOnce(&mut Vec<u8>)) {
    let mut value = Vec::new();
    fill(&mut value);
    write_varint(out, tag);
    put_bytes(out, value);
}

/// Passes over a property that this release does not know, unless its even tag forbids that.
pub(super) fn skip_property(what: &'static str, tag: u64) -> Result<(), Flaw> {
    if tag % 2 == 1 { Ok(()) } else { Err(Flaw::Unknown(what, tag)) }
}

/// The bytes that are left to read.
#[derive(Clone, Copy)]
pub(super) struct Input<'a>(pub &'a [u8]);

fn ended() -> Flaw {
    Flaw::invalid("ends in the middle of a value")
}

impl<'a> Input<'a> {
    #[inline]
    pub fn unsigned(&mut self) -> Result<u64, Flaw> {
        let (number, used) = u64::decode_var(self.0).ok_or_else(ended)?;
        self.0 = &self.0[used..];
        Ok(number)
    }

    #[inline]
    pub fn signed(&mut self) -> Result<i64, Flaw> {
        self.unsigned().map(|number| (number >> 1) as i64 ^ -((number & 1) as i64))
    }

    /// An unsigned number that must fit an `N`.
    pub fn small<N: TryFrom<u64>>(&mut self) -> Result<N, Flaw> {
        N::try_from(self.unsigned()?).map_err(|_| Flaw::invalid("has a number that is too large"))
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Flaw> {
        self.0.split_off(..length).ok_or_else(ended)
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8, Flaw> {
        self.0.split_off_first().copied().ok_or_else(ended)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Flaw> {
        self.take(N)?.try_into().map_err(|_| ended())
    }

    pub fn float(&mut self) -> Result<f64, Flaw> {
        self.array().map(f64::from_le_bytes)
    }

    pub fn bytes(&mut self) -> Result<&'a [u8], Flaw> {
        let length = self.small()?;
        self.take(length)
    }

    pub fn text(&mut self) -> Result<&'a str, Flaw> {
        str::from_utf8(self.bytes()?).map_err(|_| Flaw::invalid("has text that is not UTF-8"))
    }

    /// An id, by how far it is from another.
    #[inline]
    pub fn id(&mut self, from: u64) -> Result<NetId, Flaw> {
        NetId::from_bits(from.wrapping_add_signed(self.signed()?))
            .ok_or_else(|| Flaw::invalid("names an id that cannot exist"))
    }

    /// Hands each property up to the end to `take`, with its tag.
    pub fn properties(
        mut self,
        mut take: impl FnMut(u64, Self) -> Result<(), Flaw>,
    ) -> Result<(), Flaw> {
        while !self.0.is_empty() {
            take(self.unsigned()?, Self(self.bytes()?))?;
        }
        Ok(())
    }
}

pub(super) fn put_id(out: &mut Vec<u8>, id: NetId, from: u64) {
    write_varint(out, id.to_bits().wrapping_sub(from) as i64);
}

/// Adds to a list that may hold no more than `limit`.
pub(super) fn push_within<T>(list: &mut Vec<T>, item: T, limit: usize) -> Result<(), Flaw> {
    ensure(list.len() < limit, "lists more than a protocol can have")?;
    list.push(item);
    Ok(())
}
