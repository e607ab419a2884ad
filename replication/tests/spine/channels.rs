//! Actors that come and go.

use tickwire_replication::{harness::Harness, *};

use crate::{game::*, pair::Pair};

#[test]
fn a_late_joiner_gets_actors_without_fields_and_with_default_values() {
    let mut harness = Harness::new(Server::new(&protocol()), 1);
    let marker = harness.server_mut().spawn(Marker {}).unwrap();
    let ship = harness.server_mut().spawn(Ship::default()).unwrap();
    harness.run(100);
    let peer = harness.join(bad_link()).unwrap();
    settle(&mut harness, peer);
    assert_eq!(harness.client(peer).get(marker), Ok(Marker {}));
    assert_eq!(harness.client(peer).get(ship), Ok(Ship::default()));
}

#[test]
fn short_lives_under_a_tight_budget_are_told_whole_or_not_at_all() {
    for seed in 0..5 {
        let (mut harness, peer) = joined(seed, ConnectionConfig::new().budget(16), bad_link());
        let mut fleet = Fleet::launch(harness.server_mut(), 3);
        let mut visitors = Vec::new();
        for life in 0..200 {
            let visitor = harness.server_mut().spawn(Ship::scoring(1000 + life)).unwrap();
            fleet.run(&mut harness, u64::from(life % 7));
            harness.server_mut().despawn(visitor).unwrap();
            visitors.push(visitor);
        }
        let mut heard = events(harness.client_mut(peer));
        assert!(fleet.ships.iter().all(|&ship| event_log(&heard, ship).len() > 10), "seed {seed}");

        fleet.assert_converges(&mut harness, peer);
        heard.extend(events(harness.client_mut(peer)));
        let stories: Vec<_> = visitors.iter().map(|&visitor| event_log(&heard, visitor)).collect();
        assert!(
            stories
                .iter()
                .all(|event_log| event_log.is_empty() || event_log == &["spawned", "despawned"])
        );
        assert!(stories.iter().any(Vec::is_empty) && !stories.iter().all(Vec::is_empty));
    }
}

#[test]
fn an_open_is_repeated_until_it_is_acknowledged_and_spawns_once() {
    let mut pair = Pair::joined();
    let ship = pair.server.spawn(Ship::scoring(0)).unwrap();
    pair.send();
    for score in 1..=20 {
        pair.server.get_mut(ship).unwrap().score = score;
        pair.tick_unacknowledged();
    }
    assert_eq!(pair.client.get(ship), Ok(Ship::scoring(20)));
    let event_log = event_log(&events(&mut pair.client), ship);
    assert_eq!(event_log, [&["spawned"][..], &["changed"; 19]].concat());
}

#[test]
fn idle_actors_add_nothing_to_the_cost_of_busy_ones_and_can_still_change() {
    let [alone, in_a_crowd] = [1, 3000].map(|idle| {
        let mut pair = Pair::joined();
        let mut crowd = Fleet::launch(&mut pair.server, idle);
        let mut fleet = Fleet::launch(&mut pair.server, 4);
        let mut run = |pair: &mut Pair| {
            for _ in 0..300 {
                fleet.step(&mut pair.server);
                pair.tick();
            }
            pair.traffic().addressing_bits
        };
        let bits = -run(&mut pair) + run(&mut pair);
        crowd.step(&mut pair.server);
        pair.run(10);
        crowd.assert_shown(&pair.server, &pair.client);
        bits / 300.0
    });
    assert!(in_a_crowd < alone + 2.0, "{alone} and {in_a_crowd} bits a tick");
}

#[test]
fn an_open_that_was_never_acknowledged_is_closed_all_the_same() {
    let mut pair = Pair::joined();
    let ship = pair.server.spawn(Ship::default()).unwrap();
    pair.tick_unacknowledged();
    pair.server.despawn(ship).unwrap();
    pair.send();
    pair.run(20);
    assert_eq!(event_log(&events(&mut pair.client), ship), ["spawned", "despawned"]);
}

#[test]
fn the_close_of_an_actor_whose_open_was_lost_is_ignored() {
    let mut pair = Pair::joined();
    let ship = pair.server.spawn(Ship::default()).unwrap();
    pair.send();
    pair.server.despawn(ship).unwrap();
    pair.run(20);
    assert_eq!((events(&mut pair.client), pair.client.ids().count()), (vec![], 0));
}

#[test]
fn an_update_never_lands_on_the_next_actor_in_a_slot() {
    let (mut harness, peer) = joined(3, ConnectionConfig::new(), bad_link());
    let mut owners = std::collections::HashMap::new();
    for generation in 0..300 {
        let ship = harness.server_mut().spawn(Ship::scoring(generation)).unwrap();
        owners.insert(ship.id(), generation);
        for health in 0..(generation % 13) as u8 {
            harness.server_mut().get_mut(ship).unwrap().health = health;
            harness.tick();
            for shown in harness.client(peer).actors::<Ship>() {
                assert_eq!(harness.client(peer).get(shown).unwrap().score, owners[&shown.id()]);
            }
        }
        harness.server_mut().despawn(ship).unwrap();
    }
    settle(&mut harness, peer);
    assert_eq!(harness.client(peer).ids().count(), 0);
    assert!(events(harness.client_mut(peer)).len() > 1000);
}

#[test]
fn an_actor_that_has_long_been_idle_still_changes_changes_hands_and_despawns() {
    let (mut harness, peer) = joined(1, ConnectionConfig::new(), bad_link());
    let (client, mut fleet) =
        (harness.client_id(peer).unwrap(), Fleet::launch(harness.server_mut(), 300));
    let (owned, doomed) = (fleet.ships[0], fleet.ships.remove(1));
    harness.server_mut().configure(owned, |ship| ship.owner(client)).unwrap();
    fleet.assert_converges(&mut harness, peer);
    harness.run(100);
    let (updates, state) =
        (traffic(&harness, peer).updates, harness.server().channel_state(owned, client));
    assert_eq!(state, Ok(Some(ChannelState::Open)));

    // A second look at every actor finds nothing to send.
    harness.server_mut().set_viewers(client, &[Viewer::at([0.0; 2])]).unwrap();
    harness.run(100);
    assert_eq!(traffic(&harness, peer).updates, updates);
    assert!(harness.client(peer).owns(owned));

    harness.server_mut().configure(owned, |ship| ship.owner(Owner::Server)).unwrap();
    harness.server_mut().despawn(doomed).unwrap();
    fleet.run(&mut harness, 1);
    fleet.assert_converges(&mut harness, peer);
    assert!(!harness.client(peer).owns(owned));
    assert_eq!(harness.client(peer).ids().count(), 299);
}
