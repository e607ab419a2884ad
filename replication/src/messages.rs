//! Calls and large values, on streams that do not wait for each other.
//!
//! The section is a list of items, each after a set bit: the stream's number, and then either a piece
//! of its pipe or one unreliable call. The stream after the protocol's own carries large values.

mod call;
mod chunk;
mod inbox;
mod outbox;
mod rate;
mod stream;

pub(crate) use call::Call;
pub use call::Rpc;
pub(crate) use chunk::Chunk;
pub(crate) use inbox::{Delivery, Inbox};
pub(crate) use outbox::{MessageLedger, Outbox};
pub(crate) use rate::Allowance;
pub(crate) use stream::Clearance;

use crate::Protocol;

/// The width of a stream's number.
fn stream_bits(protocol: &Protocol) -> u32 {
    usize::BITS - protocol.streams().len().leading_zeros()
}
