//! The components of a client's entity on the server.

use bevy::prelude::*;
use tickwire::{Budget, ClientId, DisconnectReason, Group};

/// A client that has joined. The server spawns an entity with this for each, and despawns it when the client is gone.
/// Despawning it kicks the client.
#[derive(Component, Debug)]
#[component(immutable)]
#[non_exhaustive]
pub struct ConnectedClient {
    /// A number that no other client of this server has or had.
    pub id: ClientId,
    /// What the client gave to `ClientConfig::login`. It is whatever the client chose, unless the server checks logins.
    pub login: Vec<u8>,
    /// Who the client is, if the server checks logins.
    pub player: Option<String>,
}

/// The client of a listen server's own player.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct LocalClient;

/// A client whose connection has dropped, and that may resume. Only a server that allows resumption has these.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Suspended;

/// Triggered on a client's entity just before that is despawned.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct ClientLeft {
    /// The client.
    pub entity: Entity,
    /// Why it has gone.
    pub reason: DisconnectReason,
}

/// Ends a client's connection, and tells it this reason. Messages that it has not got yet are lost.
#[derive(Component, Clone, Debug)]
#[component(immutable)]
pub struct Kick(pub String);

/// The groups that a client is in, for [`Room`](crate::Room), [`Team`](crate::Team) and [`SentTo`](crate::SentTo).
#[derive(Component, Clone, Debug, Default, PartialEq)]
#[component(immutable)]
pub struct Groups(pub Vec<Group>);

/// The most bytes a second that a client is sent: 125,000 without this. When its changes do not all fit, the most
/// important go first.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(immutable)]
pub struct ByteBudget(pub usize);

impl From<ByteBudget> for Budget {
    fn from(budget: ByteBudget) -> Self {
        Self::PerSecond(budget.0)
    }
}

/// How many times a second a client is sent packets. Without this, it is in every tick.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(immutable)]
pub struct SendRate(pub f64);

/// Has a client get entities at any distance, as a spectator of the whole map does.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct SeesEverywhere;

/// Everything that a connection's settings depend on, beside its viewers.
pub(crate) type ClientSettings = (Kick, Groups, ByteBudget, SendRate);
