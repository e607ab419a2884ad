use std::time::Duration;

use tickwire_codec::NetId;

use super::changed_fields::ChangedFields;
use crate::{
    base::{ClientId, Tick},
    messages::{DisconnectReason, Rpc},
    schema::Schema,
    world::ActorFlags,
};

/// Something that the game on a client should know, with the server's tick at which it was sent.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ClientEvent {
    /// The server accepted the client. It comes before any actor does.
    #[non_exhaustive]
    Connected {
        /// The client's id.
        client: ClientId,
        /// When.
        tick: Tick,
    },
    /// The connection ended, or never began. The actors stay as they were.
    #[non_exhaustive]
    Disconnected {
        /// Why.
        reason: DisconnectReason,
        /// The last tick that was heard of.
        tick: Tick,
    },
    /// The client has a new actor or subobject, with its first state. An actor's subobjects are in
    /// place too, and their events follow.
    #[non_exhaustive]
    Spawned {
        /// The actor.
        id: NetId,
        /// Its type, which [`Schema::is`] tells apart.
        schema: Schema,
        /// What it belongs to, if it is a subobject.
        parent: Option<NetId>,
        /// The tick of that state.
        tick: Tick,
    },
    /// An actor or a subobject has a new state. [`before`](crate::Client::before) gives the old one.
    #[non_exhaustive]
    Changed {
        /// The actor.
        id: NetId,
        /// What differs from its last state, and [its type](ChangedFields::schema).
        fields: ChangedFields,
        /// The tick of that state.
        tick: Tick,
    },
    /// The client has come to own an actor or ceased to, or its [role](crate::Client::role) has changed.
    #[non_exhaustive]
    RoleChanged {
        /// The actor.
        id: NetId,
        /// When.
        tick: Tick,
    },
    /// The client now [writes](crate::Client::set) an actor or a subobject, starting from the value that
    /// [`get`](crate::Client::get) gives.
    #[non_exhaustive]
    AuthorityGained {
        /// The actor.
        id: NetId,
        /// How much time passes, for the other clients, between that value and the first that this client
        /// sets. Move the actor on by as much, and it keeps its speed on their screens.
        behind: Duration,
        /// When.
        tick: Tick,
    },
    /// The server has changed or refused what the client wrote. The client goes on from the value that
    /// [`get`](crate::Client::get) gives; what it sets before it has taken this event is ignored.
    #[non_exhaustive]
    Corrected {
        /// The actor or subobject.
        id: NetId,
        /// When.
        tick: Tick,
    },
    /// The client no longer writes an actor or a subobject that it still has.
    #[non_exhaustive]
    AuthorityLost {
        /// The actor.
        id: NetId,
        /// When.
        tick: Tick,
    },
    /// The estimate of the server's clock was more than half a second off, and has been set anew: the
    /// server has stalled, or a clock has jumped.
    #[non_exhaustive]
    ClockJumped {
        /// By how much. Render time jumps forward with it, or waits until the server has caught up.
        seconds: f64,
        /// The tick that showed it.
        tick: Tick,
    },
    /// The link to the server carries less than the client wants to send, and the transport has slowed
    /// down to fit it.
    #[non_exhaustive]
    Congested {
        /// What the link carries at present.
        bytes_per_tick: usize,
        /// The last tick that was heard of.
        tick: Tick,
    },
    /// The link to the server is no longer [congested](Self::Congested).
    #[non_exhaustive]
    CongestionEnded {
        /// The last tick that was heard of.
        tick: Tick,
    },
    /// An actor or a subobject lives on, but is out of range or hidden.
    #[non_exhaustive]
    Left {
        /// The actor.
        id: NetId,
        /// Its type, which [`Schema::is`] tells apart.
        schema: Schema,
        /// What it belongs to, if it is a subobject.
        parent: Option<NetId>,
        /// Whether it stays on the client, without updates, as a static actor does and one that is
        /// [kept](crate::ActorConfig::keep_out_of_range). If not, it spawns anew should it come back.
        kept: bool,
        /// The first tick without it.
        tick: Tick,
    },
    /// An actor that was kept gets updates again.
    #[non_exhaustive]
    Returned {
        /// The actor.
        id: NetId,
        /// When.
        tick: Tick,
    },
    /// What an actor refers to has arrived.
    #[non_exhaustive]
    Resolved {
        /// The actor or subobject with the reference.
        id: NetId,
        /// What it refers to.
        target: NetId,
        /// When.
        tick: Tick,
    },
    /// What an actor refers to has gone.
    #[non_exhaustive]
    Unresolved {
        /// The actor or subobject with the reference.
        id: NetId,
        /// What it refers to.
        target: NetId,
        /// When.
        tick: Tick,
    },
    /// The server has sent an RPC.
    #[non_exhaustive]
    Rpc {
        /// The RPC.
        rpc: Rpc,
        /// When it was made.
        tick: Tick,
    },
    /// An actor or a subobject no longer exists.
    #[non_exhaustive]
    Despawned {
        /// The actor.
        id: NetId,
        /// Its type, which [`Schema::is`] tells apart.
        schema: Schema,
        /// What it belonged to, if it was a subobject.
        parent: Option<NetId>,
        /// The first tick without it.
        tick: Tick,
    },
}

impl ClientEvent {
    /// The events for a change of an actor's flags.
    pub(super) fn of_flags(
        id: NetId,
        schema: &Schema,
        old: ActorFlags,
        new: ActorFlags,
        tick: Tick,
    ) -> impl Iterator<Item = Self> + use<> {
        let has_new_role = (old.owned, old.autonomous) != (new.owned, new.autonomous);
        let range_event = match (old.out_of_range, new.out_of_range) {
            (false, true) => {
                let schema = schema.for_game().clone();
                Some(Self::Left { id, schema, parent: None, kept: true, tick })
            }
            (true, false) => Some(Self::Returned { id, tick }),
            _ => None,
        };
        has_new_role.then_some(Self::RoleChanged { id, tick }).into_iter().chain(range_event)
    }
}
