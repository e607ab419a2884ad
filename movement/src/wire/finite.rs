//! Encoding that refuses NaN and infinity, so that a client cannot bring them into the game.

use tickwire_replication::{
    Wire,
    codec::{BitWriter, DecodeError, EncodeError, Lossless, decode},
};

use crate::limits::MAX_STATE_BYTES;

/// Encodes `value` into `bytes`. It fails if a field does not fit, if a float is not finite and its
/// field does not say `non_finite`, or if the encoding is longer than `limit`.
pub(crate) fn encode_finite(
    value: &impl Wire,
    bytes: &mut Vec<u8>,
    limit: usize,
) -> Result<(), EncodeError> {
    bytes.clear();
    let mut writer = BitWriter::appending(bytes).finite_only();
    value.write_wire(&Lossless, &mut writer)?;
    match writer.finish()? {
        length if length <= limit => Ok(()),
        length => Err(EncodeError::new(format!("{length} bytes are over the limit of {limit}"))),
    }
}

/// Passes a state or an event through its encoding, which it leaves in `bytes`.
pub(crate) fn round<T: Wire>(value: &T, bytes: &mut Vec<u8>) -> Result<T, EncodeError> {
    encode_finite(value, bytes, MAX_STATE_BYTES)?;
    decode(bytes).map_err(|error| unreadable(&error))
}

/// The error for a value whose own encoding cannot be read back.
pub(super) fn unreadable(error: &DecodeError) -> EncodeError {
    EncodeError::new(error.problem().clone()).in_field("", &error.field())
}
