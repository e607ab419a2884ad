//! LEB128, as Protocol Buffers and the `integer-encoding` crate write it.

use integer_encoding::VarInt;

use super::{BitReader, BitWriter};
use crate::DecodeError;

const MAX_BYTES: usize = 10;

impl BitWriter<'_> {
    /// Writes `value` as LEB128: seven bits in each of one to ten bytes, with no padding before
    /// them. Needs the `std` feature.
    #[inline]
    pub fn write_byte_varint(&mut self, value: u64) {
        let mut bytes = [0; MAX_BYTES];
        let len = value.encode_var(&mut bytes);
        bytes[..len].iter().for_each(|&byte| self.put(byte.into(), 8));
    }
}

impl BitReader<'_> {
    /// Reads what [`write_byte_varint`](BitWriter::write_byte_varint) wrote. Any longer form is
    /// refused. Needs the `std` feature.
    #[inline]
    pub fn read_byte_varint(&mut self) -> Result<u64, DecodeError> {
        let start = self.position();
        let mut bytes = [0; MAX_BYTES];
        for byte in &mut bytes {
            *byte = self.read_bits(8)? as u8;
            if *byte < 0x80 {
                break;
            }
        }
        match u64::decode_var(&bytes) {
            Some((value, len)) if len == value.required_space() => Ok(value),
            Some(_) => Err(DecodeError::new(start, "a varint is longer than its value needs")),
            None => Err(DecodeError::new(start, "a varint is longer than 64 bits")),
        }
    }
}
