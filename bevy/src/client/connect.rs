//! The commands that begin and end a client's connection.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use tickwire::{Client, ClientConfig, DisconnectReason, MemoryTransport, Transport};

#[cfg(feature = "transport")]
use super::link::{ClientTransport, ConnectConfig};
use super::{
    end::{ClientEnd, ClientState, Disconnected, HasClient},
    link::Link,
    replicas::Replicas,
    withheld::{Reason, withhold},
};
use crate::shared::{
    actors::Actors,
    closing::Closing,
    error::report,
    registry::protocol,
    scene::{SceneEntity, duplicate_key, scene_key},
    time::now,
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
    open: Box<dyn FnOnce(Box<Client>) -> Result<Link, Box<dyn std::error::Error>> + Send>,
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
            open: Box::new(|client| Ok(Link::Other(client, Box::new(transport)))),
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
        let open = |mut client: Box<Client>| {
            let transport = ClientTransport::connect(&mut client, config()?)?;
            Ok(Link::Socket(client, Box::new(transport), None))
        };
        Self { config: ClientConfig::new(), open: Box::new(open) }
    }
}

impl Command for Connect {
    type Out = Result;

    fn apply(self, world: &mut World) -> Result {
        make_way_for_client(world)?;
        let client = Client::new(now(world), &protocol(world)?, self.config)?;
        match (self.open)(Box::new(client)) {
            Ok(link) => start(world, link, ClientState::Connecting),
            Err(error) => announce_end(world, DisconnectReason::HandshakeFailed(error.to_string())),
        }
        Ok(())
    }
}

/// A command that has this app leave its server, or stop playing a capture.
#[derive(Clone, Copy, Debug)]
pub struct Disconnect;

impl Command for Disconnect {
    type Out = ();

    fn apply(self, world: &mut World) {
        world.remove_resource::<HasClient>();
        disconnect_if_asked(world);
    }
}

/// Ends a connection whose [`HasClient`] has been removed. While the plugin has the [`ClientEnd`] out of the world,
/// that waits for the next frame.
pub(crate) fn disconnect_if_asked(world: &mut World) {
    let is_asked = !world.contains_resource::<HasClient>();
    let Some(end) = is_asked.then(|| world.remove_non_send::<ClientEnd>()).flatten() else {
        return;
    };
    let ClientEnd { mut link, replicas, ended, .. } = end;
    if let Some(replicas) = replicas {
        replicas.end_all(world);
        world.insert_resource(Actors::default());
    }
    link.client_mut().disconnect();
    world
        .non_send_mut::<Closing>()
        .0
        .push(Box::new(move |now| link.receive(now).is_err() || link.send(now)));
    announce_end(world, ended.unwrap_or(DisconnectReason::Left));
}

/// Ends the present connection. It fails if the app cannot be another server's client now.
pub(crate) fn make_way_for_client(world: &mut World) -> Result {
    if world.contains_resource::<crate::server::end::Serving>() {
        return Err("the app is a server: queue `StopServing` first".into());
    }
    if world.contains_resource::<HasClient>() && !world.contains_non_send::<ClientEnd>() {
        return Err("a client cannot connect anew from the `Simulation` schedule, or from an observer of a replicated entity".into());
    }
    Disconnect.apply(world);
    Ok(())
}

/// Makes the app the client at the end of `link`.
pub(crate) fn start(world: &mut World, link: Link, state: ClientState) {
    world.insert_non_send(ClientEnd::new(link, Some(Replicas::default())));
    world.insert_resource(HasClient);
    world.resource_mut::<NextState<ClientState>>().set(state);
    let loaded = world
        .query_filtered::<Entity, (With<SceneEntity>, Allow<Disabled>)>()
        .iter(world)
        .collect();
    list_scene_entities(world, loaded);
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

/// Has a client's scene entities wait for their actors.
pub(crate) fn list_scene_entities(world: &mut World, entities: Vec<Entity>) {
    for entity in entities {
        let Some(key) = scene_key(world, entity) else { continue };
        match world.resource_mut::<Actors>().scene.insert(key, entity) {
            Some(other) if other == entity => continue,
            Some(other) if world.get_entity(other).is_ok() => {
                report(world, duplicate_key([other, entity]))
            }
            _ => {}
        }
        withhold(world, entity, Reason::NotSent, true);
    }
}

fn announce_end(world: &mut World, reason: DisconnectReason) {
    info!("disconnected: {reason}");
    world.resource_mut::<NextState<ClientState>>().set(ClientState::Disconnected);
    world.trigger(Disconnected { reason });
    world.flush();
}
