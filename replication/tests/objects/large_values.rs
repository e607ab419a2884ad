//! Values and messages that are larger than a packet.

use tickwire_replication::*;

use crate::{
    game::*,
    rig::{Seen::*, *},
};

#[test]
fn a_large_value_arrives_whole_on_a_lossy_link_while_small_fields_keep_flowing() {
    for (length, budget) in [(3_000, 100), (300_000, 2400)] {
        let mut rig = Rig::new();
        let ada = rig.add_client_with(ClientConfig::new(), Some(budget), lossy());
        let canvas = rig.spawn(canvas(vec![1]));
        rig.catch_up();

        let picture = noise(1, length);
        rig.edit(canvas).pixels = picture.clone();
        let arrival = (1..1000).find(|&strokes| {
            rig.edit(canvas).strokes = strokes;
            rig.tick();
            let seen = rig.read(ada, canvas);
            assert!(strokes - seen.strokes <= 12, "stalled at {strokes} of {length}");
            assert!(seen.pixels == [1] || seen.pixels == picture);
            seen.pixels == picture
        });
        assert!(arrival.is_some_and(|ticks| ticks > 30), "{arrival:?}");
        // Only the lost segments were sent again.
        assert!(rig.traffic(ada).large_value_bits / 8.0 < 1.8 * length as f64);
    }
}

#[test]
fn a_large_value_that_changes_in_every_tick_still_arrives_one_whole_version_at_a_time() {
    let mut rig = Rig::new();
    let ada = rig.add_client_with(ClientConfig::new(), Some(600), lossy());
    let canvas = rig.spawn(Canvas::default());
    let version = |number: u8| [vec![number], noise(number.into(), 10_000)].concat();

    let mut seen = Vec::new();
    for number in 0..=255 {
        rig.edit(canvas).pixels = version(number);
        rig.tick();
        if let Ok(Canvas { pixels, .. }) = rig.client(ada).get(canvas) {
            assert!(pixels == version(pixels[0]));
            seen.push(pixels[0]);
        }
    }
    seen.dedup();
    assert!(seen.len() >= 4 && seen.is_sorted(), "{seen:?}");
    rig.catch_up();
    assert!(rig.read(ada, canvas).pixels == version(255));
}

#[test]
fn an_actor_spawns_only_once_its_large_value_is_there_and_holds_up_no_other() {
    let mut rig = Rig::new();
    let ada = rig.add_client_with(ClientConfig::new(), Some(1200), lossy());
    let canvas = rig.spawn(canvas(noise(1, 50_000)));
    let ship = rig.spawn(ship(1));
    rig.catch_up();

    assert_eq!(rig.event_log(ada), [Spawned(ship.id()), Spawned(canvas.id())]);
    assert!(rig.read(ada, canvas).pixels == noise(1, 50_000));
}

#[test]
fn a_new_subobject_waits_for_the_large_value_of_its_static_subobject() {
    let mut rig = Rig::of(protocol().subobject::<Shield, Canvas>(), 1);
    let ada = rig.add_client(slow());
    let ship = rig.spawn(ship(1));
    rig.catch_up();
    let shield = rig.add(ship, shield(1));
    let emblem = rig.server().subobject::<Canvas>(shield).unwrap();
    rig.edit(emblem).pixels = noise(1, 3000);

    assert!((0..100).any(|_| {
        rig.tick();
        rig.has(ada, shield)
    }));
    assert!(rig.read(ada, emblem).pixels == noise(1, 3000));
}

#[test]
fn a_value_that_grows_shrinks_and_is_hidden_at_random_never_goes_back_or_shows_a_mixture() {
    for seed in 0..6 {
        let mut rig = Rig::seeded(seed);
        let ada = rig.add_client_with(ClientConfig::new(), Some(1000), lossy());
        let mut versions = vec![noise(0, 2000)];
        let canvas = rig.spawn(canvas(noise(0, 2000)));
        let (mut random, mut shown) = (fastrand::Rng::with_seed(seed), 0);
        for tick in 1..600 {
            match random.u8(..30) {
                0..5 => {
                    versions.push(noise(tick, [20, 1100, 4000][random.usize(..3)]));
                    rig.edit(canvas).pixels = versions[versions.len() - 1].clone();
                }
                5 => rig.hide(canvas, ada, true),
                6..12 => rig.hide(canvas, ada, false),
                _ => {}
            }
            rig.tick();
            if let Ok(Canvas { pixels, .. }) = rig.client(ada).get(canvas) {
                let later = versions[shown..].iter().position(|version| *version == pixels);
                shown += later.unwrap_or_else(|| panic!("in tick {tick} of seed {seed}"));
            }
        }
        rig.hide(canvas, ada, false);
        rig.catch_up();
        assert!(Some(&rig.read(ada, canvas).pixels) == versions.last());
    }
}

#[test]
fn hiding_an_actor_stops_its_large_value() {
    let mut rig = Rig::new();
    let ada = rig.add_client_with(ClientConfig::new(), Some(1200), slow());
    let canvas = rig.spawn(canvas(noise(1, 300_000)));
    rig.run(10);
    rig.hide(canvas, ada, true);
    rig.run(300);

    assert!(rig.traffic(ada).bytes < 20_000);
    assert_eq!(rig.event_log(ada), []);
}

/// Runs until `is_done`, with a shot and a change in every tick, none of which may be late.
fn keep_playing(rig: &mut Rig, ada: harness::Peer, mut is_done: impl FnMut(&Rig, &[Rpc]) -> bool) {
    let (ship, client) = (rig.spawn(ship(0)), rig.id(ada));
    rig.server_mut().set_budget(client, Budget::Unlimited).unwrap();
    let mut shots = 0;
    let end = (1..3000u32).find(|&tick| {
        rig.edit(ship).health = tick;
        rig.server_mut().broadcast(&Shot(tick)).unwrap();
        rig.tick();
        let rpcs = rig.rpcs(ada);
        shots += rpcs.iter().filter_map(Rpc::read::<Shot>).count() as u32;
        let health = rig.client(ada).get(ship).map_or(0, |ship| ship.health);
        assert!(tick - shots <= 15 && tick - health <= 15, "{shots} and {health} at {tick}");
        is_done(rig, &rpcs)
    });
    assert!(end.is_some_and(|ticks| ticks > 60), "{end:?}");
}

#[test]
fn a_message_of_sixteen_megabytes_arrives_whole_while_shots_and_state_keep_flowing() {
    let mut rig = Rig::new();
    let ada = rig.add_client(slow().loss(0.02));
    let (file, mut arrived) = (Download(noise(1, 16 << 20)), None);
    rig.server_mut().broadcast(&file).unwrap();

    keep_playing(&mut rig, ada, |_, rpcs| {
        arrived = rpcs.iter().find_map(Rpc::read::<Download>);
        arrived.is_some()
    });
    assert!(arrived == Some(file));
}

#[test]
fn a_value_of_sixteen_megabytes_arrives_whole_while_shots_and_state_keep_flowing() {
    let mut rig = Rig::new();
    let ada = rig.add_client(slow().loss(0.02));
    let canvas = rig.spawn(canvas(noise(1, 16 << 20)));

    keep_playing(&mut rig, ada, |rig, _| rig.has(ada, canvas));
    assert!(rig.read(ada, canvas) == *rig.edit(canvas));
}

#[test]
fn a_large_initial_value_is_the_one_that_its_transfer_began_with() {
    #[derive(Replicate, Clone, Default)]
    struct Map {
        #[wire(to = initial)]
        tiles: Vec<u8>,
    }
    let mut rig = Rig::of(Protocol::builder().actor::<Map>(), 1);
    let ada = rig.add_client_with(ClientConfig::new(), Some(200), slow());
    let map = rig.spawn(Map { tiles: noise(0, 5000) });
    for version in 1..100 {
        rig.tick();
        rig.edit(map).tiles = noise(version, 5000);
    }
    assert!(rig.read(ada, map).tiles == noise(0, 5000));
}
