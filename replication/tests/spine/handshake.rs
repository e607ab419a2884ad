//! How connections begin and end.

use tickwire_replication::{
    DisconnectReason::*,
    harness::{Harness, Peer},
    *,
};

use crate::{game::*, pair::Pair};

/// A client that has asked to join a world with one ship.
fn joining_client(seed: u64) -> (Harness, Peer, ClientId) {
    let mut harness = Harness::new(Server::new(&protocol()), seed);
    harness.server_mut().spawn(Ship::default()).unwrap();
    let client = Client::new(harness.now(), &protocol(), ClientConfig::new().login("ada")).unwrap();
    let peer = harness.connect(client, ConnectionConfig::new(), bad_link()).unwrap();
    harness.run(100);
    match &server_events(harness.server_mut())[..] {
        [ServerEvent::JoinRequested { client, login, mismatch: None, .. }] if login == b"ada" => {
            (harness, peer, *client)
        }
        other => panic!("{other:?}"),
    }
}

/// Runs until both ends must have let go, and checks that each told its game why, once.
#[track_caller]
fn assert_ends(
    harness: &mut Harness,
    peer: Peer,
    ticks: u64,
    on_server: DisconnectReason,
    on_client: DisconnectReason,
) {
    harness.run(ticks);
    let heard = server_events(harness.server_mut());
    assert!(
        matches!(&heard[..], [ServerEvent::Disconnected { reason, .. }] if *reason == on_server),
        "{heard:?}"
    );
    let heard = events(harness.client_mut(peer));
    assert!(
        matches!(&heard[..], [ClientEvent::Disconnected { reason, .. }] if *reason == on_client),
        "{heard:?}"
    );
    assert!(
        harness.client(peer).is_closed() && !harness.server().is_open(harness.connection(peer))
    );
}

#[test]
fn no_state_flows_until_the_game_accepts_however_long_it_thinks() {
    for seed in 0..20 {
        let (mut harness, peer, id) = joining_client(seed);
        harness.run(3000);
        assert_eq!(harness.server().clients().count(), 0);
        assert_eq!(
            (events(harness.client_mut(peer)), traffic(&harness, peer).updates),
            (vec![], 0)
        );

        harness.server_mut().accept(id).unwrap();
        settle(&mut harness, peer);
        assert!(matches!(
            events(harness.client_mut(peer))[..],
            [ClientEvent::Connected { client, .. }, ClientEvent::Spawned { .. }] if client == id
        ));
    }
}

#[test]
fn a_refusal_carries_its_reason() {
    for seed in 0..20 {
        let (mut harness, peer, id) = joining_client(seed);
        harness.server_mut().refuse(id, "full").unwrap();
        assert_ends(&mut harness, peer, 150, Refused("full".into()), Refused("full".into()));
    }
}

#[test]
fn a_kick_carries_its_reason() {
    for seed in 0..20 {
        let (mut harness, peer) = joined(seed, ConnectionConfig::new(), bad_link());
        let id = harness.client_id(peer).unwrap();
        harness.server_mut().kick(id, "rude").unwrap();
        assert_ends(&mut harness, peer, 150, Kicked("rude".into()), Kicked("rude".into()));
    }
}

#[test]
fn a_client_that_leaves_need_not_be_waited_for() {
    for seed in 0..20 {
        let (mut harness, peer) = joined(seed, ConnectionConfig::new(), bad_link());
        harness.client_mut(peer).disconnect();
        assert_ends(&mut harness, peer, 150, Left, Left);
    }
}

#[test]
fn goodbyes_that_cross_end_the_connection_once() {
    let (mut harness, peer) = joined(1, ConnectionConfig::new(), clean_link());
    let id = harness.client_id(peer).unwrap();
    harness.client_mut(peer).disconnect();
    harness.server_mut().kick(id, "rude").unwrap();
    assert_ends(&mut harness, peer, 90, Kicked("rude".into()), Left);
}

#[test]
fn both_ends_time_out_when_the_link_dies() {
    let (mut harness, peer) = joined(1, ConnectionConfig::new(), clean_link());
    harness.set_conditions(peer, clean_link().loss(1.0), clean_link().loss(1.0));
    harness.run(280);
    assert!(harness.client_id(peer).is_some() && harness.client(peer).id().is_some());
    assert_ends(&mut harness, peer, 40, TimedOut, TimedOut);
}

#[test]
fn a_peer_that_never_speaks_is_sent_nothing_and_forgotten() {
    let mut pair = Pair::unconnected(&protocol(), ConnectionConfig::new());
    assert!((0..310).all(|_| pair.send().is_empty()));
    assert!(!pair.server.is_open(pair.connection));
    assert_eq!(pair.server.poll_event(), None);
}

#[test]
fn a_lost_transport_ends_the_connection_at_once() {
    let mut pair = Pair::joined();
    pair.server.close(pair.connection);
    assert!(matches!(
        server_events(&mut pair.server)[..],
        [ServerEvent::Disconnected { reason: TransportClosed, .. }]
    ));
    let refusal = pair.server.receive(pair.now, pair.connection, &[1]);
    assert_eq!(refusal, Err(PacketError::UnknownConnection(pair.connection)));
}

#[test]
fn ends_of_different_versions_learn_of_it() {
    let mut pair = Pair::unconnected(&protocol(), ConnectionConfig::new());
    let mut hello = pair.update_client();
    let version = hello[0][1];
    hello[0][1] += 1;
    pair.deliver_to_server(&hello);
    assert_eq!(pair.send(), [[0, version]]);
    assert_eq!((pair.send().len(), pair.server.poll_event()), (0, None));

    pair.deliver(&vec![vec![0, version + 1]]);
    assert!(matches!(
        events(&mut pair.client)[..],
        [ClientEvent::Disconnected { reason: VersionMismatch { server, client, .. }, .. }]
            if (server, client) == (version + 1, version)
    ));
}

#[test]
fn a_reliable_connection_repeats_nothing() {
    let [unreliable, reliable] = [false, true].map(|reliable| {
        let config = ConnectionConfig::new().reliable(reliable);
        let mut harness = Harness::new(Server::new(&protocol()), 1);
        let client = ClientConfig::new().connection(config.clone());
        let peer = harness.join_with(client, config, clean_link().round_trip(ms(400))).unwrap();
        let mut fleet = Fleet::launch(harness.server_mut(), 3);
        for _ in 0..20 {
            fleet.run(&mut harness, 1);
            harness.run(30);
            fleet.assert_shown(harness.server(), harness.client(peer));
        }
        fleet.assert_converges(&mut harness, peer);
        traffic(&harness, peer).packets + harness.client(peer).traffic().packets
    });
    assert!(reliable * 2 < unreliable, "{reliable} and {unreliable} packets");
}

#[test]
fn a_reliable_connection_recovers_from_a_packet_that_was_refused() {
    let mut pair = Pair::joined_with(&protocol(), ConnectionConfig::new().reliable(true));
    let ship = pair.server.spawn(Ship::default()).unwrap();
    pair.send();
    pair.run(20);
    assert!(pair.client.contains(ship));
}

#[test]
fn one_round_of_polling_takes_the_packets_of_every_connection() {
    let mut pair = Pair::unconnected(&protocol(), ConnectionConfig::new());
    let hello = pair.update_client();
    let second = pair.server.open(pair.now, ConnectionConfig::new()).unwrap();
    for connection in [pair.connection, second] {
        hello.iter().for_each(|packet| pair.server.receive(pair.now, connection, packet).unwrap());
    }
    pair.server.tick(pair.now).unwrap();
    let polled: Vec<_> = std::iter::from_fn(|| Some(pair.server.poll_packet()?.0)).collect();
    assert_eq!(polled, [pair.connection, second]);
}

#[test]
fn a_client_that_leaves_sends_its_last_state_again_if_that_is_lost() {
    let mut pair = Pair::joined();
    let owner = pair.client_id();
    let ship = pair.server.spawn_with(Ship::default(), |ship| ship.owner(owner)).unwrap();
    pair.server.set_authority(ship, Authority::TrustedOwner).unwrap();
    pair.run(30);

    pair.client.set(ship, &Ship::scoring(7)).unwrap();
    pair.client.disconnect();
    pair.tick_unacknowledged();
    pair.run(30);
    assert_eq!((pair.server.get(ship).unwrap().score, pair.server.clients().count()), (7, 0));
}
