//! What is drawn while states are missing, and when they return.

use tickwire_replication::*;

use crate::game::*;

/// A body at 10 m/s whose packets have just stopped, and where the last that gets through has it.
fn cut_off(smoothing: Smoothing) -> (Game, Actor<Body>, f64) {
    let mut game = Game::with(
        protocol().smoothing(smoothing),
        ClientConfig::new().back_time(ms(100)),
        link(100),
    );
    let body = game.server().spawn(Body::default()).unwrap();
    game.play(body, 60, |seconds| Body::at(10.0 * seconds, 10.0), |_, _| ());
    game.set_link(outage());
    let last = game.server().get(body).unwrap().x();
    (game, body, last)
}

#[test]
fn motion_is_extrapolated_as_far_as_its_limits_allow_and_is_then_overdue() {
    for (extrapolation, way, motion) in [
        (Extrapolation::OFF, 0.0, Motion::Overdue),
        (Extrapolation::limited(ms(300)), 3.0, Motion::Overdue),
        (Extrapolation::limited(ms(300)).within(1.25), 1.25, Motion::Overdue),
        (Extrapolation::UNLIMITED.within(12.0), 12.0, Motion::Overdue),
        (Extrapolation::UNLIMITED, 10.0 * (3.0 + TICK - 0.15), Motion::Extrapolated),
    ] {
        let (mut game, body, last) = cut_off(Smoothing::new().extrapolation(extrapolation));
        game.harness.run(90);
        let now = game.harness.now();
        let sample = game.client().sample_details(body, now).unwrap();
        assert!(
            (sample.value.x() - last - way).abs() < 0.05,
            "{extrapolation:?}: {}",
            sample.value.x() - last
        );
        assert_eq!((sample.motion, game.client().motion(body, now)), (motion, Ok(motion)));
    }
}

/// A body turns back while its packets are lost for a third of a second.
fn film_of_a_missed_turn(smoothing: Smoothing) -> (DrawnValues, f64) {
    let (mut game, body, last) = cut_off(smoothing);
    let (turned, mut drawn_values) = (game.seconds() - TICK, DrawnValues::default());
    let path = |seconds: f64| Body::at(last - 10.0 * (seconds - turned), -10.0);
    game.play(body, 10, path, |client, now| {
        drawn_values.add(now, client.sample(body, now).unwrap().x())
    });
    game.set_link(link(100));
    let mut truth = 0.0;
    game.play(body, 30, path, |client, now| {
        drawn_values.add(now, client.sample(body, now).unwrap().x());
        truth = path(seconds_of(client.render_time(now).unwrap())).x();
    });
    (drawn_values, truth)
}

#[test]
fn a_wrong_extrapolation_is_blended_away_when_states_return() {
    let (drawn_values, truth) = film_of_a_missed_turn(Smoothing::new().blend_back(ms(400)));
    drawn_values.assert_speeds_within(-35.0, 10.5);
    assert!((drawn_values.last() - truth).abs() < 0.002);

    let (jump, _) = film_of_a_missed_turn(Smoothing::new().blend_back(ms(0)));
    assert!(jump.speeds().0 < -500.0, "the scene has no jump to hide");
}

#[test]
fn a_body_that_stopped_during_an_outage_returns_to_where_it_stands() {
    let (mut game, body, last) = cut_off(Smoothing::new());
    let mut drawn_values = DrawnValues::default();
    game.draw(8, |client, now| drawn_values.add(now, client.sample(body, now).unwrap().x()));
    game.set_link(link(100));
    game.draw(60, |client, now| drawn_values.add(now, client.sample(body, now).unwrap().x()));
    assert!(
        drawn_values.0.iter().any(|&(_, x)| x > last + 1.0)
            && (drawn_values.last() - last).abs() < 0.001
    );
    drawn_values.assert_speeds_within(-55.0, 10.5);
}

#[test]
fn with_no_back_time_at_all_what_is_drawn_still_never_jumps() {
    let mut game = Game::with(protocol(), ClientConfig::new().back_time(ms(0)), rough_link());
    let body = game.server().spawn(Body::default()).unwrap();
    game.play(body, 60, Body::circling, |_, _| ());
    let mut drawn_values = DrawnValues::default();
    game.play(body, 600, Body::circling, |client, now| {
        drawn_values.add(now, client.sample(body, now).unwrap().x())
    });
    drawn_values.assert_speeds_within(-40.0, 40.0);
}

/// Moves a dot at 1 m/s, and 100 m on in one tick. Returns whether it is ever drawn far from both ends.
fn is_smeared(smoothing: Smoothing, conditions: harness::Conditions, is_told: bool) -> bool {
    let mut game = Game::with(protocol().smoothing(smoothing), ClientConfig::new(), conditions);
    let (dot, mut is_smeared, mut furthest) =
        (game.server().spawn(Dot::default()).unwrap(), false, 0.0);
    for jump in 0..20 {
        let start = game.seconds();
        if is_told {
            game.server().teleport(dot).unwrap();
        }
        game.play(
            dot,
            25,
            |seconds| Dot { position: [100.0 * f64::from(jump) + seconds - start, 0.0] },
            |client, now| {
                furthest = client.sample(dot, now).map_or(0.0, |dot| dot.position[0]);
                is_smeared |= (furthest + 1.0) % 100.0 > 4.0;
            },
        );
    }
    assert!(furthest > 1800.0);
    is_smeared
}

#[test]
fn a_teleport_is_never_blended_nor_extrapolated_even_if_its_packet_is_lost() {
    let bad_link = || rough_link().loss(0.3).bursts(3.0);
    assert!(is_smeared(Smoothing::new(), link(100), false));
    assert!(!is_smeared(Smoothing::new(), link(100), true));
    assert!(!is_smeared(Smoothing::new(), bad_link(), true));
    assert!(!is_smeared(Smoothing::new().snap_distance(20.0), bad_link(), false));
}
