//! tickwire's two ends.

mod bodies;
mod records;

use std::{collections::HashMap, time::Duration};

use anyhow::{Context, Result, bail};
use tickwire::{ConnectionId, ProtocolBuilder, ServerConfig, State, prelude::*};

use crate::ends::{Channel, ClientEnd, Contestant, Outbox, Packet, ServerEnd, Setup, WireId};
pub use bodies::Bodies;
pub use records::Records;

/// The replicated type that stands for a source's states.
pub trait Model: Clone + Send + Sync + 'static {
    type Source;
    type Replica: State;

    fn register(&self, protocol: ProtocolBuilder) -> ProtocolBuilder;

    fn create(&self, source: &Self::Source) -> Self::Replica;

    fn write(&self, source: &Self::Source, replica: &mut Self::Replica);

    fn read(&self, replica: &Self::Replica) -> Self::Source;
}

pub struct Tickwire<M> {
    pub model: M,
    pub connection: ConnectionConfig,
}

impl<M: Model> Tickwire<M> {
    fn protocol(&self, setup: Setup) -> Result<Protocol> {
        Ok(self.model.register(Protocol::builder().tick_rate(setup.tick_rate)).build()?)
    }
}

impl<M: Model> Contestant<M::Source> for Tickwire<M> {
    fn server(&self, setup: Setup) -> Result<Box<dyn ServerEnd<M::Source>>> {
        // The peers drop an actor as soon as it is out of range.
        let config = ServerConfig::new().linger(Duration::ZERO);
        let mut server = Server::with_config(&self.protocol(setup)?, config);
        let connections = (0..setup.clients)
            .map(|_| server.open(Time::ZERO, self.connection.clone().budget(setup.budget)))
            .collect::<Result<_, _>>()?;
        let (model, cull_distance) = (self.model.clone(), setup.cull_distance);
        Ok(Box::new(Host { model, server, connections, cull_distance, actors: Vec::new() }))
    }

    fn client(&self, setup: Setup, number: usize) -> Result<Box<dyn ClientEnd<M::Source>>> {
        let client = Client::new(Time::ZERO, &self.protocol(setup)?, ClientConfig::new())?;
        Ok(Box::new(Guest { model: self.model.clone(), client, number }))
    }
}

struct Host<M: Model> {
    model: M,
    server: Server,
    connections: Vec<ConnectionId>,
    cull_distance: Option<f32>,
    actors: Vec<Actor<M::Replica>>,
}

impl<M: Model> ServerEnd<M::Source> for Host<M> {
    fn spawn(&mut self, state: &M::Source) -> Result<()> {
        let actor = self.server.spawn_with(self.model.create(state), |config| {
            self.cull_distance.map(f64::from).into_iter().fold(config, ActorConfig::cull_distance)
        })?;
        if let Some(&connection) = self.cull_distance.and(self.connections.get(self.actors.len())) {
            let client = self.server.client_on(connection).context("a client has left")?;
            self.server.set_viewers(client, &[Viewer::following(actor)])?;
        }
        self.actors.push(actor);
        Ok(())
    }

    fn set(&mut self, actor: usize, state: &M::Source) -> Result<()> {
        self.model.write(state, self.server.get_mut(self.actors[actor])?);
        Ok(())
    }

    fn despawn(&mut self, actor: usize) -> Result<()> {
        Ok(self.server.despawn(self.actors[actor])?)
    }

    fn receive(&mut self, arrival: Duration, packet: &Packet) -> Result<()> {
        Ok(self.server.receive(arrival.into(), self.connections[packet.client], &packet.bytes)?)
    }

    fn tick(&mut self, now: Duration, outbox: &mut Outbox) -> Result<()> {
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::JoinRequested { client, .. } => _ = self.server.accept(client)?,
                ServerEvent::Disconnected { reason, .. } => bail!("a client has left: {reason}"),
                _ => {}
            }
        }
        self.server.tick(now.into()).unwrap();
        for (client, &connection) in self.connections.iter().enumerate() {
            while let Some(packet) = self.server.poll_packet_for(connection) {
                outbox.send(client, Channel::DATAGRAMS, packet);
            }
        }
        Ok(())
    }

    fn has_joined(&self, client: usize) -> bool {
        let client = self.server.client_on(self.connections[client]);
        client.is_some_and(|client| self.server.is_receiving(client))
    }

    fn wire_id(&self, _: usize, actor: usize) -> Option<WireId> {
        Some(wire_id(self.actors[actor].id()))
    }
}

struct Guest<M> {
    model: M,
    client: Client,
    number: usize,
}

impl<M: Model> ClientEnd<M::Source> for Guest<M> {
    fn frame(&mut self, now: Duration, packets: &[Packet], outbox: &mut Outbox) -> Result<()> {
        packets.iter().try_for_each(|packet| self.client.receive(now.into(), &packet.bytes))?;
        self.client.update(now.into());
        while self.client.poll_event().is_some() {}
        while let Some(packet) = self.client.poll_packet() {
            outbox.send(self.number, Channel::DATAGRAMS, packet);
        }
        Ok(())
    }

    fn actors(&self) -> Result<HashMap<WireId, M::Source>> {
        let copy = |actor: Actor<M::Replica>| {
            Ok((wire_id(actor.id()), self.model.read(&self.client.get(actor)?)))
        };
        self.client.actors().map(copy).collect()
    }
}

fn wire_id(id: NetId) -> WireId {
    WireId(id.serial().expect("no actor here belongs to a level"))
}
