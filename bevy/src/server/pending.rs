//! What has happened to the server's entities since its last tick. Observers note it, so nothing is searched for.

use bevy::{
    ecs::{entity::EntityIndexSet, entity_disabling::Disabled},
    prelude::*,
};

use crate::shared::{markers::HasActor, row::KindIndex};

/// It exists only while the app serves.
#[derive(Resource, Default)]
pub(crate) struct Pending {
    /// The entities that may need an actor, other settings, or to lose their actor.
    pub entities: EntityIndexSet,
    /// The components that have been removed, and may have been inserted again.
    pub removed: Vec<(Entity, KindIndex)>,
    /// The clients whose settings may have changed, or whose entities have been despawned.
    pub clients: EntityIndexSet,
    pub teleported: Vec<Entity>,
    pub flushed: Vec<Entity>,
}

/// A filter for the entities that have an actor, or are about to.
pub(crate) type WithActor = (With<HasActor>, Allow<Disabled>);

/// Notes an entity whenever one of the components in `B` is inserted or removed.
pub(crate) fn watch_entities<B: Bundle>(app: &mut App) {
    fn note<E: EntityEvent, B: Bundle>(
        on: On<E, B>,
        sent: Query<(), WithActor>,
        pending: Option<ResMut<Pending>>,
    ) {
        if let Some(mut pending) = pending.filter(|_| sent.contains(on.event_target())) {
            pending.entities.insert(on.event_target());
        }
    }
    app.add_observer(note::<Insert, B>).add_observer(note::<Remove, B>);
}

/// Notes a client whenever one of the components in `B` is inserted or removed.
pub(crate) fn watch_clients<B: Bundle>(app: &mut App) {
    fn note<E: EntityEvent, B: Bundle>(on: On<E, B>, pending: Option<ResMut<Pending>>) {
        if let Some(mut pending) = pending {
            pending.clients.insert(on.event_target());
        }
    }
    app.add_observer(note::<Insert, B>).add_observer(note::<Remove, B>);
}

/// Notes each removal of a replicated component.
pub(crate) fn watch_removals<C: Component>(app: &mut App, kind: KindIndex) {
    app.add_observer(
        move |on: On<Remove, C>, sent: Query<(), WithActor>, pending: Option<ResMut<Pending>>| {
            if let Some(mut pending) = pending.filter(|_| sent.contains(on.entity)) {
                pending.removed.push((on.entity, kind));
            }
        },
    );
}
