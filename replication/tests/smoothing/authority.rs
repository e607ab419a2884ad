//! Actors that a client writes.

use tickwire_replication::{harness::Conditions, *};

use crate::stage::*;

/// The owner moves a body at 10 m/s in frames of its own, and another client draws it.
fn relayed<T: State>(
    make: fn(Body) -> T,
    x: fn(T) -> f64,
    conditions: Conditions,
    frame_rate: f64,
) -> Film {
    let mut stage = Stage::new(conditions.clone());
    let (watcher, actor, mut film) =
        (stage.join(conditions), stage.delegate(make(Body::default())), Film::default());
    for tick in 0..900 {
        stage.harness.tick_with_frames(frame_rate, |peer, client, now| match peer == watcher {
            false => client.set(actor, &make(Body::at(10.0 * seconds(now), 10.0))).unwrap(),
            true if tick > 450 => film.add(now, x(client.sample(actor, now).unwrap()) / 10.0),
            true => {}
        });
    }
    film
}

#[test]
fn others_draw_it_by_the_owners_timestamps_at_any_frame_rate_and_through_jitter() {
    for frame_rate in [24.0, 50.0, 144.0] {
        for (conditions, wobble) in [(link(100), 0.05), (rough_link(), 0.12)] {
            let film = relayed(
                |body| Dot { position: body.position },
                |dot| dot.position[0],
                conditions,
                frame_rate,
            );
            film.assert_speeds_within(1.0 - wobble, 1.0 + wobble);
            let (now, shown) = film.0[film.0.len() - 1];
            assert!((0.1..0.4).contains(&(now - shown)), "{} s late", now - shown);
        }
    }
    relayed(|body| body, |body| body.x(), rough_link(), 60.0).assert_speeds_within(0.88, 1.12);
}

#[test]
fn the_owner_reads_back_what_it_set_and_is_sent_none_of_it() {
    let mut stage = Stage::new(link(100));
    let (body, owner) = (stage.delegate(Body::default()), stage.id(stage.peer));
    stage.harness.run(30);
    let (updates, mut packets) = (stage.server().traffic(owner).unwrap().updates, 0);
    for _ in 0..90 {
        stage.draw(1, |client, now| {
            client.set(body, &Body::circling(seconds(now))).unwrap();
            assert_eq!(client.get(body), Ok(Body::circling(seconds(now))));
        });
        packets += stage.harness.sent_by(stage.peer).count();
    }
    let now = stage.harness.now();
    assert_eq!(stage.client().sample(body, now), stage.client().get(body));
    assert_eq!((stage.server().traffic(owner).unwrap().updates, packets), (updates, 90));
    assert_eq!(stage.server().writer_of(body), Ok(Some(owner)));
    let changes = std::iter::from_fn(|| stage.server().poll_event()).filter(|event| matches!(event, ServerEvent::Changed { client, id, .. } if (*client, *id) == (owner, body.id())));
    assert!(changes.count() > 85);
}

#[test]
fn when_the_owner_stops_it_everyone_draws_it_where_it_stands_whatever_is_lost() {
    for (round, loss) in [0.0, 0.3, 0.3, 0.3, 0.5].into_iter().enumerate() {
        let conditions = || rough_link().loss(loss).bursts(round as f64);
        let mut stage = Stage::new(link(100));
        let (watcher, body) = (stage.join(link(100)), stage.delegate(Body::default()));
        stage.set_link(conditions());
        stage.harness.set_conditions(watcher, conditions(), conditions());
        for lap in 0..10 {
            // The game leaves the velocity as it was.
            stage.draw(7 + lap, |client, now| {
                client.set(body, &Body::circling(seconds(now))).unwrap()
            });
            stage.harness.run(240);
            let (truth, now) = (stage.client().get(body).unwrap(), stage.harness.now());
            let moment = stage.server().next_tick();
            let seen = [
                stage.harness.client(watcher).sample(body, now),
                stage.harness.server().sample_at(body, moment),
            ];
            assert!(
                seen.iter()
                    .all(|seen| apart(seen.as_ref().unwrap().position, truth.position) < 0.001),
                "{seen:?} for {truth:?}"
            );
        }
    }
}

#[test]
fn it_starts_after_a_long_rest_without_creeping_and_its_teleports_are_not_blended() {
    let mut stage = Stage::new(link(100));
    let (watcher, dot) = (stage.join(link(100)), stage.delegate(Dot::default()));
    let (start, mut film, mut has_jumped) = (stage.seconds() + 4.0, Film::default(), false);
    for _ in 0..210 {
        stage.harness.tick_with_frames(60.0, |peer, client, now| {
            let x = (seconds(now) - start).max(0.0);
            if peer == watcher {
                return film.add(now, client.sample(dot, now).unwrap().position[0]);
            }
            client.set(dot, &Dot { position: [if x > 2.0 { x + 100.0 } else { x }, 0.0] }).unwrap();
            if x > 2.0 && !std::mem::replace(&mut has_jumped, true) {
                client.teleport(dot).unwrap();
            }
        });
    }
    assert!(
        film.0
            .iter()
            .all(|&(now, x)| (x == 0.0 || now > start + 0.1) && !(2.1..102.0).contains(&x))
    );
    Film(film.0.iter().map(|&(now, x)| (now, x % 100.0)).collect()).assert_speeds_within(0.0, 1.6);
    assert!(film.last() > 102.5);
}

#[test]
fn a_client_cannot_write_what_is_not_its_own() {
    let mut stage = Stage::new(link(0));
    let (stranger, body, owner) =
        (stage.join(link(0)), stage.delegate(Body::default()), stage.id(stage.peer));
    let only_owned = stage.server().spawn_with(Body::default(), |body| body.owner(owner)).unwrap();
    let part = stage.server().add_subobject(body, Body::default()).unwrap();
    stage.harness.run(5);
    for (peer, object) in [(stranger, body), (stage.peer, only_owned), (stage.peer, part)] {
        let client = stage.harness.client_mut(peer);
        assert_eq!(client.set(object, &Body::at(1.0, 0.0)), Err(Error::NoAuthority(object.id())));
        assert!(client.teleport(object).is_err() && !client.has_authority(object));
    }
    assert!(matches!(
        stage.client().set::<Dot>(body.id(), &Dot::default()),
        Err(Error::WrongType { .. })
    ));
}

#[test]
fn packets_with_states_of_anothers_actor_change_nothing() {
    // Two games with the same history, but for who owns the second body.
    let [mut theirs, mut ours] = [true, false].map(|owns_both| {
        let mut stage = Stage::new(link(0));
        let bodies = [(); 2].map(|()| stage.delegate(Body::default()));
        (!owns_both).then(|| {
            stage.server().configure(bodies[1], |body| body.owner(Owner::Server)).unwrap()
        });
        stage.harness.run(10);
        (stage, bodies)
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
        let mut stage = Stage::new(link(0));
        let owner = stage.id(stage.peer);
        let bodies = [(); 3].map(|()| {
            stage.server().spawn_with(Body::default(), |body| body.owner(owner)).unwrap()
        });
        for &body in &bodies[..given] {
            stage.server().set_authority(body, Authority::TrustedOwner).unwrap();
        }
        stage.harness.run(10);
        (stage, bodies)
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
    let mut stage = Stage::with(protocol().actor::<Cursor>(), ClientConfig::new(), link(100));
    let (watcher, owner) = (stage.join(link(100)), stage.id(stage.peer));
    let body = stage.server().spawn_with(Body::default(), |body| body.owner(owner)).unwrap();
    let cursor = stage
        .server()
        .add_subobject(body, Cursor { suspicion: 3, moves: 9, ..Cursor::default() })
        .unwrap();
    stage.server().set_authority(cursor, Authority::TrustedOwner).unwrap();
    stage.harness.run(10);
    let written = Cursor { x: 2.0, note: "mine".into(), suspicion: 0, moves: 1 };
    stage.play(body, 30, Body::circling, |client, _| client.set(cursor, &written).unwrap());
    stage.harness.run(10);

    assert_eq!(
        stage.server().get(cursor),
        Ok(&Cursor { suspicion: 3, moves: 9, ..written.clone() })
    );
    assert_eq!(
        stage.harness.client(watcher).get(cursor),
        Ok(Cursor { suspicion: 3, moves: 0, ..written.clone() })
    );
    assert_eq!(stage.client().get(body), stage.harness.client(watcher).get(body));
    assert!(
        !stage
            .events(stage.peer)
            .iter()
            .any(|event| matches!(event, ClientEvent::Corrected { .. }))
    );
    let too_long = Cursor { note: "x".repeat(2000), ..written };
    assert!(matches!(stage.client().set(cursor, &too_long), Err(Error::Limit { max: 1024, .. })));
}

#[test]
fn the_owner_keeps_to_the_actors_update_rate_and_to_its_budget() {
    let tight = ClientConfig::new().connection(ConnectionConfig::new().budget(12));
    for (config, rate, count, expected) in
        [(ClientConfig::new(), Some(10.0), 1, 29..=33), (tight, None, 8, 20..=250)]
    {
        let mut stage = Stage::with(protocol(), config, link(100));
        let bodies: Vec<_> = (0..count).map(|_| stage.delegate(Body::default())).collect();
        stage.server().configure(bodies[0], |body| body.update_rate(rate)).unwrap();
        stage.harness.run(10);
        for _ in 0..90 {
            stage.draw(1, |client, now| {
                bodies
                    .iter()
                    .for_each(|&body| client.set(body, &Body::circling(seconds(now))).unwrap())
            });
            assert!(
                rate.is_some()
                    || stage.harness.sent_by(stage.peer).map(<[u8]>::len).sum::<usize>() <= 12
            );
        }
        assert!(
            expected.contains(&stage.client().traffic().updates),
            "{}",
            stage.client().traffic().updates
        );
        stage.harness.run(200);
        let last = stage.client().get(bodies[0]).unwrap();
        assert!(
            bodies
                .iter()
                .all(|&body| apart(stage.server().get(body).unwrap().position, last.position)
                    < 0.001)
        );
    }
}

#[test]
fn the_game_chooses_what_becomes_of_it_when_its_owner_leaves() {
    let mut stage = Stage::new(link(100));
    let (watcher, owner) = (stage.join(link(100)), stage.id(stage.peer));
    let bodies = [OwnerLeft::Keep, OwnerLeft::Reclaim, OwnerLeft::Despawn].map(|fate| {
        let body = stage.delegate(Body::default());
        stage.server().configure(body, |body| body.when_owner_leaves(fate)).unwrap();
        body
    });
    stage.draw(20, |client, now| {
        bodies.iter().for_each(|&body| client.set(body, &Body::circling(seconds(now))).unwrap())
    });
    let connection = stage.harness.connection(stage.peer);
    stage.server().close(connection);
    stage.harness.run(40);

    assert_eq!(
        bodies.map(|body| stage.server().owner_of(body).ok()),
        [Some(Some(owner)), Some(None), None]
    );
    for body in &bodies[..2] {
        let drawn = stage.harness.client(watcher).sample(*body, stage.harness.now()).unwrap();
        assert!(
            apart(drawn.position, stage.server().get(*body).unwrap().position) < 0.001,
            "it is still coasting"
        );
    }
    assert!(!stage.harness.client(watcher).contains(bodies[2]));
}

#[test]
fn it_stops_for_others_when_it_is_hidden_from_its_owner_in_mid_flight() {
    let mut stage = Stage::new(link(100));
    let (watcher, body, owner) =
        (stage.join(link(100)), stage.delegate(Body::default()), stage.id(stage.peer));
    for tick in 0..90 {
        stage.server().set_hidden_from(body, owner, tick > 20).unwrap();
        stage.draw(1, |client, now| drop(client.set(body, &Body::circling(seconds(now)))));
    }
    let drawn = stage.harness.client(watcher).sample(body, stage.harness.now()).unwrap();
    assert!(
        apart(drawn.position, stage.server().get(body).unwrap().position) < 0.001,
        "it is still coasting"
    );
}

#[test]
fn it_stops_for_those_who_get_no_more_of_it_in_mid_flight() {
    for dormancy in [Dormancy::All, Dormancy::Partial, Dormancy::Awake] {
        let mut stage = Stage::new(link(100));
        let (watcher, body) = (stage.join(link(100)), stage.delegate(Body::default()));
        let onlooker = stage.id(watcher);
        let fly = |stage: &mut Stage, ticks| {
            stage
                .draw(ticks, |client, now| client.set(body, &Body::circling(seconds(now))).unwrap())
        };
        fly(&mut stage, 20);
        stage
            .server()
            .configure(body, |body| body.dormancy(dormancy).keep_out_of_range(true))
            .unwrap();
        stage.server().set_dormant_for(body, onlooker, true).unwrap();
        if dormancy == Dormancy::Awake {
            stage.server().set_viewers(onlooker, &[Viewer::at([900.0, 0.0])]).unwrap();
        }
        fly(&mut stage, 220);
        let client = stage.harness.client(watcher);
        assert_eq!(client.sample(body, stage.harness.now()), client.get(body), "{dormancy:?}");
    }
}

#[test]
fn its_writer_does_not_see_it_jump_back_when_it_is_despawned() {
    let mut stage = Stage::new(link(100));
    let body = stage.delegate(Body::default());
    stage.draw(30, |client, _| client.set(body, &Body::at(50.0, 0.0)).unwrap());
    stage.server().despawn(body).unwrap();
    stage.draw(15, |client, now| {
        let is_gone = std::iter::from_fn(|| client.poll_due_event(now))
            .any(|event| matches!(event, ClientEvent::Despawned { .. }));
        let drawn: Vec<_> =
            client.drawn::<Body>(now).map(|body| client.sample(body, now).unwrap().x()).collect();
        assert_eq!(drawn, if client.contains(body) && !is_gone { vec![50.0] } else { vec![] });
    });
}

#[test]
fn a_client_that_leaves_first_delivers_its_last_value() {
    let mut stage = Stage::new(link(100));
    let body = stage.delegate(Body::default());
    stage.set_link(link(100).loss(0.5));
    stage.client().set(body, &Body::at(4.0, 0.0)).unwrap();
    stage.client().disconnect();
    stage.harness.run(200);
    assert!(stage.client().is_closed());
    assert_eq!(stage.server().get(body), Ok(&Body::at(4.0, 0.0)));
}
