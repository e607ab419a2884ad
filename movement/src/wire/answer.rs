//! What the server says about a client's moves.

use tickwire_replication::{
    NetId, Wire,
    codec::{DecodeError, decode_prefix},
};

use super::is_cut_short;

#[derive(Wire, Debug)]
pub(crate) struct Answer<S> {
    /// The moves settled since the answer before. A start counts from zero.
    #[wire(varint)]
    pub moves: u64,
    /// For each event in those moves, how many moves before the last it happened.
    #[wire(varint, max_len = 256)]
    pub events: Vec<u64>,
    pub verdict: Verdict<S>,
}

#[derive(Wire, Debug)]
pub(crate) enum Verdict<S> {
    Agreed,
    Corrected(Correction<S>),
    /// The client controls this actor from now on.
    Started(NetId, Correction<S>),
    /// It controls none, or one that is now a ragdoll.
    Stopped(Option<NetId>),
}

#[derive(Wire, Debug)]
pub(crate) struct Correction<S> {
    pub state: S,
    #[wire(varint)]
    pub tick: u64,
    /// By how many moves the actor is behind real time.
    #[wire(varint)]
    pub behind: u64,
    /// Whether the server has been making the moves itself.
    pub is_late: bool,
    pub is_teleport: bool,
}

impl<S: Wire> Answer<S> {
    /// The first answer and its length, once all of it is there.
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
