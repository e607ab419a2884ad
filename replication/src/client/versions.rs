//! A client whose server is of another version adopts that one's protocol.

use std::borrow::Cow;

use super::end::{Client, rpc_limiters};
use crate::{
    base::{Error, Time},
    delta::{RowLayouts, StateReceiver},
    messages::Inbox,
    schema::{
        CAN_ADOPT, Description, Direction, Matching, Purpose, SchemaMismatch, SharedProtocol,
    },
    world::{Level, LevelDigests, LevelObject},
};

/// Servers of other versions.
impl Client {
    /// Whether the server has `T`, a type of object or of RPC. It lacks one only if that is `optional`.
    pub fn server_knows<T: 'static>(&self) -> Result<bool, Error> {
        self.id().ok_or(Error::NotConnected)?;
        self.own_protocol
            .type_of::<T>()
            .map(drop)
            .or_else(|_| self.own_protocol.rpc_of::<T>().map(drop))?;
        Ok(self.protocol.type_of::<T>().is_ok() || self.protocol.rpc_of::<T>().is_ok())
    }

    /// Changes to the protocol with this description. No state and no RPC has gone either way yet, so all
    /// that is made for a protocol can start anew.
    pub(super) fn adopt(&mut self, now: Time, description: &str) -> Result<(), SchemaMismatch> {
        if !CAN_ADOPT {
            let problem =
                "it is of another version, and this page lacks tickwire's feature `versions`";
            return Err(SchemaMismatch::of_description("the server's", problem));
        }
        let server = Description::of_server(description)?;
        let matching = Matching::new(&server, self.own_protocol.description(), Purpose::Connection);
        matching.check()?;
        self.shared = SharedProtocol::new(&server, &matching);
        self.protocol = self.own_protocol.adopt(server, matching);

        let layouts = RowLayouts::new(&self.protocol);
        self.state = StateReceiver::new(&layouts);
        self.inbox = Inbox::new(&self.protocol, Direction::ToClients);
        self.uplink = self.uplink.with_protocol(&self.protocol, &layouts);
        self.rpc_limiters = rpc_limiters(now, &self.protocol);

        let mut objects = Vec::new();
        for level in std::mem::take(&mut self.early_levels) {
            let (of_level, digest) = self.objects_of(&level).expect("the level has been loaded");
            objects.extend(of_level.into_owned());
            self.levels.insert(level.id(), digest);
        }
        self.replicas.adopt(&self.protocol, &objects);
        Ok(())
    }

    /// A level's objects in the protocol that is in use, and the digest that the server expects of them.
    pub(super) fn objects_of<'a>(
        &self,
        level: &'a Level,
    ) -> Result<(Cow<'a, [LevelObject]>, u64), Error> {
        let mut objects = Cow::from(level.objects(&self.own_protocol)?);
        if !self.protocol.is(&self.own_protocol) {
            objects = LevelObject::in_adopted(&objects, &self.own_protocol, &self.protocol).into();
        }
        let digest = LevelDigests::new(&objects).of(&self.shared);
        Ok((objects, digest))
    }
}
