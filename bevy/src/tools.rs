//! For making and testing a game: diagnostics, the overlay, captures, and a network without sockets.

pub(crate) mod captures;
pub(crate) mod diagnostics;
#[cfg(feature = "overlay")]
pub(crate) mod overlay;
pub(crate) mod test_network;
