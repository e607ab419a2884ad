//! What a server does for clients that simulate actors themselves.

use tickwire_codec::NetId;

use super::Server;
use crate::base::{ClientId, Error};

/// Support for prediction. `tickwire::movement::rollback` calls these for its bodies.
impl Server {
    /// Says which actors a client simulates itself, the most important first.
    ///
    /// Those that are relevant and awake go before all others, in full detail, and in every tick that
    /// sends, whatever their update rates and tolerances. One that has not changed costs about a bit. So
    /// the client can [tell](crate::Client::get_exactly_at) when it has them all as of one tick.
    pub fn set_predicted(&mut self, client: ClientId, actors: &[NetId]) -> Result<(), Error> {
        self.clients.interest_mut(client)?.set_predicted(&mut self.world, actors)
    }

    /// How many actors like the [predicted](Self::set_predicted) ones would have fitted in three quarters
    /// of a client's budget, in the last tick that sent any.
    pub fn predicted_capacity(&self, client: ClientId) -> Result<Option<usize>, Error> {
        Ok(self.connection(client)?.sender.predicted_capacity())
    }

    /// Whether an actor is relevant to a client now, by the positions of the last tick.
    pub fn is_relevant(
        &mut self,
        actor: impl Into<NetId>,
        client: ClientId,
    ) -> Result<bool, Error> {
        let actor = self.world.actor_index_of(actor.into())?;
        let id = self.clients.connection_of(client)?;
        let connection = self.connections.get_mut(&id).ok_or(Error::NotConnected)?;
        let recipient = connection.recipient(&self.config.policy, &mut self.clients);
        Ok(connection.sender.is_relevant(
            &self.world,
            &mut recipient.ok_or(Error::NotConnected)?,
            actor,
        ))
    }

    /// Whether a client has asked to join and is not gone for good. It may be suspended.
    pub fn has_client(&self, client: ClientId) -> bool {
        self.clients.interest(client).is_some()
    }

    /// Has those of a client's viewers that follow the actor `old` follow `new`.
    pub fn retarget_viewers(
        &mut self,
        client: ClientId,
        old: NetId,
        new: NetId,
    ) -> Result<(), Error> {
        let viewers = &self.clients.interest_mut(client)?.viewers;
        let viewers: Vec<_> = viewers.iter().map(|viewer| viewer.retargeted(old, new)).collect();
        self.set_viewers(client, &viewers)
    }
}
