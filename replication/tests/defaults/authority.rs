//! Objects that clients write, and rewinding, with nothing else set.

use std::time::Duration;

use tickwire_replication::{harness::*, transform::*, *};

use crate::game::*;

fn at(x: f32) -> Transform2 {
    Transform2::at([x, 0.0])
}

#[test]
fn authority_without_a_validator_is_taken_back_and_reported() {
    let (mut harness, peer, client) = joined(Protocol::builder().actor::<Transform2>());
    let server = harness.server_mut();
    let puck = server.spawn_with(at(0.0), |puck| puck.owner(client)).unwrap();
    server.set_authority(puck, Authority::Owner).unwrap();
    harness.run(10);
    let [error] = &errors(&mut harness)[..] else { panic!("it is not reported once") };
    assert!(error.contains("set_validator") && error.contains("TrustedOwner"), "{error}");
    assert_eq!(harness.client_mut(peer).set(puck, &at(1e3)), Err(Error::NoAuthority(puck.id())));

    // The validator may come second, within the tick.
    harness.server_mut().set_authority(puck, Authority::Owner).unwrap();
    harness.server_mut().set_validator(|_: &Claim<Transform2>| Verdict::Accept);
    harness.run(10);
    assert!(harness.client(peer).has_authority(puck) && errors(&mut harness).is_empty());
}

struct Sparse;

impl Profile for Sparse {
    const NAME: &str = "Sparse";
    const SYNC: Settings = Settings::new()
        .position(Part::steps(0.001).tolerance(0.05))
        .velocity(Part::steps(0.01).tolerance(0.5));
}

/// A client moves a puck at 5 m/s and falls silent. Returns the longest step backward on another screen.
fn longest_step_back<P: Profile>(end: impl Fn(&mut Server, NetId, ClientId)) -> f32 {
    let mut harness = Harness::new(
        Server::new(&Protocol::builder().actor::<Transform2<P>>().build().unwrap()),
        1,
    );
    let link = Conditions::new().round_trip(Duration::from_millis(60));
    let [writer, watcher] = [(); 2].map(|()| harness.join(link.clone()).unwrap());
    let client = harness.client_id(writer).unwrap();
    let puck = harness
        .server_mut()
        .spawn_with(Transform2::<P>::default(), |puck| puck.owner(client))
        .unwrap();
    harness.server_mut().set_authority(puck, Authority::TrustedOwner).unwrap();
    harness.run(10);

    let (start, mut shown, mut furthest, mut back) = (harness.now(), 0.0, 0.0f32, 0.0f32);
    for step in 0..500 {
        match step {
            90 => harness.cut(writer),
            150 => end(harness.server_mut(), puck.id(), client),
            _ => {}
        }
        harness.tick_with_frames(120.0, |peer, client, now| {
            if peer == writer {
                let mut moved = Transform2::<P>::at([5.0 * now.since(start).as_secs_f32(), 0.0]);
                moved.velocity = [5.0, 0.0];
                return client.set(puck, &moved).unwrap();
            }
            shown = client.sample(puck, now).unwrap().position[0];
            furthest = furthest.max(shown);
            back = back.max(furthest - shown);
        });
    }
    assert!(
        shown > 14.0 && harness.client(watcher).motion(puck, harness.now()) == Ok(Motion::Resting)
    );
    assert!((shown - harness.server().get(puck).unwrap().position[0]).abs() < 0.002);
    back
}

#[test]
fn the_actor_of_a_silent_writer_comes_to_rest_once() {
    let ends: [fn(&mut Server, NetId, ClientId); 3] = [
        |_, _, _| (),
        |server, _, client| server.kick(client, "silent").unwrap(),
        |server, puck, _| server.configure(puck, |puck| puck.owner(Owner::Server)).unwrap(),
    ];
    for end in ends {
        let back = [longest_step_back::<Standard>(end), longest_step_back::<Sparse>(end)];
        assert!(back[0].max(back[1]) < 0.01, "it goes back by {back:?} m");
    }
}

#[test]
fn rewinding_needs_no_setting() {
    let mut harness =
        Harness::new(Server::new(&Protocol::builder().actor::<Transform2>().build().unwrap()), 1);
    let peer = harness.join(Conditions::new().round_trip(Duration::from_millis(300))).unwrap();
    let target = harness.server_mut().spawn(at(0.0)).unwrap();
    let mut shot = None;
    for step in 0..70u8 {
        harness.server_mut().set(target, &at(step.into())).unwrap();
        harness.tick();
        let (client, now) = (harness.client(peer), harness.now());
        shot = shot
            .or((step == 60)
                .then(|| (client.frame(now).unwrap(), client.sample(target, now).unwrap())));
    }
    let (frame, drawn) = shot.unwrap();
    let seen = harness.server().rewind(harness.client_id(peer).unwrap(), target, frame).unwrap();
    assert!((seen.position[0] - drawn.position[0]).abs() < 0.001 && drawn.position[0] < 58.0);
}

#[test]
fn a_long_rest_does_not_pay_for_one_leap() {
    let (mut harness, peer, client) = joined(Protocol::builder().actor::<Transform2>());
    let server = harness.server_mut();
    let puck = server.spawn_with(at(0.0), |puck| puck.owner(client)).unwrap();
    server.set_authority(puck, Authority::Owner).unwrap();
    server.set_validator(|claim: &Claim<Transform2>| {
        let speed = (claim.proposed.position[0] - claim.current.position[0]).abs()
            / claim.elapsed.as_secs_f32();
        if speed <= 10.0 { Verdict::Accept } else { Verdict::Refuse }
    });
    for (leap, ends_at) in [(50.0, 0.0), (9.0, 9.0)] {
        harness.run(300);
        client_events(&mut harness, peer);
        harness.client_mut(peer).set(puck, &at(leap)).unwrap();
        harness.run(5);
        assert_eq!(harness.server().get(puck).unwrap().position[0], ends_at);
    }
}

#[test]
fn an_actor_that_its_writer_keeps_setting_to_one_place_rests_there() {
    #[derive(Replicate, Clone)]
    struct Cursor(#[wire(position, step = 0.01)] [f32; 2]);

    let mut harness =
        Harness::new(Server::new(&Protocol::builder().actor::<Cursor>().build().unwrap()), 1);
    let link = Conditions::new().round_trip(Duration::from_millis(100));
    let [writer, watcher] = [(); 2].map(|()| harness.join(link.clone()).unwrap());
    let client = harness.client_id(writer).unwrap();
    let cursor =
        harness.server_mut().spawn_with(Cursor([0.0; 2]), |cursor| cursor.owner(client)).unwrap();
    harness.server_mut().set_authority(cursor, Authority::TrustedOwner).unwrap();
    harness.run(5);
    for _ in 0..25 {
        harness.tick_with_frames(144.0, |peer, client, _| {
            (peer == writer).then(|| client.set(cursor, &Cursor([50.0, 0.0])).unwrap());
        });
    }
    assert_eq!(harness.client(watcher).sample(cursor, harness.now()).unwrap().0, [50.0, 0.0]);
}
