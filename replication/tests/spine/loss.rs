//! What a client holds after particular packets are lost.

use tickwire_replication::*;

use crate::{game::*, pair::Pair};

fn pair_with_ship() -> (Pair, Actor<Ship>) {
    let mut pair = Pair::joined();
    let ship = pair.server.spawn(Ship::scoring(1)).unwrap();
    pair.run(10);
    events(&mut pair.client);
    (pair, ship)
}

#[test]
fn a_last_change_arrives_although_its_packet_and_its_resends_are_lost() {
    let (mut pair, ship) = pair_with_ship();
    pair.server.get_mut(ship).unwrap().score = 2;
    let updates = pair.traffic().updates;
    for lost in 1..=3 {
        let resent = (0..30).any(|_| {
            let down = pair.send();
            let has_update = pair.traffic().updates == updates + lost;
            if !has_update {
                pair.deliver(&down);
            }
            let up = pair.update_client();
            pair.deliver_to_server(&up);
            has_update
        });
        assert!(resent);
        assert_eq!(pair.client.get(ship).unwrap().score, 1);
    }
    pair.run(30);
    assert_eq!(pair.client.get(ship).unwrap().score, 2);
    assert_eq!((pair.traffic().packets_lost, pair.traffic().updates), (3, updates + 4));
}

#[test]
fn updates_of_different_fields_within_one_frame_both_apply() {
    for swapped in [false, true] {
        let (mut pair, ship) = pair_with_ship();
        pair.server.get_mut(ship).unwrap().health = 50;
        let mut packets = pair.send();
        pair.server.get_mut(ship).unwrap().score = 2;
        packets.extend(pair.send());
        if swapped {
            packets.reverse();
        }
        pair.deliver(&packets);
        assert_eq!(pair.client.get(ship), Ok(Ship { health: 50, ..Ship::scoring(2) }));
        assert_eq!(event_log(&events(&mut pair.client), ship), ["changed", "changed"]);
    }
}

#[test]
fn a_value_that_returns_to_its_baseline_does_not_stick() {
    let (mut pair, ship) = pair_with_ship();
    for score in [2, 1] {
        pair.server.get_mut(ship).unwrap().score = score;
        pair.tick_unacknowledged();
        assert_eq!(pair.client.get(ship).unwrap().score, score);
    }
}

#[test]
fn an_update_after_a_lost_one_brings_the_whole_row() {
    let (mut pair, ship) = pair_with_ship();
    pair.server.get_mut(ship).unwrap().health = 50;
    pair.send();
    pair.server.get_mut(ship).unwrap().score = 2;
    for _ in 0..20 {
        pair.tick_unacknowledged();
    }
    assert_eq!(pair.client.get(ship), Ok(Ship { health: 50, ..Ship::scoring(2) }));
    assert_eq!(event_log(&events(&mut pair.client), ship), ["changed"]);
}

#[test]
fn a_change_is_sent_once_however_late_its_acknowledgement() {
    let (mut pair, ship) = pair_with_ship();
    let updates = pair.traffic().updates;
    pair.server.get_mut(ship).unwrap().score = 2;
    for _ in 0..60 {
        pair.server.get_mut(ship).unwrap().position[0] += 0.001;
        pair.tick_unacknowledged();
    }
    assert_eq!(pair.traffic().updates, updates + 1);
}

#[test]
fn packets_decode_however_far_the_confirmed_point_trails() {
    let mut pair = Pair::joined();
    let mut fleet = Fleet::launch(&mut pair.server, 5);
    for delay in [1, 7, 0, 40, 2, 100] {
        let mut answers = Vec::new();
        for _ in 0..=delay {
            fleet.step(&mut pair.server);
            let down = pair.send();
            pair.deliver(&down);
            fleet.assert_shown(&pair.server, &pair.client);
            answers.push(pair.update_client());
        }
        // The server reads only half of what the client has acknowledged.
        pair.deliver_to_server(&answers[delay / 2]);
    }
}
