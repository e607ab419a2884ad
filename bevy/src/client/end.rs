//! [`ClientEnd`]: what an app holds while it has a connection, or plays a capture.

use bevy::{platform::collections::HashSet, prelude::*};
use tickwire::{Client, ClientEvent, DisconnectReason, NetId, Rpc, capture::Playback};

use super::{
    link::{CaptureSource, Link},
    replicas::Replicas,
};
use crate::shared::time::now;

/// tickwire's own client, for what the plugin has no component for. The plugin takes its events.
///
/// Ask for it as `Option<NonSend<ClientEnd>>`, since a browser's transport cannot leave its thread. It exists while
/// the app has a connection or plays a capture, but not for the [`Simulation`](crate::Simulation) schedule, nor for
/// the observers of what the plugin inserts.
pub struct ClientEnd {
    pub(crate) link: Link,
    /// Nothing for a listen server's own player, whose world is the server's.
    pub(crate) replicas: Option<Replicas>,
    /// The events about actors that are due, and have not been applied.
    pub(crate) events: Vec<ClientEvent>,
    /// The RPCs of this frame.
    pub(crate) rpcs: Vec<Rpc>,
    /// The actors that this frame's messages name. Their entities stay until the next frame.
    pub(crate) named: HashSet<NetId>,
    /// The actors whose entities have stayed so in the last frame. None stays twice.
    pub(crate) kept: HashSet<NetId>,
    /// Why the connection has ended. The entities stay for one more frame, for the last messages.
    pub(crate) ended: Option<DisconnectReason>,
}

impl ClientEnd {
    pub(crate) fn new(link: Link, replicas: Option<Replicas>) -> Self {
        Self {
            link,
            replicas,
            events: Vec::new(),
            rpcs: Vec::new(),
            named: HashSet::new(),
            kept: HashSet::new(),
            ended: None,
        }
    }

    /// The client.
    pub fn client(&self) -> &Client {
        self.link.client()
    }

    /// The client, to change.
    pub fn client_mut(&mut self) -> &mut Client {
        self.link.client_mut()
    }

    /// The capture that the app plays, to seek in or to set the speed of.
    pub fn playback(&mut self) -> Option<&mut Playback<Box<dyn CaptureSource>>> {
        if let Link::Capture(playback) = &mut self.link { Some(playback) } else { None }
    }
}

/// Exists while the app has a [`ClientEnd`], also while the plugin has that out of the world.
#[derive(Resource)]
pub(crate) struct HasClient;

/// Triggered just before a connection's entities are ended.
#[derive(Event)]
pub(crate) struct ConnectionEnding;

/// A run condition: whether this app is a client, or is about to be. A listen server with a player of its own is too.
#[expect(private_interfaces, reason = "a run condition's parameters are not named by its users")]
pub fn is_client(client: Option<Res<HasClient>>) -> bool {
    client.is_some()
}

/// How far this app has got with joining a server.
#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ClientState {
    /// It has no connection.
    #[default]
    Disconnected,
    /// It waits for the server to accept it.
    Connecting,
    /// It is in the game, or plays a capture.
    Connected,
}

/// Triggered when this app's connection has ended, or could not begin. The server's entities have been despawned,
/// and the [scene entities](crate::SceneEntity) are as they were loaded.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct Disconnected {
    /// Why. It can be shown to the player.
    pub reason: DisconnectReason,
}

/// Runs `work` with the [`ClientEnd`] out of the world, if there is one.
pub(crate) fn client_scope<T>(
    world: &mut World,
    work: impl FnOnce(&mut World, &mut ClientEnd) -> T,
) -> Option<T> {
    let mut end = world.remove_non_send::<ClientEnd>()?;
    let result = work(world, &mut end);
    world.insert_non_send(end);
    Some(result)
}

/// The time of this frame for the client. A server's own player has the clock by which that ticks, so that it stays
/// in step when the game is paused or slowed down.
pub(crate) fn client_time(world: &World) -> tickwire::Time {
    match world.get_non_send::<ClientEnd>() {
        Some(ClientEnd { replicas: None, .. }) => {
            world.resource::<Time<Virtual>>().elapsed().into()
        }
        _ => now(world),
    }
}
