//! Actors that a client writes.

use tickwire_replication::{harness::Conditions, *};

use crate::game::*;

/// The owner moves a body at 10 m/s in frames of its own, and another client draws it.
fn relayed<T: State>(
    make: fn(Body) -> T,
    x: fn(T) -> f64,
    conditions: Conditions,
    frame_rate: f64,
) -> DrawnValues {
    let mut game = Game::new(conditions.clone());
    let (watcher, actor, mut drawn_values) =
        (game.join(conditions), game.delegate(make(Body::default())), DrawnValues::default());
    for tick in 0..900 {
        game.harness.tick_with_frames(frame_rate, |peer, client, now| match peer == watcher {
            false => client.set(actor, &make(Body::at(10.0 * seconds(now), 10.0))).unwrap(),
            true if tick > 450 => {
                drawn_values.add(now, x(client.sample(actor, now).unwrap()) / 10.0)
            }
            true => {}
        });
    }
    drawn_values
}

#[test]
fn others_draw_a_clients_actor_by_the_owners_timestamps_at_any_frame_rate_and_through_jitter() {
    for frame_rate in [24.0, 50.0, 144.0] {
        for (conditions, wobble) in [(link(100), 0.05), (rough_link(), 0.12)] {
            let drawn_values = relayed(
                |body| Dot { position: body.position },
                |dot| dot.position[0],
                conditions,
                frame_rate,
            );
            drawn_values.assert_speeds_within(1.0 - wobble, 1.0 + wobble);
            let (now, shown) = drawn_values.0[drawn_values.0.len() - 1];
            assert!((0.1..0.4).contains(&(now - shown)), "{} s late", now - shown);
        }
    }
    relayed(|body| body, |body| body.x(), rough_link(), 60.0).assert_speeds_within(0.88, 1.12);
}

#[test]
fn the_owner_reads_back_what_it_set_and_is_sent_none_of_it() {
    let mut game = Game::new(link(100));
    let (body, owner) = (game.delegate(Body::default()), game.id(game.peer));
    game.harness.run(30);
    let (updates, mut packets) = (game.server().traffic(owner).unwrap().updates, 0);
    for _ in 0..90 {
        game.draw(1, |client, now| {
            client.set(body, &Body::circling(seconds(now))).unwrap();
            assert_eq!(client.get(body), Ok(Body::circling(seconds(now))));
        });
        packets += game.harness.sent_by(game.peer).count();
    }
    let now = game.harness.now();
    assert_eq!(game.client().sample(body, now), game.client().get(body));
    assert_eq!((game.server().traffic(owner).unwrap().updates, packets), (updates, 90));
    assert_eq!(game.server().writer_of(body), Ok(Some(owner)));
    let changes = std::iter::from_fn(|| game.server().poll_event()).filter(|event| matches!(event, ServerEvent::Changed { client, id, .. } if (*client, *id) == (owner, body.id())));
    assert!(changes.count() > 85);
}

#[test]
fn when_the_owner_stops_its_actor_everyone_draws_it_where_it_stands_whatever_is_lost() {
    for (round, loss) in [0.0, 0.3, 0.3, 0.3, 0.5].into_iter().enumerate() {
        let conditions = || rough_link().loss(loss).bursts(round as f64);
        let mut game = Game::new(link(100));
        let (watcher, body) = (game.join(link(100)), game.delegate(Body::default()));
        game.set_link(conditions());
        game.harness.set_conditions(watcher, conditions(), conditions());
        for lap in 0..10 {
            // The game leaves the velocity as it was.
            game.draw(7 + lap, |client, now| {
                client.set(body, &Body::circling(seconds(now))).unwrap()
            });
            game.harness.run(240);
            let (truth, now) = (game.client().get(body).unwrap(), game.harness.now());
            let moment = game.server().next_tick();
            let seen = [
                game.harness.client(watcher).sample(body, now),
                game.harness.server().sample_at(body, moment),
            ];
            assert!(
                seen.iter()
                    .all(|seen| distance(seen.as_ref().unwrap().position, truth.position) < 0.001),
                "{seen:?} for {truth:?}"
            );
        }
    }
}

#[test]
fn a_clients_actor_starts_after_a_long_rest_without_creeping_and_its_teleports_are_not_blended() {
    let mut game = Game::new(link(100));
    let (watcher, dot) = (game.join(link(100)), game.delegate(Dot::default()));
    let (start, mut drawn_values, mut has_jumped) =
        (game.seconds() + 4.0, DrawnValues::default(), false);
    for _ in 0..210 {
        game.harness.tick_with_frames(60.0, |peer, client, now| {
            let x = (seconds(now) - start).max(0.0);
            if peer == watcher {
                return drawn_values.add(now, client.sample(dot, now).unwrap().position[0]);
            }
            client.set(dot, &Dot { position: [if x > 2.0 { x + 100.0 } else { x }, 0.0] }).unwrap();
            if x > 2.0 && !std::mem::replace(&mut has_jumped, true) {
                client.teleport(dot).unwrap();
            }
        });
    }
    assert!(
        drawn_values
            .0
            .iter()
            .all(|&(now, x)| (x == 0.0 || now > start + 0.1) && !(2.1..102.0).contains(&x))
    );
    DrawnValues(drawn_values.0.iter().map(|&(now, x)| (now, x % 100.0)).collect())
        .assert_speeds_within(0.0, 1.6);
    assert!(drawn_values.last() > 102.5);
}

#[test]
fn a_client_cannot_write_what_is_not_its_own() {
    let mut game = Game::new(link(0));
    let (stranger, body, owner) =
        (game.join(link(0)), game.delegate(Body::default()), game.id(game.peer));
    let only_owned = game.server().spawn_with(Body::default(), |body| body.owner(owner)).unwrap();
    let part = game.server().add_subobject(body, Body::default()).unwrap();
    game.harness.run(5);
    for (peer, object) in [(stranger, body), (game.peer, only_owned), (game.peer, part)] {
        let client = game.harness.client_mut(peer);
        assert_eq!(client.set(object, &Body::at(1.0, 0.0)), Err(Error::NoAuthority(object.id())));
        assert!(client.teleport(object).is_err() && !client.has_authority(object));
    }
    assert!(matches!(
        game.client().set::<Dot>(body.id(), &Dot::default()),
        Err(Error::WrongType { .. })
    ));
}

#[test]
fn packets_with_states_of_anothers_actor_change_nothing() {
    // Two games with the same history, but for who owns the second body.
    let [mut theirs, mut ours] = [true, false].map(|owns_both| {
        let mut game = Game::new(link(0));
        let bodies = [(); 2].map(|()| game.delegate(Body::default()));
        (!owns_both)
            .then(|| game.server().configure(bodies[1], |body| body.owner(Owner::Server)).unwrap());
        game.harness.run(10);
        (game, bodies)
    });
    let connection = ours.0.harness.connection(ours.0.peer);
    for body in theirs.1 {
        theirs.0.client().set(body, &Body::at(5.0, 0.0)).unwrap();
    }
    theirs.0.harness.tick();
    let now = ours.0.harness.now();
    theirs
        .0
        .harness
        .sent_by(theirs.0.peer)
        .for_each(|packet| ours.0.server().receive(now, connection, packet).unwrap());
    assert_eq!(ours.1.map(|body| ours.0.server().get(body).unwrap().x()), [5.0, 0.0]);
}

/// Why a server that gave a client `given` of three bodies refuses a client that writes them all,
/// so many at a time, and how many of those rounds it takes first.
fn refusal_of_three(given: usize, at_a_time: usize) -> Option<(usize, String)> {
    let [(mut theirs, bodies), (mut ours, _)] = [3, given].map(|given| {
        let mut game = Game::new(link(0));
        let owner = game.id(game.peer);
        let bodies = [(); 3]
            .map(|()| game.server().spawn_with(Body::default(), |body| body.owner(owner)).unwrap());
        for &body in &bodies[..given] {
            game.server().set_authority(body, Authority::TrustedOwner).unwrap();
        }
        game.harness.run(10);
        (game, bodies)
    });
    let (now, connection) = (ours.harness.now(), ours.harness.connection(ours.peer));
    for (round, bodies) in bodies.chunks(at_a_time).enumerate() {
        bodies.iter().for_each(|&body| theirs.client().set(body, &Body::at(5.0, 0.0)).unwrap());
        for _ in 0..5 {
            theirs.harness.tick();
            for packet in theirs.harness.sent_by(theirs.peer) {
                if let Err(error) = ours.server().receive(now, connection, packet) {
                    return Some((round, error.to_string()));
                }
            }
        }
    }
    None
}

#[test]
fn a_client_cannot_make_the_server_keep_states_of_more_objects_than_it_was_given() {
    for (given, at_a_time, round) in [(0, 1, 0), (1, 1, 2), (2, 3, 0)] {
        let (refused_in, why) = refusal_of_three(given, at_a_time).unwrap();
        assert!(why.contains("more objects than this client was given"), "{why}");
        assert_eq!(refused_in, round, "given {given}");
    }
    assert_eq!([1, 3].map(|at_a_time| refusal_of_three(3, at_a_time)), [None, None]);
}

#[test]
fn the_owner_writes_one_subobject_and_the_server_the_rest_and_what_the_owner_is_not_sent() {
    #[derive(Replicate, Clone, Debug, Default, PartialEq)]
    struct Cursor {
        x: f32,
        #[wire(max_len = 5000)]
        note: String,
        #[wire(to = others)]
        suspicion: u8,
        #[wire(skip)]
        moves: u32,
    }
    let mut game = Game::with(protocol().actor::<Cursor>(), ClientConfig::new(), link(100));
    let (watcher, owner) = (game.join(link(100)), game.id(game.peer));
    let body = game.server().spawn_with(Body::default(), |body| body.owner(owner)).unwrap();
    let cursor = game
        .server()
        .add_subobject(body, Cursor { suspicion: 3, moves: 9, ..Cursor::default() })
        .unwrap();
    game.server().set_authority(cursor, Authority::TrustedOwner).unwrap();
    game.harness.run(10);
    let written = Cursor { x: 2.0, note: "mine".into(), suspicion: 0, moves: 1 };
    game.play(body, 30, Body::circling, |client, _| client.set(cursor, &written).unwrap());
    game.harness.run(10);

    assert_eq!(
        game.server().get(cursor),
        Ok(&Cursor { suspicion: 3, moves: 9, ..written.clone() })
    );
    assert_eq!(
        game.harness.client(watcher).get(cursor),
        Ok(Cursor { suspicion: 3, moves: 0, ..written.clone() })
    );
    assert_eq!(game.client().get(body), game.harness.client(watcher).get(body));
    assert!(
        !game.events(game.peer).iter().any(|event| matches!(event, ClientEvent::Corrected { .. }))
    );
    let too_long = Cursor { note: "x".repeat(2000), ..written };
    assert!(matches!(game.client().set(cursor, &too_long), Err(Error::Limit { max: 1024, .. })));
}

#[test]
fn the_owner_keeps_to_the_actors_update_rate_and_to_its_budget() {
    let tight = ClientConfig::new().connection(ConnectionConfig::new().budget(12));
    for (config, rate, count, expected) in
        [(ClientConfig::new(), Some(10.0), 1, 29..=33), (tight, None, 8, 20..=250)]
    {
        let mut game = Game::with(protocol(), config, link(100));
        let bodies: Vec<_> = (0..count).map(|_| game.delegate(Body::default())).collect();
        game.server().configure(bodies[0], |body| body.update_rate(rate)).unwrap();
        game.harness.run(10);
        for _ in 0..90 {
            game.draw(1, |client, now| {
                bodies
                    .iter()
                    .for_each(|&body| client.set(body, &Body::circling(seconds(now))).unwrap())
            });
            assert!(
                rate.is_some()
                    || game.harness.sent_by(game.peer).map(<[u8]>::len).sum::<usize>() <= 12
            );
        }
        assert!(
            expected.contains(&game.client().traffic().updates),
            "{}",
            game.client().traffic().updates
        );
        game.harness.run(200);
        let last = game.client().get(bodies[0]).unwrap();
        assert!(
            bodies
                .iter()
                .all(|&body| distance(game.server().get(body).unwrap().position, last.position)
                    < 0.001)
        );
    }
}

#[test]
fn the_game_chooses_what_becomes_of_an_actor_when_its_owner_leaves() {
    let mut game = Game::new(link(100));
    let (watcher, owner) = (game.join(link(100)), game.id(game.peer));
    let bodies = [OwnerLeft::Keep, OwnerLeft::Reclaim, OwnerLeft::Despawn].map(|ack| {
        let body = game.delegate(Body::default());
        game.server().configure(body, |body| body.when_owner_leaves(ack)).unwrap();
        body
    });
    game.draw(20, |client, now| {
        bodies.iter().for_each(|&body| client.set(body, &Body::circling(seconds(now))).unwrap())
    });
    let connection = game.harness.connection(game.peer);
    game.server().close(connection);
    game.harness.run(40);

    assert_eq!(
        bodies.map(|body| game.server().owner_of(body).ok()),
        [Some(Some(owner)), Some(None), None]
    );
    for body in &bodies[..2] {
        let drawn = game.harness.client(watcher).sample(*body, game.harness.now()).unwrap();
        assert!(
            distance(drawn.position, game.server().get(*body).unwrap().position) < 0.001,
            "it is still coasting"
        );
    }
    assert!(!game.harness.client(watcher).contains(bodies[2]));
}

#[test]
fn a_clients_actor_stops_for_others_when_it_is_hidden_from_its_owner_in_mid_flight() {
    let mut game = Game::new(link(100));
    let (watcher, body, owner) =
        (game.join(link(100)), game.delegate(Body::default()), game.id(game.peer));
    for tick in 0..90 {
        game.server().set_hidden_from(body, owner, tick > 20).unwrap();
        game.draw(1, |client, now| drop(client.set(body, &Body::circling(seconds(now)))));
    }
    let drawn = game.harness.client(watcher).sample(body, game.harness.now()).unwrap();
    assert!(
        distance(drawn.position, game.server().get(body).unwrap().position) < 0.001,
        "it is still coasting"
    );
}

#[test]
fn a_clients_actor_stops_for_those_who_get_no_more_of_it_in_mid_flight() {
    for dormancy in [Dormancy::All, Dormancy::Partial, Dormancy::Awake] {
        let mut game = Game::new(link(100));
        let (watcher, body) = (game.join(link(100)), game.delegate(Body::default()));
        let onlooker = game.id(watcher);
        let fly = |game: &mut Game, ticks| {
            game.draw(ticks, |client, now| client.set(body, &Body::circling(seconds(now))).unwrap())
        };
        fly(&mut game, 20);
        game.server()
            .configure(body, |body| body.dormancy(dormancy).keep_out_of_range(true))
            .unwrap();
        game.server().set_dormant_for(body, onlooker, true).unwrap();
        if dormancy == Dormancy::Awake {
            game.server().set_viewers(onlooker, &[Viewer::at([900.0, 0.0])]).unwrap();
        }
        fly(&mut game, 220);
        let client = game.harness.client(watcher);
        assert_eq!(client.sample(body, game.harness.now()), client.get(body), "{dormancy:?}");
    }
}

#[test]
fn a_writer_does_not_see_its_actor_jump_back_when_it_is_despawned() {
    let mut game = Game::new(link(100));
    let body = game.delegate(Body::default());
    game.draw(30, |client, _| client.set(body, &Body::at(50.0, 0.0)).unwrap());
    game.server().despawn(body).unwrap();
    game.draw(15, |client, now| {
        let is_gone = std::iter::from_fn(|| client.poll_due_event(now))
            .any(|event| matches!(event, ClientEvent::Despawned { .. }));
        let drawn: Vec<_> =
            client.drawn::<Body>(now).map(|body| client.sample(body, now).unwrap().x()).collect();
        assert_eq!(drawn, if client.contains(body) && !is_gone { vec![50.0] } else { vec![] });
    });
}

#[test]
fn a_client_that_leaves_first_delivers_its_last_value() {
    let mut game = Game::new(link(100));
    let body = game.delegate(Body::default());
    game.set_link(link(100).loss(0.5));
    game.client().set(body, &Body::at(4.0, 0.0)).unwrap();
    game.client().disconnect();
    game.harness.run(200);
    assert!(game.client().is_closed());
    assert_eq!(game.server().get(body), Ok(&Body::at(4.0, 0.0)));
}
