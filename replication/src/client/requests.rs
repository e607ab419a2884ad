//! What the game sends the server through a client: RPCs, requests for fields, and its levels.

use tickwire_codec::{NetId, Wire};

use super::end::{Client, Phase};
use crate::{
    base::{Error, LevelId, Tick, limits::MAX_LEVELS},
    messages::{ControlMessage, RateLimiter, RpcMessage},
    schema::Direction,
    world::Level,
};

/// A client takes no more requests while this many bytes of them wait.
const MAX_REQUEST_BACKLOG: usize = 4096;

/// RPCs, requests and levels.
impl Client {
    /// Sends the server an RPC on an actor or a subobject that this client owns.
    pub fn call<T: Wire + 'static>(
        &mut self,
        object: impl Into<NetId>,
        rpc: &T,
    ) -> Result<(), Error> {
        let id = object.into();
        self.replicas.get(id)?;
        if !self.owns(id) {
            return Err(Error::NotOwned(id));
        }
        self.send_rpc(Some(id), rpc)
    }

    /// Sends the server an RPC on no actor.
    pub fn send<T: Wire + 'static>(&mut self, rpc: &T) -> Result<(), Error> {
        self.send_rpc(None, rpc)
    }

    /// Asks for the present value of a field that is [sent on request](crate::Field::on_request). It
    /// comes as a change, if it is one and the client is in the field's audience.
    pub fn request(&mut self, object: impl Into<NetId>, field: &str) -> Result<(), Error> {
        let id = object.into();
        let schema = self.protocol.schema_at(self.replicas.get(id)?.kind);
        let index = schema.for_game().find(field)?;
        if !schema.for_game().fields()[index].on_request {
            return Err(Error::NotAllowed(id, "sends that field without being asked"));
        }
        if self.has_authority(id) {
            let why = "is written by this client, which is sent nothing of it";
            return Err(Error::NotAllowed(id, why));
        }
        self.id().ok_or(Error::NotConnected)?;
        // A field that the server lacks has its default already.
        let request = schema.field_for_game(index).map(|index| ControlMessage::Request(id, index));
        request.map_or(Ok(()), |request| self.send_request(&request))
    }

    /// Adds a level's static actors, each with a [`Spawned`](crate::ClientEvent::Spawned) event, and
    /// tells the server. This can be done before joining.
    pub fn load_level(&mut self, level: &Level) -> Result<(), Error> {
        if self.replicas.playhead.is_some() {
            return Ok(());
        }
        if self.levels.contains_key(&level.id()) {
            return Err(Error::LevelTaken(level.id()));
        }
        Error::check("the number of loaded levels", self.levels.len() + 1, 0, MAX_LEVELS)?;
        let (objects, digest) = self.objects_of(level)?;
        self.send_request(&ControlMessage::LevelLoaded(level.id(), digest))?;
        self.levels.insert(level.id(), digest);
        self.replicas.load_level(&objects);
        if matches!(self.phase, Phase::Joining | Phase::Described) {
            self.early_levels.push(level.clone());
        }
        Ok(())
    }

    /// Removes a level's static actors, and tells the server.
    pub fn unload_level(&mut self, level: LevelId) -> Result<(), Error> {
        if self.replicas.playhead.is_some() {
            return Ok(());
        }
        self.levels.get(&level).ok_or(Error::UnknownLevel(level))?;
        self.send_request(&ControlMessage::LevelUnloaded(level))?;
        self.levels.remove(&level);
        self.early_levels.retain(|early| early.id() != level);
        self.replicas.unload_level(level, self.now);
        Ok(())
    }

    /// Sends nothing before the client has joined. On joining it reports the levels that it has.
    fn send_request(&mut self, request: &ControlMessage) -> Result<(), Error> {
        if self.id().is_some() {
            if self.control.sender.backlog() > MAX_REQUEST_BACKLOG
                || !self.request_limiter.take(self.now)
            {
                return Err(Error::RateLimited("requests".into()));
            }
            self.control.send(request);
        }
        Ok(())
    }

    fn send_rpc<T: Wire + 'static>(&mut self, target: Option<NetId>, rpc: &T) -> Result<(), Error> {
        if self.protocol.rpc_of::<T>().is_err() {
            // If the game has the type, it is an optional one that the server lacks.
            return RpcMessage::new(&self.own_protocol, Direction::ToServer, target, rpc).map(drop);
        }
        let rpc = RpcMessage::new(&self.protocol, Direction::ToServer, target, rpc)?;
        self.id().ok_or(Error::NotConnected)?;
        let index = rpc.kind(&self.protocol).stream;
        let stream = &self.protocol.streams()[index];
        let max_count = stream.rate_limit.max(1) as usize * RateLimiter::QUEUE_SECONDS as usize;
        if !self.uplink.sender.outbox.has_room(&rpc, max_count) {
            return Err(Error::QueueFull { stream: stream.name.clone(), clients: Vec::new() });
        }
        if !self.rpc_limiters[index].take(self.now) {
            return Err(Error::RateLimited(format!("the stream `{}`", stream.name)));
        }
        // The server gives an RPC the tick of its arrival, so it needs none of the client's.
        self.uplink.sender.outbox.push(rpc, Tick::default(), None);
        Ok(())
    }
}
