//! Two cars that push each other, to show that a replay with rapier is exact.

use std::time::Duration;

use soccer::{Controls, Event, Host, Player};
use tickwire::{
    harness::{Conditions, Harness},
    prelude::*,
};

#[test]
fn players_who_hold_their_controls_while_they_push_get_no_correction() {
    let protocol = soccer::protocol().unwrap();
    let mut harness = Harness::new(Server::new(&protocol), 3);
    let link = Conditions::new().round_trip(Duration::from_millis(100)).loss(0.05);
    let peers = [(); 2].map(|()| harness.join(link.clone()).unwrap());
    let mut host = Host::new(harness.server_mut(), 2, 3).unwrap();
    let mut players = peers.map(|peer| {
        let client = harness.client_id(peer).unwrap();
        host.seat(harness.server_mut(), client).unwrap();
        Player::new(&protocol).unwrap()
    });

    let (mut events, ball) = (Vec::new(), host.bodies.bodies().next().unwrap());
    for tick in 0..300 {
        // The server moves the ball out of the way, again and again, which makes the clients replay.
        if tick % 10 == 0 {
            harness.server_mut().get_mut(ball).unwrap().position = [0.0, 5.0, 15.0];
        }
        events.extend(host.update(harness.now(), harness.server_mut()).unwrap());
        harness.tick_with_frames(60.0, |peer, client, now| {
            let controls = Controls { throttle: [1.0, 0.0][peer.index()], ..Controls::default() };
            players[peer.index()].update(now, client, |_, _| controls).unwrap();
        });
    }
    assert!(events.iter().any(|it| it.event == Event::Bump));
    assert!(players.iter().all(|player| player.rollback.stats().replays >= 15));
    assert!(players.iter().all(|player| player.rollback.stats().corrections == 0));
    let pushed = players[1].car().unwrap();
    assert!(pushed.velocity[0] > 0.0, "{pushed:?}");
}
