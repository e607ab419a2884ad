//! bevy_replicon's two ends, each an app with no plugins but those that it needs.

mod bodies;
mod gameplay;
mod parts;

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use bevy::{
    prelude::*,
    state::app::StatesPlugin,
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_replicon::{
    prelude::*,
    server::visibility::{
        client_visibility::ClientVisibility, filters_mask::FilterBit, registry::FilterRegistry,
    },
    shared::{replication::registry::ReplicationRegistry, server_entity_map::ServerEntityMap},
};

use crate::{
    ends::{self, ClientEnd, Contestant, Outbox, Packet, Replica, ServerEnd, Setup, WireId},
    gameplay::{Gear, Rpc},
};
pub use bodies::{FloatBodies, QuantisedBodies};
pub use parts::Parts;

const PACKET_SIZE: usize = 1200;

/// The components that stand for a state.
pub trait Model<S>: Send + Sync {
    fn register(&self, app: &mut App);

    fn insert(&self, state: &S, entity: &mut EntityWorldMut);

    /// Marks only the components that differ as changed.
    fn write(&self, state: &S, entity: &mut EntityWorldMut) -> Option<()>;

    fn read(&self, entity: EntityRef) -> Option<S>;
}

pub struct Replicon<S>(pub Arc<dyn Model<S>>);

impl<S> Replicon<S> {
    /// Only the main part of an app, since a whole one cannot move between threads.
    fn app(&self, setup: Setup) -> SubApp {
        let mut app = App::new();
        let replicon = RepliconPlugins.set(ServerPlugin::new(PostUpdate));
        let tick = Duration::from_secs_f64(1.0 / setup.tick_rate);
        app.add_plugins((TimePlugin, StatesPlugin, replicon))
            .insert_resource(TimeUpdateStrategy::ManualDuration(tick));
        self.0.register(&mut app);
        if setup.has_gameplay {
            gameplay::register(&mut app);
        }
        app.finish();
        std::mem::take(app.main_mut())
    }
}

impl<S: 'static> Contestant<S> for Replicon<S> {
    fn server(&self, setup: Setup) -> Result<Box<dyn ServerEnd<S>>> {
        let mut app = self.app(setup);
        let world = app.world_mut();
        world.resource_mut::<NextState<ServerState>>().set(ServerState::Running);
        let clients = (0..setup.clients)
            .map(|_| world.spawn(ConnectedClient { max_size: PACKET_SIZE }).id())
            .collect::<Vec<_>>();
        let numbers = clients.iter().copied().zip(0..).collect();
        let in_range = setup.cull_distance.map(|_| visibility_bit(world));
        let channels = channels(world.resource::<RepliconChannels>().server_channels());
        let model = self.0.clone();
        Ok(Box::new(RepliconServer {
            model,
            app,
            channels,
            clients,
            numbers,
            in_range,
            actors: Vec::new(),
        }))
    }

    fn client(&self, setup: Setup, number: usize) -> Result<Box<dyn ClientEnd<S>>> {
        let mut app = self.app(setup);
        app.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
        let channels = channels(app.world().resource::<RepliconChannels>().client_channels());
        Ok(Box::new(RepliconClient { model: self.0.clone(), app, channels, number }))
    }
}

fn channels(kinds: &[Channel]) -> Vec<ends::Channel> {
    let channel =
        |(number, &kind)| ends::Channel { number, is_reliable: kind != Channel::Unreliable };
    kinds.iter().enumerate().map(channel).collect()
}

/// The way that its docs give for visibility by distance.
fn visibility_bit(world: &mut World) -> FilterBit {
    world.resource_scope(|world, mut filters: Mut<FilterRegistry>| {
        world.resource_scope(|world, mut registry: Mut<ReplicationRegistry>| {
            filters.register_scope::<Entity>(world, &mut registry, ScopeLifetime::WhileVisible)
        })
    })
}

struct RepliconServer<S> {
    model: Arc<dyn Model<S>>,
    app: SubApp,
    channels: Vec<ends::Channel>,
    clients: Vec<Entity>,
    numbers: bevy::ecs::entity::EntityHashMap<usize>,
    in_range: Option<FilterBit>,
    actors: Vec<Entity>,
}

impl<S> ServerEnd<S> for RepliconServer<S> {
    fn spawn(&mut self, state: &S) -> Result<()> {
        let mut entity = self.app.world_mut().spawn(Replicated);
        self.model.insert(state, &mut entity);
        self.actors.push(entity.id());
        let actor = self.actors.len() - 1;
        (0..self.clients.len()).for_each(|client| self.set_relevant(client, actor, false));
        Ok(())
    }

    fn set(&mut self, actor: usize, state: &S) -> Result<()> {
        let mut entity = self.app.world_mut().entity_mut(self.actors[actor]);
        self.model.write(state, &mut entity).context("an entity lacks a component")
    }

    fn despawn(&mut self, actor: usize) -> Result<()> {
        Ok(self.app.world_mut().try_despawn(self.actors[actor])?)
    }

    fn set_gear(&mut self, player: usize, gear: &Gear) -> Result<()> {
        gameplay::set_gear(self.app.world_mut().entity_mut(self.actors[player]), gear);
        Ok(())
    }

    fn send(&mut self, _: usize, rpc: Rpc, clients: &[usize]) -> Result<()> {
        let world = self.app.world_mut();
        if clients.len() == self.clients.len() {
            return gameplay::send_to_clients(world, SendTargets::CLIENTS_ONLY, rpc);
        }
        clients.iter().try_for_each(|&client| {
            gameplay::send_to_clients(world, SendTargets::Single(self.clients[client].into()), rpc)
        })
    }

    fn poll_rpc(&mut self) -> Option<(usize, Rpc)> {
        let (client, rpc) = gameplay::poll_rpc(self.app.world_mut())?;
        Some((self.numbers[&client?], rpc))
    }

    fn set_relevant(&mut self, client: usize, actor: usize, is_relevant: bool) {
        let Some(bit) = self.in_range else { return };
        let visibility = self.app.world_mut().get_mut::<ClientVisibility>(self.clients[client]);
        visibility.expect("the client has joined").set(self.actors[actor], bit, is_relevant);
    }

    fn receive(&mut self, _: Duration, packet: &Packet) -> Result<()> {
        let Packet { client, channel, bytes } = packet;
        let mut messages = self.app.world_mut().resource_mut::<ServerMessages>();
        messages.insert_received(self.clients[*client], channel.number, bytes.clone());
        Ok(())
    }

    fn tick(&mut self, _: Duration, outbox: &mut Outbox) -> Result<()> {
        self.app.update();
        let mut messages = self.app.world_mut().resource_mut::<ServerMessages>();
        for (client, channel, bytes) in messages.drain_sent() {
            outbox.send(self.numbers[&client], self.channels[channel], &bytes);
        }
        Ok(())
    }

    fn has_joined(&self, client: usize) -> bool {
        self.app.world().entity(self.clients[client]).contains::<AuthorizedClient>()
    }

    fn wire_id(&self, _: usize, actor: usize) -> Option<WireId> {
        Some(WireId(self.actors[actor].to_bits()))
    }
}

struct RepliconClient<S> {
    model: Arc<dyn Model<S>>,
    app: SubApp,
    channels: Vec<ends::Channel>,
    number: usize,
}

impl<S> ClientEnd<S> for RepliconClient<S> {
    fn frame(&mut self, _: Duration, packets: &[Packet], outbox: &mut Outbox) -> Result<()> {
        let mut messages = self.app.world_mut().resource_mut::<ClientMessages>();
        for Packet { channel, bytes, .. } in packets {
            messages.insert_received(channel.number, bytes.clone());
        }
        self.app.update();
        for (channel, bytes) in self.app.world_mut().resource_mut::<ClientMessages>().drain_sent() {
            outbox.send(self.number, self.channels[channel], &bytes);
        }
        Ok(())
    }

    fn actors(&self) -> Result<HashMap<WireId, Replica<S>>> {
        let world = self.app.world();
        let copy = |(on_server, &here): (&Entity, &Entity)| {
            let entity = world.get_entity(here)?;
            let state = self.model.read(entity).context("a copy lacks a component")?;
            Ok((WireId(on_server.to_bits()), Replica { state, gear: gameplay::gear(entity) }))
        };
        world.resource::<ServerEntityMap>().to_client().iter().map(copy).collect()
    }

    fn send(&mut self, rpc: Rpc) -> Result<()> {
        gameplay::send_to_server(self.app.world_mut(), rpc)
    }

    fn poll_rpc(&mut self) -> Option<Rpc> {
        gameplay::poll_rpc(self.app.world_mut()).map(|(_, rpc)| rpc)
    }
}
