//! Encoding that refuses NaN and infinity, so that a client cannot bring them into the game.

use tickwire_replication::{
    Wire,
    codec::{BitWriter, EncodeError, Lossless},
};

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
