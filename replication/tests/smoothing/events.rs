//! Events at render time.

use tickwire_replication::*;

use crate::game::*;

#[test]
fn the_explosion_comes_in_the_frame_in_which_the_rocket_is_seen_to_land() {
    let mut game =
        Game::with(protocol(), ClientConfig::new().back_time(ms(200)), link(100).jitter(ms(20)));
    game.harness.run(30);
    game.events(game.peer);
    let (rocket, start) = (game.server().spawn(Body::at(0.0, 30.0)).unwrap(), game.seconds());
    let (mut story, mut last_seen) = (Vec::new(), None);
    let mut watch = |client: &mut Client, now: Time| {
        let seen =
            client.drawn::<Body>(now).next().map(|rocket| client.sample(rocket, now).unwrap().x());
        while let Some(event) = client.poll_due_event(now) {
            match event {
                ClientEvent::Spawned { .. } => story.push(("launch", last_seen, seen)),
                ClientEvent::Rpc { .. } => story.push(("bang", last_seen, seen)),
                ClientEvent::Despawned { .. } => story.push(("gone", last_seen, seen)),
                _ => {}
            }
        }
        last_seen = seen;
    };
    game.play(rocket, 20, |seconds| Body::at(30.0 * (seconds - start), 30.0), &mut watch);
    game.server().broadcast(&Bang).unwrap();
    game.server().despawn(rocket).unwrap();
    game.draw(20, &mut watch);

    let [("launch", None, Some(first)), ("bang", Some(last), None), ("gone", Some(_), None)] =
        story[..]
    else {
        panic!("{story:?}")
    };
    // A frame is 0.21 m long.
    assert!(first < 0.22 && (19.78..=20.0).contains(&last), "{story:?}");
}

#[test]
fn authority_over_a_subobject_does_not_overtake_the_spawn_of_its_actor() {
    let mut game = Game::with(protocol(), ClientConfig::new().back_time(ms(1000)), link(0));
    game.harness.run(40);
    game.events(game.peer);
    let owner = game.id(game.peer);
    let holder = game.server().spawn_with(Body::default(), |body| body.owner(owner)).unwrap();
    let dot = game.server().add_subobject(holder, Dot::default()).unwrap();
    game.server().set_authority(dot, Authority::TrustedOwner).unwrap();
    game.harness.run(2);
    let now = game.harness.now();
    let due: Vec<_> = std::iter::from_fn(|| game.client().poll_due_event(now)).collect();
    assert!(
        matches!(
            due[..],
            [
                ClientEvent::Spawned { parent: None, .. },
                ClientEvent::Spawned { .. },
                ClientEvent::AuthorityGained { .. }
            ]
        ),
        "{due:?}"
    );
}

#[test]
fn what_concerns_the_client_itself_does_not_wait() {
    let mut game = Game::with(protocol(), ClientConfig::new().back_time(ms(1000)), link(0));
    game.harness.run(40);
    game.server().spawn(Dot::default()).unwrap();
    let own = game.delegate(Body::default()).id();
    let now = game.harness.now();
    let due: Vec<_> = std::iter::from_fn(|| game.client().poll_due_event(now)).collect();
    assert!(
        matches!(due[..], [ClientEvent::Connected { .. }, ClientEvent::Spawned { id, .. }, ClientEvent::AuthorityGained { .. }] if id == own),
        "{due:?}"
    );
    assert!(
        game.client().drawn::<Body>(now).map(Actor::id).eq([own])
            && game.client().drawn::<Dot>(now).count() == 0
    );
    assert!(matches!(game.events(game.peer)[..], [ClientEvent::Spawned { .. }]));
}
