//! naia's client.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use naia_client::{Client, ClientConfig, ErrorEvent, JitterBufferType, transport::Socket};
use naia_shared::Protocol;

use super::{
    clock::set_clock,
    gameplay,
    model::{Model, wire_id},
    socket::{ClientSocket, Queues},
    world::{Entity, World},
};
use crate::{
    ends::{ClientEnd, Outbox, Packet, Replica, WireId},
    gameplay::Rpc,
};

/// An acknowledgement reaches this many packets back. The server would take any before them for
/// lost, and send them again.
const ACKNOWLEDGED_AT_ONCE: usize = 32;

pub struct NaiaClient<S> {
    model: Arc<dyn Model<S>>,
    client: Client<Entity>,
    world: World,
    socket: Queues,
    rpcs: VecDeque<Rpc>,
}

impl<S> NaiaClient<S> {
    pub fn new(model: Arc<dyn Model<S>>, protocol: Protocol, number: usize) -> Self {
        // The other clients also apply a packet as soon as it arrives.
        let config =
            ClientConfig { jitter_buffer: JitterBufferType::Bypass, ..ClientConfig::default() };
        let (mut client, socket) = (Client::new(config, protocol), Queues::default());
        let queues = socket.clone();
        client.connect(Box::new(ClientSocket { queues, number }) as Box<dyn Socket>);
        Self { model, client, world: World::default(), socket, rpcs: VecDeque::new() }
    }

    fn take_in(&mut self, now: Duration) -> Result<()> {
        let now = set_clock(now);
        self.client.receive_all_packets();
        // This is what reads the packets, so it goes before they are processed.
        self.client.take_tick_events(&now);
        self.client.process_all_packets(&mut self.world, &now);
        let mut events = self.client.take_world_events();
        if let Some(error) = events.read::<ErrorEvent>().next() {
            bail!("a client failed: {error}");
        }
        gameplay::read_from_server(&mut events, &mut self.rpcs);
        Ok(())
    }
}

impl<S> ClientEnd<S> for NaiaClient<S> {
    fn frame(&mut self, now: Duration, packets: &[Packet], outbox: &mut Outbox) -> Result<()> {
        for batch in packets.chunks(ACKNOWLEDGED_AT_ONCE) {
            batch.iter().for_each(|packet| self.socket.deliver(packet));
            self.take_in(now)?;
        }
        // A batch is acknowledged only when the socket is next read.
        self.take_in(now)?;
        self.client.send_all_packets(&self.world);
        self.socket.flush(outbox);
        Ok(())
    }

    fn actors(&self) -> Result<HashMap<WireId, Replica<S>>> {
        let copy = |(entity, component)| {
            let id = self.client.entity(&self.world, &entity).local_entity();
            let gear = gameplay::gear(&self.world, entity);
            let copy = self.model.read(component).map(|state| Replica { state, gear });
            id.map(wire_id).zip(copy).context("a copy is incomplete")
        };
        self.world.states().map(copy).collect()
    }

    fn send(&mut self, rpc: Rpc) -> Result<()> {
        gameplay::send_to_server(&mut self.client, rpc)
    }

    fn poll_rpc(&mut self) -> Option<Rpc> {
        self.rpcs.pop_front()
    }
}
