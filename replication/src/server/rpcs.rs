//! RPCs from the server.

use tickwire_codec::{NetId, Wire};

use super::{Server, event::ServerEvent};
use crate::{
    base::{ClientId, Error},
    messages::{Rpc, RpcMessage},
    schema::Direction,
    send::Posting,
};

/// RPCs. A reliable RPC on an actor arrives after its spawn and before its despawn, even if all
/// three are made in one tick.
impl Server {
    /// Sends an RPC to the client that owns an actor or a subobject.
    pub fn call_owner<T: Wire + 'static>(
        &mut self,
        object: impl Into<NetId>,
        rpc: &T,
    ) -> Result<(), Error> {
        let id = object.into();
        let client = self.owner_of(id)?.ok_or(Error::NotOwned(id))?;
        self.call(client, id, rpc)
    }

    /// Sends an RPC on an actor or a subobject to one client, to which that must be relevant.
    pub fn call<T: Wire + 'static>(
        &mut self,
        client: ClientId,
        object: impl Into<NetId>,
        rpc: &T,
    ) -> Result<(), Error> {
        self.queue_for_one(client, Some(object.into()), rpc)
    }

    /// Sends an RPC to every client to which an actor or a subobject is relevant.
    pub fn multicast<T: Wire + 'static>(
        &mut self,
        object: impl Into<NetId>,
        rpc: &T,
    ) -> Result<(), Error> {
        self.queue_for_all(Some(object.into()), rpc)
    }

    /// Sends an RPC to one client, on no actor.
    pub fn send<T: Wire + 'static>(&mut self, client: ClientId, rpc: &T) -> Result<(), Error> {
        self.queue_for_one(client, None, rpc)
    }

    /// Sends an RPC to every client, on no actor.
    pub fn broadcast<T: Wire + 'static>(&mut self, rpc: &T) -> Result<(), Error> {
        self.queue_for_all(None, rpc)
    }

    fn queue_for_one<T: Wire + 'static>(
        &mut self,
        client: ClientId,
        target: Option<NetId>,
        rpc: &T,
    ) -> Result<(), Error> {
        let id = self.clients.connection_of(client)?;
        let message = self.encode_rpc(target, rpc)?;
        let connection = self.connections.get_mut(&id).ok_or(Error::NotConnected)?;
        let mut recipient = connection
            .recipient(&self.config.policy, &mut self.clients)
            .ok_or(Error::NotConnected)?;
        match (connection.post(&self.world, &mut recipient, &message), target) {
            (Posting::NotRelevant, Some(target)) => Err(Error::NotRelevant(target, client)),
            (Posting::QueueFull, _) => Err(self.queue_full(&message, vec![client])),
            _ => Ok(()),
        }
    }

    fn queue_for_all<T: Wire + 'static>(
        &mut self,
        target: Option<NetId>,
        rpc: &T,
    ) -> Result<(), Error> {
        let (message, mut full) = (self.encode_rpc(target, rpc)?, Vec::new());
        for connection in self.connections.values_mut() {
            if let Some(mut recipient) =
                connection.recipient(&self.config.policy, &mut self.clients)
                && connection.post(&self.world, &mut recipient, &message) == Posting::QueueFull
            {
                full.push(recipient.client);
            }
        }
        self.spectator.record_rpc(&self.world, &message);
        if message.kind(self.protocol()).config.echo {
            let rpc = Rpc { protocol: self.protocol().clone(), message: message.clone() };
            self.clients.emit(|tick| ServerEvent::Rpc { client: None, rpc, tick });
        }
        if full.is_empty() { Ok(()) } else { Err(self.queue_full(&message, full)) }
    }

    /// Encodes an RPC, and quantises its actor now. A client may have to be sent the actor for the
    /// RPC's sake, even if it is despawned before the tick.
    fn encode_rpc<T: Wire + 'static>(
        &mut self,
        target: Option<NetId>,
        rpc: &T,
    ) -> Result<RpcMessage, Error> {
        let message = RpcMessage::new(self.protocol(), Direction::ToClients, target, rpc)?;
        if let Some(actor) = target.map(|id| self.world.actor_index_of(id)).transpose()? {
            self.world.snapshot_actor(actor);
            self.world.mark_modified(actor);
        }
        Ok(message)
    }

    fn queue_full(&self, message: &RpcMessage, clients: Vec<ClientId>) -> Error {
        let stream = self.protocol().streams()[message.kind(self.protocol()).stream].name.clone();
        tracing::warn!(stream, ?clients, "a queue of RPCs is full");
        Error::QueueFull { stream, clients }
    }
}
