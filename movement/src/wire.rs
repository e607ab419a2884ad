//! What travels between a player and the server, from the bottom up.
//!
//! Each direction is a [`Pipe`] of bytes in a section of the packet. Moves go up it, each coded
//! against the ones before, and answers come down.

mod answer;
mod check;
mod golomb;
mod input;
mod lane;
mod moves;
mod pipe;
mod row_format;

pub(crate) use answer::{Answer, Correction};
pub use check::Check;
pub(crate) use check::Digest;
pub(crate) use input::{InputFormat, Packed};
pub(crate) use moves::{Camera, Item, Move, MoveCoder};
pub(crate) use pipe::{End, Pipe};
pub(crate) use row_format::RowFormat;

/// Part of the format that the handshake compares. Raise it whenever the meaning of a bit changes.
pub(crate) const VERSION: u32 = 2;

use tickwire_replication::codec::{DecodeError, Problem};

/// Whether more bytes might mend the error.
fn is_cut_short(error: &DecodeError) -> bool {
    matches!(error.problem(), Problem::Ended { .. })
}
