//! [`ServerEnd`]: the resource of an app that serves.

use bevy::{platform::cell::SyncCell, prelude::*};
use tickwire::{DisconnectReason, MemoryListener, Rpc, Server, Transport};

use super::{client_entities::ClientEntities, mirror::Mirror};

/// The listener for the server's own player, and the transports for all others.
pub(crate) type Transports = (MemoryListener, Vec<Box<dyn Transport<Server> + Send>>);

/// tickwire's own server, for what the plugin has no component for. The plugin takes its events, and sets its
/// actors' values and settings.
///
/// It exists while the app serves, but not within the [`Simulation`](crate::Simulation) schedule. To ask whether
/// the app serves, use [`is_server`].
#[derive(Resource)]
pub struct ServerEnd {
    /// The server.
    pub server: Server,
    pub(crate) transports: SyncCell<Transports>,
    pub(crate) clients: ClientEntities,
    pub(crate) mirror: Mirror,
    /// The RPCs of this frame, each with its client's entity.
    pub(crate) rpcs: Vec<(Entity, Rpc)>,
    /// The clients that have gone in this frame. Their entities stay until the next, for their last messages.
    pub(crate) departed: Vec<(Entity, DisconnectReason)>,
}

/// The resource of an app that serves.
#[derive(Resource, Clone, Debug, Default)]
#[non_exhaustive]
pub struct Serving {
    /// The address that it listens on, and the hash of its certificate. A client needs both.
    #[cfg(all(feature = "transport", not(target_family = "wasm")))]
    pub listening: Option<(std::net::SocketAddr, tickwire::transport::CertificateHash)>,
}

/// A run condition: whether this app is the server. A listen server and a game for one player are too.
pub fn is_server(serving: Option<Res<Serving>>) -> bool {
    serving.is_some()
}

/// Whether this app is the server, as a state. It follows [`Serving`] at the next state transition.
#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ServerState {
    /// It is not.
    #[default]
    Stopped,
    /// It is.
    Running,
}
