use std::{collections::BTreeMap, time::Duration};

use fastrand::Rng;
use tickwire_replication::{capture::*, *};

use crate::game::*;

/// The newest states, and what is drawn.
fn sight(playback: &Player) -> (World, World) {
    (world(playback.client()), picture(playback.client()))
}

fn assert_seeking_equals_playing(file: &[u8], random: &mut Rng) {
    let config = PlaybackConfig::new().look_ahead(Duration::ZERO);
    let [mut played, mut sought] = [0, 1].map(|_| open_with(file, config.clone()).unwrap());
    assert!(played.key_frames() > 5, "{}", played.key_frames());
    let mut sights = Vec::new();
    for half_ticks in 0.. {
        played.update(Time::from(PROTOCOL.duration_of(half_ticks) / 2)).unwrap();
        sights.push((played.position(), sight(&played)));
        if played.is_at_end() {
            break;
        }
    }
    random.shuffle(&mut sights);
    for (moment, expected) in sights {
        sought.seek(moment).unwrap();
        assert_eq!(sight(&sought), expected, "{moment:?}");
        events(sought.client_mut());
    }
}

#[test]
fn seeking_to_any_tick_or_between_two_gives_the_same_world_as_playing_up_to_it() {
    let mut random = Rng::with_seed(1);
    let played = play(4, 450);
    assert_seeking_equals_playing(&played.spectators, &mut random);
    assert_seeking_equals_playing(&played.players, &mut random);
}

#[test]
fn playing_on_after_a_seek_gives_the_same_events() {
    let [mut played, mut sought] = [0, 1].map(|_| open(&MATCH.players));
    while played.step().unwrap().unwrap() < Tick::new(170) {}
    sought.seek(Tick::new(230)).and_then(|()| sought.seek(played.position())).unwrap();
    let [played, sought] = [played, sought].map(|mut playback| {
        events(playback.client_mut());
        while playback.step().unwrap().is_some() {}
        format!("{:?}", events(playback.client_mut()))
    });
    assert!(played.contains("Rpc"));
    assert_eq!(played, sought);
}

#[test]
fn a_game_that_follows_the_events_has_the_same_world_after_every_jump() {
    let (mut playback, mut random) = (open(&MATCH.players), Rng::with_seed(2));
    let mut mirror = BTreeMap::new();
    for _ in 0..150 {
        // The events from before a jump are still waiting when it is made.
        for _ in 0..random.u8(..4) {
            playback.step().unwrap();
        }
        playback.seek(Tick::new(random.u64(..260))).unwrap();
        let now = world(playback.client());
        let refresh =
            |mirror: &mut World, id| mirror.insert(id, now.get(&id).cloned().unwrap_or_default());
        for event in events(playback.client_mut()) {
            match event {
                ClientEvent::Spawned { id, parent, .. } => {
                    assert!(parent.is_none_or(|parent| mirror.contains_key(&parent)));
                    assert_eq!(refresh(&mut mirror, id), None);
                }
                ClientEvent::Changed { id, .. } => assert!(refresh(&mut mirror, id).is_some()),
                ClientEvent::RoleChanged { id, .. } => {
                    let family = mirror.keys().copied().filter(|&other| {
                        other == id || playback.client().parent(other) == Ok(Some(id))
                    });
                    family
                        .collect::<Vec<_>>()
                        .into_iter()
                        .for_each(|id| drop(refresh(&mut mirror, id)));
                }
                ClientEvent::Left { id, kept: false, .. } | ClientEvent::Despawned { id, .. } => {
                    assert!(mirror.remove(&id).is_some())
                }
                ClientEvent::Rpc { .. } => panic!("an RPC of a time that was left"),
                _ => {}
            }
        }
        assert_eq!(mirror, now);
    }
}

#[test]
fn a_seek_past_either_end_stops_there_and_says_how_far_the_clock_jumped() {
    let mut playback = open(&MATCH.spectators);
    let ticks = playback.ticks().unwrap();
    for (to, end, seconds) in
        [(u64::MAX, *ticks.end(), 239.0 / 30.0), (0, *ticks.start(), -239.0 / 30.0)]
    {
        events(playback.client_mut());
        playback.seek(Tick::new(to)).unwrap();
        assert_eq!(playback.position(), end.into());
        let first = playback.client_mut().poll_due_event(Time::ZERO);
        assert!(
            matches!(first, Some(ClientEvent::ClockJumped { seconds: told, .. }) if told == seconds),
            "{first:?}"
        );
    }
}

#[test]
fn every_key_frame_of_thousands_is_found() {
    let config = RecorderConfig::new().key_frame_interval(Duration::ZERO);
    let (file, first) =
        record(2500, config, |server, tick| server.broadcast(&Chat(tick as u32)).unwrap());
    let mut playback = open(&file);
    assert_eq!(playback.key_frames(), 2500);
    for tick in [2498, 1025, 1023, 2047, 7] {
        let before = playback.usage().rpcs[0].calls;
        playback.seek(first + tick).unwrap();
        let read = playback.usage().rpcs[0].calls - before;
        assert_eq!(read, 1 + tick.min(90), "three seconds lead up to {tick}");
        playback.step().unwrap();
        let last = events(playback.client_mut()).pop();
        assert!(
            matches!(last, Some(ClientEvent::Rpc { rpc, .. }) if rpc.read() == Some(Chat(tick as u32 + 1)))
        );
    }
}
