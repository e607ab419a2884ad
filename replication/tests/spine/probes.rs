//! What an end sends when it has nothing to say, or may say no more.

use std::time::Duration;

use tickwire_replication::*;

use crate::{game::*, pair::Pair};

#[test]
fn acknowledgements_die_down_to_keep_alives_that_are_not_numbered() {
    let (mut harness, peer) = joined(1, ConnectionConfig::new(), clean_link());
    Fleet::launch(harness.server_mut(), 3).run(&mut harness, 10);
    harness.run(60);
    let counts =
        |harness: &harness::Harness| [traffic(harness, peer), harness.client(peer).traffic()];
    let before = counts(&harness);
    harness.run(30 * 60);
    for (before, after) in before.into_iter().zip(counts(&harness)) {
        assert!((30..=62).contains(&(after.packets - before.packets)), "{before:?} {after:?}");
        assert_eq!((after.packets_received, after.packets_lost), (before.packets_received, 0));
    }
}

#[test]
fn a_probe_reveals_that_the_last_packet_was_lost() {
    let mut pair = Pair::joined();
    pair.server.spawn(Chart::random(1)).unwrap();
    pair.send();
    let (probes, _) = pair.tick();
    assert!(matches!(&probes[..], [probe] if probe.len() < 8), "{probes:?}");
    pair.run(8);
    assert_eq!((pair.traffic().packets_lost, pair.client.ids().count()), (1, 1));
}

#[test]
fn acks_are_repeated_until_the_server_says_that_it_has_read_them() {
    let mut pair = Pair::joined();
    pair.server.spawn(Marker {}).unwrap();
    pair.tick();
    let mut repeats = 0;
    for _ in 0..10 {
        pair.send();
        let up = pair.update_client();
        pair.deliver_to_server(&up);
        repeats += up.len();
    }
    assert!(repeats >= 4, "{repeats}");
    pair.run(5);
    assert!((0..15).map(|_| pair.tick().1.len()).sum::<usize>() <= 1);
}

#[test]
fn a_full_window_stops_state_and_probes_drain_it() {
    let patient = ConnectionConfig::new().timeout(Duration::from_secs(600));
    let mut pair = Pair::joined_with(&protocol(), patient);
    let mut fleet = Fleet::launch(&mut pair.server, 10);
    let mut step_and_lose = |pair: &mut Pair| {
        fleet.step(&mut pair.server);
        pair.send()
    };
    (0..1500).for_each(|_| drop(step_and_lose(&mut pair)));
    let updates = pair.traffic().updates;
    for _ in 0..100 {
        assert!(matches!(&step_and_lose(&mut pair)[..], [probe] if probe.len() <= 12));
    }
    assert_eq!(pair.traffic().updates, updates);

    pair.run(30);
    fleet.assert_shown(&pair.server, &pair.client);
}

#[test]
fn a_client_that_talks_but_never_acknowledges_times_out() {
    let mut harness = harness::Harness::new(Server::new(&protocol()), 1);
    let patient = ClientConfig::new().connection(ConnectionConfig::new().timeout(ms(600_000)));
    let peer = harness.join_with(patient, ConnectionConfig::new(), clean_link()).unwrap();
    harness.run(30);
    harness.set_conditions(peer, clean_link().loss(1.0), clean_link());
    let spoken = harness.client(peer).traffic().packets;

    let mut fleet = Fleet::launch(harness.server_mut(), 1);
    fleet.run(&mut harness, 295);
    assert!(harness.client_id(peer).is_some());
    fleet.run(&mut harness, 10);
    assert!(harness.client(peer).traffic().packets >= spoken + 9);
    assert!(matches!(
        server_events(harness.server_mut()).last(),
        Some(ServerEvent::Disconnected { reason: DisconnectReason::TimedOut, .. })
    ));
}

#[test]
fn an_idle_connection_outlasts_bursts_of_loss() {
    let (mut harness, peer) =
        joined(1, ConnectionConfig::new(), clean_link().loss(0.3).bursts(4.0));
    harness.run(30 * 3600);
    settle(&mut harness, peer);
}

#[test]
fn an_idle_connection_lasts_when_one_end_is_far_less_patient() {
    let (mut harness, peer) = joined(1, ConnectionConfig::new().timeout(ms(600)), clean_link());
    harness.run(30 * 60);
    settle(&mut harness, peer);
}

#[test]
fn packets_that_nobody_takes_do_not_pile_up() {
    let mut pair = Pair::joined_with(&protocol(), ConnectionConfig::new().timeout(Duration::MAX));
    pair.server.spawn(Ship::default()).unwrap();
    (1..5000).for_each(|second| _ = pair.server.tick(Duration::from_secs(second).into()));
    let waiting = std::iter::from_fn(|| pair.server.poll_packet().map(drop)).count();
    assert!((1..=512).contains(&waiting), "{waiting} packets");
}

#[test]
fn a_server_with_nothing_else_to_say_acknowledges_a_clients_state_at_once() {
    for is_busy in [false, true] {
        let mut pair = Pair::joined();
        let owner = pair.client_id();
        let ship = pair.server.spawn_with(Ship::default(), |ship| ship.owner(owner)).unwrap();
        pair.server.set_authority(ship, Authority::TrustedOwner).unwrap();
        let mut fleet = Fleet::launch(&mut pair.server, is_busy.into());
        pair.run(30);

        fleet.step(&mut pair.server);
        pair.client.set(ship, &Ship::scoring(1)).unwrap();
        pair.tick();
        assert_eq!(pair.server.poll_packet().is_some(), !is_busy);
    }
}
