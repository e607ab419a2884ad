//! Packets that assume the ones before them: what they save, and what a loss then costs.

use tickwire_replication::{harness::Harness, *};

use crate::{game::*, pair::Pair};

fn optimistic() -> ConnectionConfig {
    ConnectionConfig::new().baselines(Baselines::Optimistic)
}

/// The bytes for a fleet that wanders, over `ticks`.
fn bytes_over(harness: &mut Harness, peer: harness::Peer, fleet: &Fleet, ticks: u64) -> u64 {
    let (before, mut random) = (traffic(harness, peer).bytes, fastrand::Rng::with_seed(1));
    for _ in 0..ticks {
        for &ship in &fleet.ships {
            let ship = harness.server_mut().get_mut(ship).unwrap();
            ship.velocity = ship.velocity.map(|speed| speed + 3.75 * f32::from(random.i8(-3..=3)));
            ship.position = [0, 1].map(|axis| ship.position[axis] + ship.velocity[axis] / 30.0);
        }
        harness.tick();
    }
    traffic(harness, peer).bytes - before
}

fn sailing(config: ConnectionConfig) -> (Harness, harness::Peer, Fleet) {
    let (mut harness, peer) = joined(1, config, clean_link());
    let fleet = Fleet::launch(harness.server_mut(), 20);
    bytes_over(&mut harness, peer, &fleet, 100);
    (harness, peer, fleet)
}

fn usual_bytes(config: ConnectionConfig) -> u64 {
    let (mut harness, peer, fleet) = sailing(config);
    let bytes = bytes_over(&mut harness, peer, &fleet, 100);
    fleet.assert_converges(&mut harness, peer);
    assert_eq!(traffic(&harness, peer).longest_update_gap, Some(protocol().duration_of(1)));
    bytes
}

#[test]
fn a_clean_link_takes_fewer_bytes_and_a_reliable_one_does_unasked() {
    let (plain, reliable) = (ConnectionConfig::new(), ConnectionConfig::new().reliable(true));
    let (many, few) = (usual_bytes(plain), usual_bytes(optimistic()));
    assert!(few < many * 4 / 5, "{few} of {many} bytes");
    assert!(usual_bytes(reliable.clone()).abs_diff(few) < few / 50);
    assert!(usual_bytes(reliable.baselines(Baselines::Acknowledged)).abs_diff(many) < many / 50);
}

#[test]
fn a_loss_costs_a_round_trip_and_then_optimism_waits_for_a_clean_link() {
    let lose_one = |config| {
        let (mut harness, peer, fleet) = sailing(config);
        let mut bytes = Vec::new();
        for (loss, ticks) in [(0.0, 100), (1.0, 1), (0.0, 10), (0.0, 100), (0.0, 100), (0.0, 100)] {
            harness.set_conditions(peer, clean_link().loss(loss), clean_link());
            bytes.push(bytes_over(&mut harness, peer, &fleet, ticks));
        }
        fleet.assert_converges(&mut harness, peer);
        (traffic(&harness, peer), bytes)
    };
    let (plain, _) = lose_one(ConnectionConfig::new());
    assert_eq!(plain.packets_lost, 1);
    assert_eq!(plain.longest_update_gap, Some(protocol().duration_of(2)));

    let (traffic, bytes) = lose_one(optimistic());
    assert!((4..=6).contains(&traffic.packets_lost), "{}", traffic.packets_lost);
    assert_eq!(traffic.longest_update_gap, Some(protocol().duration_of(traffic.packets_lost + 1)));
    let (before, wary, after) = (bytes[0], bytes[3], bytes[5]);
    assert!(wary > before * 4 / 3 && after < before * 11 / 10, "{bytes:?}");
}

#[test]
fn a_packet_that_overtakes_the_one_that_it_assumes_waits_for_it() {
    let mut pair = Pair::joined_with(&protocol(), optimistic());
    let ship = pair.server.spawn(Ship::default()).unwrap();
    pair.run(10);
    let [first, second] = [1000, 2000].map(|score| {
        pair.server.get_mut(ship).unwrap().score = score;
        pair.send()
    });
    pair.deliver(&second);
    assert_eq!(pair.client.get(ship).unwrap().score, 0);
    pair.deliver(&first);
    assert_eq!(pair.client.get(ship).unwrap().score, 2000);
    pair.run(10);
    assert_eq!(pair.traffic().packets_lost, 0);
}

#[test]
fn two_ends_that_both_drop_each_others_packets_still_hear_of_it() {
    let mut pair = Pair::joined_with(&protocol(), optimistic());
    let client = pair.client_id();
    let theirs = pair.server.spawn(Ship::default()).unwrap();
    let ours = pair.server.spawn_with(Ship::default(), |ship| ship.owner(client)).unwrap();
    pair.server.set_authority(ours, Authority::TrustedOwner).unwrap();
    pair.run(10);
    for score in 1..=40 {
        pair.server.get_mut(theirs).unwrap().score = score;
        pair.client.set(ours, &Ship::scoring(score)).unwrap();
        match score {
            20 => drop((pair.send(), pair.update_client())),
            _ => drop(pair.tick()),
        }
    }
    assert!(pair.traffic().packets_lost > 1 && pair.client.traffic().packets_lost > 1);
    assert_eq!(pair.client.get(theirs).unwrap().score, 40);
    assert!(pair.server.get(ours).unwrap().score >= 39);
}
