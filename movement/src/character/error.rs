//! Why a character's settings are refused.

use std::ops::RangeInclusive;

use crate::character::clip_id::ClipId;

/// Why a character's settings were refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says it")]
pub enum CharacterError {
    #[error("{setting}: {value} is outside {range:?}")]
    #[non_exhaustive]
    OutOfRange { setting: &'static str, value: f64, range: RangeInclusive<f64> },
    #[error("{0:?} is registered twice")]
    DuplicateClip(ClipId),
}

pub(super) fn check_range(
    setting: &'static str,
    value: f64,
    range: RangeInclusive<f64>,
) -> Result<(), CharacterError> {
    if range.contains(&value) {
        Ok(())
    } else {
        Err(CharacterError::OutOfRange { setting, value, range })
    }
}
