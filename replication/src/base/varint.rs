//! LEB128 numbers and byte strings, in the messages of reliable streams and in captures.

use integer_encoding::VarInt;

use super::error::PacketError;

const CUT_SHORT: PacketError = PacketError::Invalid("completes a message that is cut short");

/// Appends a number. One of a signed type is written in zigzag form.
pub(crate) fn write_varint(message: &mut impl Extend<u8>, number: impl VarInt) {
    let mut bytes = [0; 10];
    let used = number.encode_var(&mut bytes);
    message.extend(bytes[..used].iter().copied());
}

/// Removes a number from the front of `message`.
pub(crate) fn read_varint<N: VarInt>(message: &mut &[u8]) -> Result<N, PacketError> {
    let (number, used) = N::decode_var(message).ok_or(CUT_SHORT)?;
    *message = &message[used..];
    Ok(number)
}

/// Removes `length` bytes from the front of `message`.
pub(crate) fn read_bytes<'a>(message: &mut &'a [u8], length: u64) -> Result<&'a [u8], PacketError> {
    message.split_off(..usize::try_from(length).map_err(|_| CUT_SHORT)?).ok_or(CUT_SHORT)
}
