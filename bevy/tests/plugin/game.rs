//! The components, links and questions that the tests share.

use std::time::Duration;

use bevy::{ecs::query::QueryFilter, prelude::*};
use bevy_tickwire::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Replicate, Clone, Debug, PartialEq)]
pub struct Health(#[wire(range = 0..=100)] pub u8);

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub enum Mood {
    Calm,
    Shouting(String),
}

#[derive(Component, Replicate, Clone, Debug, PartialEq)]
pub struct Target(#[entities] pub Entity);

#[derive(Component, Replicate, Clone, Debug, PartialEq)]
pub struct Squad(#[entities] pub Vec<Entity>);

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Secret(pub u32);

#[derive(Component, Debug, PartialEq)]
#[relationship(relationship_target = Carrying)]
pub struct CarriedBy(pub Entity);

#[derive(Component, Debug)]
#[relationship_target(relationship = CarriedBy, linked_spawn)]
pub struct Carrying(Vec<Entity>);

pub fn game(app: &mut App) {
    app.add_plugins(TickwirePlugin::default())
        .replicate::<Health>()
        .replicate::<Target>()
        .replicate::<Squad>()
        .replicate_serde::<Mood>()
        .replicate_with(Rule::<Secret>::serde().to(Audience::OWNER))
        .replicate_relationship::<CarriedBy>();
}

pub fn link(round_trip_ms: u64, loss: f64) -> Conditions {
    Conditions::new().round_trip(Duration::from_millis(round_trip_ms)).loss(loss)
}

pub fn bad_link() -> Conditions {
    link(120, 0.15).jitter(Duration::from_millis(25)).duplication(0.03)
}

/// A client's copy of a component of the server's entity.
pub fn seen<C: Component + Clone>(
    network: &mut TestNetwork,
    client: usize,
    entity: Entity,
) -> Option<C> {
    let copy = network.entity_on(client, entity)?;
    network.client(client).get::<C>(copy).cloned()
}

pub fn all<F: QueryFilter>(world: &mut World) -> Vec<Entity> {
    world.query_filtered::<Entity, F>().iter(world).collect()
}

/// What observers have noted.
#[derive(Resource, Deref, DerefMut)]
pub struct Log<T: Send + Sync + 'static>(pub Vec<T>);

pub fn log_of<T: Clone + Send + Sync + 'static>(world: &World) -> Vec<T> {
    world.resource::<Log<T>>().0.clone()
}

/// The errors of the server's last two frames.
pub fn errors(world: &mut World) -> String {
    world
        .resource_mut::<Messages<NetworkError>>()
        .drain()
        .map(|error| error.0)
        .collect::<Vec<_>>()
        .join("\n")
}

/// The bytes that the server has sent its first client.
pub fn bytes_sent(network: &mut TestNetwork) -> u64 {
    let server = &network.server().resource::<bevy_tickwire::ServerEnd>().server;
    server.traffic(server.clients().next().unwrap()).unwrap().bytes
}
