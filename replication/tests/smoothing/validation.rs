//! The server validates and corrects what a client writes.

use std::sync::{Arc, Mutex};

use tickwire_replication::*;

use crate::game::*;

fn corrections(game: &mut Game) -> usize {
    game.events(game.peer)
        .iter()
        .filter(|event| matches!(event, ClientEvent::Corrected { .. }))
        .count()
}

#[test]
fn a_state_is_accepted_changed_or_refused_and_the_owner_is_told() {
    let mut game = Game::new(link(100));
    let (watcher, body) = (game.join(link(100)), game.delegate(Body::default()));
    game.server().set_validator(|claim: &Claim<Body>| match claim.proposed.x() {
        ..0.0 => Verdict::Refuse,
        10.0.. => Verdict::Change(Body::at(10.0, 0.0)),
        _ => Verdict::Accept,
    });
    for (x, stands, told) in [(3.0, 3.0, 0), (-1.0, 3.0, 1), (99.0, 10.0, 1), (4.0, 4.0, 0)] {
        game.client().set(body, &Body::at(x, 0.0)).unwrap();
        for _ in 0..20 {
            game.harness.tick();
            assert!((0.0..=10.0).contains(&game.harness.client(watcher).get(body).unwrap().x()));
        }
        assert_eq!(corrections(&mut game), told);
        let values = [
            game.server().get(body).cloned(),
            game.client().get(body),
            game.harness.client(watcher).get(body),
        ];
        assert_eq!(values.map(|value| value.unwrap().x()), [stands; 3]);
    }
}

#[test]
fn a_change_by_the_server_is_one_correction_that_no_state_on_its_way_undoes() {
    let mut game = Game::new(link(200));
    let body = game.delegate(Body::default());
    let (mut x, mut told, mut drawn_values) = (0.0, 0, DrawnValues::default());
    for tick in 0..90 {
        if tick == 45 {
            game.server().get_mut(body).unwrap().position[0] += 5.0;
        }
        game.draw(1, |client, now| {
            // A game that sets before it takes its events must not lose the correction.
            client.set(body, &Body::at(x, 1.0)).unwrap();
            while let Some(event) = client.poll_event() {
                if let ClientEvent::Corrected { .. } = event {
                    (x, told) = (client.get(body).unwrap().x(), told + 1);
                }
            }
            x += 1.0 / 144.0;
            drawn_values.add(now, client.sample(body, now).unwrap().x());
        });
        assert_eq!(game.server().get(body).unwrap().x() > 5.0, tick >= 45);
    }
    assert!(told == 1 && (7.5..8.0).contains(&x), "{told} corrections, at {x}");
    drawn_values.assert_speeds_within(0.0, 55.0);
}

#[test]
fn the_game_can_overrule_a_state_before_anyone_else_sees_it() {
    let mut game = Game::new(link(100));
    let (watcher, body) = (game.join(link(0)), game.delegate(Body::default()));
    game.client().set(body, &Body::at(666.0, 0.0)).unwrap();
    for _ in 0..20 {
        game.harness.tick();
        while let Some(event) = game.server().poll_event() {
            if let ServerEvent::Changed { id, .. } = event {
                game.server().set(id, &Body::default()).unwrap();
            }
        }
        assert_eq!(game.harness.client(watcher).get(body), Ok(Body::default()));
    }
    assert_eq!((corrections(&mut game), game.client().get(body)), (1, Ok(Body::default())));
}

#[test]
fn a_packet_that_waited_for_a_lost_one_can_be_overruled_too() {
    let mut game = Game::new(link(100));
    let (watcher, body) = (game.join(link(0)), game.delegate(Body::default()));
    for conditions in [outage(), link(100)] {
        game.set_link(conditions);
        let moved = Body::at(game.seconds(), 0.0);
        game.client().set(body, &moved).unwrap();
        game.harness.tick();
    }
    game.set_link(outage());
    let mut is_heard = false;
    for _ in 0..20 {
        game.harness.tick();
        while let Some(event) = game.server().poll_event() {
            if let ServerEvent::Changed { id, .. } = event {
                is_heard = game.server().set(id, &Body::default()).is_ok();
            }
        }
        assert_eq!(game.harness.client(watcher).get(body), Ok(Body::default()));
    }
    assert!(is_heard);
}

#[test]
fn overruling_a_subobject_does_not_stop_its_actors_own_changes() {
    let mut game = Game::new(link(0));
    let owner = game.id(game.peer);
    let holder = game.server().spawn_with(Body::default(), |body| body.owner(owner)).unwrap();
    let dot = game.server().add_subobject(holder, Dot::default()).unwrap();
    game.server().set_authority(dot, Authority::TrustedOwner).unwrap();
    game.harness.run(5);
    game.server().get_mut(dot).unwrap().position[0] = 1.0;
    game.harness.run(5);
    game.server().get_mut(holder).unwrap().score = 9;
    game.harness.run(5);
    assert_eq!(game.client().get(holder).unwrap().score, 9);
}

#[test]
fn only_a_teleport_is_called_one_from_the_first_state_on_and_across_corrections() {
    let mut game = Game::new(link(200));
    let (body, teleports) = (game.delegate(Body::default()), Arc::new(Mutex::new(0)));
    let count = teleports.clone();
    game.server().set_validator(move |claim: &Claim<Body>| {
        *count.lock().unwrap() += u32::from(claim.is_teleport);
        Verdict::Accept
    });
    game.client().set(body, &Body::circling(0.0)).unwrap();
    game.client().teleport(body).unwrap();
    for tick in 0..90 {
        game.server().get_mut(body).unwrap().score += u32::from(tick % 30 == 20);
        game.draw(1, |client, now| {
            while client.poll_event().is_some() {}
            client.set(body, &Body::circling(seconds(now))).unwrap();
        });
    }
    assert_eq!(*teleports.lock().unwrap(), 1);
}

#[test]
fn a_speed_check_passes_an_honest_client_with_long_frames() {
    let mut game = Game::new(link(100));
    let (dot, start) = (game.delegate(Dot::default()), game.seconds());
    game.server().set_validator(|claim: &Claim<Dot>| {
        let is_fair = claim.proposed.position[0] - claim.current.position[0]
            <= 1.3 * claim.elapsed.as_secs_f64();
        if is_fair { Verdict::Accept } else { Verdict::Refuse }
    });
    for frame in 0..100 {
        let x = game.seconds() - start;
        game.client().set(dot, &Dot { position: [x, 0.0] }).unwrap();
        game.harness.run([1, 1, 4, 2, 7][frame % 5]);
    }
    assert!(corrections(&mut game) == 0 && game.server().get(dot).unwrap().position[0] > 9.0);
}

#[test]
fn a_field_that_the_writer_is_not_sent_stays_exact_and_corrects_nobody() {
    #[derive(Replicate, Clone, Default)]
    struct Suspect {
        x: f64,
        #[wire(step = 1, to = others)]
        heat: f64,
    }
    let mut game =
        Game::with(Protocol::builder().actor::<Suspect>(), ClientConfig::new(), link(100));
    let (watcher, suspect) = (game.join(link(0)), game.delegate(Suspect::default()));
    for _ in 0..80 {
        game.server().get_mut(suspect).unwrap().heat += 0.125;
        game.draw(1, |client, now| {
            client.set(suspect, &Suspect { x: seconds(now), heat: 0.0 }).unwrap()
        });
    }
    assert_eq!(
        (corrections(&mut game), game.harness.client(watcher).get(suspect).unwrap().heat),
        (0, 10.0)
    );
}

#[test]
fn a_client_whose_clock_runs_fast_gains_no_time() {
    let protocol = protocol().build().unwrap();
    let (mut server, claimed) = (Server::new(&protocol), Arc::new(Mutex::new(0.0)));
    let total = claimed.clone();
    server.set_validator(move |claim: &Claim<Body>| {
        *total.lock().unwrap() += claim.elapsed.as_secs_f64();
        Verdict::Accept
    });
    let (connection, body) = (
        server.open(Time::ZERO, ConnectionConfig::new()).unwrap(),
        server.spawn(Body::default()).unwrap(),
    );
    let mut client = Client::new(Time::ZERO, &protocol, ClientConfig::new()).unwrap();
    for tick in 0..600 {
        let now = protocol.duration_of(tick).into();
        if let Some(ServerEvent::JoinRequested { client, .. }) = server.poll_event() {
            server.accept(client).unwrap();
            server.configure(body, |body| body.owner(client)).unwrap();
            server.set_authority(body, Authority::TrustedOwner).unwrap();
        }
        server.tick(now).unwrap();
        for local in (3 * tick..3 * tick + 3).map(|ticks| Time::from(protocol.duration_of(ticks))) {
            while let Some((_, packet)) = server.poll_packet() {
                client.receive(local, packet).unwrap();
            }
            client.set(body, &Body::circling(seconds(local))).ok();
            client.update(local);
            while let Some(packet) = client.poll_packet() {
                server.receive(now, connection, packet).unwrap();
            }
        }
    }
    assert!((19.0..=20.501).contains(&*claimed.lock().unwrap()), "{claimed:?} in 20 seconds");
}

#[test]
fn a_validator_reads_the_world_and_the_game_is_told_of_its_refusals() {
    let mut game = Game::new(link(100));
    let (body, owner) = (game.delegate(Body::default()), game.id(game.peer));
    let barrier = game.server().spawn(Dot { position: [1.0, 0.0] }).unwrap();
    game.server().set_validator(move |claim: &Claim<Body>| {
        assert_eq!(claim.get::<Body>(claim.id), Ok(claim.current));
        match claim.get(barrier) {
            Ok(barrier) if claim.proposed.x() > barrier.position[0] => Verdict::Refuse,
            _ => Verdict::Accept,
        }
    });
    let refusals = |game: &mut Game| {
        game.client().set(body, &Body::at(5.0, 0.0)).unwrap();
        game.harness.run(20);
        let is_refusal = |event: &ServerEvent| matches!(*event, ServerEvent::Corrected { client, id, .. } if (client, id) == (owner, body.id()));
        std::iter::from_fn(|| game.server().poll_event()).filter(is_refusal).count()
    };
    assert_eq!(refusals(&mut game), 1);
    assert_eq!(corrections(&mut game), 1);
    game.server().despawn(barrier).unwrap();
    assert_eq!(refusals(&mut game), 0);
    assert_eq!(game.server().get(body).unwrap().x(), 5.0);
}

#[test]
fn an_honest_owner_passes_a_speed_check_after_it_has_resumed() {
    use tickwire_replication::harness::Harness;
    for seed in 0..30 {
        let config = ServerConfig::new().resumption(ms(9000), [7; 16]);
        let mut harness =
            Harness::new(Server::with_config(&protocol().build().unwrap(), config), seed);
        let rough = link(120).jitter(ms(20)).loss(0.1);
        let brief = ConnectionConfig::new().timeout(ms(2000));
        let mut driver = harness.join_with(ClientConfig::new(), brief, rough.clone()).unwrap();
        let (owner, server) = (harness.client_id(driver).unwrap(), harness.server_mut());
        let car = server.spawn_with(Body::default(), |car| car.owner(owner)).unwrap();
        server.set_authority(car, Authority::TrustedOwner).unwrap();
        server.set_validator(move |claim: &Claim<Body>| {
            let (way, seconds) =
                (claim.proposed.x() - claim.current.x(), claim.elapsed.as_secs_f64());
            assert!(way <= 30.0 * 1.34 * seconds + 0.02, "seed {seed}: {way} m in {seconds} s");
            Verdict::Accept
        });

        for tick in 0..200 {
            if tick == 60 {
                harness.cut(driver);
            } else if tick == 135 {
                let config = ClientConfig::new().resume(harness.client(driver).ticket().unwrap());
                driver = harness.join_with(config, ConnectionConfig::new(), rough.clone()).unwrap();
            }
            harness.tick_with_frames(60.0, |_, client, _| {
                if client.has_authority(car) {
                    let x = client.get(car).unwrap().x();
                    client.set(car, &Body::at(x + 0.5, 30.0)).unwrap();
                }
            });
        }
        assert!(harness.server().get(car).unwrap().x() > 80.0);
    }
}
