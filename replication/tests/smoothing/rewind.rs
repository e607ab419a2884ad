//! The server reads actors as a client drew them.

use tickwire_replication::{
    codec::{decode, encode},
    harness::Conditions,
    *,
};

use crate::game::*;

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
struct Lazy {
    #[wire(position, step = 0.001, rate = velocity, tolerance = 0.5)]
    position: [f64; 2],
    #[wire(step = 0.001, tolerance = 20)]
    velocity: [f64; 2],
    #[wire(to = owner)]
    secret: u32,
}

/// Circles, stands, and starts again somewhere else.
fn eventful(seconds: f64) -> Body {
    let moving = Body { score: seconds as u32, ..Body::circling(seconds) };
    if seconds % 3.0 < 2.0 {
        moving
    } else {
        Body { velocity: [0.0; 2], ..Body::circling(2.0 + 3.0 * (seconds / 3.0).floor()) }
    }
}

/// The furthest that a rewound body is from the drawn one, when each frame reaches the server after 5 ticks.
fn worst_difference(
    conditions: Conditions,
    back_time: BackTime,
    rate: Option<f64>,
    is_relayed: bool,
) -> f64 {
    let mut game = Game::with(
        protocol().actor::<Lazy>(),
        ClientConfig::new().back_time(back_time),
        conditions.clone(),
    );
    let owner = game.join(conditions);
    let (shooter, owner_id) = (game.id(game.peer), game.id(owner));
    let body = game
        .server()
        .spawn_with(Body::default(), |body| body.update_rate(rate).owner(owner_id))
        .unwrap();
    if is_relayed {
        game.server().set_authority(body, Authority::TrustedOwner).unwrap();
    }
    game.harness.run(60);
    let (mut drawn, mut worst, mut count) = (std::collections::VecDeque::new(), 0f64, 0);
    for tick in 0..400 {
        let value = eventful(game.seconds());
        if !is_relayed {
            game.server().set(body, &value).unwrap();
            (tick % 90 == 0).then(|| game.server().teleport(body).unwrap());
        }
        game.harness.tick_with_frames(144.0, |peer, client, now| match peer == owner {
            true => drop(client.set(body, &eventful(seconds(now)))),
            false => drawn.push_back((
                tick + 5,
                encode(&client.frame(now).unwrap()).unwrap(),
                client.sample(body, now).unwrap(),
            )),
        });
        while drawn.front().is_some_and(|&(due, ..)| due <= tick) {
            let (_, frame, seen) = drawn.pop_front().unwrap();
            let rewound =
                game.server().rewind(shooter, body, decode::<Frame>(&frame).unwrap()).unwrap();
            assert!(rewound.score == seen.score && frame.len() <= 10);
            (worst, count) = (worst.max(distance(rewound.position, seen.position)), count + 1);
        }
    }
    assert!(count > 1800);
    worst
}

#[test]
fn without_loss_the_server_rewinds_to_what_the_client_drew() {
    for (conditions, back_time, rate, is_relayed) in [
        (link(150), BackTime::AUTO, None, false),
        (link(150).jitter(ms(20)), BackTime::fixed(ms(120)), None, false),
        (link(150).jitter(ms(20)), BackTime::fixed(ms(180)), Some(10.0), false),
        (link(150), BackTime::fixed(ms(150)), None, true),
    ] {
        let worst = worst_difference(conditions, back_time, rate, is_relayed);
        assert!(worst < 0.001, "{worst} with {back_time:?} at {rate:?}");
    }
}

#[test]
fn rewinding_follows_the_clients_extrapolation_too() {
    let worst = worst_difference(link(150), BackTime::fixed(ms(10)), Some(10.0), false);
    assert!(worst < 0.001, "{worst}");
}

#[test]
fn rewinding_gives_only_the_states_and_the_fields_that_this_client_was_sent() {
    let mut game =
        Game::with(protocol().actor::<Lazy>(), ClientConfig::new().back_time(ms(100)), link(100));
    let (lazy, shooter) = (game.server().spawn(Lazy::default()).unwrap(), game.id(game.peer));
    let path = |seconds| Lazy {
        position: Body::circling(seconds).position,
        velocity: Body::circling(seconds).velocity,
        secret: 7,
    };
    game.play(lazy, 300, path, |_, _| ());
    let mut drawn = Vec::new();
    game.play(lazy, 15, path, |client, now| {
        drawn.push((client.frame(now).unwrap(), client.sample(lazy, now).unwrap()))
    });
    let mut from_truth = 0f64;
    for (frame, seen) in drawn {
        let rewound = game.server().rewind(shooter, lazy, frame).unwrap();
        assert!(distance(rewound.position, seen.position) < 0.001 && rewound.secret == 0);
        from_truth =
            from_truth.max(distance(seen.position, path(seconds_of(frame.moment())).position));
    }
    assert!(from_truth > 0.02, "the client drew the truth anyway");
}

#[test]
fn a_static_actor_is_rewound_to_what_its_level_says_until_the_client_has_seen_it_change() {
    let mut game = Game::new(link(200));
    let mut level = Level::new(game.harness.server().protocol(), LevelId::new(1));
    let (door, shooter) = (level.place(Body::at(3.0, 0.0)).unwrap(), game.id(game.peer));
    game.server().load_level(&level).unwrap();
    game.client().load_level(&level).unwrap();
    game.harness.run(40);
    for tick in 0..30 {
        game.server().get_mut(door).unwrap().score = u32::from(tick >= 10);
        let mut drawn = None;
        game.draw(1, |client, now| drawn = client.frame(now).zip(client.sample(door, now).ok()));
        let (frame, seen) = drawn.unwrap();
        assert_eq!(game.server().rewind(shooter, door, frame), Ok(seen));
    }
}

#[test]
fn a_client_cannot_claim_a_time_outside_the_window_nor_an_actor_that_it_lacks() {
    let mut game = Game::new(link(100));
    let (body, shooter) = (game.server().spawn(Body::default()).unwrap(), game.id(game.peer));
    let hidden = game.server().spawn_with(Body::default(), |body| body.hidden(true)).unwrap();
    game.play(body, 100, Body::circling, |_, _| ());
    let (now, server) = (Moment::from(game.server().next_tick()), game.harness.server());
    for (ticks, is_allowed) in
        [(-30.01, false), (-30.0, true), (0.0, true), (0.01, false), (1e15, false)]
    {
        let rewound = server.rewind(shooter, body, now.offset(ticks));
        assert_eq!(
            !matches!(rewound, Err(Error::OutsideWindow { .. })),
            is_allowed,
            "{ticks}: {rewound:?}"
        );
    }
    let oldest = server.rewind(shooter, body, now.offset(-29.5)).unwrap();
    assert!(
        distance(oldest.position, Body::circling(seconds_of(now.offset(-29.5))).position) < 0.002
    );
    assert_eq!(server.rewind(shooter, hidden, now), Err(Error::NotRelevant(hidden.id(), shooter)));
    assert!(matches!(server.rewind::<Dot>(shooter, body.id(), now), Err(Error::WrongType { .. })));

    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let mut bytes = encode(&now.tick()).unwrap();
        bytes.truncate(random.usize(..3));
        bytes.extend((0..random.usize(3..12)).map(|_| random.u8(..)));
        if let Ok(frame) = decode::<Frame>(&bytes) {
            assert!(
                server.rewind(shooter, body, frame).is_err()
                    || (-30.0..=0.0).contains(&frame.moment().ticks_since(now))
            );
        }
    }
}
