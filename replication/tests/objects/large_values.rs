//! Values and messages that are larger than a packet.

use tickwire_replication::*;

use crate::{
    game::*,
    stage::{Seen::*, *},
};

#[test]
fn a_large_value_arrives_whole_on_a_lossy_link_while_small_fields_keep_flowing() {
    for (length, budget) in [(3_000, 100), (300_000, 2400)] {
        let mut stage = Stage::new();
        let ada = stage.enter_with(ClientConfig::new(), Some(budget), lossy());
        let canvas = stage.spawn(canvas(vec![1]));
        stage.catch_up();

        let picture = noise(1, length);
        stage.edit(canvas).pixels = picture.clone();
        let arrival = (1..1000).find(|&strokes| {
            stage.edit(canvas).strokes = strokes;
            stage.tick();
            let seen = stage.read(ada, canvas);
            assert!(strokes - seen.strokes <= 12, "stalled at {strokes} of {length}");
            assert!(seen.pixels == [1] || seen.pixels == picture);
            seen.pixels == picture
        });
        assert!(arrival.is_some_and(|ticks| ticks > 30), "{arrival:?}");
        // Only the lost pieces were sent again.
        assert!(stage.traffic(ada).large_value_bits / 8.0 < 1.8 * length as f64);
    }
}

#[test]
fn a_large_value_that_changes_in_every_tick_still_arrives_one_whole_version_at_a_time() {
    let mut stage = Stage::new();
    let ada = stage.enter_with(ClientConfig::new(), Some(600), lossy());
    let canvas = stage.spawn(Canvas::default());
    let version = |number: u8| [vec![number], noise(number.into(), 10_000)].concat();

    let mut seen = Vec::new();
    for number in 0..=255 {
        stage.edit(canvas).pixels = version(number);
        stage.tick();
        if let Ok(Canvas { pixels, .. }) = stage.client(ada).get(canvas) {
            assert!(pixels == version(pixels[0]));
            seen.push(pixels[0]);
        }
    }
    seen.dedup();
    assert!(seen.len() >= 4 && seen.is_sorted(), "{seen:?}");
    stage.catch_up();
    assert!(stage.read(ada, canvas).pixels == version(255));
}

#[test]
fn an_actor_spawns_only_once_its_large_value_is_there_and_holds_up_no_other() {
    let mut stage = Stage::new();
    let ada = stage.enter_with(ClientConfig::new(), Some(1200), lossy());
    let canvas = stage.spawn(canvas(noise(1, 50_000)));
    let ship = stage.spawn(ship(1));
    stage.catch_up();

    assert_eq!(stage.story(ada), [Spawned(ship.id()), Spawned(canvas.id())]);
    assert!(stage.read(ada, canvas).pixels == noise(1, 50_000));
}

#[test]
fn a_new_subobject_waits_for_the_large_value_of_its_static_subobject() {
    let mut stage = Stage::of(protocol().subobject::<Shield, Canvas>(), 1);
    let ada = stage.enter(slow());
    let ship = stage.spawn(ship(1));
    stage.catch_up();
    let shield = stage.add(ship, shield(1));
    let emblem = stage.server().subobject::<Canvas>(shield).unwrap();
    stage.edit(emblem).pixels = noise(1, 3000);

    assert!((0..100).any(|_| {
        stage.tick();
        stage.has(ada, shield)
    }));
    assert!(stage.read(ada, emblem).pixels == noise(1, 3000));
}

#[test]
fn a_value_that_grows_shrinks_and_is_hidden_at_random_never_goes_back_or_shows_a_mixture() {
    for seed in 0..6 {
        let mut stage = Stage::seeded(seed);
        let ada = stage.enter_with(ClientConfig::new(), Some(1000), lossy());
        let mut versions = vec![noise(0, 2000)];
        let canvas = stage.spawn(canvas(noise(0, 2000)));
        let (mut random, mut shown) = (fastrand::Rng::with_seed(seed), 0);
        for tick in 1..600 {
            match random.u8(..30) {
                0..5 => {
                    versions.push(noise(tick, [20, 1100, 4000][random.usize(..3)]));
                    stage.edit(canvas).pixels = versions[versions.len() - 1].clone();
                }
                5 => stage.hide(canvas, ada, true),
                6..12 => stage.hide(canvas, ada, false),
                _ => {}
            }
            stage.tick();
            if let Ok(Canvas { pixels, .. }) = stage.client(ada).get(canvas) {
                let later = versions[shown..].iter().position(|version| *version == pixels);
                shown += later.unwrap_or_else(|| panic!("in tick {tick} of seed {seed}"));
            }
        }
        stage.hide(canvas, ada, false);
        stage.catch_up();
        assert!(Some(&stage.read(ada, canvas).pixels) == versions.last());
    }
}

#[test]
fn hiding_an_actor_stops_its_large_value() {
    let mut stage = Stage::new();
    let ada = stage.enter_with(ClientConfig::new(), Some(1200), slow());
    let canvas = stage.spawn(canvas(noise(1, 300_000)));
    stage.run(10);
    stage.hide(canvas, ada, true);
    stage.run(300);

    assert!(stage.traffic(ada).bytes < 20_000);
    assert_eq!(stage.story(ada), []);
}

/// Runs until `is_done`, with a shot and a change in every tick, none of which may be late.
fn keep_playing(
    stage: &mut Stage,
    ada: harness::Peer,
    mut is_done: impl FnMut(&Stage, &[Rpc]) -> bool,
) {
    let (ship, client) = (stage.spawn(ship(0)), stage.id(ada));
    stage.server_mut().set_budget(client, Budget::Unlimited).unwrap();
    let mut shots = 0;
    let end = (1..3000u32).find(|&tick| {
        stage.edit(ship).health = tick;
        stage.server_mut().broadcast(&Shot(tick)).unwrap();
        stage.tick();
        let rpcs = stage.rpcs(ada);
        shots += rpcs.iter().filter_map(Rpc::read::<Shot>).count() as u32;
        let health = stage.client(ada).get(ship).map_or(0, |ship| ship.health);
        assert!(tick - shots <= 15 && tick - health <= 15, "{shots} and {health} at {tick}");
        is_done(stage, &rpcs)
    });
    assert!(end.is_some_and(|ticks| ticks > 60), "{end:?}");
}

#[test]
fn a_message_of_sixteen_megabytes_arrives_whole_while_shots_and_state_keep_flowing() {
    let mut stage = Stage::new();
    let ada = stage.enter(slow().loss(0.02));
    let (file, mut arrived) = (Download(noise(1, 16 << 20)), None);
    stage.server_mut().broadcast(&file).unwrap();

    keep_playing(&mut stage, ada, |_, rpcs| {
        arrived = rpcs.iter().find_map(Rpc::read::<Download>);
        arrived.is_some()
    });
    assert!(arrived == Some(file));
}

#[test]
fn a_value_of_sixteen_megabytes_arrives_whole_while_shots_and_state_keep_flowing() {
    let mut stage = Stage::new();
    let ada = stage.enter(slow().loss(0.02));
    let canvas = stage.spawn(canvas(noise(1, 16 << 20)));

    keep_playing(&mut stage, ada, |stage, _| stage.has(ada, canvas));
    assert!(stage.read(ada, canvas) == *stage.edit(canvas));
}

#[test]
fn a_large_initial_value_is_the_one_that_its_transfer_began_with() {
    #[derive(Replicate, Clone, Default)]
    struct Map {
        #[wire(to = initial)]
        tiles: Vec<u8>,
    }
    let mut stage = Stage::of(Protocol::builder().actor::<Map>(), 1);
    let ada = stage.enter_with(ClientConfig::new(), Some(200), slow());
    let map = stage.spawn(Map { tiles: noise(0, 5000) });
    for version in 1..100 {
        stage.tick();
        stage.edit(map).tiles = noise(version, 5000);
    }
    assert!(stage.read(ada, map).tiles == noise(0, 5000));
}
