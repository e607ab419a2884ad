//! naia's client.

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail};
use naia_client::{Client, ClientConfig, ErrorEvent, JitterBufferType, transport::Socket};
use naia_shared::Protocol;

use super::{
    Model, set_clock,
    socket::{ClientSocket, Queues},
    wire_id,
    world::{Entity, World},
};
use crate::ends::{ClientEnd, Outbox, Packet, WireId};

/// An acknowledgement reaches this many packets back. The server would take any before them for
/// lost, and send them again.
const ACKNOWLEDGED_AT_ONCE: usize = 32;

pub struct Guest<S> {
    model: Arc<dyn Model<S>>,
    client: Client<Entity>,
    world: World,
    socket: Queues,
}

impl<S> Guest<S> {
    pub fn new(model: Arc<dyn Model<S>>, protocol: Protocol, number: usize) -> Self {
        // The other clients also apply a packet as soon as it arrives.
        let config =
            ClientConfig { jitter_buffer: JitterBufferType::Bypass, ..ClientConfig::default() };
        let (mut client, socket) = (Client::new(config, protocol), Queues::default());
        let queues = socket.clone();
        client.connect(Box::new(ClientSocket { queues, number }) as Box<dyn Socket>);
        Self { model, client, world: World::default(), socket }
    }

    fn take_in(&mut self, now: Duration) -> Result<()> {
        let now = set_clock(now);
        self.client.receive_all_packets();
        // This is what reads the packets, so it goes before they are processed.
        self.client.take_tick_events(&now);
        self.client.process_all_packets(&mut self.world, &now);
        if let Some(error) = self.client.take_world_events().read::<ErrorEvent>().next() {
            bail!("a client failed: {error}");
        }
        Ok(())
    }
}

impl<S> ClientEnd<S> for Guest<S> {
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

    fn actors(&self) -> Result<HashMap<WireId, S>> {
        let copy = |(entity, component)| {
            let id = self.client.entity(&self.world, &entity).local_entity();
            id.map(wire_id).zip(self.model.read(component)).context("a copy is incomplete")
        };
        self.world.components().map(copy).collect()
    }
}
