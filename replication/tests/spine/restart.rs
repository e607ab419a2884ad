//! Damage that passes for a packet, and the digest that finds it out.

use tickwire_replication::{ConnectionConfig, DisconnectReason, ServerEvent};

use crate::{game::*, pair::Pair};

#[test]
fn a_damaged_value_that_is_accepted_is_found_out_and_put_right() {
    let mut provoked = 0;
    for (bit, goes_on_moving) in (0..120).flat_map(|bit| [(bit, true), (bit, false)]) {
        let mut pair = Pair::joined();
        pair.may_restart = true;
        let mut fleet = Fleet::launch(&mut pair.server, 6);
        for _ in 0..20 {
            fleet.step(&mut pair.server);
            pair.tick();
        }
        fleet.step(&mut pair.server);
        let mut packet = pair.send().remove(0);
        let at = packet.len() - 1 - bit / 8;
        packet[at] ^= 1 << (bit % 8);
        let is_wrong = |pair: &Pair| {
            fleet
                .ships
                .iter()
                .any(|&ship| pair.client.get(ship).ok().as_ref() != pair.server.get(ship).ok())
        };
        if pair.client.receive(pair.now, &packet).is_err() || !is_wrong(&pair) {
            continue;
        }

        provoked += 1;
        for tick in 0..200 {
            if goes_on_moving && tick < 150 {
                fleet.step(&mut pair.server);
            }
            pair.tick_regardless();
        }
        assert_eq!((pair.traffic().restarts, pair.client.traffic().restarts), (1, 1), "bit {bit}");
        fleet.assert_shown(&pair.server, &pair.client);
        assert_eq!(pair.client.ids().count(), 6);
    }
    assert!(provoked >= 10, "only {provoked} damaged packets were accepted");
}

#[test]
fn histories_that_differ_are_put_right_on_a_link_that_loses_packets() {
    let mut restarts = 0;
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let budget = [None, Some(12), Some(30)][seed as usize % 3];
        let mut pair = Pair::joined_with(&protocol(), ConnectionConfig::new().budget(budget));
        pair.may_restart = true;
        let mut fleet = Fleet::launch(&mut pair.server, 4);
        for tick in 0..600 {
            if tick < 300 {
                fleet.step(&mut pair.server);
            }
            for mut packet in pair.send() {
                if tick == 50 {
                    let at = packet.len().saturating_sub(2);
                    packet[at] ^= 1 << random.u8(..8);
                }
                if random.f64() > 0.2 {
                    pair.client.receive(pair.now, &packet).ok();
                }
            }
            for packet in pair.update_client().iter().filter(|_| random.f64() > 0.2) {
                pair.server.receive(pair.now, pair.connection, packet).ok();
            }
        }
        assert!(pair.client.id().is_some(), "seed {seed}: the connection ended");
        fleet.assert_shown(&pair.server, &pair.client);
        restarts += pair.traffic().restarts;
    }
    assert!(restarts >= 20, "only {restarts} restarts");
}

#[test]
fn a_client_that_makes_history_restart_again_and_again_is_disconnected() {
    let (mut pair, mut random) = (Pair::joined(), fastrand::Rng::with_seed(1));
    pair.may_restart = true;
    let (mut fleet, client) = (Fleet::launch(&mut pair.server, 6), pair.client_id());
    let mut restarts = 0;
    for tick in 0..50_000 {
        let Ok(traffic) = pair.server.traffic(client) else { break };
        restarts = traffic.restarts;
        fleet.step(&mut pair.server);
        if tick % 20 == 0 {
            for mut packet in pair.send().into_iter().filter(|packet| packet.len() > 20) {
                packet[random.usize(15..20)] ^= 1;
                pair.client.receive(pair.now, &packet).ok();
            }
        }
        pair.tick_regardless();
    }
    let offence = DisconnectReason::Violation("history has restarted too often".into());
    assert!(matches!(
        &server_events(&mut pair.server)[..],
        [ServerEvent::Disconnected { reason, .. }] if *reason == offence
    ));
    assert!(restarts >= 64, "{restarts}");
}

#[test]
fn an_actor_that_is_despawned_while_histories_differ_does_not_stay_on_the_client() {
    let mut restarts = 0;
    for bit in 0..120 {
        let mut pair = Pair::joined();
        pair.may_restart = true;
        let mut fleet = Fleet::launch(&mut pair.server, 6);
        pair.run(20);
        fleet.step(&mut pair.server);
        let mut packet = pair.send().remove(0);
        let at = packet.len() - 1 - bit / 8;
        packet[at] ^= 1 << (bit % 8);
        pair.client.receive(pair.now, &packet).ok();

        let mut doomed = None;
        for _ in 0..200 {
            if doomed.is_none() && pair.client.traffic().restarts > 0 {
                doomed = fleet.ships.pop();
                pair.server.despawn(doomed.unwrap()).unwrap();
            }
            pair.tick_regardless();
        }
        assert!(doomed.is_none_or(|ship| !pair.client.contains(ship)), "bit {bit}");
        restarts += pair.traffic().restarts;
    }
    assert!(restarts >= 10, "only {restarts} restarts");
}
