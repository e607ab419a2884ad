//! What a client of another version has of the server's protocol.

use super::Server;
use crate::{
    base::{ClientId, Error},
    schema::SharedProtocol,
};

/// Clients of other versions. These can be asked from the moment that a client asks to join.
impl Server {
    /// Whether a client has `T`, a type of object or of RPC. It lacks one only if that is `optional`, and
    /// is then sent nothing of it.
    pub fn knows<T: 'static>(&self, client: ClientId) -> Result<bool, Error> {
        let (shared, protocol) = (self.shared_with(client)?, self.protocol());
        let as_object = protocol.type_of::<T>().map(|kind| shared.has_type(kind));
        as_object.or_else(|_| protocol.rpc_of::<T>().map(|rpc| shared.has_rpc(rpc)))
    }

    /// The same for the type of object that the server has under this name.
    pub fn knows_type(&self, client: ClientId, name: &str) -> Result<bool, Error> {
        Ok(self.shared_with(client)?.has_type(self.protocol().type_named(name)?))
    }

    /// Whether a client has a field of a type, both by the server's names. One that lacks it passes over it.
    pub fn knows_field(
        &self,
        client: ClientId,
        type_name: &str,
        field: &str,
    ) -> Result<bool, Error> {
        let kind = self.protocol().type_named(type_name)?;
        let field = self.protocol().schema_at(kind).find(field)?;
        Ok(self.shared_with(client)?.has_field(kind, field))
    }

    fn shared_with(&self, client: ClientId) -> Result<&SharedProtocol, Error> {
        Ok(&self.clients.interest(client).ok_or(Error::UnknownClient(client))?.shared)
    }
}
