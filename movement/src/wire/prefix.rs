//! Decoding from the start of a stream whose later bytes may not have arrived.

use tickwire_replication::codec::{DecodeError, Problem};

/// Whether decoding failed only because the bytes ended, so that it may succeed once more arrive.
pub(crate) fn is_cut_short(error: &DecodeError) -> bool {
    matches!(error.problem(), Problem::Ended { .. })
}
