//! Clients that break the rules, against a server of the test's own.

use tickwire_movement::*;
use tickwire_replication::{harness::*, *};

use crate::{cart::*, raw_client::*, rig::*};

const MINUTE: u64 = 60 * RATE;

/// How far the server has the cart after a minute of these frames.
fn travel(link: Conditions, mut frame: impl FnMut(&mut Rig<Cart>, u64)) -> f64 {
    let mut rig = rig(honest(), link);
    for tick in 0..MINUTE {
        frame(&mut rig, tick);
        rig.tick_server();
    }
    rig.server_state().position[0]
}

#[track_caller]
fn assert_gains_little(distance: f64) {
    let fair = travel(distant(), |rig, _| rig.frame(rig.now(), |_| FORWARD));
    println!("{:+.2}% against an honest client's {fair:.1} m", 100.0 * (distance / fair - 1.0));
    assert!(fair > 355.0 && distance <= fair * 1.02, "{distance} against {fair}");
}

fn doubled(now: Time) -> Time {
    Time::from_nanos(2 * now.as_nanos())
}

#[test]
fn a_clock_at_twice_the_speed_gains_under_two_percent() {
    let distance = travel(distant(), |rig, _| rig.frame(doubled(rig.now()), |_| FORWARD));
    assert!(distance > 300.0);
    assert_gains_little(distance);
}

#[test]
fn oversized_inputs_are_bounded() {
    let distance = travel(distant(), |rig, tick| {
        if tick == 0 {
            let (cheat, server) = (Movement::new(Cart { limit: 8.0 }), rig.harness.server_mut());
            rig.predictor = Predictor::new(&cheat, server.protocol()).unwrap();
            rig.move_server.insert(server, rig.pawn, CartState::default(), rig.client).unwrap();
        }
        rig.frame(rig.now(), |_| Controls { throttle: f64::INFINITY, ..FORWARD });
        assert!(tick < MINUTE - 1 || rig.corrections() > 100);
    });
    assert_gains_little(distance);
}

#[test]
fn replayed_packets_gain_nothing() {
    let link = distant().duplication(1.0).reordering(0.3, millis(100));
    assert_gains_little(travel(link, |rig, _| rig.frame(rig.now(), |_| FORWARD)));
}

#[test]
fn moves_that_are_withheld_and_sent_in_bursts_gain_nothing() {
    for period in [15, 40, 120] {
        assert_gains_little(travel(distant(), |rig, tick| {
            let (now, client) = (doubled(rig.now()), rig.harness.client_mut(rig.peer));
            rig.predictor.receive(now, client).unwrap();
            rig.predictor.predict(&OPEN, |_| FORWARD).unwrap();
            if tick % period == 0 {
                rig.predictor.send(client).unwrap();
            }
        }));
    }
}

#[test]
fn a_client_cannot_hang_in_the_air() {
    // A fall of 45 m takes three seconds. The client makes no move, or one now and then.
    for period in [u64::MAX, 17, 2] {
        let mut rig = rig(honest(), distant());
        rig.move_server.edit(rig.pawn, |cart| cart.position[1] = 45.0).unwrap();
        let (mut ticks, mut clock) = (0, rig.now());
        while rig.server_state().position[1] > 0.0 {
            ticks += 1;
            if ticks % period == 0 {
                clock = clock + millis(17);
                rig.frame(clock, |_| Controls::default());
            }
            rig.tick_server();
            assert!(ticks <= 3 * RATE + 21, "{period}");
        }
    }
}

#[test]
fn a_client_that_feigns_a_lost_move_is_stepped_after_twice_the_patience() {
    let mut raw_client = RawClient::new(honest(), OPEN, CartState::default());
    raw_client.move_server.edit(raw_client.pawn, |cart| cart.position[1] = 45.0).unwrap();
    raw_client.stream.offset += 1;
    let hang = (0..RATE).position(|_| {
        raw_client.send_bytes(&[0]);
        raw_client.move_server.state(raw_client.pawn).unwrap().position[1] < 45.0
    });
    assert!(matches!(hang, Some(30..=37)), "{hang:?}");
}

#[test]
fn the_same_bytes_of_moves_sent_over_and_over_gain_under_two_percent() {
    // A byte of zeros is a move that repeats the last.
    let mut raw_client = RawClient::new(honest(), OPEN, CartState::default());
    raw_client.move_server.edit(raw_client.pawn, |cart| cart.position[1] = 1e6).unwrap();
    raw_client.send_bytes(&[0b011]);
    for _ in 0..MINUTE {
        raw_client.send_bytes(&[0; 8]);
    }
    let stats = raw_client.move_server.stats(raw_client.pawn).unwrap();
    assert!(stats.violation.is_none() && stats.discarded > MINUTE, "{stats:?}");
    assert!((MINUTE..MINUTE * 102 / 100).contains(&stats.moves), "{stats:?}");
}

#[test]
fn any_bytes_leave_the_server_running_in_real_time() {
    let mut violations = 0;
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut raw_client = RawClient::new(honest(), OPEN, CartState::default());
        raw_client.send_bytes(&[0b011]);
        for _ in 0..30 {
            let mask = random.u8(..) & random.u8(..);
            let bytes: Vec<_> = (0..random.usize(1..40)).map(|_| random.u8(..) & mask).collect();
            if random.u8(..10) == 0 {
                raw_client.write(&bytes)
            } else {
                raw_client.send_bytes(&bytes)
            }
        }
        raw_client.assert_within_real_time();
        violations +=
            u32::from(raw_client.move_server.stats(raw_client.pawn).unwrap().violation.is_some());
    }
    assert!(violations > 0);
}
