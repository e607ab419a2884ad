//! Actors that somebody else moves, as a client draws them and as the server rewinds them.

mod extrapolation;
pub(crate) mod handover;
pub(crate) mod proxy;
pub(crate) mod rewind;
mod sampling;
