//! Turns the game's messages into RPCs.

use std::{iter::successors, marker::PhantomData, sync::Arc};

use bevy::{ecs::schedule::ScheduleLabel, prelude::*};
use tickwire::{ClientId, Error, NetId, Server, Wire};

use super::{
    envelopes::{Recipients, ToClients},
    rule::{MessageRule, Payload},
};
use crate::{
    client::end::ClientEnd,
    server::end::ServerEnd,
    shared::{actors::Actors, error::checked, row::EntityRow},
};

/// An RPC on an actor that the next `W` names. It holds up the stream until the client has that actor.
#[derive(Wire)]
#[wire(bound())]
pub(super) struct Awaited<W>(PhantomData<fn() -> W>);

/// The messages for clients since the last tick, in order.
#[derive(Resource, Default)]
pub(crate) struct ServerOutbox(
    Vec<Box<dyn FnOnce(&mut ServerEnd, &Actors) -> Result<(), Error> + Send + Sync>>,
);

/// The messages for the server, in order. They wait here while the client is connecting.
#[derive(Resource, Default)]
pub(crate) struct ClientOutbox(
    Vec<Box<dyn FnOnce(&mut ClientEnd, &Actors) -> Result<(), Error> + Send + Sync>>,
);

/// Moves the messages that the game has written into the [`ClientOutbox`].
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct CollectClientMessages;

impl ServerOutbox {
    pub(super) fn push<M: Payload, W: Wire + 'static>(
        &mut self,
        rule: Arc<MessageRule<M, W>>,
        sent: ToClients<M>,
    ) {
        self.0.push(Box::new(move |ServerEnd { server, clients, .. }, actors| {
            let ToClients { recipients, message } = sent;
            // A broadcast is encoded once, and is in the server's captures.
            if recipients == Recipients::All && !rule.is_mapped() {
                return server.broadcast(&(rule.to_wire)(message));
            }
            let mut result = Ok(());
            for client in Vec::from_iter(server.clients()) {
                let is_recipient = match recipients {
                    Recipients::All => true,
                    Recipients::AllBut(other) => clients.entity(client) != Some(other),
                    Recipients::One(one) => clients.entity(client) == Some(one),
                    Recipients::Seeing(entity) => actors
                        .id(entity)
                        .and_then(|it| visible_lineage(server, it, client))
                        .is_some(),
                };
                if is_recipient {
                    result = result.and(send_to(server, client, &rule, message.clone(), actors));
                }
            }
            result
        }));
    }
}

impl ClientOutbox {
    pub(super) fn push<M: Payload, W: Wire + 'static>(
        &mut self,
        rule: Arc<MessageRule<M, W>>,
        mut message: M,
    ) {
        self.0.push(Box::new(move |end, actors| {
            rule.map(&mut message, |entity| actors.outgoing(entity));
            end.client_mut().send(&(rule.to_wire)(message))
        }));
    }
}

/// Sends one client a message, after the entities that it names.
fn send_to<M: Payload, W: Wire + 'static>(
    server: &mut Server,
    client: ClientId,
    rule: &MessageRule<M, W>,
    mut message: M,
    actors: &Actors,
) -> Result<(), Error> {
    let mut needed = Vec::new();
    rule.map(&mut message, |entity| {
        match actors.id(entity).and_then(|it| visible_lineage(server, it, client)) {
            Some(lineage) => {
                needed.extend(lineage);
                actors.outgoing(entity)
            }
            None => Entity::PLACEHOLDER,
        }
    });
    needed.sort_unstable();
    needed.dedup();
    let (wire, last) = ((rule.to_wire)(message), needed.pop());
    let awaited = needed
        .into_iter()
        .try_for_each(|actor| server.call(client, actor, &Awaited::<W>(PhantomData)));
    match awaited.and_then(|()| match last {
        Some(actor) => server.call(client, actor, &wire),
        None => server.send(client, &wire),
    }) {
        // A client that is suspended misses its messages, as one that has not joined does.
        Err(Error::NotConnected) => Ok(()),
        result => result,
    }
}

/// An actor and its ancestors, if all are relevant to a client, which then has the actor's entity.
fn visible_lineage(server: &mut Server, actor: NetId, client: ClientId) -> Option<Vec<NetId>> {
    let parent_of = |&actor: &NetId| server.get::<EntityRow>(actor).ok()?.parent;
    let lineage: Vec<_> =
        successors(Some(actor), parent_of).take(tickwire::limits::MAX_CHAIN + 1).collect();
    lineage.iter().all(|&actor| server.is_relevant(actor, client) == Ok(true)).then_some(lineage)
}

/// An app that does not serve drops its messages for clients, so that both ends can run the same systems.
pub(crate) fn send_to_clients(world: &mut World) {
    for send in std::mem::take(&mut world.resource_mut::<ServerOutbox>().0) {
        let sent = world.resource_scope(|world, actors: Mut<Actors>| {
            world.get_resource_mut::<ServerEnd>().map_or(Ok(()), |mut end| send(&mut end, &actors))
        });
        checked(world, sent);
    }
}

pub(crate) fn send_to_server(world: &mut World) {
    // A game may have no such messages.
    _ = world.try_run_schedule(CollectClientMessages);
    if world
        .get_non_send::<ClientEnd>()
        .is_some_and(|end| end.client().id().is_none() && !end.client().is_closed())
    {
        return;
    }
    for send in std::mem::take(&mut world.resource_mut::<ClientOutbox>().0) {
        let sent = world.resource_scope(|world, actors: Mut<Actors>| {
            world
                .get_non_send_mut::<ClientEnd>()
                .map_or(Err(Error::NotConnected), |mut end| send(&mut end, &actors))
        });
        checked(
            world,
            sent.map_err(|error| format!("a message for the server was dropped: {error}")),
        );
    }
}
