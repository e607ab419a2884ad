//! What a server tells its game.

use tickwire_codec::NetId;

use crate::{
    base::{ClientId, ConnectionId, Error, LevelId, Tick},
    messages::{DisconnectReason, Rpc},
    schema::SchemaMismatch,
};

/// Something that the game on the server should know.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ServerEvent {
    /// A client wants to join. It gets no state until the game calls
    /// [`accept`](crate::Server::accept); the other answer is [`refuse`](crate::Server::refuse).
    #[non_exhaustive]
    JoinRequested {
        /// The id that the client keeps if it is accepted.
        client: ClientId,
        /// Where it came from.
        connection: ConnectionId,
        /// What it sent to say who it is. Nothing has checked these bytes, unless the server
        /// [checks logins](crate::ServerConfig::check_logins).
        login: Vec<u8>,
        /// How its protocol differs from the server's, if it does in a way that is not allowed.
        mismatch: Option<SchemaMismatch>,
        /// Whether it is an earlier client come back with its ticket, which keeps its id, its
        /// actors and its settings.
        resumed: bool,
        /// The last tick sent before it asked.
        tick: Tick,
    },
    /// A client's connection has dropped, and it may [resume](crate::ServerConfig::resumption).
    /// RPCs that had not arrived are lost, in both directions.
    #[non_exhaustive]
    Suspended {
        /// The client.
        client: ClientId,
        /// Why.
        reason: DisconnectReason,
        /// The last tick sent before that.
        tick: Tick,
    },
    /// A client has sent an RPC. If the RPC is on an actor, the client owns that actor.
    #[non_exhaustive]
    Rpc {
        /// The caller; nothing for the [echo](crate::RpcConfig::echo) of the server's own RPC.
        client: Option<ClientId>,
        /// The RPC.
        rpc: Rpc,
        /// The last tick sent before it came.
        tick: Tick,
    },
    /// A client has changed an object that it [writes](crate::Authority). Other clients get the
    /// value with the next tick, so the game can still overrule it by setting another.
    #[non_exhaustive]
    Changed {
        /// The client.
        client: ClientId,
        /// The actor or subobject.
        id: NetId,
        /// The last tick sent before the change came.
        tick: Tick,
    },
    /// A state that a client wrote was refused, or changed by a
    /// [validator](crate::Server::set_validator), and the client will be corrected.
    #[non_exhaustive]
    Corrected {
        /// The client.
        client: ClientId,
        /// The actor or subobject.
        id: NetId,
        /// The last tick sent before the state came.
        tick: Tick,
    },
    /// A client and the server have both loaded a level, and the client now gets its actors.
    #[non_exhaustive]
    LevelLoaded {
        /// The client.
        client: ClientId,
        /// The level.
        level: LevelId,
        /// The last tick sent before that.
        tick: Tick,
    },
    /// A client has loaded a level with other actors or values than the server's, and gets nothing
    /// of it.
    #[non_exhaustive]
    LevelMismatch {
        /// The client.
        client: ClientId,
        /// The level.
        level: LevelId,
        /// The last tick sent before that.
        tick: Tick,
    },
    /// The link to a client carries less than the server wants to send, and the transport has
    /// slowed down to fit it. The most important actors still go first, and the others less often.
    #[non_exhaustive]
    Congested {
        /// The client.
        client: ClientId,
        /// What the link carries at present.
        bytes_per_tick: usize,
        /// The last tick sent before that.
        tick: Tick,
    },
    /// The link to a client is no longer [congested](Self::Congested).
    #[non_exhaustive]
    CongestionEnded {
        /// The client.
        client: ClientId,
        /// The last tick sent before that.
        tick: Tick,
    },
    /// A tick found a mistake of the game's. [`Server::tick`](crate::Server::tick) returns the
    /// first of its tick, and each has one of these.
    #[non_exhaustive]
    Error {
        /// What is wrong.
        error: Error,
        /// The tick that found it.
        tick: Tick,
    },
    /// A client is gone for good, whoever ended it. Every client's last event is this one. The tick
    /// after it deals with the actors that the client [owned](crate::Server::owned_by), as
    /// [`when_owner_leaves`](crate::ActorConfig::when_owner_leaves) says.
    #[non_exhaustive]
    Disconnected {
        /// The client.
        client: ClientId,
        /// Why.
        reason: DisconnectReason,
        /// The last tick sent before it went.
        tick: Tick,
    },
}
