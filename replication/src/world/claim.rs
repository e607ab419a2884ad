//! A state that a client sends of an object that it writes, and the server's answer.

use std::{any::Any, fmt, time::Duration};

use tickwire_codec::NetId;

use super::objects::Objects;
use crate::{
    base::{Actor, ClientId, Error, Moment},
    schema::{Protocol, State},
};

/// A client's new state of an object, for a [validator](crate::Server::set_validator) to judge.
pub struct Claim<'a, T: ?Sized> {
    /// The client.
    pub client: ClientId,
    /// The actor or subobject.
    pub id: NetId,
    /// The object's value on the server.
    pub current: &'a T,
    /// The value that the client has sent.
    pub proposed: &'a T,
    /// The time since the object last changed, but at most a second, or two of its update
    /// intervals. Whatever the client's clock says, these times add up to no more than real time
    /// and half a second over the changes that were not refused.
    pub elapsed: Duration,
    /// Whether the client calls the move a [teleport](crate::Client::teleport).
    pub is_teleport: bool,
    /// Whether the client did not send this state: it fell silent and has lost the object, and this
    /// is where other clients have extrapolated the object to.
    pub is_extrapolated: bool,
    /// When the state was true, in ticks of the client's own clock.
    pub owner_moment: Moment,
    /// The moment of the server's timeline at which the state is shown.
    pub moment: Moment,
    pub(super) objects: &'a Objects,
    pub(super) protocol: &'a Protocol,
}

impl<T> Claim<'_, T> {
    /// The value of any object on the server, such as one that says whether the race is on.
    pub fn get<U: State>(&self, object: impl Into<Actor<U>>) -> Result<&U, Error> {
        self.objects.value(object.into().id(), self.protocol)
    }
}

impl<T: fmt::Debug> fmt::Debug for Claim<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Claim")
            .field("client", &self.client)
            .field("id", &self.id)
            .field("current", self.current)
            .field("proposed", self.proposed)
            .field("elapsed", &self.elapsed)
            .finish_non_exhaustive()
    }
}

/// A validator's answer. After any but the first, the client is
/// [corrected](crate::ClientEvent::Corrected), and the server's game
/// [is told](crate::ServerEvent::Corrected).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Verdict<T> {
    /// The object takes the client's state.
    Accept,
    /// The object takes this value instead.
    Change(T),
    /// The object stays as it was.
    Refuse,
}

/// A game's validator, for values of a type that is known only at run time.
pub(super) type Validator =
    Box<dyn FnMut(&Claim<'_, dyn Any>) -> Verdict<Box<dyn Any>> + Send + Sync>;

pub(super) fn erase_type<T: 'static>(
    mut validator: impl FnMut(&Claim<'_, T>) -> Verdict<T> + Send + Sync + 'static,
) -> Validator {
    Box::new(move |claim| {
        let typed = Claim {
            client: claim.client,
            id: claim.id,
            current: claim.current.downcast_ref().expect("validators are found by type"),
            proposed: claim.proposed.downcast_ref().expect("a proposal is of its object's type"),
            elapsed: claim.elapsed,
            is_teleport: claim.is_teleport,
            is_extrapolated: claim.is_extrapolated,
            owner_moment: claim.owner_moment,
            moment: claim.moment,
            objects: claim.objects,
            protocol: claim.protocol,
        };
        match validator(&typed) {
            Verdict::Accept => Verdict::Accept,
            Verdict::Change(changed) => Verdict::Change(Box::new(changed)),
            Verdict::Refuse => Verdict::Refuse,
        }
    })
}
