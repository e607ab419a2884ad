//! tickwire's two ends.

mod bodies;
mod gameplay;
mod records;

use std::{
    collections::{HashMap, VecDeque},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use tickwire::{Budget, ConnectionId, ProtocolBuilder, ServerConfig, State, prelude::*};

use crate::{
    ends::{Channel, ClientEnd, Contestant, Outbox, Packet, Replica, ServerEnd, Setup, WireId},
    gameplay::{Gear, Rpc},
};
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
        let protocol = self.model.register(Protocol::builder().tick_rate(setup.tick_rate));
        Ok(if setup.has_gameplay { gameplay::register(protocol) } else { protocol }.build()?)
    }
}

impl<M: Model> Contestant<M::Source> for Tickwire<M> {
    fn server(&self, setup: Setup) -> Result<Box<dyn ServerEnd<M::Source>>> {
        // The peers drop an actor as soon as it is out of range.
        let config = ServerConfig::new().linger(Duration::ZERO);
        let mut server = Server::with_config(&self.protocol(setup)?, config);
        let budget = setup.budget.map_or(Budget::Unlimited, Budget::PerTick);
        let connections = (0..setup.clients)
            .map(|_| server.open(Time::ZERO, self.connection.clone().budget(budget)))
            .collect::<Result<_, _>>()?;
        let (numbers, actors, rpcs) = Default::default();
        let model = self.model.clone();
        Ok(Box::new(TickwireServer { model, server, setup, connections, numbers, actors, rpcs }))
    }

    fn client(&self, setup: Setup, number: usize) -> Result<Box<dyn ClientEnd<M::Source>>> {
        let client = Client::new(Time::ZERO, &self.protocol(setup)?, ClientConfig::new())?;
        Ok(Box::new(TickwireClient {
            model: self.model.clone(),
            client,
            number,
            rpcs: VecDeque::new(),
        }))
    }
}

struct TickwireServer<M: Model> {
    model: M,
    server: Server,
    setup: Setup,
    connections: Vec<ConnectionId>,
    numbers: HashMap<ClientId, usize>,
    actors: Vec<Actor<M::Replica>>,
    rpcs: VecDeque<(usize, Rpc)>,
}

impl<M: Model> ServerEnd<M::Source> for TickwireServer<M> {
    fn spawn(&mut self, state: &M::Source) -> Result<()> {
        let Setup { cull_distance, has_gameplay, .. } = self.setup;
        let actor = self.server.spawn_with(self.model.create(state), |config| {
            cull_distance.map(f64::from).into_iter().fold(config, ActorConfig::cull_distance)
        })?;
        if let Some(&connection) = cull_distance.and(self.connections.get(self.actors.len())) {
            let client = self.server.client_on(connection).context("a client has left")?;
            self.server.set_viewers(client, &[Viewer::following(actor)])?;
            if has_gameplay {
                self.server.configure(actor, |config| config.owner(client))?;
            }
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

    fn set_gear(&mut self, player: usize, gear: &Gear) -> Result<()> {
        Ok(gameplay::set_gear(&mut self.server, self.actors[player].id(), gear)?)
    }

    fn send(&mut self, player: usize, rpc: Rpc, _: &[usize]) -> Result<()> {
        gameplay::send_to_clients(&mut self.server, self.actors[player].id(), rpc)
    }

    fn poll_rpc(&mut self) -> Option<(usize, Rpc)> {
        self.rpcs.pop_front()
    }

    fn finds_relevancy(&self) -> bool {
        true
    }

    fn receive(&mut self, arrival: Duration, packet: &Packet) -> Result<()> {
        Ok(self.server.receive(arrival.into(), self.connections[packet.client], &packet.bytes)?)
    }

    fn tick(&mut self, now: Duration, outbox: &mut Outbox) -> Result<()> {
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::JoinRequested { client, .. } => {
                    self.server.accept(client)?;
                    let is_its = |&it: &ConnectionId| self.server.client_on(it) == Some(client);
                    let number = self.connections.iter().position(is_its);
                    self.numbers.insert(client, number.context("a client has no connection")?);
                }
                ServerEvent::Rpc { client: Some(client), rpc, .. } => {
                    self.rpcs.push_back((self.numbers[&client], gameplay::read(&rpc)?));
                }
                ServerEvent::Disconnected { reason, .. } => bail!("a client has left: {reason}"),
                _ => {}
            }
        }
        self.server.tick(now.into())?;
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

struct TickwireClient<M> {
    model: M,
    client: Client,
    number: usize,
    rpcs: VecDeque<Rpc>,
}

impl<M: Model> ClientEnd<M::Source> for TickwireClient<M> {
    fn frame(&mut self, now: Duration, packets: &[Packet], outbox: &mut Outbox) -> Result<()> {
        packets.iter().try_for_each(|packet| self.client.receive(now.into(), &packet.bytes))?;
        self.client.update(now.into());
        while let Some(event) = self.client.poll_event() {
            if let ClientEvent::Rpc { rpc, .. } = event {
                self.rpcs.push_back(gameplay::read(&rpc)?);
            }
        }
        while let Some(packet) = self.client.poll_packet() {
            outbox.send(self.number, Channel::DATAGRAMS, packet);
        }
        Ok(())
    }

    fn actors(&self) -> Result<HashMap<WireId, Replica<M::Source>>> {
        let copy = |actor: Actor<M::Replica>| {
            let state = self.model.read(&self.client.get(actor)?);
            Ok((
                wire_id(actor.id()),
                Replica { state, gear: gameplay::gear(&self.client, actor.id()) },
            ))
        };
        self.client.actors().map(copy).collect()
    }

    fn send(&mut self, rpc: Rpc) -> Result<()> {
        gameplay::send_to_server(&mut self.client, rpc)
    }

    fn poll_rpc(&mut self) -> Option<Rpc> {
        self.rpcs.pop_front()
    }
}

fn wire_id(id: NetId) -> WireId {
    WireId(id.serial().expect("no actor here belongs to a level"))
}
