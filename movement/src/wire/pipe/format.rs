//! What the sender and the receiver of a pipe must agree on.

/// The most bytes that may be on their way.
pub(super) const WINDOW: usize = 16 * 1024;

/// The order of the code for a piece's length.
pub(super) const LENGTH_ORDER: u32 = 2;

/// How an offset is cut short. It must lie from `behind` before the first byte that the receiver
/// lacks, to less than `2^bits` after that.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Reach {
    pub bits: u32,
    pub behind: u64,
}

pub(super) const NEAR: Reach = Reach { bits: 7, behind: 32 };
pub(super) const FAR: Reach = Reach { bits: 16, behind: 2 * WINDOW as u64 };
