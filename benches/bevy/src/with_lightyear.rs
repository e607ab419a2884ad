//! The game with lightyear, on its raw connection, which adds no encryption and no handshake.

use std::{net::SocketAddr, time::Duration};

use bevy::prelude::*;
use lightyear::prelude::{client::*, server::*, *};

use crate::{
    game::{self, Health, Serial, TICK_RATE},
    library::{End, Library, Packet},
};

pub const LIBRARY: Library = Library {
    name: "lightyear",
    needs_real_time: true,
    server: |app, clients, entities| {
        let world = set_up(app.add_plugins(ServerPlugins { tick_duration: tick_duration() }));
        let server = world.spawn(RawServer).insert(Linked).id();
        let mut link = |client| {
            let link =
                (LinkOf { server }, Link::default(), PeerAddr(address(client)), ReplicationSender);
            (client, world.spawn(link).insert(Linked).id())
        };
        let links = Links((0..clients).map(&mut link).collect());
        game::spawn(world, entities, || Replicate::to_clients(NetworkTarget::All));
        Box::new(links)
    },
    client: |app, number| {
        let world = set_up(app.add_plugins(ClientPlugins { tick_duration: tick_duration() }));
        let link = world
            .spawn((RawClient, LocalAddr(address(number)), ReplicationReceiver))
            .insert(Linked)
            .id();
        Box::new(Links(vec![(number, link)]))
    },
};

fn tick_duration() -> Duration {
    Duration::from_secs_f64(TICK_RATE.recip())
}

/// lightyear names a client by its address. No socket is opened.
fn address(client: usize) -> SocketAddr {
    ([127, 0, 0, 1], 1 + client as u16).into()
}

fn set_up(app: &mut App) -> &mut World {
    app.component::<Transform>().replicate();
    app.component::<Serial>().replicate();
    app.component::<Health>().replicate();
    app.finish();
    app.cleanup();
    app.world_mut()
}

/// An app's links, each with its client's number.
struct Links(Vec<(usize, Entity)>);

impl End for Links {
    fn receive(&mut self, world: &mut World, packet: Packet) {
        let &(_, link) = self.0.iter().find(|(client, _)| *client == packet.client).unwrap();
        world.get_mut::<Link>(link).unwrap().recv.push_raw(packet.bytes[..].into());
    }

    fn sent(&mut self, world: &mut World) -> Vec<Packet> {
        let mut packets = Vec::new();
        for &(client, link) in &self.0 {
            packets.extend(
                world
                    .get_mut::<Link>(link)
                    .unwrap()
                    .send
                    .drain()
                    .map(|bytes| Packet::datagram(client, &bytes)),
            );
        }
        packets
    }
}
