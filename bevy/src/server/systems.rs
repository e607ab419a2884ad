//! The server's work in each frame and in each tick.

use bevy::prelude::*;
use tickwire::{ClientId, ConnectionId, ServerEvent, Transport};

use super::{
    client_entities::despawn_client,
    client_settings::{ConnectedClient, LocalClient, Suspended},
    end::ServerEnd,
    pending::{Pending, WithActor},
};
use crate::shared::{
    actors::Actors,
    error::{checked, report},
    kind::Kinds,
    markers::set_marker,
    row::KindIndex,
    time::now,
};

/// Takes in the clients' packets, and acts on the server's events.
pub(crate) fn receive(world: &mut World) {
    let now = now(world);
    let ServerEnd { server, transports, departed, .. } = &mut *world.resource_mut::<ServerEnd>();
    transports.get().receive(now, server);
    std::mem::take(departed)
        .into_iter()
        .for_each(|(entity, reason)| despawn_client(world, entity, reason));
    take_events(world);
}

/// The game's observers run with the [`ServerEnd`] in the world, and may stop the server.
fn take_events(world: &mut World) {
    while let Some(event) =
        world.get_resource_mut::<ServerEnd>().and_then(|mut end| end.server.poll_event())
    {
        let mut end = world.resource_mut::<ServerEnd>();
        match event {
            ServerEvent::JoinRequested { client, connection, login, .. } => {
                let accepted = end.server.accept(client);
                if checked(world, accepted) == Some(true) {
                    spawn_client(world, client, connection, login);
                }
            }
            ServerEvent::Suspended { client, .. } => {
                if let Some(entity) = end.clients.entity(client) {
                    set_marker::<Suspended>(world, entity, true);
                }
            }
            ServerEvent::Disconnected { client, reason, .. } => {
                end.mirror.local_client.take_if(|(local, _)| *local == client);
                let entity = end.clients.remove(client);
                end.departed.extend(entity.map(|entity| (entity, reason)));
            }
            ServerEvent::Rpc { client: Some(client), rpc, .. } => {
                let sender = end.clients.entity(client);
                end.rpcs.extend(sender.map(|sender| (sender, rpc)));
            }
            ServerEvent::Changed { client, id, .. } | ServerEvent::Corrected { client, id, .. } => {
                world.resource_scope(|world, end: Mut<ServerEnd>| {
                    end.mirror.take_written(world, &end.server, client, id)
                });
            }
            ServerEvent::Error { error, .. } => report(world, error),
            _ => {}
        }
    }
}

fn spawn_client(world: &mut World, id: ClientId, connection: ConnectionId, login: Vec<u8>) {
    let (entity, player, is_local) = world.resource_scope(|world, mut end: Mut<ServerEnd>| {
        let entity = end.clients.admit(world, id);
        let is_local = end.transports.get().0.connections().any(|local| local == connection);
        end.mirror.local_client = is_local.then_some((id, entity)).or(end.mirror.local_client);
        (entity, end.server.credentials(id).map(|it| it.player.clone()), is_local)
    });
    let Ok(mut entity) = world.get_entity_mut(entity) else { return };
    let client = ConnectedClient { id, login, player };
    match (entity.contains::<ConnectedClient>(), is_local) {
        (true, _) => entity.remove::<Suspended>(),
        (false, true) => entity.insert((client, LocalClient)),
        (false, false) => entity.insert(client),
    };
}

/// Gives new entities their actors, and applies the settings of entities and of clients.
pub(crate) fn mirror_entities(world: &mut World) {
    world.try_resource_scope(|world, mut end: Mut<ServerEnd>| {
        let ServerEnd { server, mirror, clients, .. } = &mut *end;
        mirror.update(world, server);
        clients.update(world, server);
    });
}

/// Makes the system that copies each changed component of one type to its subobject.
pub(crate) fn copy_changes<C: Component>(
    kind: KindIndex,
    clone: fn(&C) -> C,
) -> impl Fn(
    Query<(Entity, &C), (Changed<C>, WithActor)>,
    ResMut<ServerEnd>,
    ResMut<Pending>,
    Res<Actors>,
    Res<Kinds>,
) {
    move |changed, mut end, mut pending, actors, kinds| {
        let ServerEnd { server, mirror, .. } = &mut *end;
        for (entity, component) in &changed {
            if mirror.write(server, (entity, kind), &mut clone(component), (&actors, &kinds)) {
                // A client may have authority over the new subobject.
                pending.entities.insert(entity);
            }
        }
    }
}

/// Ends the tick, and sends its packets.
pub(crate) fn send(world: &mut World) {
    let now = now(world);
    let errors = world.try_resource_scope(|world, mut end: Mut<ServerEnd>| {
        let ServerEnd { server, mirror, transports, .. } = &mut *end;
        mirror.despawn_leaving(world, server);
        // Its error is an event too.
        _ = server.tick(now);
        transports.get().send(now, server);
        std::mem::take(&mut mirror.errors)
    });
    errors.into_iter().flatten().for_each(|error| report(world, error));
}
