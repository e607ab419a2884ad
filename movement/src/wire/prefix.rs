//! Decoding from the start of a stream whose later bytes may not have arrived.

use tickwire_replication::codec::{DecodeError, Problem};

/// Whether more bytes might mend the error.
pub(super) fn is_cut_short(error: &DecodeError) -> bool {
    matches!(error.problem(), Problem::Ended { .. })
}
