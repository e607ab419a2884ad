//! The types in which a game sends and gets its messages. Each is a Bevy `Message` and an `Event`.

use bevy::prelude::*;

/// Write or trigger this on a client, and the server gets a [`FromClient`].
#[derive(Message, Event, Clone, Debug, PartialEq)]
pub struct ToServer<M: Send + Sync + 'static>(pub M);

/// Read or observe this on the server.
#[derive(Message, Event, Clone, Debug, PartialEq)]
pub struct FromClient<M: Send + Sync + 'static> {
    /// The sender's [entity](crate::ConnectedClient).
    pub client: Entity,
    /// What it sent. Check it as any input from a stranger.
    pub message: M,
}

/// Write or trigger this on the server, and each recipient gets a [`FromServer`].
#[derive(Message, Event, Clone, Debug, PartialEq)]
pub struct ToClients<M: Send + Sync + 'static> {
    /// Who gets it.
    pub recipients: Recipients,
    /// What they get.
    pub message: M,
}

impl<M: Send + Sync + 'static> ToClients<M> {
    /// A message for every client.
    pub fn all(message: M) -> Self {
        Self { recipients: Recipients::All, message }
    }

    /// A message for one client.
    pub fn one(client: Entity, message: M) -> Self {
        Self { recipients: Recipients::One(client), message }
    }
}

/// The clients that get a message. A listen server's own player is a client like any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Recipients {
    /// Every client.
    All,
    /// Every client but this one.
    AllBut(Entity),
    /// This client.
    One(Entity),
    /// The clients that are sent this entity.
    Seeing(Entity),
}

/// Read or observe this on a client.
#[derive(Message, Event, Clone, Debug, PartialEq)]
pub struct FromServer<M: Send + Sync + 'static>(pub M);
