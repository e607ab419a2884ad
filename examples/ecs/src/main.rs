//! A game whose state lives in bevy_ecs. An entity is an actor, and each of its replicated
//! components is a subobject.
//!
//! Both worlds run in this process, and `main` carries their packets.

mod client;
mod game;
mod server;

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use tickwire::prelude::*;

use client::NetClient;
use game::{ActorId, Health, Position, Shield, Unit};
use server::NetServer;

const TICKS: u64 = 120;

fn main() -> Result {
    let protocol = Protocol::builder()
        .actor::<Unit>()
        .actor::<Position>()
        .actor::<Health>()
        .actor::<Shield>()
        .build()?;

    let mut server = Server::new(&protocol);
    let connection = server.open(Time::ZERO, ConnectionConfig::new())?;
    let mut server_world = World::new();
    server_world.insert_resource(NetServer(server));
    let mut server_schedule = Schedule::default();
    server_schedule.add_systems(
        (
            server::accept_clients,
            (game::recruit, game::walk, game::fight).chain(),
            server::sync_entities,
            server::sync_component::<Position>,
            server::sync_component::<Health>,
            server::sync_component::<Shield>,
        )
            .chain(),
    );

    let mut client_world = World::new();
    client_world.insert_resource(NetClient::new(&protocol)?);
    let mut client_schedule = Schedule::default();
    client_schedule.add_systems(
        (
            client::take_events,
            client::mirror_entities,
            client::mirror_component::<Position>,
            client::mirror_component::<Health>,
            client::mirror_component::<Shield>,
        )
            .chain(),
    );

    for tick in 0..TICKS {
        let now = Time::from(protocol.duration_of(tick));
        server_schedule.run(&mut server_world);
        server_world.clear_trackers();

        let server = &mut server_world.resource_mut::<NetServer>().into_inner().0;
        let client = &mut client_world.resource_mut::<NetClient>().into_inner().client;
        server.tick(now)?;
        while let Some(packet) = server.poll_packet_for(connection) {
            client.receive(now, packet)?;
        }
        client.update(now);
        while let Some(packet) = client.poll_packet() {
            server.receive(now, connection, packet)?;
        }
        let is_caught_up = client.complete_tick() == Some(Tick::new(tick));

        client_schedule.run(&mut client_world);
        client_world.clear_trackers();

        // This link has no delay and no loss, so the worlds agree from the end of the handshake on.
        if is_caught_up || tick == TICKS - 1 {
            assert_eq!(units(&mut client_world), units(&mut server_world), "at tick {tick}");
        }
    }

    let units = units(&mut client_world);
    let shielded = units.values().filter(|(.., shield)| shield.is_some()).count();
    assert!(0 < shielded && shielded < units.len());
    println!("both worlds have the same {} units, {shielded} of them shielded", units.len());
    Ok(())
}

type Components = (Option<Position>, Option<Health>, Option<Shield>);

fn units(world: &mut World) -> BTreeMap<NetId, Components> {
    world
        .query::<(&ActorId, Option<&Position>, Option<&Health>, Option<&Shield>)>()
        .iter(world)
        .map(|(id, position, health, shield)| {
            (id.0, (position.cloned(), health.cloned(), shield.cloned()))
        })
        .collect()
}
