//! Authority goes from one end to another.

use std::collections::BTreeMap;

use tickwire_replication::{harness::Conditions, *};

use crate::game::*;

/// Whoever has the ball rolls it on at 10 m/s. It goes from the server to one client, to another,
/// back to the first and back to the server. Returns what those two and a third client drew.
fn pass_round(conditions: Conditions, catches_up: bool) -> Vec<DrawnValues> {
    let mut game = Game::new(conditions.clone());
    let peers = [game.peer, game.join(conditions.clone()), game.join(conditions)];
    let ball = game.server().spawn(Body::at(0.0, 10.0)).unwrap();
    game.server().set_authority(ball, Authority::TrustedOwner).unwrap();
    let (mut drawn_values, mut rolled) = (BTreeMap::<_, DrawnValues>::new(), BTreeMap::new());
    for (turn, holder) in [None, Some(0), Some(1), Some(0), None].into_iter().enumerate() {
        let owner = holder.map_or(Owner::Server, |index| game.id(peers[index]).into());
        game.server().configure(ball, |ball| ball.owner(owner)).unwrap();
        for tick in 0..120 {
            if holder.is_none() {
                game.server().get_mut(ball).unwrap().position[0] += 10.0 * TICK;
            }
            game.harness.tick_with_frames(144.0, |peer, client, now| {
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
                    drawn_values
                        .entry(peer)
                        .or_default()
                        .add(now, client.sample(ball, now).unwrap().x() / 10.0);
                }
            });
        }
        assert_eq!(
            peers.map(|peer| game.harness.client(peer).has_authority(ball)),
            [0, 1, 2].map(|index| holder == Some(index))
        );
    }
    drawn_values.into_values().collect()
}

#[test]
fn a_ball_that_is_passed_round_never_jumps_on_any_screen() {
    for (conditions, catches_up) in [(link(100), true), (rough_link(), true), (link(100), false)] {
        let drawn_values = pass_round(conditions, catches_up);
        println!("{:?}", drawn_values.iter().map(DrawnValues::speeds).collect::<Vec<_>>());
        // A jump of one tick's distance would be a frame at six times the speed.
        drawn_values.iter().for_each(|drawn_values| drawn_values.assert_speeds_within(-1.5, 2.6));
    }
}

#[test]
fn a_ball_keeps_its_speed_for_onlookers_if_each_new_owner_catches_up() {
    pass_round(link(100), true)[2].assert_speeds_within(0.6, 1.4);
}

#[test]
fn a_late_packet_from_the_old_owner_is_ignored_even_if_it_is_the_owner_again() {
    let mut game = Game::new(link(300));
    let (ball, owner) = (game.delegate(Body::default()), game.id(game.peer));
    game.client().set(ball, &Body::at(1.0, 0.0)).unwrap();
    game.harness.run(20);
    for owners in [vec![Owner::Server, owner.into()], vec![Owner::Server]] {
        game.events(game.peer);
        game.client().set(ball, &Body::at(2.0, 0.0)).unwrap();
        game.harness.tick();
        owners
            .into_iter()
            .for_each(|owner| game.server().configure(ball, |ball| ball.owner(owner)).unwrap());
        game.harness.run(40);
        assert_eq!(
            [game.server().get(ball).unwrap().x(), game.client().get(ball).unwrap().x()],
            [1.0; 2]
        );
    }
    assert!(
        game.events(game.peer)
            .iter()
            .any(|event| matches!(event, ClientEvent::AuthorityLost { .. }))
    );
    assert_eq!(game.client().set(ball, &Body::default()), Err(Error::NoAuthority(ball.id())));
}

#[test]
fn the_old_owner_never_draws_a_state_from_before_its_turn() {
    let mut game = Game::new(link(100));
    let dot = game.delegate(Dot::default());
    game.draw(60, |client, _| client.set(dot, &Dot { position: [50.0, 0.0] }).unwrap());
    game.server().set_authority(dot, Authority::Server).unwrap();
    game.draw(30, |client, now| assert_eq!(client.sample(dot, now).unwrap().position, [50.0, 0.0]));
    assert!(!game.client().has_authority(dot));
}

#[test]
fn a_moving_ball_whose_new_owner_never_writes_it_comes_to_rest() {
    let mut game = Game::new(link(100));
    let (owner, ball) = (game.join(link(100)), game.server().spawn(Body::default()).unwrap());
    game.play(ball, 30, Body::circling, |_, _| ());
    let owner = game.id(owner);
    game.server().configure(ball, |ball| ball.owner(owner)).unwrap();
    game.server().set_authority(ball, Authority::TrustedOwner).unwrap();
    game.harness.run(60);
    let now = game.harness.now();
    assert!(
        distance(
            game.client().sample(ball, now).unwrap().position,
            game.server().get(ball).unwrap().position
        ) < 0.001
    );
}
