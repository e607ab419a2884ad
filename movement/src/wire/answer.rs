//! The messages from the server to a client: its answers to the client's moves.

use tickwire_replication::{
    NetId, Wire,
    codec::{DecodeError, decode_prefix},
};

use crate::{spawn::SpawnKey, wire::prefix::is_cut_short};

/// One message from the server. `moves` counts on from the move of the last ack, correction or start.
#[derive(Wire, Debug)]
pub(crate) enum Answer<S, E> {
    /// The server's step reported this. It comes before the ack or correction that covers its move.
    Event {
        #[wire(varint)]
        moves: u64,
        event: E,
    },
    /// The client's state after this move was right.
    Ack {
        #[wire(varint)]
        moves: u64,
    },
    /// The client must adopt the server's state after this move, and replay its later moves.
    Correction {
        #[wire(varint)]
        moves: u64,
        correction: Correction<S>,
    },
    /// The client controls `actor` from now on, from its state after the move `number`.
    Start {
        actor: NetId,
        #[wire(varint)]
        number: u64,
        correction: Correction<S>,
        /// The checksums of the settings that the handshake has not compared.
        settings: Vec<u32>,
    },
    /// The client controls no actor, or one that is now a ragdoll.
    Stop { ragdoll: Option<NetId> },
    /// The game has made this actor, or none, for an earlier event that is a spawn.
    Spawned { key: SpawnKey, actor: Option<NetId> },
}

/// The server's state after a move.
#[derive(Wire, Debug)]
pub(crate) struct Correction<S> {
    pub state: S,
    #[wire(varint)]
    pub tick: u64,
    /// By how many moves the actor is behind real time.
    #[wire(varint)]
    pub behind: u64,
    /// Whether the server has been forcing moves, because the client's were overdue.
    pub is_late: bool,
    pub is_teleport: bool,
}

impl<S: Wire, E: Wire> Answer<S, E> {
    /// Decodes the first answer and gives its length in bytes, or `None` until all of it has
    /// arrived.
    pub fn read(bytes: &[u8]) -> Result<Option<(Self, usize)>, DecodeError> {
        if bytes.is_empty() {
            return Ok(None);
        }
        match decode_prefix(bytes) {
            Ok((answer, rest)) => Ok(Some((answer, bytes.len() - rest.len()))),
            Err(error) if is_cut_short(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
