//! Events at render time.

use tickwire_replication::*;

use crate::stage::*;

#[test]
fn the_explosion_comes_in_the_frame_in_which_the_rocket_is_seen_to_land() {
    let mut stage =
        Stage::with(protocol(), ClientConfig::new().back_time(ms(200)), link(100).jitter(ms(20)));
    stage.harness.run(30);
    stage.events(stage.peer);
    let (rocket, start) = (stage.server().spawn(Body::at(0.0, 30.0)).unwrap(), stage.seconds());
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
    stage.play(rocket, 20, |seconds| Body::at(30.0 * (seconds - start), 30.0), &mut watch);
    stage.server().broadcast(&Bang).unwrap();
    stage.server().despawn(rocket).unwrap();
    stage.draw(20, &mut watch);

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
    let mut stage = Stage::with(protocol(), ClientConfig::new().back_time(ms(1000)), link(0));
    stage.harness.run(40);
    stage.events(stage.peer);
    let owner = stage.id(stage.peer);
    let holder = stage.server().spawn_with(Body::default(), |body| body.owner(owner)).unwrap();
    let dot = stage.server().add_subobject(holder, Dot::default()).unwrap();
    stage.server().set_authority(dot, Authority::TrustedOwner).unwrap();
    stage.harness.run(2);
    let now = stage.harness.now();
    let due: Vec<_> = std::iter::from_fn(|| stage.client().poll_due_event(now)).collect();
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
    let mut stage = Stage::with(protocol(), ClientConfig::new().back_time(ms(1000)), link(0));
    stage.harness.run(40);
    stage.server().spawn(Dot::default()).unwrap();
    let own = stage.delegate(Body::default()).id();
    let now = stage.harness.now();
    let due: Vec<_> = std::iter::from_fn(|| stage.client().poll_due_event(now)).collect();
    assert!(
        matches!(due[..], [ClientEvent::Connected { .. }, ClientEvent::Spawned { id, .. }, ClientEvent::AuthorityGained { .. }] if id == own),
        "{due:?}"
    );
    assert!(
        stage.client().drawn::<Body>(now).map(Actor::id).eq([own])
            && stage.client().drawn::<Dot>(now).count() == 0
    );
    assert!(matches!(stage.events(stage.peer)[..], [ClientEvent::Spawned { .. }]));
}
