//! What a client draws between and after the states that it has.

use tickwire_replication::*;

use crate::{game::*, pair::Pair};

/// A ship at `x` that moves by one in each tick.
fn cruising(x: f32) -> Ship {
    Ship { position: [x, 0.0], velocity: [30.0, 0.0], ..Ship::scoring(x as u32) }
}

/// A ship that has just come from 0 to 10, and the tick at which it got there.
fn cruise() -> (Pair, Actor<Ship>, Tick) {
    let mut pair = Pair::joined();
    let ship = pair.server.spawn(cruising(0.0)).unwrap();
    let last = pair.server.next_tick() + 10;
    for x in 0..=10 {
        pair.server.set(ship, &cruising(x as f32)).unwrap();
        pair.tick();
    }
    (pair, ship, last)
}

#[track_caller]
fn assert_at(ship: Result<Ship, Error>, x: f32) {
    let shown = ship.unwrap().position[0];
    assert!((shown - x).abs() < 0.01, "at {shown}, not {x}");
}

#[test]
fn reals_are_interpolated_and_integers_step() {
    let (pair, ship, last) = cruise();
    let between = pair.client.sample_at(ship, Moment::new(Tick::new(last.get() - 2), 0.75));
    assert_eq!(between.as_ref().unwrap().score, 8);
    assert_at(between, 8.75);
}

#[test]
fn what_is_drawn_is_the_back_time_behind() {
    let (pair, ship, _) = cruise();
    assert_at(pair.client.sample(ship, pair.now), 7.0);
    assert_at(pair.client.sample(ship, pair.now + ms(10)), 7.3);
}

#[test]
fn angles_and_rotations_turn_the_short_way_round() {
    #[derive(Replicate, Clone)]
    struct Turret {
        #[wire(degrees, bits = 12)]
        yaw: f32,
        #[wire(rotation, bits = 14)]
        rotation: [f32; 4],
    }
    let facing = |yaw: f32| {
        let (sine, cosine) = (yaw.to_radians() / 2.0).sin_cos();
        Turret { yaw, rotation: [0.0, sine, 0.0, cosine] }
    };
    for (from, to, halfway) in [(170.0, -170.0, 180.0), (350.0, 10.0, 0.0), (-80.0, -100.0, -90.0)]
    {
        let protocol = Protocol::builder().actor::<Turret>().build().unwrap();
        let mut pair = Pair::joined_with(&protocol, ConnectionConfig::new());
        let (turret, start) = (pair.server.spawn(facing(from)).unwrap(), pair.server.next_tick());
        pair.tick();
        pair.server.set(turret, &facing(to)).unwrap();
        pair.tick();

        let shown = pair.client.sample_at(turret, Moment::new(start, 0.5)).unwrap();
        assert!((shown.yaw - halfway).to_radians().cos() > 0.9999, "{}", shown.yaw);
        let dot: f32 =
            shown.rotation.iter().zip(facing(halfway).rotation).map(|(a, b)| a * b).sum();
        assert!((dot.abs() - 1.0).abs() < 1e-4, "{:?}", shown.rotation);
    }
}

#[test]
fn motion_carries_on_without_updates_up_to_the_limit() {
    let (pair, ship, last) = cruise();
    assert_at(pair.client.sample_at(ship, last + 6), 16.0);
    assert_at(pair.client.sample_at(ship, last + 15), 25.0);
    assert_at(pair.client.sample_at(ship, last + 300), 25.0);
}

#[test]
fn an_actor_that_is_known_to_be_unchanged_is_not_extrapolated() {
    let (mut pair, ship, last) = cruise();
    pair.run(5);
    assert!(pair.client.complete_tick() > Some(last));
    assert_at(pair.client.sample_at(ship, last + 5), 10.0);
}

#[test]
fn an_actor_whose_update_was_deferred_is_extrapolated() {
    let (mut pair, ship, last) = cruise();
    pair.server.configure(ship, |ship| ship.update_rate(0.001)).unwrap();
    for x in 11..=20 {
        pair.server.set(ship, &cruising(x as f32)).unwrap();
        pair.tick();
    }
    assert!(pair.client.get(ship).unwrap().position[0] < 20.0);
    assert_eq!(pair.client.complete_tick(), Some(last));
    assert_at(pair.client.sample_at(ship, last + 10), 20.0);
}

#[test]
fn an_actor_that_moves_after_a_long_pause_does_not_creep_there() {
    let (mut pair, ship, last) = cruise();
    pair.run(20);
    pair.server.set(ship, &cruising(100.0)).unwrap();
    pair.tick();
    assert_at(pair.client.sample_at(ship, last + 18), 10.0);
}

#[test]
fn a_despawned_actor_is_drawn_until_render_time_passes_its_end() {
    let (mut pair, ship, _) = cruise();
    pair.server.despawn(ship).unwrap();
    pair.tick();
    assert!(!pair.client.contains(ship));
    assert_at(pair.client.sample(ship, pair.now), 8.0);
    assert!(pair.client.sample(ship, pair.now + ms(95)).is_ok());
    assert_eq!(pair.client.sample(ship, pair.now + ms(105)), Err(Error::UnknownActor(ship.id())));
}

#[test]
fn the_estimate_of_the_server_tick_allows_for_the_round_trip() {
    for ships in [0, 1] {
        let link = clean_link().round_trip(ms(400)).jitter(ms(20)).loss(0.05);
        let (mut harness, peer) = joined(1, ConnectionConfig::new(), link);
        let mut fleet = Fleet::launch(harness.server_mut(), ships);
        for _ in 0..20 {
            fleet.run(&mut harness, 50);
            let estimate = harness.client(peer).server_tick(harness.now()).unwrap();
            let truth = harness.server().next_tick();
            assert!(estimate.get().abs_diff(truth.get()) <= 2, "{estimate} for {truth}");
        }
    }
}

#[test]
fn an_actor_that_stops_against_a_wall_is_put_back_though_the_budget_is_always_full() {
    let (mut harness, peer) = joined(1, ConnectionConfig::new().budget(40), clean_link());
    let mut fleet = Fleet::launch(harness.server_mut(), 20);
    let pushing = Ship { velocity: [300.0, 0.0], ..Ship::default() };
    let ship = harness.server_mut().spawn(pushing).unwrap();
    for _ in 0..60 {
        harness.server_mut().get_mut(ship).unwrap().position[0] += 10.0;
        fleet.run(&mut harness, 1);
    }
    fleet.run(&mut harness, 150);
    let tick = harness.server().next_tick();
    assert_eq!(harness.client(peer).estimate(ship, tick).unwrap().position, [600.0, 0.0]);
}
