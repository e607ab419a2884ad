//! Where an actor's inputs come from.

use tickwire_replication::ClientId;

/// Where an actor's inputs come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Controller {
    /// This client, which predicts its moves.
    Client(ClientId),
    /// The server's game, through [`set_input`](crate::MoveServer::set_input): AI, a host, or a
    /// player alone.
    Server,
    /// Nowhere. The actor stays as it is, unless it
    /// [runs uncontrolled](crate::Movement::run_uncontrolled).
    Nobody,
}

impl From<ClientId> for Controller {
    fn from(client: ClientId) -> Self {
        Self::Client(client)
    }
}
