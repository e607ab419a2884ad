//! The client's work in each frame.

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemState},
    platform::collections::HashSet,
    prelude::*,
};
use tickwire::{ClientEvent, DisconnectReason, NetId};

use super::{
    components::Source,
    connect::disconnect,
    end::{ClientEnd, ClientState, client_scope, client_time},
    scene::take_over,
};
use crate::shared::{kind::Kinds, markers::Replicated};

/// Takes in the server's packets, and sorts the events that are due.
pub(crate) fn receive(world: &mut World) {
    if world.get_non_send::<ClientEnd>().is_some_and(|end| end.ended.is_some()) {
        disconnect(world);
    }
    let now = client_time(world);
    client_scope(world, |world, ClientEnd { link, replicas, events, rpcs, ended, .. }| {
        #[cfg(feature = "transport")]
        link.condition(world.get_resource().cloned());
        *ended =
            link.receive(now).err().map(|error| DisconnectReason::Violation(error.to_string()));
        // A listen server's own player sees the present, and a connection that has ended has no render time.
        let client = link.client_mut();
        let waits =
            replicas.is_some() && (client.id().is_some() || client.disconnect_reason().is_none());
        while let Some(event) = if waits { client.poll_due_event(now) } else { client.poll_event() }
        {
            match event {
                ClientEvent::Connected { .. } => {
                    world.resource_mut::<NextState<ClientState>>().set(ClientState::Connected)
                }
                ClientEvent::Disconnected { reason, .. } => *ended = Some(reason),
                ClientEvent::Rpc { rpc, .. } => rpcs.push(rpc),
                event if replicas.is_some() => events.push(event),
                _ => {}
            }
        }
    });
}

/// Makes the world what the server had at render time.
pub(crate) fn apply_events(
    world: &mut World,
    added: &mut QueryState<Entity, (Added<Replicated>, Allow<Disabled>)>,
    removed: &mut SystemState<RemovedComponents<Replicated>>,
) {
    let (now, kinds) = (client_time(world), world.resource::<Kinds>().clone());
    let removed: Vec<_> =
        removed.get_mut(world).map(|mut it| it.read().collect()).unwrap_or_default();
    client_scope(world, |world, ClientEnd { link, replicas, events, named, kept, .. }| {
        let Some(replicas) = replicas else { return };
        removed.into_iter().for_each(|entity| replicas.spawn_again(world, entity));
        let added = added.iter(world).collect();
        take_over(world, added);

        // An entity that a message names outlives its actor by this frame, so that the game can read both.
        let ending = events
            .iter()
            .filter_map(subject)
            .filter(|&(_, _, is_end)| is_end)
            .map(|(object, ..)| object);
        *kept = ending.filter(|it| named.contains(it) && !kept.contains(it)).collect();
        let mut postponed = HashSet::new();
        for event in std::mem::take(events) {
            let Some((object, parent, is_end)) = subject(&event) else { continue };
            let actor = parent.unwrap_or_else(|| replicas.actor_of(object));
            if (is_end && kept.contains(&actor)) || postponed.contains(&actor) {
                postponed.insert(actor);
                events.push(event);
            } else if let Some((actor, ended)) = replicas.on_event(&event, link.client(), &kinds) {
                replicas.end_entity(world, actor, &ended, &kinds);
            }
        }
        let source = Source { client: link.client(), kinds: &kinds, now };
        replicas.apply_rows(world, source);
        replicas.write_changed(world, source);
        replicas.wake_moving(source.client, &kinds);
        replicas.interpolate(world, source);
    });
}

/// The object that an event is about, its parent if the event says, and whether the event ends it.
fn subject(event: &ClientEvent) -> Option<(NetId, Option<NetId>, bool)> {
    match *event {
        ClientEvent::Spawned { id, parent, .. } => Some((id, parent, false)),
        ClientEvent::Despawned { id, parent, .. } | ClientEvent::Left { id, parent, .. } => {
            Some((id, parent, true))
        }
        ClientEvent::Changed { id, .. }
        | ClientEvent::RoleChanged { id, .. }
        | ClientEvent::AuthorityGained { id, .. }
        | ClientEvent::AuthorityLost { id, .. }
        | ClientEvent::Corrected { id, .. } => Some((id, None, false)),
        _ => None,
    }
}

/// Sends the components that the client has authority over, and the frame's packets.
pub(crate) fn send(world: &mut World) {
    let (now, kinds) = (client_time(world), world.resource::<Kinds>().clone());
    client_scope(world, |world, ClientEnd { link, replicas, .. }| {
        replicas.iter().for_each(|replicas| replicas.propose(world, link.client_mut(), &kinds));
        link.send(now);
    });
}
