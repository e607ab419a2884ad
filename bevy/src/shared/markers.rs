//! The markers that mean the same on a server and on a client.

use bevy::prelude::*;

/// Replicates an entity, with those of its components that are [registered](crate::AppReplicationExt).
///
/// Insert it on the server. A client's copies have it too.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Default)]
#[require(HasActor)]
pub struct Replicated;

/// Makes an entity a *body*: the server steps it in the [`Simulation`](crate::Simulation) schedule, and the
/// clients near it predict it there. All of its replicated components are rolled back.
///
/// Insert it on the server. A client's copies have it too.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Default)]
#[require(Replicated)]
pub struct Simulated;

/// A body that this client steps now, ahead of the server. Bodies become and cease to be predicted all the
/// time, and even within a frame, so filter by this and do not observe it.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Predicted;

/// A body that this client does not step now, but draws as the server had it a moment ago. Queries in the
/// [`Simulation`](crate::Simulation) schedule pass over it, unless they have the filter `Allow<Interpolated>`.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Interpolated;

/// An entity that this app's own player [owns](crate::OwnedBy) or controls, or a descendant of one.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Owned;

/// The body that this app's own player [controls](crate::ControlledBy).
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Controlled;

/// An entity that a server gives an actor: one that is [`Replicated`], or that of a replicated resource.
#[derive(Component, Clone, Copy, Default)]
pub(crate) struct HasActor;

/// Inserts or removes a marker, unless it is as wanted already.
pub(crate) fn set_marker<M: Component + Default>(
    world: &mut World,
    entity: Entity,
    is_wanted: bool,
) {
    match world.get_entity_mut(entity) {
        Ok(mut entity) if is_wanted && !entity.contains::<M>() => _ = entity.insert(M::default()),
        Ok(mut entity) if !is_wanted => _ = entity.remove::<M>(),
        _ => {}
    }
}
