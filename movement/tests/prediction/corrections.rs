//! When the two ends differ.

use tickwire_movement::*;
use tickwire_replication::{harness::*, *};

use crate::{cart::*, rig::*};

#[test]
fn the_server_wins_when_its_world_differs() {
    let mut rig = rig(honest(), distant());
    rig.server_world.wall = 3.0;
    rig.hold(&FORWARD, RATE);
    rig.assert_converges();
    assert_eq!(rig.predicted().position[0], 3.0);
    assert!(rig.corrections() > 0);
}

#[test]
fn a_change_by_the_server_reaches_the_owner_as_one_correction() {
    let changes: [fn(&mut CartState); 3] = [
        |cart| cart.velocity = [-9.0, 0.0],
        |cart| cart.position = [500.0, 3.0],
        |cart| cart.boost = 4,
    ];
    for link in [distant(), jittery().loss(0.1)] {
        for (change, is_moving) in changes.into_iter().flat_map(|it| [(it, true), (it, false)]) {
            let mut rig = rig(honest(), link.clone());
            let input = if is_moving { FORWARD } else { Controls::default() };
            rig.hold(&input, RATE);
            rig.move_server.edit(rig.pawn, change).unwrap();
            rig.hold(&input, 2 * RATE);
            rig.assert_converges();
            assert_eq!(rig.corrections(), 1);
        }
    }
}

#[test]
fn the_unanswered_moves_are_replayed_on_a_correction_before_new_input() {
    let (mut plain, mut shifted) = (rig(honest(), distant()), rig(honest(), distant()));
    [&mut plain, &mut shifted].into_iter().for_each(|rig| weave(rig, RATE));
    shifted.move_server.edit(shifted.pawn, |cart| cart.position[0] += 100.0).unwrap();
    let mut seen = 0.0;
    while shifted.corrections() == 0 {
        plain.tick(&FORWARD);
        shifted.frame(shifted.now(), |cart| {
            seen = cart.position[0];
            FORWARD
        });
        shifted.tick_server();
    }
    assert!(seen > 100.0 && shifted.predictor.stats().replayed >= 8);
    assert!((shifted.predicted().position[0] - plain.predicted().position[0] - 100.0).abs() < 1e-3);
    assert_eq!(shifted.predicted().velocity, plain.predicted().velocity);
}

#[test]
fn a_state_for_the_newest_move_or_a_later_one_is_adopted() {
    let mut at_rest = rig(honest(), distant());
    at_rest.move_server.edit(at_rest.pawn, |cart| cart.position[0] = 7.0).unwrap();
    at_rest.rest(10);
    assert_eq!(at_rest.predicted().position[0], 7.0);

    // The floor drops on the server alone, which then makes moves that the client never has.
    let mut falling = rig(honest(), distant());
    falling.server_world.floor = -1000.0;
    (0..RATE).for_each(|_| falling.tick_server());
    falling.client_world.floor = -1000.0;
    falling.rest(1);
    assert!(falling.predicted().position[1] < -1.0);
}

#[test]
fn a_tolerance_lets_small_errors_pass_until_they_add_up() {
    let corrections = |check| {
        let mut rig = rig(honest().check(check), distant());
        rig.client_world.creep = 0.0002;
        rig.hold(&FORWARD, 2 * RATE);
        let early = rig.corrections();
        rig.hold(&FORWARD, 3 * RATE + 30);
        (early, rig.corrections())
    };
    assert_eq!(corrections(Check::Tolerance(0.05)), (0, 1));
    assert!(corrections(Check::Checksum).0 > 3);
}

#[test]
fn a_tolerance_finds_an_error_of_any_size() {
    for step in 1..40 {
        let mut rig = rig(honest().check(Check::Tolerance(0.05)), Conditions::new());
        rig.client_world.creep = 0.16 * f64::from(step);
        rig.tick(&FORWARD);
        rig.client_world.creep = 0.0;
        rig.hold(&FORWARD, 30);
        assert_eq!(rig.corrections(), 1, "{step}");
    }
}

#[test]
fn corrections_come_ten_times_a_second_at_most() {
    let mut rig = rig(honest(), Conditions::new());
    for _ in 0..5 * RATE {
        rig.move_server.edit(rig.pawn, |cart| cart.position[0] += 0.01).unwrap();
        rig.tick(&FORWARD);
    }
    assert!((40..=51).contains(&rig.corrections()), "{}", rig.corrections());
    rig.assert_converges();
}

#[test]
fn a_correction_at_rest_is_shorter_than_one_at_speed() {
    let bits = |velocity| {
        let mut rig = rig(honest().copies(1..=1), distant());
        let sent =
            |rig: &Rig<Cart>| rig.harness.server().traffic(rig.client).unwrap().sections[0].bits;
        let before = sent(&rig);
        let change = |cart: &mut CartState| (cart.position[0], cart.velocity) = (9.0, velocity);
        rig.move_server.edit(rig.pawn, change).unwrap();
        rig.tick_server();
        sent(&rig) - before
    };
    assert!(bits([0.0; 2]) + 24.0 <= bits([5.0, 2.0]));
}

#[test]
fn moves_and_corrections_get_through_the_smallest_budget() {
    let (budget, link) = (ConnectionConfig::new().budget(12), distant().loss(0.05));
    let mut rig = Rig::with(honest(), OPEN, CartState::default(), link, budget, 1);
    weave(&mut rig, RATE);
    rig.move_server.edit(rig.pawn, |cart| cart.position = [123_456.789, 30.0]).unwrap();
    for _ in 0..2 * RATE {
        rig.tick(&FORWARD);
        assert!(rig.harness.sent_to(rig.peer).map(<[u8]>::len).sum::<usize>() <= 12);
    }
    assert!(rig.predicted().position[0] > 123_456.0);
    rig.assert_converges();
}

#[test]
fn ten_seconds_without_packets_end_in_a_clean_resynchronisation() {
    for (down, up) in [(cut(), cut()), (cut(), jittery()), (jittery(), cut())] {
        let mut rig = rig(honest(), jittery());
        rig.hold(&FORWARD, RATE);
        rig.link(down, up);
        weave(&mut rig, 10 * RATE);
        assert!(rig.predictor.stats().waiting as u64 <= 2 * RATE);

        rig.link(jittery(), jittery());
        weave(&mut rig, 3 * RATE);
        assert_recovered(&mut rig);
    }
}

#[test]
fn a_paused_client_resynchronises_whether_or_not_its_clock_ran_on() {
    for (pause, has_clock_stopped) in [(25, false), (600, false), (25, true), (600, true)] {
        let mut rig = rig(honest(), jittery());
        rig.hold(&FORWARD, RATE);
        rig.move_server.edit(rig.pawn, |cart| cart.position[1] = 2000.0).unwrap();
        let start = rig.now();
        (0..pause).for_each(|_| rig.tick_server());
        let lost = if has_clock_stopped { rig.now().since(start) } else { millis(0) };
        let run = |rig: &mut Rig<Cart>| {
            for _ in 0..3 * RATE {
                rig.frame(Time::from(rig.now().since(lost.into())), |_| FORWARD);
                rig.tick_server();
            }
            (rig.corrections(), rig.server_stats().forced)
        };
        let recovered = run(&mut rig);
        assert!(recovered.0 <= 4, "{recovered:?}");
        assert_eq!(run(&mut rig), recovered);
        assert_eq!(rig.server_state().velocity[0], TOP_SPEED);
    }
}

#[test]
fn a_link_that_becomes_much_slower_is_caught_up_with() {
    let mut rig = rig(honest(), Conditions::new());
    rig.hold(&FORWARD, RATE);
    let slow = Conditions::new().round_trip(millis(900));
    rig.link(slow.clone(), slow);
    weave(&mut rig, 6 * RATE);
    assert_recovered(&mut rig);
}

#[test]
fn a_hitch_of_the_server_costs_no_correction() {
    let mut rig = rig(honest(), jittery());
    weave(&mut rig, RATE);
    for _ in 0..45 {
        rig.frame(rig.now(), |_| FORWARD);
        rig.harness.tick();
    }
    rig.assert_converges();
    assert_eq!(rig.corrections(), 0);
}

#[track_caller]
fn assert_recovered(rig: &mut Rig<Cart>) {
    let before = (rig.corrections(), rig.server_stats().forced);
    assert!(before.0 <= 5, "{before:?}");
    weave(rig, 5 * RATE);
    assert!(rig.server_stats().waiting <= 7);
    rig.assert_converges();
    assert_eq!((rig.corrections(), rig.server_stats().forced), before);
}

#[test]
fn a_low_send_rate_on_both_ends_causes_no_correction_and_delays_none() {
    let ticks_to_correct = [f64::INFINITY, 15.0].map(|send_rate| {
        let mut slowest = 0;
        for phase in 0..4 {
            let connection = ConnectionConfig::new().send_rate(send_rate);
            let mut rig = Rig::with(honest(), OPEN, CartState::default(), distant(), connection, 1);
            weave(&mut rig, 2 * RATE + phase);
            assert_eq!(rig.corrections(), 0);

            rig.move_server.edit(rig.pawn, |cart| cart.boost = 4).unwrap();
            let ticks = (1..).find(|_| {
                rig.tick(&FORWARD);
                rig.corrections() == 1
            });
            slowest = slowest.max(ticks.unwrap());
        }
        slowest
    });
    assert_eq!(ticks_to_correct[0], ticks_to_correct[1]);
}
