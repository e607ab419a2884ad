//! What the sender and the receiver of a pipe must agree on.

/// The most bytes that may be in flight.
pub(super) const WINDOW: usize = 16 * 1024;

/// The Golomb order of a fragment's length.
pub(super) const LENGTH_ORDER: u32 = 2;

/// How a fragment's offset is truncated to `bits`. The offset must lie in a span of `2^bits` that
/// starts `behind` before the first byte that the receiver lacks.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct OffsetFormat {
    pub bits: u32,
    pub behind: u64,
}

pub(super) const SHORT_OFFSET: OffsetFormat = OffsetFormat { bits: 7, behind: 32 };
pub(super) const LONG_OFFSET: OffsetFormat = OffsetFormat { bits: 16, behind: 2 * WINDOW as u64 };
