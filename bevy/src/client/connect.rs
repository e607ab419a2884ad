//! The commands that begin and end a client's connection.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use tickwire::{Client, ClientConfig, DisconnectReason, MemoryTransport, Transport};

#[cfg(feature = "transport")]
use super::link::{ClientTransport, ConnectConfig};
use super::{
    end::{ClientEnd, ClientState, ConnectionEnding, Disconnected, HasClient},
    link::Link,
    replicas::Replicas,
    scene::{restore_scene_entities, take_over},
};
use crate::{
    messages::{receiving::Inbox, sending::send_to_server},
    server::end::Serving,
    shared::{
        actors::Actors, closing::Closing, deferred::now_or_next_frame, markers::Replicated,
        registry::protocol, time::now,
    },
};

/// A command that has this app join a server, and leave any that it has joined.
///
/// [`ClientState`] says how far it has got. If it fails, as for an address that does not exist, the app gets
/// [`Disconnected`].
///
/// ```no_run
/// # use bevy::prelude::*;
/// # use bevy_tickwire::prelude::*;
/// # fn join(mut commands: Commands, hash: &str) {
/// commands.queue(Connect::to("localhost:7777", hash));
/// # }
/// ```
#[must_use]
pub struct Connect {
    config: ClientConfig,
    open: Box<dyn FnOnce(Box<Client>) -> Link + Send>,
}

impl Connect {
    /// Joins the server at an address such as `localhost:7777`, if that has the certificate with this hash.
    #[cfg(feature = "transport")]
    pub fn to(address: impl Into<String>, hash: impl ToString) -> Self {
        let (address, hash) = (address.into(), hash.to_string());
        #[cfg(not(target_family = "wasm"))]
        let config = move || {
            Ok(ConnectConfig::resolve(&address, tickwire::transport::Trust::pinned(hash.parse()?))?)
        };
        #[cfg(target_family = "wasm")]
        let config = move || Ok(ConnectConfig::new(&address)?.pinned([hash.parse()?]));
        Self::by_socket(config)
    }

    /// Joins with any settings of the transport: a `ConnectConfig`, or in a web page a `BrowserConfig`.
    #[cfg(feature = "transport")]
    pub fn with(config: ConnectConfig) -> Self {
        Self::by_socket(|| Ok(config))
    }

    /// Joins over another transport.
    pub fn over(transport: impl Transport<Client> + Send + 'static) -> Self {
        Self {
            config: ClientConfig::new(),
            open: Box::new(|client| Link::Other(client, Box::new(transport))),
        }
    }

    /// The client's settings, such as its login.
    pub fn config(self, config: ClientConfig) -> Self {
        Self { config, ..self }
    }

    #[cfg(feature = "transport")]
    fn by_socket(
        config: impl FnOnce() -> Result<ConnectConfig, Box<dyn std::error::Error>> + Send + 'static,
    ) -> Self {
        let open = |mut client: Box<Client>| match config()
            .and_then(|config| Ok(ClientTransport::connect(&mut client, config)?))
        {
            Ok(transport) => Link::Socket(client, Box::new(transport), None),
            Err(error) => {
                client.close_with(DisconnectReason::HandshakeFailed(error.to_string()));
                Link::Failed(client)
            }
        };
        Self { config: ClientConfig::new(), open: Box::new(open) }
    }
}

impl Command for Connect {
    type Out = Result;

    fn apply(self, world: &mut World) -> Result {
        now_or_next_frame(world, |world| {
            make_way_for_client(world)?;
            let client = Client::new(now(world), &protocol(world)?, self.config)?;
            start(world, (self.open)(Box::new(client)), ClientState::Connecting);
            Ok(())
        })
    }
}

/// A command that has this app leave its server, or stop playing a capture. Its last messages are still sent.
#[derive(Clone, Copy, Debug)]
pub struct Disconnect;

impl Command for Disconnect {
    type Out = ();

    fn apply(self, world: &mut World) {
        _ = now_or_next_frame(world, |world| {
            disconnect(world);
            Ok(())
        });
    }
}

/// Ends the connection, if there is one, and tells the game.
pub(crate) fn disconnect(world: &mut World) {
    if !world.contains_non_send::<ClientEnd>() {
        return;
    }
    send_to_server(world);
    let Some(ClientEnd { mut link, replicas, ended, .. }) = world.remove_non_send() else { return };
    // What has waited for this connection must not reach the next.
    send_to_server(world);
    world.insert_resource(Inbox::default());

    world.trigger(ConnectionEnding);
    world.flush();
    if let Some(replicas) = replicas {
        replicas.end_all(world);
        restore_scene_entities(world);
        world.insert_resource(Actors::default());
    }
    link.client_mut().disconnect();
    world
        .non_send_mut::<Closing>()
        .0
        .push(Box::new(move |now| link.receive(now).is_err() || link.send(now)));

    let reason = ended.unwrap_or(DisconnectReason::Left);
    info!("disconnected: {reason}");
    world.resource_mut::<NextState<ClientState>>().set(ClientState::Disconnected);
    world.trigger(Disconnected { reason });
    world.flush();
    // Until now the commands of the game's observers were deferred, so none has begun another connection.
    world.remove_resource::<HasClient>();
}

/// Ends the present connection. It fails if the app serves.
pub(crate) fn make_way_for_client(world: &mut World) -> Result {
    if world.contains_resource::<Serving>() {
        return Err("the app is a server: queue `StopServing` first".into());
    }
    disconnect(world);
    Ok(())
}

/// Makes the app the client at the end of `link`.
pub(crate) fn start(world: &mut World, link: Link, state: ClientState) {
    world.insert_non_send(ClientEnd::new(link, Some(Replicas::default())));
    world.insert_resource(HasClient);
    world.resource_mut::<NextState<ClientState>>().set(state);
    let present =
        world.query_filtered::<Entity, (With<Replicated>, Allow<Disabled>)>().iter(world).collect();
    take_over(world, present);
}

/// Gives a server its own player.
pub(crate) fn join_own_server(
    world: &mut World,
    config: ClientConfig,
    transport: MemoryTransport,
) -> Result {
    let now = world.resource::<Time<Virtual>>().elapsed().into();
    let client = Client::new(now, &protocol(world)?, config)?;
    world.insert_non_send(ClientEnd::new(Link::Other(Box::new(client), Box::new(transport)), None));
    world.insert_resource(HasClient);
    world.resource_mut::<NextState<ClientState>>().set(ClientState::Connecting);
    Ok(())
}
