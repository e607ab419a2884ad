use std::time::Duration;

use tickwire_replication::{capture::*, harness::*, *};

use crate::game::*;

#[test]
fn playback_gives_the_events_and_the_states_that_the_client_had() {
    let mut kinds = String::new();
    for played in [&*MATCH, &play(2, 240), &play(3, 240)] {
        let mut playback = open(&played.players);
        assert_eq!(playback.recorded_client(), Some(played.player));
        let mut received = Vec::new();
        loop {
            let client = playback.client_mut();
            received.extend(events(client).iter().map(|event| story(client, event)));
            if playback.step().unwrap().is_none() {
                break;
            }
        }
        assert!(
            received[0].starts_with("Connected") && played.received[0].starts_with("Connected")
        );
        for (replayed, live) in received.iter().zip(&played.received).skip(1) {
            assert_eq!(replayed, live);
        }
        assert_eq!(received.len(), played.received.len());
        assert_eq!(world(playback.client()), played.last_world);
        kinds.extend(received);
    }
    for kind in [
        "Spawned",
        "Changed",
        "Despawned",
        "kept: true",
        "kept: false",
        "Returned",
        "RoleChanged",
        "Rpc",
        "Resolved",
        "Unresolved",
        "Door",
        "Cargo",
    ] {
        assert!(kinds.contains(kind), "the matches have no {kind}");
    }
}

#[test]
fn a_recording_that_starts_in_the_middle_has_what_the_client_had_by_then() {
    let mut harness = Harness::new(Server::new(&PROTOCOL), 1);
    let peer = harness.join(Conditions::new().round_trip(Duration::from_millis(60))).unwrap();
    let mut level = Level::new(&PROTOCOL, LevelId::new(1));
    let door = level.place(Door::default()).unwrap();
    harness.client_mut(peer).load_level(&level).unwrap();
    let (client, server) = (harness.client_id(peer).unwrap(), harness.server_mut());
    server.load_level(&level).unwrap();
    let lock = server.add_subobject(door, Cargo { goods: vec![4] }).unwrap();
    let ship = Ship { ammo: 3, picture: vec![9; 5000], ..Ship::default() };
    let ship = server.spawn_with(ship, |ship| ship.owner(client).autonomous(true)).unwrap();
    assert!(harness.settle(100));

    let (had, recorder) = (
        world(harness.client(peer)),
        harness.client_mut(peer).record(Vec::new(), RecorderConfig::new()),
    );
    harness.server_mut().get_mut(ship).unwrap().ammo = 2;
    assert!(harness.settle(100));

    let mut playback = open(&recorder.unwrap().finish().unwrap());
    assert_eq!(world(playback.client()), had);
    assert_eq!(playback.client().subobject(door), Ok(lock));
    assert_eq!(playback.client().role(ship), Ok(Role::AutonomousProxy));
    let spawns = events(playback.client_mut())
        .iter()
        .filter(|event| matches!(event, ClientEvent::Spawned { .. }))
        .count();
    assert_eq!(spawns, had.len());
    playback.seek(Tick::new(u64::MAX)).unwrap();
    assert_eq!(world(playback.client()), world(harness.client(peer)));
}

#[test]
fn the_servers_last_correction_of_what_the_client_wrote_is_recorded() {
    let mut harness = Harness::new(Server::new(&PROTOCOL), 1);
    let peer = harness.join(Conditions::new().round_trip(Duration::from_millis(100))).unwrap();
    let recorder = harness.client_mut(peer).record(Vec::new(), RecorderConfig::new()).unwrap();
    let client = harness.client_id(peer).unwrap();
    let ball = harness.server_mut().spawn_with(Ball::default(), |ball| ball.owner(client)).unwrap();
    harness.server_mut().set_authority(ball, Authority::TrustedOwner).unwrap();
    for step in 0..60u8 {
        if harness.client(peer).has_authority(ball) {
            harness.client_mut(peer).set(ball, &Ball { position: [step.into(), 0.0] }).unwrap();
        }
        if step == 30 {
            harness.server_mut().set_authority(ball, Authority::Server).unwrap();
            harness.server_mut().set(ball, &Ball { position: [0.0, -5.0] }).unwrap();
        }
        harness.tick();
    }
    let mut playback = open(&recorder.finish().unwrap());
    playback.seek(Tick::new(u64::MAX)).unwrap();
    assert_eq!(playback.client().sample(ball, Time::ZERO).unwrap().position, [0.0, -5.0]);
}

#[test]
fn a_playbacks_client_sends_nothing_and_takes_no_packets() {
    let mut playback = open(&MATCH.players);
    playback.seek(Tick::new(100)).unwrap();
    let (client, late) = (playback.client_mut(), Time::from(Duration::from_secs(3600)));
    let before = picture(client);
    assert_eq!(client.send(&Chat(1)).unwrap_err(), Error::WrongDirection("Chat".into()));
    client.receive(late, &[1, 2, 3, 4]).unwrap();
    client.update(late);
    assert_eq!((client.poll_packet().is_none(), picture(client)), (true, before));
    assert_eq!(client.server_tick(late), Some(Tick::new(100)));
    assert!(matches!(client.record(Vec::new(), RecorderConfig::new()), Err(CaptureError::NotLive)));
}

#[test]
fn predictions_are_played_back_as_they_were_drawn_and_then_the_servers_states_again() {
    let mut harness = Harness::new(Server::new(&PROTOCOL), 1);
    let peer = harness.join(Conditions::new().round_trip(Duration::from_millis(100))).unwrap();
    let client = harness.client_id(peer).unwrap();
    let ship = harness.server_mut().spawn_with(Ship::default(), |ship| ship.owner(client)).unwrap();
    harness.run(60);
    let recorder = harness.client_mut(peer).record(Vec::new(), RecorderConfig::new()).unwrap();
    let mut drawn = Vec::new();
    for step in 1..=60u8 {
        // The server is silent at first, and then changes another field in every tick.
        harness.server_mut().get_mut(ship).unwrap().ammo = step.saturating_sub(30).into();
        let (now, client) = (harness.now(), harness.client_mut(peer));
        let predict = |ship: &mut Ship| ship.position[0] = step.into();
        client.record_prediction(ship, now, false, predict).unwrap();
        assert_eq!(client.get(ship).unwrap().position, [0.0; 2]);
        drawn.push((client.render_time(now).unwrap(), f32::from(step)));
        harness.tick();
    }
    harness.run(30);

    let config = PlaybackConfig::new().protocol(&PROTOCOL).history(Duration::from_secs(9));
    let mut playback = open_with(&recorder.finish().unwrap(), config).unwrap();
    while playback.step().unwrap().is_some() {}
    let replayed = |moment| playback.client().sample_at(ship, moment).unwrap();
    for &(moment, x) in &drawn[2..58] {
        assert!((replayed(moment).position[0] - x).abs() < 0.1, "{x}: {:?}", replayed(moment));
    }
    assert!(replayed(drawn[57].0).ammo > 20);
    assert_eq!(playback.client().get(ship), harness.client(peer).get(ship));
}
