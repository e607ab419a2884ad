//! Authority goes from one end to another.

use std::collections::BTreeMap;

use tickwire_replication::{harness::Conditions, *};

use crate::stage::*;

/// Whoever has the ball rolls it on at 10 m/s. It goes from the server to one client, to another,
/// back to the first and back to the server. Returns what those two and a third client drew.
fn pass_round(conditions: Conditions, catches_up: bool) -> Vec<Film> {
    let mut stage = Stage::new(conditions.clone());
    let peers = [stage.peer, stage.join(conditions.clone()), stage.join(conditions)];
    let ball = stage.server().spawn(Body::at(0.0, 10.0)).unwrap();
    stage.server().set_authority(ball, Authority::TrustedOwner).unwrap();
    let (mut films, mut rolled) = (BTreeMap::<_, Film>::new(), BTreeMap::new());
    for (turn, holder) in [None, Some(0), Some(1), Some(0), None].into_iter().enumerate() {
        let owner = holder.map_or(Owner::Server, |index| stage.id(peers[index]).into());
        stage.server().configure(ball, |ball| ball.owner(owner)).unwrap();
        for tick in 0..120 {
            if holder.is_none() {
                stage.server().get_mut(ball).unwrap().position[0] += 10.0 * TICK;
            }
            stage.harness.tick_with_frames(144.0, |peer, client, now| {
                while let Some(event) = client.poll_event() {
                    if let ClientEvent::AuthorityGained { behind, .. } = event {
                        let ahead = if catches_up { behind.as_secs_f64() } else { 0.0 };
                        rolled.insert(
                            peer,
                            client.get(ball).unwrap().x() + 10.0 * (ahead - seconds(now)),
                        );
                    }
                }
                if client.has_authority(ball) {
                    client.set(ball, &Body::at(rolled[&peer] + 10.0 * seconds(now), 10.0)).unwrap();
                }
                if turn > 0 || tick > 30 {
                    films
                        .entry(peer)
                        .or_default()
                        .add(now, client.sample(ball, now).unwrap().x() / 10.0);
                }
            });
        }
        assert_eq!(
            peers.map(|peer| stage.harness.client(peer).has_authority(ball)),
            [0, 1, 2].map(|index| holder == Some(index))
        );
    }
    films.into_values().collect()
}

#[test]
fn a_ball_that_is_passed_round_never_jumps_on_any_screen() {
    for (conditions, catches_up) in [(link(100), true), (rough_link(), true), (link(100), false)] {
        let films = pass_round(conditions, catches_up);
        println!("{:?}", films.iter().map(Film::speeds).collect::<Vec<_>>());
        // A jump of one tick's way would be a frame at six times the speed.
        films.iter().for_each(|film| film.assert_speeds_within(-1.5, 2.6));
    }
}

#[test]
fn it_keeps_its_speed_for_onlookers_if_each_new_owner_catches_up() {
    pass_round(link(100), true)[2].assert_speeds_within(0.6, 1.4);
}

#[test]
fn a_late_packet_from_the_old_owner_is_ignored_even_if_it_is_the_owner_again() {
    let mut stage = Stage::new(link(300));
    let (ball, owner) = (stage.delegate(Body::default()), stage.id(stage.peer));
    stage.client().set(ball, &Body::at(1.0, 0.0)).unwrap();
    stage.harness.run(20);
    for owners in [vec![Owner::Server, owner.into()], vec![Owner::Server]] {
        stage.events(stage.peer);
        stage.client().set(ball, &Body::at(2.0, 0.0)).unwrap();
        stage.harness.tick();
        owners
            .into_iter()
            .for_each(|owner| stage.server().configure(ball, |ball| ball.owner(owner)).unwrap());
        stage.harness.run(40);
        assert_eq!(
            [stage.server().get(ball).unwrap().x(), stage.client().get(ball).unwrap().x()],
            [1.0; 2]
        );
    }
    assert!(
        stage
            .events(stage.peer)
            .iter()
            .any(|event| matches!(event, ClientEvent::AuthorityLost { .. }))
    );
    assert_eq!(stage.client().set(ball, &Body::default()), Err(Error::NoAuthority(ball.id())));
}

#[test]
fn the_old_owner_never_draws_a_state_from_before_its_turn() {
    let mut stage = Stage::new(link(100));
    let dot = stage.delegate(Dot::default());
    stage.draw(60, |client, _| client.set(dot, &Dot { position: [50.0, 0.0] }).unwrap());
    stage.server().set_authority(dot, Authority::Server).unwrap();
    stage
        .draw(30, |client, now| assert_eq!(client.sample(dot, now).unwrap().position, [50.0, 0.0]));
    assert!(!stage.client().has_authority(dot));
}

#[test]
fn a_moving_ball_whose_new_owner_never_writes_it_comes_to_rest() {
    let mut stage = Stage::new(link(100));
    let (owner, ball) = (stage.join(link(100)), stage.server().spawn(Body::default()).unwrap());
    stage.play(ball, 30, Body::circling, |_, _| ());
    let owner = stage.id(owner);
    stage.server().configure(ball, |ball| ball.owner(owner)).unwrap();
    stage.server().set_authority(ball, Authority::TrustedOwner).unwrap();
    stage.harness.run(60);
    let now = stage.harness.now();
    assert!(
        apart(
            stage.client().sample(ball, now).unwrap().position,
            stage.server().get(ball).unwrap().position
        ) < 0.001
    );
}
