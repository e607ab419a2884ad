//! The game with bevy_replicon.

use bevy::prelude::*;
use bevy_replicon::prelude::*;

use crate::{
    game::{self, Health, Serial},
    library::{End, Library, Packet},
};

pub const LIBRARY: Library = Library {
    name: "bevy_replicon",
    needs_real_time: false,
    server: |app, clients, world| {
        set_up(app).resource_mut::<NextState<ServerState>>().set(ServerState::Running);
        game::spawn(app.world_mut(), world, || Replicated);
        Box::new(ServerEnd(
            (0..clients)
                .map(|_| app.world_mut().spawn(ConnectedClient { max_size: 1200 }).id())
                .collect(),
        ))
    },
    client: |app, number| {
        set_up(app).resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
        Box::new(ClientEnd(number))
    },
};

fn set_up(app: &mut App) -> &mut World {
    app.add_plugins(RepliconPlugins)
        .replicate::<Transform>()
        .replicate::<Serial>()
        .replicate::<Health>()
        .finish();
    app.world_mut()
}

/// It has the clients' entities.
struct ServerEnd(Vec<Entity>);

impl End for ServerEnd {
    fn receive(&mut self, world: &mut World, packet: Packet) {
        world.resource_mut::<ServerMessages>().insert_received(
            self.0[packet.client],
            packet.channel,
            packet.bytes,
        );
    }

    fn sent(&mut self, world: &mut World) -> Vec<Packet> {
        let channels = world.resource::<RepliconChannels>().server_channels().to_vec();
        let mut messages = world.resource_mut::<ServerMessages>();
        let packets = messages.drain_sent().map(|(client, channel, bytes)| Packet {
            client: self.0.iter().position(|&other| other == client).unwrap(),
            channel,
            is_reliable: channels[channel] != Channel::Unreliable,
            bytes: bytes.into(),
        });
        packets.collect()
    }
}

/// It has the client's number.
struct ClientEnd(usize);

impl End for ClientEnd {
    fn receive(&mut self, world: &mut World, packet: Packet) {
        world.resource_mut::<ClientMessages>().insert_received(packet.channel, packet.bytes);
    }

    fn sent(&mut self, world: &mut World) -> Vec<Packet> {
        let channels = world.resource::<RepliconChannels>().client_channels().to_vec();
        let mut messages = world.resource_mut::<ClientMessages>();
        let packets = messages.drain_sent().map(|(channel, bytes)| Packet {
            client: self.0,
            channel,
            is_reliable: channels[channel] != Channel::Unreliable,
            bytes: bytes.into(),
        });
        packets.collect()
    }
}
