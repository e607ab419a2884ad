//! The errors for a misuse of the API, and for a bad packet.

use tickwire_codec::{DecodeError, EncodeError, NetId, lanes::RaiseError};

use super::{
    id::{ClientId, ConnectionId, LevelId},
    time::Tick,
};

/// Why a method has failed. Unless its docs say otherwise, it has changed nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The actor was despawned, or this end does not have it.
    #[error("there is no actor {0}")]
    UnknownActor(NetId),
    /// The actor is of another type than the one asked for.
    #[error("actor {id} is a `{actual}`, not a `{asked}`")]
    #[non_exhaustive]
    WrongType {
        /// The actor.
        id: NetId,
        /// Its type's name.
        actual: String,
        /// The name of the type asked for.
        asked: String,
    },
    /// The type was not given to the protocol's builder.
    #[error("`{0}` is not part of the protocol")]
    Unregistered(String),
    /// The schema has no field of this name.
    #[error("`{0}` is not a field")]
    UnknownField(String),
    /// A field or a type was given another number of values than its schema has.
    #[error("`{name}` takes {expected} values, not {given}")]
    #[non_exhaustive]
    ValueCount {
        /// The field or the type.
        name: String,
        /// The number in its schema.
        expected: usize,
        /// The number given.
        given: usize,
    },
    /// What the peer sent is no value of the actor's type.
    #[error("actor {0} cannot be read: {1}")]
    Unreadable(NetId, RaiseError),
    /// The actor has no subobject of that type.
    #[error("actor {0} has no `{1}`")]
    NoSubobject(NetId, String),
    /// The object cannot do that, for the reason given.
    #[error("{0} {1}")]
    NotAllowed(NetId, &'static str),
    /// A client sent an RPC on an actor that it does not own, or the server sent one to the owner
    /// of an actor that has none.
    #[error("actor {0} is not owned by a client that could send or receive this RPC")]
    NotOwned(NetId),
    /// The client may not write the object: it has no [authority](crate::Authority), or no longer.
    #[error("this client does not write {0}")]
    NoAuthority(NetId),
    /// The server does not rewind to that time.
    #[error("tick {claimed} is outside the window for rewinding, {oldest} to {newest}")]
    #[non_exhaustive]
    OutsideWindow {
        /// The tick asked for.
        claimed: Tick,
        /// The oldest allowed.
        oldest: Tick,
        /// The newest allowed.
        newest: Tick,
    },
    /// The client that should get an RPC, or have drawn an actor, is not sent that actor.
    #[error("actor {0} is not relevant to {1}")]
    NotRelevant(NetId, ClientId),
    /// This end may not send RPCs of this type.
    #[error("`{0}` may not be called from this end")]
    WrongDirection(String),
    /// A value does not fit its type's attributes.
    #[error(transparent)]
    Encode(#[from] EncodeError),
    /// A tick found a field whose value does not fit its attributes. Clients keep that field's last
    /// good value, and get all other changes.
    #[error("{id}: {error}")]
    #[non_exhaustive]
    InvalidField {
        /// The actor or subobject.
        id: NetId,
        /// The type, the field and the reason.
        error: EncodeError,
    },
    /// A tick found an object with [`Authority::Owner`](crate::Authority::Owner) whose type has no
    /// validator. The server has taken the authority back.
    #[error(
        "a client may not write {0} unchecked: call `Server::set_validator` for `{1}`, or give \
         `Authority::TrustedOwner` (see CHANGELOG.md)"
    )]
    NoValidator(NetId, String),
    /// A stream's queue is full. If the RPC was for many clients, those not listed did get it.
    #[error("the queue of the stream `{stream}` is full")]
    #[non_exhaustive]
    QueueFull {
        /// The stream.
        stream: String,
        /// On the server, the clients that did not get the RPC.
        clients: Vec<ClientId>,
    },
    /// The client has used up its RPCs or requests for the moment.
    #[error("the rate limit of {0} is reached")]
    RateLimited(String),
    /// The client has not joined yet, or its connection has ended.
    #[error("the client is not connected")]
    NotConnected,
    /// The level is not loaded.
    #[error("{0} is not loaded")]
    UnknownLevel(LevelId),
    /// The level is loaded already or, on a server, was before: each instance takes a new id.
    #[error("{0} is already taken")]
    LevelTaken(LevelId),
    /// The level was built for another protocol.
    #[error("{0} was built for another protocol")]
    ForeignLevel(LevelId),
    /// The client has left, or never existed.
    #[error("there is no {0}")]
    UnknownClient(ClientId),
    /// The client was already accepted.
    #[error("{0} is not waiting to join")]
    NotWaiting(ClientId),
    /// A distance, a rate or a weight is not a positive number.
    #[error("{0} must be between 1e-9 and 1e18, not {1}")]
    NotPositive(&'static str, f64),
    /// A position has a NaN or an infinity in it.
    #[error("{0} is not finite")]
    NotFinite(&'static str),
    /// A setting or a size is outside its limits.
    #[error("{what}: {value} is outside {min}..={max}")]
    #[non_exhaustive]
    Limit {
        /// What was counted.
        what: &'static str,
        /// The count.
        value: usize,
        /// The least allowed.
        min: usize,
        /// The most allowed.
        max: usize,
    },
}

impl Error {
    pub(crate) fn no_subobject<T>(parent: NetId) -> Self {
        Self::NoSubobject(parent, std::any::type_name::<T>().into())
    }

    pub(crate) fn check_positive(what: &'static str, value: f64) -> Result<(), Self> {
        if (1e-9..=1e18).contains(&value) { Ok(()) } else { Err(Self::NotPositive(what, value)) }
    }

    /// Fails unless `value` is within `min..=max`. `what` names the value in the message.
    pub(crate) fn check(
        what: &'static str,
        value: usize,
        min: usize,
        max: usize,
    ) -> Result<(), Self> {
        if (min..=max).contains(&value) {
            Ok(())
        } else {
            Err(Self::Limit { what, value, min, max })
        }
    }
}

/// Why a packet was refused. A refused packet changes nothing, and counts as lost.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PacketError {
    /// The connection has ended, or never existed.
    #[error("there is no {0}")]
    UnknownConnection(ConnectionId),
    /// The packet says something that cannot be true.
    #[error("the packet {0}")]
    Invalid(&'static str),
    /// An RPC's bytes are no value of its type.
    #[error("the RPC `{0}` cannot be read: {1}")]
    BadRpc(String, DecodeError),
    /// A registered section refuses its part of the packet.
    #[error("the section `{0}` cannot be read: {1}")]
    BadSection(String, DecodeError),
    /// A value is outside what its field can hold.
    #[error("{field}: code {code} is outside {min}..={max}")]
    #[non_exhaustive]
    OutOfRange {
        /// The type and the field, as `Ship.health`.
        field: String,
        /// The quantised value.
        code: i64,
        /// The field's lowest code.
        min: i64,
        /// The field's highest code.
        max: i64,
    },
}

/// Refuses a packet unless `condition` is true. `problem` continues the words "the packet".
#[inline]
pub(crate) fn require(condition: bool, problem: &'static str) -> Result<(), PacketError> {
    if condition { Ok(()) } else { Err(PacketError::Invalid(problem)) }
}

/// The id that a peer has named by these bits.
pub(crate) fn checked_id(bits: u64) -> Result<NetId, PacketError> {
    NetId::from_bits(bits).ok_or(PacketError::Invalid("names an id that cannot exist"))
}
