//! Counts of moves and corrections.

use tickwire_replication::codec::{DecodeError, EncodeError};

/// What has happened to one actor's moves, on one end.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MoveStats {
    /// The moves made, without replays.
    pub moves: u64,
    /// The corrections sent or applied, without the state that control starts from.
    pub corrections: u64,
    /// The moves that now wait: to run on the server, or for an answer on a client.
    pub waiting: usize,
    /// On a client, the moves made again after corrections.
    pub replayed: u64,
    /// On the server, the moves that it made for a client whose own were late.
    pub forced: u64,
    /// On the server, the client's moves that never ran: they came late, or faster than time passes.
    pub discarded: u64,
    /// The last value from a step that [did not fit](crate::MoveError::Step) its encoding.
    pub misfit: Option<EncodeError>,
    /// On the server, why the client's moves could not be read. An honest client never causes this.
    /// Its further moves are ignored for as long as its connection lasts.
    pub violation: Option<DecodeError>,
}
