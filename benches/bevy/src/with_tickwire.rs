//! The game with bevy_tickwire.

use std::sync::{Arc, Mutex};

use bevy::prelude::*;
use bevy_tickwire::{
    prelude::*,
    tickwire::{self, Budget, Client, ConnectionConfig, ConnectionId, Server, Transport},
};

use crate::{
    game::{self, Health, Serial},
    library::{End, Library, Packet},
};

pub const LIBRARY: Library = Library {
    name: "bevy_tickwire",
    needs_real_time: false,
    server: |app, clients, world| {
        let queues = set_up(app, clients);
        Serve::new().transport(queues.clone()).apply(app.world_mut()).unwrap();
        game::spawn(app.world_mut(), world, || Replicated);
        Box::new(queues)
    },
    client: |app, number| {
        let queues = set_up(app, number);
        Connect::over(queues.clone()).apply(app.world_mut()).unwrap();
        Box::new(queues)
    },
};

fn set_up(app: &mut App, number: usize) -> Queues {
    app.add_plugins(TickwirePlugin::default()).replicate::<Serial>().replicate::<Health>().finish();
    Queues { packets: default(), number, connections: Vec::new() }
}

/// A transport through which the benchmark carries the packets, as it does the peers'.
#[derive(Clone)]
struct Queues {
    /// Those that have arrived, and those to send.
    packets: Arc<Mutex<(Vec<Packet>, Vec<Packet>)>>,
    /// A client's own number, or how many clients a server has.
    number: usize,
    connections: Vec<ConnectionId>,
}

impl End for Queues {
    fn receive(&mut self, _: &mut World, packet: Packet) {
        self.packets.lock().unwrap().0.push(packet);
    }

    fn sent(&mut self, _: &mut World) -> Vec<Packet> {
        std::mem::take(&mut self.packets.lock().unwrap().1)
    }
}

impl Transport<Server> for Queues {
    fn receive(&mut self, now: tickwire::Time, server: &mut Server) {
        // The peers have no budget either.
        self.connections.resize_with(self.number, || {
            server.open(now, ConnectionConfig::new().budget(Budget::Unlimited)).unwrap()
        });
        for packet in self.packets.lock().unwrap().0.drain(..) {
            server.receive(now, self.connections[packet.client], &packet.bytes).unwrap();
        }
    }

    fn send(&mut self, _: tickwire::Time, server: &mut Server) {
        let sent = &mut self.packets.lock().unwrap().1;
        for (client, &connection) in self.connections.iter().enumerate() {
            while let Some(bytes) = server.poll_packet_for(connection) {
                sent.push(Packet::datagram(client, bytes));
            }
        }
    }

    fn shut_down(&mut self) {}

    fn is_closed(&self) -> bool {
        false
    }
}

impl Transport<Client> for Queues {
    fn receive(&mut self, now: tickwire::Time, client: &mut Client) {
        self.packets
            .lock()
            .unwrap()
            .0
            .drain(..)
            .for_each(|packet| client.receive(now, &packet.bytes).unwrap());
    }

    fn send(&mut self, _: tickwire::Time, client: &mut Client) {
        while let Some(bytes) = client.poll_packet() {
            self.packets.lock().unwrap().1.push(Packet::datagram(self.number, bytes));
        }
    }

    fn shut_down(&mut self) {}

    fn is_closed(&self) -> bool {
        false
    }
}
