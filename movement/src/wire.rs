//! What travels between a client and the server.
//!
//! Each direction is a reliable stream of bytes in a [section] of the packet. Moves go up it, each coded
//! against the ones before, and answers come down.

pub(crate) mod answer;
pub(crate) mod check;
pub(crate) mod finite;
pub(crate) mod golomb;
pub(crate) mod input;
mod lane;
pub(crate) mod moves;
pub(crate) mod prefix;
pub(crate) mod row_format;
pub(crate) mod section;
