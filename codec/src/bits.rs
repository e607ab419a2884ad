//! Fields of any width, a 64-bit word at a time.
//!
//! Bit `i` of the stream is bit `i % 8` of byte `i / 8`, and a field goes lowest bit first.

#[cfg(feature = "std")]
mod byte_varint;
mod reader;
pub(crate) mod utf8;
pub(crate) mod varint;
mod writer;

pub use reader::BitReader;
pub use writer::BitWriter;
pub(crate) use writer::write_to_vec;

/// How deeply boxes and collections may lie within each other.
pub const MAX_DEPTH: u32 = 64;

/// A number with its low `count` bits set, for a `count` up to 64.
#[inline(always)]
pub(crate) const fn mask(count: u32) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// The bits up to the highest one that is set.
#[inline(always)]
pub(crate) const fn bit_len(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

/// The signed number whose two's complement is the low `count` bits of `field`, 1 to 64.
#[inline(always)]
pub(crate) const fn sign_extend(field: u64, count: u32) -> i64 {
    (field << (64 - count)) as i64 >> (64 - count)
}

/// The width of the tag of an enum with this many variants.
#[inline(always)]
pub(crate) const fn tag_bits(variants: u32) -> u32 {
    bit_len(variants.saturating_sub(1) as u64)
}
