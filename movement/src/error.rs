//! The errors of prediction.

use tickwire_replication::{
    ClientId, NetId, SchemaError,
    codec::{DecodeError, EncodeError},
};

use crate::limits::MAX_EVENTS;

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
    /// The actor was not given to this rollback's server, or has been despawned.
    #[error("actor {0} is not a body: it is gone, or needs `RollbackServer::spawn` or `insert`")]
    NotABody(NetId),
    /// The protocol lacks the section of the rollback with this name.
    #[error("the rollback {0:?} is not in the protocol: build that with `Rollback::register`")]
    NotRegistered(String),
    /// A [`Poses`](crate::Poses) is of a type that the protocol lacks, and so would draw no body that is
    /// not predicted.
    #[error(
        "the protocol has no `{0}`: make the `Poses` of the bodies' type, as in `Poses::<Car>::new()`"
    )]
    WrongPoses(&'static str),
    /// A client controls one actor of each simulation at most.
    #[error("{0} already controls actor {1}")]
    AlreadyControls(ClientId, NetId),
    /// The actor takes its inputs from a client, or from nobody.
    #[error("actor {0} is not controlled by the server")]
    NotLocal(NetId),
    /// Another client has the seat, or it is not free for the server's own input.
    #[error("seat {1} of actor {0} is taken by {2}")]
    SeatTaken(NetId, u8, ClientId),
    /// The event is no [spawn](crate::Simulation::spawn_pose), or its client has been told already.
    #[error("the event is no spawn that awaits its actor")]
    NoSpawn,
    /// The type of a rollback's bodies has attributes that do not go together.
    #[error(transparent)]
    Schema(#[from] SchemaError),
    /// An input cannot be sent. A predictor has made the move with that field's last good value.
    #[error("the input does not fit its encoding: {0}")]
    Input(EncodeError),
    /// A state cannot be sent.
    #[error("the state does not fit its encoding: {0}")]
    State(EncodeError),
    /// A step of this actor gave a state or an event that cannot be sent. The field has kept its last
    /// good value, or the event was left out. The rest of the move, and of the update, has happened.
    #[error("a step of actor {0} gave a value that does not fit its encoding: {1}")]
    Step(NetId, EncodeError),
    /// The server's bytes are no answer. Prediction has stopped for this connection.
    #[error("the server's answer cannot be read: {0}")]
    Unreadable(DecodeError),
    /// The game takes its events, but so seldom that the oldest were dropped.
    #[error("more than {MAX_EVENTS} events were waiting for `poll_event`")]
    EventsDropped,
    /// Another predictor or move server uses the [`Movement`](crate::Movement) of this name.
    #[error(
        "the movement `{0}` is in use; for another local player, register one with another `name`"
    )]
    InUse(String),
    /// The [`Movement`](crate::Movement) of this name in the protocol has other types or settings.
    #[error("the movement `{0}` differs from the one that was registered under that name")]
    OtherMovement(String),
    /// The character inside a simulation has a setting, with this value, that the server's has not.
    /// The client does not take control.
    #[error("`{0}` is {1} on this client, and differs on the server")]
    Mismatch(String, String),
    /// A setting is outside its limits.
    #[error("{0} must be {1}")]
    Setting(&'static str, &'static str),
}
