//! The components that say who gets an entity, and how often. They are for the server, and are not replicated.

use bevy::prelude::*;
use tickwire::Group;

use crate::shared::markers::{Replicated, Simulated};

/// Gives an entity and its descendants to a [client](crate::ConnectedClient). The owner gets them at any distance,
/// with the components and fields that are for it alone. When the client leaves, they are the server's again.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[relationship(relationship_target = OwnedEntities)]
#[require(Replicated)]
pub struct OwnedBy(pub Entity);

/// The entities that are [`OwnedBy`] a client.
#[derive(Component, Debug)]
#[relationship_target(relationship = OwnedBy)]
pub struct OwnedEntities(Vec<Entity>);

/// Gives a body the inputs of a [client](crate::ConnectedClient), which then owns it too. A client controls one body
/// at most, so its last one loses this. The body is despawned when the client leaves.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[relationship(relationship_target = ControlledBody)]
#[require(Simulated)]
pub struct ControlledBy(pub Entity);

/// The body that is [`ControlledBy`] a client.
#[derive(Component, Debug)]
#[relationship_target(relationship = ControlledBy, linked_spawn)]
pub struct ControlledBody(Entity);

impl ControlledBody {
    /// The body.
    pub fn body(&self) -> Entity {
        self.0
    }
}

/// Has a [client](crate::ConnectedClient) see the world from this entity. Once any client has a viewer, each gets
/// only the entities within their [`CullDistance`] of one of its own. The viewer itself need not be replicated.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[relationship(relationship_target = Viewers)]
#[require(Transform)]
pub struct ViewerFor(pub Entity);

/// The entities that are a [`ViewerFor`] a client, up to 16.
#[derive(Component, Debug)]
#[relationship_target(relationship = ViewerFor)]
pub struct Viewers(Vec<Entity>);

/// Magnifies what a [viewer](ViewerFor) sees, so that it gets as much detail as if it were so many times nearer.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(immutable)]
pub struct Zoom(pub f64);

/// Replaces the usual rule of who gets an entity, which is by distance or, for a child, with its parent.
#[derive(Component, Clone, Debug, PartialEq)]
#[component(immutable)]
#[non_exhaustive]
pub enum SentTo {
    /// Every client, at any distance.
    Everyone,
    /// Its owner alone.
    Owner,
    /// Its owner, its [`Team`], and the clients in these [`Groups`](crate::Groups), as under a fog of war.
    Groups(Vec<Group>),
    /// No client.
    Nobody,
}

/// Keeps an entity from all clients but those in one of the [`Groups`](crate::Groups).
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(immutable)]
pub struct Room(pub Group);

/// The [group](crate::Groups) that gets an entity at any distance, with the components and fields for its team.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(immutable)]
pub struct Team(pub Group);

/// Keeps an entity from these [clients](crate::ConnectedClient).
#[derive(Component, Clone, Debug, PartialEq)]
#[component(immutable)]
pub struct HiddenFrom(pub Vec<Entity>);

/// How near a client's [viewer](ViewerFor) must be to get an entity: 150 m without this.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(immutable)]
pub struct CullDistance(pub f64);

/// Up to this distance from a [viewer](ViewerFor), an entity is sent in full detail. Each doubling beyond it doubles
/// the steps of its positions and rotations.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(immutable)]
pub struct FullDetailDistance(pub f64);

/// An entity's weight when a client's [`ByteBudget`](crate::ByteBudget) is short: 1 without this.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(immutable)]
pub struct Priority(pub f32);

/// The most updates of an entity in a second.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(immutable)]
pub struct UpdateRate(pub f64);

/// Holds back an entity's changes until it is [flushed](crate::TickwireEntityCommands::flush_changes), gains or
/// loses a replicated component or a child, or loses this. It does nothing to a [`Simulated`] entity.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Dormant;

/// Everything that an actor's settings depend on.
pub(crate) type EntitySettings = (
    (OwnedBy, ControlledBy, SentTo, Room, Team, HiddenFrom),
    (CullDistance, FullDetailDistance, Priority, UpdateRate, Dormant),
    (Simulated, ChildOf, bevy::ecs::entity_disabling::Disabled),
);
