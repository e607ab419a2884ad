//! What the derive calls for each field, so that another version's values can be mapped.
//!
//! They are functions so that fields of one type and format share their code.

use alloc::vec::Vec;

use crate::{BitReader, BitWriter, DecodeError, EncodeError, Wire, bits::write_to_vec};

/// Reads a field in the [wide form](crate::mapping).
pub fn read_wide_member<T: Wire<F>, F>(
    format: &F,
    reader: &mut BitReader<'_>,
) -> Result<T, DecodeError> {
    if reader.read_bit()? { read_member(format, reader) } else { T::read_wide(format, reader) }
}

/// Reads a field and writes it again.
pub fn copy_member<T: Wire<F>, F>(
    format: &F,
    reader: &mut BitReader<'_>,
    writer: &mut BitWriter<'_>,
) -> Result<(), DecodeError> {
    let start = reader.position();
    read_member::<T, F>(format, reader)?.write_wire(format, writer).map_err(|error| error.at(start))
}

/// Encodes a field's default.
pub fn encode_member<T: Wire<F>, F>(value: &T, format: &F) -> Result<Vec<u8>, EncodeError> {
    write_to_vec(|writer| value.write_wire(format, writer))
}

#[inline(never)]
fn read_member<T: Wire<F>, F>(format: &F, reader: &mut BitReader<'_>) -> Result<T, DecodeError> {
    T::read_wire(format, reader)
}
