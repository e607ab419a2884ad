//! Whole messages to bytes and back.

use alloc::vec::Vec;

use crate::{BitReader, BitWriter, DecodeError, EncodeError, Lossless, Wire, bits::write_to_vec};

/// Encodes `value`. Fails if a number is out of its range, or a length over its limit.
#[inline]
pub fn encode<T: Wire>(value: &T) -> Result<Vec<u8>, EncodeError> {
    write_to_vec(|writer| value.write_wire(&Lossless, writer))
}

/// Encodes `value` at the start of `buffer` without allocating, and returns those bytes.
///
/// Up to eight bytes after them may be zeroed. [`Layout::max_bytes`](crate::Layout::max_bytes)
/// gives a length that is always enough.
#[inline]
pub fn encode_into<'a, T: Wire>(value: &T, buffer: &'a mut [u8]) -> Result<&'a [u8], EncodeError> {
    let mut writer = BitWriter::new(buffer);
    value.write_wire(&Lossless, &mut writer)?;
    let len = writer.finish()?;
    Ok(&buffer[..len])
}

/// Decodes a value that takes all of `bytes`.
#[inline]
pub fn decode<T: Wire>(bytes: &[u8]) -> Result<T, DecodeError> {
    let mut reader = BitReader::new(bytes);
    let value = T::read_wire(&Lossless, &mut reader)?;
    reader.finish()?;
    Ok(value)
}

/// Decodes a value from the start of `bytes`, and returns the bytes after it too.
#[inline]
pub fn decode_prefix<T: Wire>(bytes: &[u8]) -> Result<(T, &[u8]), DecodeError> {
    let mut reader = BitReader::new(bytes);
    let value = T::read_wire(&Lossless, &mut reader)?;
    Ok((value, reader.into_rest()?))
}

/// Encodes `value` for a receiver that has `baseline`. An unchanged field takes one bit, and a
/// number that moved a little takes a few.
///
/// The receiver's baseline may be this one or what it decodes to. For several values in one packet
/// use [`BitWriter::write_delta`].
///
/// ```
/// # use tickwire_codec::{decode_delta, encode_delta};
/// let (before, after) = ([1000u32; 7], [1000, 1000, 1003, 1000, 1000, 1000, 1000]);
/// let bytes = encode_delta(&after, &before)?;
/// assert_eq!(bytes.len(), 2);
/// assert_eq!(decode_delta(&bytes, &before)?, after);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn encode_delta<T: Wire>(value: &T, baseline: &T) -> Result<Vec<u8>, EncodeError> {
    write_to_vec(|writer| writer.write_delta(value, baseline, &Lossless))
}

/// Decodes what [`encode_delta`] wrote against the same baseline.
pub fn decode_delta<T: Wire + Clone>(bytes: &[u8], baseline: &T) -> Result<T, DecodeError> {
    let (mut reader, mut value) = (BitReader::new(bytes), baseline.clone());
    reader.read_delta(&mut value, &Lossless)?;
    reader.finish()?;
    Ok(value)
}
