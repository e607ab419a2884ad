use tickwire_replication::{
    ClientId, NetId,
    codec::{DecodeError, EncodeError},
};

/// A call that cannot be carried out.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum MoveError {
    /// Replication refused a call, as when the protocol lacks this [`Movement`](crate::Movement).
    #[error(transparent)]
    Replication(#[from] tickwire_replication::Error),
    /// The actor was not given to this [`MoveServer`](crate::MoveServer), or has been removed.
    #[error("actor {0} is not moved by this move server")]
    UnknownActor(NetId),
    /// A client controls one actor of each simulation at most.
    #[error("{0} already controls actor {1}")]
    AlreadyControls(ClientId, NetId),
    /// The actor takes its inputs from a client, or from nobody.
    #[error("actor {0} is not controlled by the server")]
    NotLocal(NetId),
    /// An input cannot be sent.
    #[error("the input does not fit its encoding: {0}")]
    Input(EncodeError),
    /// A state cannot be sent.
    #[error("the state does not fit its encoding: {0}")]
    State(EncodeError),
    /// The server's bytes are no answer. Prediction has stopped for this connection.
    #[error("the server's answer cannot be read: {0}")]
    Unreadable(DecodeError),
    /// A setting is outside its limits.
    #[error("{0} must be {1}")]
    Setting(&'static str, &'static str),
}
