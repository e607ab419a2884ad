use alloc::{string::String, vec::Vec};

use crate::{
    DecodeError, EncodeError, Problem, format::DEFAULT_MAX_LEN, wire::length::within_limit,
};

/// `FString`, as a `String` of up to 65,536 characters or UTF-16 units.
///
/// ASCII is written as bytes and anything else as UTF-16. Bytes are read as Windows-1252.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FString;

/// The bytes 0x80 to 0x9f, in which Windows-1252 differs from Latin-1.
const WINDOWS_1252: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";

fn narrow(byte: u8) -> char {
    let special = byte.checked_sub(0x80).and_then(|at| WINDOWS_1252.chars().nth(at.into()));
    special.unwrap_or(byte.into())
}

wire! {
    [] String, FString, Some(48 + 16 * DEFAULT_MAX_LEN as u64);
    |value, format, writer| {
        let (len, limit) = (value.encode_utf16().count(), DEFAULT_MAX_LEN);
        if len > limit {
            return Err(EncodeError::new(Problem::TooLong { len: len as u64, limit }));
        }
        let count = if len == 0 { 0 } else { len as i64 + 1 };
        let (signed, width) = if value.is_ascii() { (count, 8) } else { (-count, 16) };
        writer.write_bits(signed as u64, 32);
        let units = value.encode_utf16().chain([0]).take(count as usize);
        units.for_each(|unit| writer.write_bits(unit.into(), width));
    }
    |reader| {
        let (start, count) = (reader.position(), reader.read_bits(32)? as i32);
        let Some(len) = count.unsigned_abs().checked_sub(1) else {
            return Ok(String::new());
        };
        let (len, width) = (within_limit(start, len.into(), DEFAULT_MAX_LEN)?, if count > 0 { 8 } else { 16 });
        reader.require((len as u64 + 1) * u64::from(width))?;
        let units = (0..len).map(|_| reader.read_bits(width).map(|unit| unit as u16));
        let units = units.collect::<Result<Vec<_>, _>>()?;
        if reader.read_bits(width)? != 0 {
            return Err(DecodeError::new(start, "the string does not end in a zero"));
        }
        if count > 0 {
            return Ok(units.into_iter().map(|unit| narrow(unit as u8)).collect());
        }
        String::from_utf16(&units).map_err(|_| DecodeError::new(start, "the text is not UTF-16"))
    }
}
