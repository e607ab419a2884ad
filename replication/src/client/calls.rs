//! What the game asks of the server through a client.

use tickwire_codec::{NetId, Wire};

use super::end::Client;
use crate::{
    base::{Error, LevelId, limits::MAX_LEVELS},
    messages::{ControlMessage, RateLimiter, RpcMessage},
    schema::Direction,
    world::Level,
};

/// A client takes no more requests while this many bytes of them wait.
const MAX_REQUEST_BACKLOG: usize = 4096;

/// Calls, requests and levels.
impl Client {
    /// Calls the server on an actor or a subobject that this client owns.
    pub fn call<T: Wire + 'static>(
        &mut self,
        object: impl Into<NetId>,
        rpc: &T,
    ) -> Result<(), Error> {
        let id = object.into();
        self.replicas.get(id, None)?;
        if !self.owns(id) {
            return Err(Error::NotOwned(id));
        }
        self.post(Some(id), rpc)
    }

    /// Calls the server, on no actor.
    pub fn send<T: Wire + 'static>(&mut self, rpc: &T) -> Result<(), Error> {
        self.post(None, rpc)
    }

    /// Asks for the present value of a field that is [sent on request](crate::Field::on_request). It
    /// comes as a change, if it is one and the client is in the field's audience.
    pub fn request(&mut self, object: impl Into<NetId>, field: &str) -> Result<(), Error> {
        let id = object.into();
        let schema = self.protocol.schema_at(self.replicas.get(id, None)?.kind);
        let index = schema.find(field)?;
        if !schema.fields()[index].on_request {
            return Err(Error::NotAllowed(id, "sends that field without being asked"));
        }
        if self.has_authority(id) {
            return Err(Error::NotAllowed(
                id,
                "is written by this client, which is sent nothing of it",
            ));
        }
        self.id().ok_or(Error::NotConnected)?;
        self.ask(&ControlMessage::Request(id, index))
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
        let objects = level.objects(&self.protocol)?;
        self.ask(&ControlMessage::LevelLoaded(level.id(), level.digest()))?;
        self.levels.insert(level.id(), level.digest());
        self.replicas.load_level(objects);
        Ok(())
    }

    /// Removes a level's static actors, and tells the server.
    pub fn unload_level(&mut self, level: LevelId) -> Result<(), Error> {
        if self.replicas.playhead.is_some() {
            return Ok(());
        }
        self.levels.get(&level).ok_or(Error::UnknownLevel(level))?;
        self.ask(&ControlMessage::LevelUnloaded(level))?;
        self.levels.remove(&level);
        self.replicas.unload_level(level, self.now);
        Ok(())
    }

    /// Says nothing before the client has joined: it then reports the levels that it has.
    fn ask(&mut self, request: &ControlMessage) -> Result<(), Error> {
        if self.id().is_some() {
            if self.control.sender.backlog() > MAX_REQUEST_BACKLOG || !self.requests.take(self.now)
            {
                return Err(Error::RateLimited("requests".into()));
            }
            self.control.send(request);
        }
        Ok(())
    }

    fn post<T: Wire + 'static>(&mut self, target: Option<NetId>, rpc: &T) -> Result<(), Error> {
        let call = RpcMessage::new(&self.protocol, Direction::ToServer, target, rpc)?;
        self.id().ok_or(Error::NotConnected)?;
        let index = call.kind(&self.protocol).stream;
        let stream = &self.protocol.streams()[index];
        if !self.uplink.sender.outbox.has_room(
            &call,
            stream.rate_limit.max(1) as usize * RateLimiter::QUEUE_SECONDS as usize,
        ) {
            return Err(Error::QueueFull { stream: stream.name.clone(), clients: Vec::new() });
        }
        if !self.allowances[index].take(self.now) {
            return Err(Error::RateLimited(format!("the stream `{}`", stream.name)));
        }
        // The server dates a call by its arrival.
        self.uplink.sender.outbox.push(call, crate::Tick::default(), None);
        Ok(())
    }
}
