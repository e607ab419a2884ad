//! Turns an entity's components into the settings of its actor.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use tickwire::{
    ActorConfig, ClientId, Dormancy, Error, Group, NetId, Owner, OwnerLeft, Relevancy, Server,
};

use super::{client_settings::ConnectedClient, entity_settings::*};
use crate::shared::{
    actors::Actors,
    markers::{Replicated, Simulated},
    row::{EntityRow, Form},
    transform::lineage,
};

/// What an actor has been given that a new [`ActorConfig`] does not replace.
#[derive(Default)]
pub(super) struct AppliedSettings {
    hidden_from: Vec<ClientId>,
    revealed_to: Vec<Group>,
    /// The parent that counts it among its followers.
    followed: Option<NetId>,
}

/// The actor of an entity's parent, if that is replicated.
pub(super) fn parent_actor(world: &World, entity: Entity) -> Option<NetId> {
    let parent = world.get::<ChildOf>(entity)?.parent();
    world.get::<Replicated>(parent).and(world.resource::<Actors>().id(parent))
}

/// Whether an entity is not where its `Transform` says, so that it cannot be culled by that.
fn is_moved_by_ancestors(world: &World, entity: Entity) -> bool {
    lineage(world, entity)
        .skip(1)
        .filter_map(|it| world.get::<Transform>(it))
        .any(|it| *it != Transform::IDENTITY)
}

pub(super) fn form_of(entity: EntityRef) -> Form {
    match (entity.contains::<Replicated>(), entity.contains::<Simulated>()) {
        (false, _) => Form::Resource,
        (true, false) => Form::Plain,
        (true, true) => Form::Body,
    }
}

/// Parts an actor from its parent, and hides it until it is [configured](configure). Two entities that have changed
/// places are both parted first, or they would be each other's parents for a moment.
pub(super) fn detach_and_hide(
    server: &mut Server,
    actor: NetId,
    applied: &mut AppliedSettings,
) -> Result<(), Error> {
    count_as_follower(server, applied, None)?;
    server.configure(actor, |config| config.owner(Owner::Server).relevancy(Relevancy::Never))
}

/// Gives an actor the settings that its entity's components say.
pub(super) fn configure(
    server: &mut Server,
    actor: NetId,
    applied: &mut AppliedSettings,
    (world, entity): (&World, EntityRef),
) -> Result<(), Error> {
    let id_of = |client: Entity| {
        world.get::<ConnectedClient>(client).map(|it| it.id).filter(|&id| server.has_client(id))
    };
    let controller = entity.get::<ControlledBy>().and_then(|it| id_of(it.0));
    let client = controller.or_else(|| id_of(entity.get::<OwnedBy>()?.0));
    let parent = parent_actor(world, entity.id());
    let relevancy = match entity.get::<SentTo>() {
        _ if entity.contains::<Disabled>() => Relevancy::Never,
        Some(SentTo::Nobody) => Relevancy::Never,
        Some(SentTo::Everyone) => Relevancy::Always,
        Some(SentTo::Owner) => Relevancy::OwnerOnly,
        Some(SentTo::Groups(_)) => Relevancy::Revealed,
        None => match parent {
            Some(parent) => Relevancy::Parent(parent),
            None if is_moved_by_ancestors(world, entity.id()) => Relevancy::Always,
            None => Relevancy::Distance,
        },
    };
    // A rollback makes its bodies never dormant, and undoes that when they cease to be bodies.
    let dormancy = match server.dormancy(actor)? {
        Dormancy::Never => Dormancy::Never,
        _ if entity.contains::<Dormant>() => Dormancy::All,
        _ => Dormancy::Awake,
    };
    let mut config = ActorConfig::new()
        .owner(client.map(Owner::Client).or(parent.map(Owner::Actor)).unwrap_or_default())
        .when_owner_leaves(OwnerLeft::Keep)
        .autonomous(controller.is_some())
        .relevancy(relevancy)
        .dormancy(dormancy)
        .room(entity.get::<Room>().map(|it| it.0))
        .team(entity.get::<Team>().map(|it| it.0))
        .full_detail_distance(entity.get::<FullDetailDistance>().map(|it| it.0))
        .update_rate(entity.get::<UpdateRate>().map(|it| it.0))
        .priority(entity.get::<Priority>().map_or(1.0, |it| it.0));
    if let Some(&CullDistance(distance)) = entity.get() {
        config = config.cull_distance(distance);
    }
    let hidden_from = entity.get::<HiddenFrom>().into_iter().flat_map(|it| &it.0);
    let hidden_from = hidden_from.filter_map(|&client| id_of(client)).collect();
    server.configure(actor, |_| config)?;

    replace_set(&mut applied.hidden_from, hidden_from, |client, is_hidden| {
        match server.has_client(client) {
            true => server.set_hidden_from(actor, client, is_hidden),
            false => Ok(()),
        }
    })?;
    let revealed_to =
        if let Some(SentTo::Groups(groups)) = entity.get() { groups.clone() } else { Vec::new() };
    replace_set(&mut applied.revealed_to, revealed_to, |group, is_revealed| {
        server.set_revealed_to(actor, group, is_revealed)
    })?;

    let follows = matches!(relevancy, Relevancy::Parent(_))
        && !entity.contains::<Room>()
        && !entity.contains::<HiddenFrom>();
    count_as_follower(server, applied, parent.filter(|_| follows))?;
    let (row, wanted) = (server.get::<EntityRow>(actor)?, (form_of(entity), parent, follows));
    if (row.form, row.parent, row.follows_parent) != wanted {
        edit_row(server, actor, |row| (row.form, row.parent, row.follows_parent) = wanted)?;
    }
    Ok(())
}

/// Makes `applied` equal to `wanted`, and calls `set` for each member that comes or goes.
pub(super) fn replace_set<T: Copy + PartialEq>(
    applied: &mut Vec<T>,
    wanted: Vec<T>,
    mut set: impl FnMut(T, bool) -> Result<(), Error>,
) -> Result<(), Error> {
    let old = std::mem::replace(applied, wanted);
    old.iter().filter(|it| !applied.contains(it)).try_for_each(|&it| set(it, false))?;
    applied.iter().filter(|it| !old.contains(it)).try_for_each(|&it| set(it, true))
}

/// Counts an actor among the followers of `parent`, and of no other.
pub(super) fn count_as_follower(
    server: &mut Server,
    applied: &mut AppliedSettings,
    parent: Option<NetId>,
) -> Result<(), Error> {
    let old = std::mem::replace(&mut applied.followed, parent);
    if let Some(old) = old.filter(|&old| Some(old) != parent && server.contains(old)) {
        edit_row(server, old, |row| row.followers -= 1)?;
    }
    parent
        .filter(|_| old != parent)
        .map_or(Ok(()), |parent| edit_row(server, parent, |row| row.followers += 1))
}

/// Changes an actor's row. It is flushed, since a client that waits for a child must not wait for a dormant parent.
fn edit_row(
    server: &mut Server,
    actor: NetId,
    edit: impl FnOnce(&mut EntityRow),
) -> Result<(), Error> {
    edit(server.get_mut(actor)?);
    server.flush(actor)
}
