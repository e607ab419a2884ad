//! Packets that come out of order, twice, or long after their time.

use tickwire_replication::*;

use crate::{game::*, pair::Pair};

#[test]
fn a_packet_behind_a_gap_waits_for_the_one_before_it() {
    let mut pair = Pair::joined();
    let first = pair.server.spawn(Ship::scoring(1)).unwrap();
    let early = pair.send();
    let second = pair.server.spawn(Ship::scoring(2)).unwrap();
    let late = pair.send();

    pair.deliver(&late);
    assert!(!pair.client.contains(second));
    pair.deliver(&early);
    assert!(pair.client.contains(first) && pair.client.contains(second));
    pair.run(10);
    assert_eq!(pair.traffic().packets_lost, 0);
}

#[test]
fn a_packet_that_was_declared_lost_stays_lost() {
    let mut pair = Pair::joined();
    let first = pair.server.spawn(Ship::scoring(1)).unwrap();
    let overdue = pair.send();
    let second = pair.server.spawn(Ship::scoring(2)).unwrap();
    for _ in 0..20 {
        pair.tick_unacknowledged();
    }
    pair.deliver(&overdue);
    assert!(!pair.client.contains(first) && pair.client.contains(second));
    pair.run(10);
    assert_eq!((pair.traffic().packets_lost, pair.client.contains(first)), (1, true));
}

/// Replays the first ticks' packets of both ends in every later tick, beside a pair without replays.
fn replay_throughout(tick_rate: u32, packet_size: usize, ships: u32, ticks: u64) -> Traffic {
    let mut twins = [(); 2].map(|()| {
        let config = ConnectionConfig::new().packet_size(packet_size).budget(Budget::Unlimited);
        let mut pair = Pair::joined_with(&protocol_at(tick_rate), config);
        (Fleet::launch(&mut pair.server, ships), pair)
    });
    let (mut old_down, mut old_up) = (Vec::new(), Vec::new());
    for tick in 0..ticks {
        let [clean, replayed] = twins.each_mut().map(|(fleet, pair)| {
            fleet.step(&mut pair.server);
            (pair.tick(), events(&mut pair.client))
        });
        assert_eq!(clean, replayed, "tick {tick}");
        if tick < 4 {
            old_down.extend(replayed.0.0);
            old_up.extend(replayed.0.1);
        }
        let pair = &mut twins[1].1;
        for packet in &old_down {
            pair.client.receive(pair.now, packet).ok();
        }
        for packet in &old_up {
            pair.server.receive(pair.now, pair.connection, packet).ok();
        }
    }
    let (fleet, pair) = &twins[1];
    fleet.assert_shown(&pair.server, &pair.client);
    pair.traffic()
}

#[test]
fn duplicates_two_minutes_old_change_nothing_at_a_game_rate() {
    assert!(replay_throughout(30, 1200, 2, 3600).packets_received >= 3600);
}

#[test]
fn duplicates_seconds_old_change_nothing_at_thousands_of_packets_a_second() {
    assert!(replay_throughout(128, 24, 150, 500).packets_received > 3 * 4096);
}

#[test]
fn an_old_probe_does_not_turn_the_clock_back() {
    let mut pair = Pair::joined();
    let keep_alives: Vec<_> = (0..140).flat_map(|_| pair.tick().0).collect();
    assert!(keep_alives.len() >= 3);
    let before = pair.client.render_time(pair.now);
    for probe in keep_alives {
        pair.deliver(&vec![probe]);
        assert_eq!(pair.client.render_time(pair.now), before);
    }
}
