//! Calls from the server.

use tickwire_codec::{NetId, Wire};

use super::{end::Server, event::ServerEvent};
use crate::{
    base::{ClientId, Error},
    messages::{Rpc, RpcMessage},
    schema::Direction,
    send::Posting,
};

/// Calls. A reliable call on an actor arrives after its spawn and before its despawn, even if all
/// three are made in one tick.
impl Server {
    /// Calls the client that owns an actor or a subobject.
    pub fn call_owner<T: Wire + 'static>(
        &mut self,
        object: impl Into<NetId>,
        rpc: &T,
    ) -> Result<(), Error> {
        let id = object.into();
        let client = self.owner_of(id)?.ok_or(Error::NotOwned(id))?;
        self.post_to(client, Some(id), rpc)
    }

    /// Calls every client to which an actor or a subobject is relevant.
    pub fn multicast<T: Wire + 'static>(
        &mut self,
        object: impl Into<NetId>,
        rpc: &T,
    ) -> Result<(), Error> {
        self.post_to_all(Some(object.into()), rpc)
    }

    /// Calls one client, on no actor.
    pub fn send<T: Wire + 'static>(&mut self, client: ClientId, rpc: &T) -> Result<(), Error> {
        self.post_to(client, None, rpc)
    }

    /// Calls every client, on no actor.
    pub fn broadcast<T: Wire + 'static>(&mut self, rpc: &T) -> Result<(), Error> {
        self.post_to_all(None, rpc)
    }

    fn post_to<T: Wire + 'static>(
        &mut self,
        client: ClientId,
        target: Option<NetId>,
        rpc: &T,
    ) -> Result<(), Error> {
        let id = self.roster.connection_of(client)?;
        let call = self.make_call(target, rpc)?;
        let connection = self.connections.get_mut(&id).ok_or(Error::NotConnected)?;
        let mut recipient = connection
            .recipient(&self.config.policy, &mut self.roster)
            .ok_or(Error::NotConnected)?;
        match (connection.sender.post(&self.world, &mut recipient, &call), target) {
            (Posting::NotRelevant, Some(target)) => Err(Error::NotRelevant(target, client)),
            (Posting::QueueFull, _) => Err(self.queue_full(&call, vec![client])),
            _ => Ok(()),
        }
    }

    fn post_to_all<T: Wire + 'static>(
        &mut self,
        target: Option<NetId>,
        rpc: &T,
    ) -> Result<(), Error> {
        let (call, mut full) = (self.make_call(target, rpc)?, Vec::new());
        for connection in self.connections.values_mut() {
            if let Some(mut recipient) = connection.recipient(&self.config.policy, &mut self.roster)
                && connection.sender.post(&self.world, &mut recipient, &call) == Posting::QueueFull
            {
                full.push(recipient.client);
            }
        }
        self.spectator.hear(&self.world, &call);
        if call.kind(self.protocol()).config.echo {
            let rpc = Rpc { protocol: self.protocol().clone(), message: call.clone() };
            self.roster.events.push_back(ServerEvent::Rpc {
                client: None,
                rpc,
                tick: self.roster.tick,
            });
        }
        if full.is_empty() { Ok(()) } else { Err(self.queue_full(&call, full)) }
    }

    /// The call may be all that a client gets of its actor, so that is quantised as it is now.
    fn make_call<T: Wire + 'static>(
        &mut self,
        target: Option<NetId>,
        rpc: &T,
    ) -> Result<RpcMessage, Error> {
        let call = RpcMessage::new(self.protocol(), Direction::ToClients, target, rpc)?;
        if let Some(actor) = target.map(|id| self.world.actor_index_of(id)).transpose()? {
            self.world.snapshot_actor(actor);
            self.world.disturb(actor);
        }
        Ok(call)
    }

    fn queue_full(&self, call: &RpcMessage, clients: Vec<ClientId>) -> Error {
        let stream = self.protocol().streams()[call.kind(self.protocol()).stream].name.clone();
        tracing::warn!(stream, ?clients, "a queue of calls is full");
        Error::QueueFull { stream, clients }
    }
}
