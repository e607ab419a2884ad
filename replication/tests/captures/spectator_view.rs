use std::{collections::BTreeMap, time::Duration};

use tickwire_replication::{capture::*, harness::*, *};

use crate::game::*;

fn all_events(file: &[u8]) -> Vec<ClientEvent> {
    let mut playback = open(file);
    while playback.step().unwrap().is_some() {}
    events(playback.client_mut())
}

#[test]
fn every_tick_has_the_servers_ships_with_the_replay_fields_and_without_the_owners() {
    let mut playback = open(&MATCH.spectators);
    assert_eq!((playback.recorded_client(), playback.cut_off()), (None, None));
    for (&tick, ships) in &MATCH.ships {
        assert_eq!(playback.position(), tick.into());
        let client = playback.client();
        let expected: BTreeMap<_, _> =
            ships.iter().map(|(&id, ship)| (id, Ship { ammo: 0, ..ship.clone() })).collect();
        let newest = client.actors::<Ship>().map(|ship| (ship.id(), client.get(ship).unwrap()));
        assert_eq!(newest.collect::<BTreeMap<_, _>>(), expected, "{tick}");
        let drawn = client
            .drawn::<Ship>(Time::ZERO)
            .map(|ship| (ship.id(), client.sample(ship, Time::ZERO).unwrap()));
        assert_eq!(drawn.collect::<BTreeMap<_, _>>(), expected, "{tick}");
        assert!(ships.keys().all(|&ship| client.subobject::<Turret>(ship).is_ok()));
        playback.step().unwrap();
    }
    assert!(playback.is_at_end());
}

#[test]
fn a_spectator_sees_every_room_and_distance_but_nothing_that_is_hidden_or_private() {
    let mut ids = Vec::new();
    let (file, _) = record(1, RecorderConfig::new(), |server, _| {
        let mut spawn = |config: ActorConfig| {
            ids.push(server.spawn_with(Ball { position: [9000.0, 0.0] }, |_| config).unwrap().id());
            ids[ids.len() - 1]
        };
        let plain = spawn(ActorConfig::new());
        spawn(ActorConfig::new().room(Group::new(1)));
        spawn(ActorConfig::new().relevancy(Relevancy::Custom));
        spawn(ActorConfig::new().relevancy(Relevancy::OwnerOnly).team(Group::new(2)));
        spawn(ActorConfig::new().relevancy(Relevancy::Parent(plain)));
        let hidden = spawn(ActorConfig::new().hidden(true));
        spawn(ActorConfig::new().relevancy(Relevancy::Parent(hidden)));
        spawn(ActorConfig::new().relevancy(Relevancy::Never));
        spawn(ActorConfig::new().relevancy(Relevancy::OwnerOnly));
    });
    assert_eq!(world(open(&file).client()).into_keys().collect::<Vec<_>>(), ids[..5]);
}

#[test]
fn an_actor_leaves_with_the_one_whose_relevancy_it_takes() {
    let (holder, held) = (NetId::dynamic(1), NetId::dynamic(2));
    let (file, _) = record(2, RecorderConfig::new(), |server, tick| match tick {
        0 => {
            server.spawn(Door::default()).unwrap();
            server
                .spawn_with(Door::default(), |door| door.relevancy(Relevancy::Parent(holder)))
                .unwrap();
        }
        _ => server.configure(holder, |door| door.hidden(true)).unwrap(),
    });
    let left = all_events(&file).into_iter().filter_map(|event| match event {
        ClientEvent::Left { id, kept: false, .. } => Some(id),
        _ => None,
    });
    assert_eq!(left.collect::<Vec<_>>(), [holder, held]);
}

#[test]
fn an_initial_field_keeps_its_first_value_and_a_change_of_audience_blanks_a_field() {
    let ship = NetId::dynamic(1);
    let (file, first) = record(3, RecorderConfig::new(), |server, tick| match tick {
        0 => {
            server.spawn(Ship { name: "early".into(), plan: 4, ..Ship::default() }).unwrap();
            server.multicast(ship, &Chat(0)).unwrap();
            server.get_mut::<Ship>(ship).unwrap().name = "first".into();
        }
        1 => server.get_mut::<Ship>(ship).unwrap().name = "second".into(),
        _ => server.set_field_audience(ship, "plan", Audience::NO_REPLAY).unwrap(),
    });
    let mut playback = open(&file);
    for (tick, plan) in [(0, 4), (1, 4), (2, 0)] {
        playback.seek(first + tick).unwrap();
        assert_eq!(
            playback.client().get::<Ship>(ship).unwrap(),
            Ship { name: "first".into(), plan, ..Ship::default() }
        );
    }
}

#[test]
fn an_rpc_on_an_actor_that_lives_for_less_than_a_tick_comes_between_its_spawn_and_its_end() {
    let (file, _) = record(3, RecorderConfig::new(), |server, tick| {
        if tick == 1 {
            let [flash, secret] = [false, true].map(|hidden| {
                server.spawn_with(Door::default(), |door| door.hidden(hidden)).unwrap()
            });
            server.multicast(flash, &Chat(5)).unwrap();
            server.multicast(secret, &Chat(6)).unwrap();
            server.despawn(flash).unwrap();
        }
    });
    let received = all_events(&file);
    let [
        ClientEvent::Spawned { id, .. },
        ClientEvent::Rpc { rpc, .. },
        ClientEvent::Despawned { .. },
    ] = &received[..]
    else {
        panic!("{received:?}")
    };
    assert_eq!((rpc.target(), rpc.read()), (Some(*id), Some(Chat(5))));
}

#[test]
fn a_move_is_blended_and_a_teleport_is_not() {
    let ball = NetId::dynamic(1);
    let (file, first) = record(4, RecorderConfig::new(), |server, tick| match tick {
        0 => drop(server.spawn(Ball::default())),
        2 => server.set(ball, &Ball { position: [8.0, 0.0] }).unwrap(),
        3 => server
            .set(ball, &Ball { position: [-90.0, 0.0] })
            .and_then(|()| server.teleport(ball))
            .unwrap(),
        _ => {}
    });
    let mut playback = open(&file);
    let mut x_at = |ticks| {
        playback.seek(Moment::from(first).offset(ticks)).unwrap();
        playback.client().sample::<Ball>(ball, Time::ZERO).unwrap().position[0]
    };
    assert_eq!([0.5, 1.25, 3.0].map(&mut x_at), [0.0, 2.0, -90.0]);
    assert!(x_at(2.5) >= 8.0);
}

#[test]
fn static_actors_are_in_the_capture_and_loading_their_level_again_changes_nothing() {
    let mut level = Level::new(&PROTOCOL, LevelId::new(1));
    let door = level.place(Door::default()).unwrap();
    let (file, first) = record(3, RecorderConfig::new(), |server, tick| match tick {
        0 => server.load_level(&level).unwrap(),
        1 => server.get_mut(door).unwrap().open = true,
        _ => server.unload_level(level.id()).unwrap(),
    });
    let mut playback = open(&file);
    assert!(!playback.client().get(door).unwrap().open);
    playback.seek(first + 1).unwrap();
    playback.client_mut().load_level(&level).unwrap();
    assert!(playback.client().get(door).unwrap().open);
    assert!(matches!(all_events(&file).last(), Some(ClientEvent::Left { kept: false, .. })));
}

#[test]
fn what_a_client_writes_moves_evenly_by_its_own_timestamps_in_both_views_and_then_stays() {
    let mut harness = Harness::new(Server::new(&PROTOCOL), 4);
    let link = Conditions::new()
        .round_trip(Duration::from_millis(100))
        .jitter(Duration::from_millis(40))
        .loss(0.1);
    let peer = harness.join(link).unwrap();
    let client = harness.client_id(peer).unwrap();
    let ball = harness.server_mut().spawn_with(Ball::default(), |ball| ball.owner(client)).unwrap();
    harness.server_mut().set_authority(ball, Authority::TrustedOwner).unwrap();
    harness.run(60);
    let spectators = harness.server_mut().record(Vec::new(), short_chunks()).unwrap();
    let players = harness.client_mut(peer).record(Vec::new(), short_chunks()).unwrap();
    for step in 0..=90u8 {
        harness.client_mut(peer).set(ball, &Ball { position: [step.into(), 0.0] }).unwrap();
        harness.tick();
    }
    harness.run(90);

    for recorder in [spectators, players] {
        let config =
            PlaybackConfig::new().protocol(&PROTOCOL).look_ahead(Duration::from_millis(300));
        let mut playback = open_with(&recorder.finish().unwrap(), config).unwrap();
        let mut x_at = |tick| {
            playback.update(PROTOCOL.duration_of(tick).into()).unwrap();
            playback.client().sample(ball, Time::ZERO).unwrap().position[0]
        };
        let path: Vec<_> = (0..180).map(&mut x_at).collect();
        let steps: Vec<_> = path[30..80].windows(2).map(|pair| pair[1] - pair[0]).collect();
        assert!(
            steps.iter().all(|step| (0.8..1.2).contains(step)),
            "{:?} {steps:?}",
            playback.recorded_client()
        );
        assert_eq!(path[150..], [90.0; 30]);
    }
}

#[test]
fn recording_changes_no_packet() {
    let packets = |records: bool| {
        let mut harness = Harness::new(Server::new(&PROTOCOL), 2);
        let _recorder = records
            .then(|| harness.server_mut().record(Vec::new(), RecorderConfig::new()).unwrap());
        let peer = harness.join(Conditions::new().loss(0.1)).unwrap();
        let ship = harness.server_mut().spawn(Ship::default()).unwrap();
        let mut sent = Vec::new();
        for tick in 0..30 {
            harness.server_mut().get_mut(ship).unwrap().position[0] += 1.0;
            harness.server_mut().multicast(ship, &Chat(tick)).unwrap();
            harness.tick();
            sent.extend(harness.sent_to(peer).map(<[u8]>::to_vec));
        }
        sent
    };
    assert_eq!(packets(true), packets(false));
}
