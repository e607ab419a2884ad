//! The commands that start and stop a server.

use std::time::Duration;

use bevy::{ecs::entity_disabling::Disabled, platform::cell::SyncCell, prelude::*};
#[cfg(all(feature = "transport", not(target_family = "wasm")))]
use tickwire::transport::{Identity, ListenConfig, ServerTransport};
use tickwire::{
    Budget, ClientConfig, ConnectionConfig, DisconnectReason, MemoryListener, Server, ServerConfig,
    Transport,
};

use super::{
    client_entities::despawn_client,
    end::{ServerEnd, ServerState, Serving},
    pending::{Pending, WithActor},
};
use crate::{
    client::{
        connect::{disconnect, join_own_server},
        end::ClientEnd,
    },
    shared::{
        actors::Actors,
        closing::{Closing, finish_closing},
        deferred::now_or_next_frame,
        kind::Kinds,
        markers::{Controlled, Owned, set_marker},
        registry::protocol,
        transform::UnitsPerMetre,
    },
};

/// A server's own player never times out, since its connection is silent for as long as the game is paused.
const LOCAL_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);

type Opener =
    Box<dyn FnOnce(&Server, &mut Serving) -> Result<Box<dyn Transport<Server> + Send>> + Send>;

/// A command that makes this app the server. It fails if the address cannot be bound, or if the app serves or is
/// connected already. Bevy then panics, unless it was queued with `queue_handled`.
///
/// ```no_run
/// # use bevy::prelude::*;
/// # use bevy_tickwire::prelude::*;
/// # fn start(mut commands: Commands) {
/// commands.queue(Serve::on("localhost:7777")); // A dedicated server.
/// commands.queue(Serve::on("localhost:7777").with_local_player()); // A listen server.
/// commands.queue(Serve::new().with_local_player()); // One player, and no socket.
/// # }
/// ```
#[derive(Default)]
#[must_use]
pub struct Serve {
    config: Option<ServerConfig>,
    transports: Vec<Opener>,
    local_player: Option<ClientConfig>,
}

impl Serve {
    /// A server with no transport yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// A server on an address such as `localhost:7777`, with a new certificate. Only `0.0.0.0:PORT` and the
    /// machine's own addresses let other machines in. It logs the hash that clients need, and [`Serving`] has it.
    #[cfg(all(feature = "transport", not(target_family = "wasm")))]
    pub fn on(address: impl Into<String>) -> Self {
        let address = address.into();
        Self::new().bind(move || Ok(ListenConfig::new(&Identity::generate()?).resolve(&address)?))
    }

    /// A server that listens with any settings, such as a certificate that it keeps, or a port for browsers.
    #[cfg(all(feature = "transport", not(target_family = "wasm")))]
    pub fn listen(config: ListenConfig) -> Self {
        Self::new().bind(|| Ok(config))
    }

    /// Takes clients from another transport too.
    pub fn transport(mut self, transport: impl Transport<Server> + Send + 'static) -> Self {
        self.transports.push(Box::new(|_, _| Ok(Box::new(transport))));
        self
    }

    /// The server's settings, such as how many clients it takes and how it checks their logins.
    pub fn config(self, config: ServerConfig) -> Self {
        Self { config: Some(config), ..self }
    }

    /// Has this app play too, as a client of its own server. Its inputs and messages go over a connection in memory.
    pub fn with_local_player(self) -> Self {
        self.with_local_player_as(ClientConfig::new())
    }

    /// The same with settings, such as the login that a server which checks them needs.
    pub fn with_local_player_as(self, config: ClientConfig) -> Self {
        Self { local_player: Some(config), ..self }
    }

    #[cfg(all(feature = "transport", not(target_family = "wasm")))]
    fn bind(mut self, config: impl FnOnce() -> Result<ListenConfig> + Send + 'static) -> Self {
        self.transports.push(Box::new(|server, serving| {
            let transport = ServerTransport::bind(server, config()?)?;
            let (address, hash) =
                *serving.listening.insert((transport.local_address(), transport.hash()));
            info!("serving on {address}, with the hash {hash}");
            Ok(Box::new(transport))
        }));
        self
    }
}

impl Command for Serve {
    type Out = Result;

    fn apply(self, world: &mut World) -> Result {
        now_or_next_frame(world, |world| self.start(world))
    }
}

impl Serve {
    fn start(self, world: &mut World) -> Result {
        if world.contains_resource::<Serving>() || world.contains_non_send::<ClientEnd>() {
            return Err(
                "the app serves or is connected already: queue `StopServing` or `Disconnect` first"
                    .into(),
            );
        }
        let config =
            self.config.unwrap_or_default().units_per_metre(world.resource::<UnitsPerMetre>().0);
        let (mut server, mut serving) =
            (Server::with_config(&protocol(world)?, config), Serving::default());
        world.resource::<Kinds>().iter().for_each(|kind| kind.set_validator(&mut server));
        // A server that has just been stopped may still hold the port. Its goodbyes get one try.
        finish_closing(world);
        world.non_send_mut::<Closing>().0.clear();
        let transports = self
            .transports
            .into_iter()
            .map(|open| open(&server, &mut serving))
            .collect::<Result<_>>()?;

        let local = ConnectionConfig::new().budget(Budget::Unlimited).timeout(LOCAL_TIMEOUT);
        let mut listener = MemoryListener::with_config(local.clone())?;
        if let Some(config) = self.local_player {
            join_own_server(world, config.connection(local), listener.connect())?;
        }
        let entities = world.query_filtered::<Entity, WithActor>().iter(world).collect();
        let (transports, (clients, mirror, rpcs, departed)) =
            (SyncCell::new((listener, transports)), default());
        world.insert_resource(ServerEnd { server, transports, clients, mirror, rpcs, departed });
        world.insert_resource(Pending { entities, ..default() });
        world.insert_resource(serving);
        world.resource_mut::<NextState<ServerState>>().set(ServerState::Running);
        Ok(())
    }
}

/// A command that stops the server, and tells its clients so. Their entities are despawned with the bodies that they
/// controlled. All other entities stay, and are replicated again if the app serves again. Messages that have not been
/// delivered are lost.
#[derive(Clone, Copy, Debug)]
pub struct StopServing;

impl Command for StopServing {
    type Out = ();

    fn apply(self, world: &mut World) {
        _ = now_or_next_frame(world, |world| {
            stop_serving(world);
            Ok(())
        });
    }
}

pub(crate) fn stop_serving(world: &mut World) {
    let Some(ServerEnd { mut server, mut transports, clients, departed, .. }) =
        world.remove_resource()
    else {
        return;
    };
    disconnect(world);
    world.remove_resource::<Pending>();
    let connected = clients.iter().map(|(_, entity)| (entity, DisconnectReason::ShutDown));
    departed
        .into_iter()
        .chain(connected)
        .for_each(|(entity, reason)| despawn_client(world, entity, reason));
    let owned: Vec<_> =
        world.query_filtered::<Entity, (With<Owned>, Allow<Disabled>)>().iter(world).collect();
    for entity in owned {
        set_marker::<Owned>(world, entity, false);
        set_marker::<Controlled>(world, entity, false);
    }
    world.remove_resource::<Serving>();
    world.insert_resource(Actors::default());
    world.resource_mut::<NextState<ServerState>>().set(ServerState::Stopped);

    transports.get().shut_down();
    world.non_send_mut::<Closing>().0.push(Box::new(move |now| {
        transports.get().receive(now, &mut server);
        transports.get().send(now, &mut server);
        transports.get().is_closed()
    }));
}
