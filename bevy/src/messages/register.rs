//! Registers the types of message.

use std::{any::TypeId, sync::Arc};

use bevy::{ecs::schedule::SingleThreadedExecutor, platform::collections::HashSet, prelude::*};
use tickwire::{Direction, StreamConfig, Wire};

use super::{
    envelopes::{FromClient, FromServer, ToClients, ToServer},
    receiving::Decoders,
    rule::{MessageRule, Payload},
    sending::{Awaited, ClientOutbox, CollectClientMessages, ServerOutbox},
};
use crate::shared::{registry::open_registry, time::SendStep};

/// Says which messages there are, and which way each goes. The server and its clients register the same.
///
/// # Panics
/// Each method does if its type holds an `Entity` that would not be mapped, if it has been registered for that
/// direction, or if the app has served or connected.
pub trait AppMessageExt {
    /// Lets clients send a message that derives `Wire`, as [`ToServer`]. The server gets a [`FromClient`].
    fn add_client_message<M: Payload + Wire>(&mut self) -> &mut Self {
        self.add_client_message_with(MessageRule::<M>::new())
    }

    /// The same by a rule.
    fn add_client_message_with<M: Payload, W: Wire + 'static>(
        &mut self,
        rule: MessageRule<M, W>,
    ) -> &mut Self;

    /// Lets the server send a message that derives `Wire`, as [`ToClients`]. A client gets a [`FromServer`].
    fn add_server_message<M: Payload + Wire>(&mut self) -> &mut Self {
        self.add_server_message_with(MessageRule::<M>::new())
    }

    /// The same by a rule. A type that goes both ways has the settings of the rule that is registered first.
    fn add_server_message_with<M: Payload, W: Wire + 'static>(
        &mut self,
        rule: MessageRule<M, W>,
    ) -> &mut Self;

    /// Adds a stream. Reliable messages that [name it](MessageRule::configure) wait only for each other.
    fn add_message_stream(&mut self, stream: StreamConfig) -> &mut Self;
}

/// The wire type of each message, with whether it goes to the server.
#[derive(Resource, Default)]
struct Directions(HashSet<(TypeId, bool)>);

impl AppMessageExt for App {
    fn add_client_message_with<M: Payload, W: Wire + 'static>(
        &mut self,
        rule: MessageRule<M, W>,
    ) -> &mut Self {
        let rule = register(self, rule, true);
        let for_observer = Arc::clone(&rule);
        let collect = move |mut written: ResMut<Messages<ToServer<M>>>,
                            mut outbox: ResMut<ClientOutbox>| {
            written.drain().for_each(|ToServer(message)| outbox.push(Arc::clone(&rule), message));
        };
        self.add_message::<ToServer<M>>()
            .add_message::<FromClient<M>>()
            .add_systems(CollectClientMessages, collect)
            .edit_schedule(CollectClientMessages, |it| {
                _ = it.set_executor(SingleThreadedExecutor::new())
            })
            .add_observer(move |on: On<ToServer<M>>, mut outbox: ResMut<ClientOutbox>| {
                outbox.push(Arc::clone(&for_observer), on.0.clone());
            })
    }

    fn add_server_message_with<M: Payload, W: Wire + 'static>(
        &mut self,
        rule: MessageRule<M, W>,
    ) -> &mut Self {
        if rule.is_mapped() {
            let name = format!("entity of {}", ShortName::of::<M>());
            let config = rule.config.clone().name(name).direction(Direction::ToClients).optional();
            open_registry(self)
                .add(move |_, protocol| protocol.rpc_with::<Awaited<W>>(config.clone()));
        }
        let rule = register(self, rule, false);
        let for_observer = Arc::clone(&rule);
        let collect = move |mut written: ResMut<Messages<ToClients<M>>>,
                            mut outbox: ResMut<ServerOutbox>| {
            written.drain().for_each(|sent| outbox.push(Arc::clone(&rule), sent));
        };
        self.add_message::<ToClients<M>>()
            .add_message::<FromServer<M>>()
            .add_systems(FixedLast, collect.in_set(SendStep::CollectMessages))
            .add_observer(move |on: On<ToClients<M>>, mut outbox: ResMut<ServerOutbox>| {
                outbox.push(Arc::clone(&for_observer), on.event().clone());
            })
    }

    fn add_message_stream(&mut self, stream: StreamConfig) -> &mut Self {
        open_registry(self).add(move |_, protocol| protocol.stream(stream.clone()));
        self
    }
}

/// Adds a message to the protocol, unless it is there for the other direction.
fn register<M: Payload, W: Wire + 'static>(
    app: &mut App,
    rule: MessageRule<M, W>,
    goes_to_server: bool,
) -> Arc<MessageRule<M, W>> {
    rule.check();
    open_registry(app);
    let (rule, wire_type) = (Arc::new(rule), TypeId::of::<W>());
    let directions = &mut app.world_mut().get_resource_or_init::<Directions>().0;
    assert!(
        directions.insert((wire_type, goes_to_server)),
        "{} is a message already",
        ShortName::of::<M>()
    );
    if !directions.contains(&(wire_type, !goes_to_server)) {
        app.world_mut().get_resource_or_init::<Decoders>().add(Arc::clone(&rule));
        let config = rule.config.clone();
        open_registry(app).add(move |world, protocol| {
            let direction =
                match world.resource::<Directions>().0.contains(&(wire_type, !goes_to_server)) {
                    true => Direction::Both,
                    false if goes_to_server => Direction::ToServer,
                    false => Direction::ToClients,
                };
            protocol.rpc_with::<W>(config.clone().direction(direction))
        });
    }
    rule
}
