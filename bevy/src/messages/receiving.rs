//! Turns RPCs into the game's messages.

use std::{sync::Arc, time::Duration};

use bevy::prelude::*;
use tickwire::{NetId, Rpc, Wire, codec::bevy::to_id};

use super::{
    envelopes::{FromClient, FromServer},
    rule::{MessageRule, Payload},
};
use crate::{
    client::end::ClientEnd,
    server::{client_settings::ConnectedClient, end::ServerEnd, mirror::named_by},
    shared::{actors::Actors, time::now},
};

/// The longest that a message waits for an entity whose actor has arrived. The entity may never be spawned, if its
/// parent has been hidden since, or if it is of a scene that the client does not load.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// A message that has been decoded.
struct Decoded {
    /// The stream whose order it keeps, if it is reliable.
    stream: Option<String>,
    /// The actors that it names.
    actors: Vec<NetId>,
    /// Maps its entities, and gives it to the game. The entity is its sender's, unless that is the server.
    deliver: Box<dyn FnOnce(&mut World, Option<Entity>) + Send + Sync>,
}

/// For each type of message, the function that decodes an RPC if it is of that type.
#[derive(Resource, Default)]
pub(crate) struct Decoders(Vec<Box<dyn Fn(&Rpc) -> Option<Decoded> + Send + Sync>>);

impl Decoders {
    pub(super) fn add<M: Payload, W: Wire + 'static>(&mut self, rule: Arc<MessageRule<M, W>>) {
        self.0.push(Box::new(move |rpc| {
            let (rule, mut actors) = (Arc::clone(&rule), Vec::new());
            let mut message = (rule.from_wire)(rpc.read()?);
            rule.map(&mut message, |entity| {
                actors.extend(to_id(entity));
                entity
            });
            Some(Decoded {
                stream: rpc.stream().map(str::to_owned),
                actors,
                deliver: Box::new(move |world, sender| deliver(world, &rule, message, sender)),
            })
        }));
    }

    fn decode(&self, rpc: &Rpc) -> Option<Decoded> {
        self.0.iter().find_map(|decode| decode(rpc))
    }
}

fn deliver<M: Payload, W: Wire>(
    world: &mut World,
    rule: &MessageRule<M, W>,
    mut message: M,
    sender: Option<Entity>,
) {
    let actors = world.resource::<Actors>();
    match sender {
        None => {
            rule.map(&mut message, |entity| actors.incoming(entity));
            write_and_trigger(world, FromServer(message));
        }
        Some(client) => {
            let sender =
                world.get::<ConnectedClient>(client).zip(world.get_resource::<ServerEnd>());
            rule.map(&mut message, |entity| {
                sender.map_or(Entity::PLACEHOLDER, |(client, end)| {
                    named_by(client.id, entity, &end.server, actors)
                })
            });
            write_and_trigger(world, FromClient { client, message });
        }
    }
}

fn write_and_trigger<'a, E: Message + Event<Trigger<'a>: Default> + Clone>(
    world: &mut World,
    envelope: E,
) {
    world.write_message(envelope.clone());
    world.trigger(envelope);
    world.flush();
}

/// The server's messages that wait for their entities, each with when it came.
#[derive(Resource, Default)]
pub(crate) struct Inbox(Vec<(tickwire::Time, Decoded)>);

/// Decodes the server's RPCs, and has the entities that they name kept for this frame.
pub(crate) fn decode_from_server(world: &mut World) {
    let now = now(world);
    world.resource_scope(|world, mut inbox: Mut<Inbox>| {
        let Some(rpcs) =
            world.get_non_send_mut::<ClientEnd>().map(|mut end| std::mem::take(&mut end.rpcs))
        else {
            return;
        };
        inbox.0.extend(
            rpcs.iter().filter_map(|rpc| Some((now, world.resource::<Decoders>().decode(rpc)?))),
        );
        world.non_send_mut::<ClientEnd>().named =
            inbox.0.iter().flat_map(|(_, it)| &it.actors).copied().collect();
    });
}

/// Delivers the messages whose entities are there. One that waits holds up the later ones of its stream.
pub(crate) fn deliver_from_server(world: &mut World) {
    let (now, mut messages) = (now(world), std::mem::take(&mut world.resource_mut::<Inbox>().0));
    let Some(end) = world.get_non_send::<ClientEnd>() else { return };
    let is_awaited = |&actor: &NetId| {
        end.replicas.as_ref().is_some_and(|it| it.contains(actor) && !it.is_spawned(actor))
    };
    let mut held_up = Vec::new();
    let is_due = |(since, message): &mut (tickwire::Time, Decoded)| {
        if message.stream.as_ref().is_some_and(|it| held_up.contains(it)) {
            return false;
        }
        let waits = message.actors.iter().any(is_awaited)
            && now.since(*since) < LONGEST_WAIT
            && end.ended.is_none();
        held_up.extend(message.stream.clone().filter(|_| waits));
        !waits
    };
    let due = Vec::from_iter(messages.extract_if(.., is_due));
    world.resource_mut::<Inbox>().0 = messages;
    for (_, message) in due {
        // An observer may have disconnected.
        if world.contains_non_send::<ClientEnd>() {
            (message.deliver)(world, None);
        }
    }
}

pub(crate) fn deliver_from_clients(world: &mut World) {
    let rpcs = world.get_resource_mut::<ServerEnd>().map(|mut end| std::mem::take(&mut end.rpcs));
    for (sender, rpc) in rpcs.into_iter().flatten() {
        if let Some(decoded) = world.resource::<Decoders>().decode(&rpc) {
            (decoded.deliver)(world, Some(sender));
        }
    }
}
