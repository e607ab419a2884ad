//! Mirrors the client's actors as entities, and their subobjects as components.

use std::collections::HashMap;

use bevy_ecs::prelude::*;
use tickwire::prelude::*;

use crate::game::{ActorId, Unit};

#[derive(Resource)]
pub struct NetClient {
    pub client: Client,
    /// This frame's, for each system to read.
    events: Vec<ClientEvent>,
    /// By actor.
    entities: HashMap<NetId, Entity>,
}

impl NetClient {
    pub fn new(protocol: &Protocol) -> Result<Self> {
        let client = Client::new(Time::ZERO, protocol, ClientConfig::new())?;
        Ok(Self { client, events: Vec::new(), entities: HashMap::new() })
    }
}

pub fn take_events(mut net: ResMut<NetClient>) {
    net.events = std::iter::from_fn(|| net.client.poll_event()).collect();
}

pub fn mirror_entities(mut commands: Commands, net: ResMut<NetClient>) {
    let NetClient { events, entities, .. } = net.into_inner();
    for event in events.iter() {
        match *event {
            ClientEvent::Spawned { id, parent: None, .. } => {
                entities.insert(id, commands.spawn((Unit, ActorId(id))).id());
            }
            ClientEvent::Despawned { id, .. } | ClientEvent::Left { id, kept: false, .. } => {
                if let Some(entity) = entities.remove(&id) {
                    commands.entity(entity).despawn();
                }
            }
            _ => {}
        }
    }
}

/// `holders` has the actor of each subobject of type `T`: the client forgets that at the despawn.
pub fn mirror_component<T: Component + Replicate>(
    mut commands: Commands,
    net: Res<NetClient>,
    mut holders: Local<HashMap<NetId, NetId>>,
) {
    for event in &net.events {
        match *event {
            ClientEvent::Spawned { id, .. } | ClientEvent::Changed { id, .. } => {
                // This passes over other types, and what a later event of this frame has removed.
                if let Ok(value) = net.client.get::<T>(id)
                    && let Ok(Some(actor)) = net.client.parent(id)
                {
                    holders.insert(id, actor);
                    commands.entity(net.entities[&actor]).insert(value);
                }
            }
            ClientEvent::Despawned { id, .. } | ClientEvent::Left { id, kept: false, .. } => {
                if let Some(actor) = holders.remove(&id)
                    && let Some(&entity) = net.entities.get(&actor)
                    && net.client.subobject::<T>(actor).is_err()
                {
                    commands.entity(entity).remove::<T>();
                }
            }
            _ => {}
        }
    }
}
