//! Which objects a client has, and what they are to it.

use tickwire_codec::NetId;

use super::end::Client;
use crate::{
    base::{Actor, Error, Moment, limits::MAX_SUBOBJECTS},
    schema::{Schema, State},
    world::{ActorFlags, Role},
};

/// Actors and subobjects.
impl Client {
    /// The ids of the actors and subobjects that the client has, in no particular order.
    pub fn ids(&self) -> impl Iterator<Item = NetId> {
        self.replicas.live().map(|(id, _)| id)
    }

    /// The actors and subobjects of one type, in no particular order.
    pub fn actors<T: State>(&self) -> impl Iterator<Item = Actor<T>> {
        self.replicas
            .live()
            .filter(|(_, replica)| T::reads(&self.protocol, replica.kind))
            .map(|(id, _)| id.into())
    }

    /// Whether the client has the actor. A reference to one that it has not is unresolved: the actor
    /// has not arrived, is not relevant, or is despawned. It never comes to mean another actor.
    pub fn contains(&self, actor: impl Into<NetId>) -> bool {
        self.replicas.get(actor.into()).is_ok()
    }

    /// The actor with its type, if it is a `T`. This also works for one that can only be sampled.
    pub fn downcast<T: State>(&self, id: NetId) -> Option<Actor<T>> {
        let replica = self.replicas.get_at(id, Moment::default()).ok()?;
        T::reads(&self.protocol, replica.kind).then(|| id.into())
    }

    /// The first subobject of type `T` below an actor or a subobject, at any depth.
    pub fn subobject<T: State>(&self, holder: impl Into<NetId>) -> Result<Actor<T>, Error> {
        let holder = holder.into();
        let mut below = self.replicas.get(holder)?.children.clone();
        // The limit holds even if a server has made the parents form a circle.
        for next in 0..=MAX_SUBOBJECTS {
            let Some(replica) = below.get(next).and_then(|&id| self.replicas.get(id).ok()) else {
                break;
            };
            below.extend(&replica.children);
        }
        below
            .into_iter()
            .filter_map(|id| self.downcast(id))
            .min_by_key(|found| found.id())
            .ok_or_else(|| Error::no_subobject::<T>(holder))
    }

    /// The subobjects directly below an actor or a subobject.
    pub fn subobjects(&self, holder: impl Into<NetId>) -> Result<&[NetId], Error> {
        Ok(&self.replicas.get(holder.into())?.children)
    }

    /// An object's type. This also works for one that can only be sampled.
    pub fn schema_of(&self, object: impl Into<NetId>) -> Result<&Schema, Error> {
        let replica = self.replicas.get_at(object.into(), Moment::default())?;
        Ok(self.protocol.schema_at(replica.kind).for_game())
    }

    /// What a subobject belongs to; nothing for an actor. This also works for one that can only be sampled.
    pub fn parent(&self, object: impl Into<NetId>) -> Result<Option<NetId>, Error> {
        Ok(self.replicas.get_at(object.into(), Moment::default())?.parent)
    }

    /// What an actor is on this client.
    pub fn role(&self, actor: impl Into<NetId>) -> Result<Role, Error> {
        let is_autonomous = self.flags(actor.into())?.autonomous;
        Ok(if is_autonomous { Role::AutonomousProxy } else { Role::SimulatedProxy })
    }

    /// Whether this client owns the actor, as far as it has heard.
    pub fn owns(&self, actor: impl Into<NetId>) -> bool {
        self.flags(actor.into()).is_ok_and(|flags| flags.owned)
    }

    fn flags(&self, id: NetId) -> Result<ActorFlags, Error> {
        Ok(self.replicas.get(self.replicas.get(id)?.actor)?.flags)
    }
}
