//! When a client is corrected, and when it is not.

use fastrand::Rng;
use tickwire_movement::{rollback::*, *};
use tickwire_replication::*;

use crate::{rig::*, rink::*};

#[test]
fn one_player_with_a_ball_is_never_corrected_and_never_replays() {
    for (seed, conditions) in [link(0), link(30), rough_link(), rough_link(), link(250).loss(0.05)]
        .into_iter()
        .enumerate()
    {
        for frame_rate in [24.0, 60.0, 144.0] {
            let (mut rig, mut random) = (Rig::new(seed as u64), Rng::with_seed(seed as u64));
            rig.frame_rate = frame_rate;
            let ball = rig.spawn(Disc::at(2.0, 0.1));
            rig.join_in(conditions.clone(), Disc::at(0.0, 0.0));
            for _ in 0..200 {
                let target = rig.state(ball).position;
                rig.run(6, |_, own| {
                    let mut toward = |axis: usize| {
                        (target[axis] - own.position[axis] + random.f64() - 0.5).clamp(-1.0, 1.0)
                    };
                    Controls::toward(toward(0), toward(1))
                });
            }
            assert!(
                rig.state(ball).position.iter().any(|it| it.abs() > 5.0),
                "the ball was hardly touched"
            );
            assert_eq!(rig.stats(0).replays, 0, "{conditions:?} at {frame_rate}");
            rig.assert_converges();
        }
    }
}

#[test]
fn players_who_hold_their_inputs_while_they_push_are_never_corrected() {
    for seed in 0..6 {
        let mut rig = Rig::new(seed);
        let bodies = [(-9.0, 0.0), (9.0, 0.0), (0.0, -9.0)]
            .map(|(x, y)| rig.join_in(rough_link(), Disc::at(x, y)));
        let input = |index, _: &Disc| {
            [Controls::toward(0.5, 0.0), Controls::toward(-0.5, 0.0), Controls::toward(0.0, 0.5)]
                [index]
        };
        rig.run(60, input);
        let replays = [0, 1, 2].map(|index| rig.stats(index).replays);
        rig.run(180, input);
        assert!(!rig.server_events.is_empty() && rig.state(bodies[0]).position[1] != 0.0);
        assert_eq!([0, 1, 2].map(|index| rig.stats(index).corrections), [0; 3]);
        assert_eq!([0, 1, 2].map(|index| rig.stats(index).replays), replays);
    }
}

#[test]
fn a_ball_moves_on_the_client_in_the_tick_of_the_touch() {
    let mut rig = Rig::new(1);
    let ball = rig.spawn(Disc::at(5.0, 0.0));
    rig.join_in(link(200), Disc::at(0.0, 0.0));
    while rig.players[0].events.is_empty() {
        rig.run(1, |_, _| Controls::toward(1.0, 0.0));
    }
    assert!(rig.players[0].rollback.bodies()[0].state.velocity[0] > 5.0);
    assert_eq!(rig.state(ball), Disc::at(5.0, 0.0));
}

#[test]
fn what_the_servers_game_changes_is_one_correction_and_is_drawn_without_a_jump() {
    for (conditions, frame_rate) in
        [(link(0), 15.0), (link(0), 60.0), (link(100), 60.0), (link(100), 10.0)]
    {
        let mut rig = Rig::new(2);
        rig.frame_rate = frame_rate;
        let own = rig.join_in(conditions, Disc::at(0.0, 0.0));
        rig.idle(120);
        rig.server().get_mut(own).unwrap().position[0] = 2.0004;
        rig.assert_converges();
        assert_eq!(rig.players[0].corrections, [2.0], "at {frame_rate}");
        let (least, most) = steps_of(&rig.players[0].path(own), 0);
        assert!(least >= 0.0 && most <= 5.001 / frame_rate, "{least} to {most} at {frame_rate}");
    }
}

#[test]
fn a_teleport_is_drawn_as_one_jump_whether_it_was_predicted_or_not() {
    for is_predicted in [false, true] {
        let mut rig = Rig::new(3);
        rig.frame_rate = 144.0;
        let own = rig.join_in(link(100), Disc::at(3.0, 0.0));
        rig.idle(60);
        let mut recall = is_predicted;
        if !is_predicted {
            rig.server().get_mut(own).unwrap().position[0] = 0.0;
            rig.server().teleport(own).unwrap();
        }
        rig.run(60, |_, _| Controls { recall: std::mem::take(&mut recall), ..Controls::default() });
        let mut path = rig.players[0].path(own);
        path.dedup();
        assert_eq!(path, [[3.0, 0.0, 0.0], [0.0; 3]]);
    }
}

#[test]
fn players_who_do_anything_on_any_link_end_with_the_servers_world() {
    for seed in 0..30 {
        let (mut rig, mut random) = (
            Rig::with(Rollback::new(Rink).predict_within(6.0).max_bodies(5), seed),
            Rng::with_seed(seed),
        );
        rig.frame_rate = [20.0, 60.0, 100.0][seed as usize % 3];
        (0..3).for_each(|_| _ = rig.join(link(50)));
        let mut discs: Vec<_> =
            (0..10).map(|index| rig.spawn(Disc::at(f64::from(index) * 1.5, 0.0))).collect();
        for _ in 0..60 {
            let (index, disc) = (random.usize(..3), random.usize(..discs.len()));
            let (id, server) = (rig.players[index].id, rig.harness.server_mut());
            match random.u8(..9) {
                0..3 => {
                    _ = rig.bodies.possess(server, id, Seat::new(discs[disc], random.u8(..3) / 2))
                }
                3 => rig.bodies.release(server, id).unwrap(),
                4 => server.set_budget(id, [20, 60, 2000][random.usize(..3)]).unwrap(),
                5 => server.set_send_rate(id, [5, 20, 60][random.usize(..3)]).unwrap(),
                6 => server.set_hidden_from(discs[disc], id, random.bool()).unwrap(),
                7 => {
                    server.despawn(discs[disc]).unwrap();
                    discs[disc] = rig.spawn(Disc::at(random.f64() * 9.0, 2.0));
                }
                _ => rig.set_link(
                    index,
                    link(random.u64(..500)).jitter(ms(30)).loss([0.0, 0.3, 0.9][random.usize(..3)]),
                ),
            }
            rig.run(random.u64(1..20), |_, _| Controls {
                stick: [(); 2].map(|()| 2.0 * random.f64() - 1.0),
                fire: if random.u8(..20) == 0 { random.u8(..40) } else { 0 },
                recall: random.u8(..200) == 0,
            });
        }
        (0..3).for_each(|index| rig.set_link(index, link(50)));
        rig.idle(200);
        rig.assert_converges();
        for player in &rig.players {
            let spawns = |stage| player.spawns.iter().filter(|it| it.stage == stage).count();
            let events = |stage| player.events.iter().filter(|it| it.stage == stage).count();
            for count in [&spawns as &dyn Fn(_) -> _, &events] {
                assert_eq!(
                    count(EventStage::Predicted),
                    count(EventStage::Confirmed) + count(EventStage::Cancelled),
                    "seed {seed}"
                );
            }
        }
    }
}

#[test]
fn a_client_that_resumes_gets_its_seat_back() {
    let mut rig = Rig::new(4);
    let own = rig.join_in(link(100), Disc::at(0.0, 0.0));
    rig.run(60, |_, _| Controls::toward(1.0, 0.0));
    let old = rig.players[0].peer;
    let (ticket, connection) =
        (rig.harness.client(old).ticket().unwrap(), rig.harness.connection(old));
    rig.harness.cut(old);
    rig.server().close(connection);
    rig.idle(60);
    assert_eq!(rig.state(own).velocity, [0.0; 2]);

    rig.players[0].peer = rig
        .harness
        .join_with(ClientConfig::new().resume(ticket), ConnectionConfig::new(), link(100))
        .unwrap();
    rig.run(90, |_, _| Controls::toward(0.0, 1.0));
    assert_eq!(rig.state(own).velocity, [0.0, TOP_SPEED]);
    rig.assert_converges();
}

#[test]
fn a_state_that_does_not_fit_is_an_error_that_names_it_and_the_other_bodies_move() {
    let mut rig = Rig::new(5);
    let bodies = [f64::NAN, 1.0].map(|speed| (rig.spawn(Disc::at(speed.min(9.0), 0.0)), speed));
    bodies
        .into_iter()
        .for_each(|(body, speed)| rig.server().get_mut(body).unwrap().velocity[1] = speed);
    let error = rig.bodies.update(Time::ZERO, rig.harness.server_mut(), &()).unwrap_err();
    assert!(
        matches!(error, MoveError::Step(actor, _) if actor == bodies[0].0.id())
            && error.to_string().contains("Disc.position"),
        "{error}"
    );
    assert_eq!(rig.state(bodies[0].0), Disc::at(9.0, 0.0));
    assert!(rig.state(bodies[1].0).position[1] > 0.0);
}

#[test]
fn a_setting_outside_its_limits_is_refused() {
    let protocol = Protocol::builder().build().unwrap();
    let new = || Rollback::new(Rink);
    for wrong in [
        new().predict_within(f64::NAN),
        new().max_bodies(0),
        new().max_prediction(ms(700)),
        new().copies(0..=2),
    ] {
        assert!(matches!(RollbackClient::new(&wrong, &protocol), Err(MoveError::Setting(..))));
    }
}
