//! Levels that each version builds of its own types.

use tickwire_replication::{harness::*, *};

use crate::game::*;

const ID: LevelId = LevelId::new(1);

fn old_level(hp: u8) -> Level {
    let mut level = Level::new(&old::protocol(), ID);
    level.place(old::Boat { position: [1.1, 2.0], hp, fuel: 1, ..old::Boat::default() }).unwrap();
    level.place(old::Door { open: true }).unwrap();
    level
}

fn new_level() -> Level {
    let mut level = Level::new(&new::protocol(), ID);
    let position = [1.1f32.into(), 2.0];
    level.place(new::Ship { position, health: 40, shield: 3, ..new::Ship::default() }).unwrap();
    level.place(new::Door { wood: "elm".into(), open: true }).unwrap();
    level.place(new::Drone { charge: 1 }).unwrap();
    level
}

/// Whether the server finds the two levels equal. The client loads its own before it joins, or after.
fn load(levels: [Level; 2], protocols: [Protocol; 2], is_early: bool) -> (Harness, Peer, bool) {
    let mut harness = Harness::new(Server::new(&protocols[0]), 1);
    harness.server_mut().load_level(&levels[0]).unwrap();
    let mut client = Client::new(harness.now(), &protocols[1], ClientConfig::new()).unwrap();
    is_early.then(|| client.load_level(&levels[1]).unwrap());
    let peer = harness.join_client(client, ConnectionConfig::new(), bad_link()).unwrap();
    (!is_early).then(|| harness.client_mut(peer).load_level(&levels[1]).unwrap());
    harness.run(60);
    let verdict = server_events(&mut harness).into_iter().find_map(|event| match event {
        ServerEvent::LevelLoaded { .. } => Some(true),
        ServerEvent::LevelMismatch { .. } => Some(false),
        _ => None,
    });
    (harness, peer, verdict.unwrap())
}

#[test]
fn an_old_client_plays_a_level_that_has_gained_fields_and_optional_actors() {
    for is_early in [false, true] {
        let protocols = [new::protocol(), old::protocol()];
        let (mut harness, peer, is_equal) = load([new_level(), old_level(40)], protocols, is_early);
        let (boat, door) = (NetId::in_level(1, 0), NetId::in_level(1, 2));
        assert!(is_equal);
        assert_eq!(harness.client(peer).get::<old::Boat>(boat).unwrap().position, [1.125, 2.0]);
        harness.server_mut().get_mut::<new::Door>(door).unwrap().open = false;
        assert!(harness.settle(300));
        assert_eq!(harness.client(peer).get(door), Ok(old::Door { open: false }));
        let spawns = events(&mut harness, peer)
            .into_iter()
            .filter(|it| matches!(it, ClientEvent::Spawned { .. }));
        assert_eq!(spawns.count(), 3);
    }
}

#[test]
fn a_new_client_drops_the_static_actors_whose_types_the_old_server_lacks() {
    for is_early in [false, true] {
        let protocols = [old::protocol(), new::protocol()];
        let (mut harness, peer, is_equal) = load([old_level(40), new_level()], protocols, is_early);
        assert!(is_equal && harness.client(peer).ids().count() == 3);
        let left = events(&mut harness, peer)
            .into_iter()
            .filter(|it| matches!(it, ClientEvent::Left { .. }));
        assert_eq!(left.count(), if is_early { 2 } else { 0 });
    }
}

#[test]
fn a_level_still_differs_if_a_shared_field_does() {
    let protocols = [new::protocol(), old::protocol()];
    assert!(!load([new_level(), old_level(41)], protocols, true).2);
}
