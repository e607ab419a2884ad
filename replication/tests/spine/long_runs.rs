//! Connections that outlast their counters.

use std::time::Duration;

use tickwire_replication::{
    harness::{Conditions, Harness},
    *,
};

use crate::game::*;

#[test]
fn an_actor_that_idles_past_every_wrap_still_changes() {
    for others in [0, 1] {
        let config = ServerConfig::new().first_tick(Tick::new((1 << 32) - 1000));
        let mut harness = Harness::new(Server::with_config(&protocol(), config), 1);
        let peer = harness.join(clean_link().loss(0.02)).unwrap();
        let sleeper = harness.server_mut().spawn(Ship::scoring(1)).unwrap();
        let mut fleet = Fleet::launch(harness.server_mut(), others);
        fleet.run(&mut harness, 70_000);
        assert_eq!(traffic(&harness, peer).packets_received > 1 << 16, others > 0);

        harness.server_mut().get_mut(sleeper).unwrap().score = 2;
        fleet.assert_converges(&mut harness, peer);
        assert_eq!(harness.client(peer).get(sleeper), Ok(Ship::scoring(2)));
    }
}

#[test]
fn a_million_ticks_from_day_thirty_neither_drift_nor_skip() {
    let month = Duration::from_secs(30 * 86_400);
    let config = ServerConfig::new().first_tick(Tick::new(30 * month.as_secs()));
    let server = Server::with_config(&protocol(), config);
    let mut harness = Harness::starting_at(server, 1, month.into());
    let peer = harness.join(Conditions::new()).unwrap();
    let ship = harness.server_mut().spawn(Ship::default()).unwrap();
    settle(&mut harness, peer);
    events(harness.client_mut(peer));

    for step in 1..=1_000_000 {
        let position = [step as f32 / 8.0, (step % 97) as f32];
        let value = Ship { position, velocity: [3.75, 0.0], health: 1, score: step };
        harness.server_mut().set(ship, &value).unwrap();
        let sent = harness.tick();
        let client = harness.client_mut(peer);
        assert!(
            matches!(client.poll_event(), Some(ClientEvent::Changed { tick, .. }) if tick == sent)
        );
        assert_eq!(client.get(ship), Ok(value));
    }
    let estimate = harness.client(peer).server_tick(harness.now()).unwrap();
    assert!(estimate.get().abs_diff(harness.server().next_tick().get()) <= 1);
    settle(&mut harness, peer);
}
