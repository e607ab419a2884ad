//! The counting allocator counts by thread, so the other tests do not disturb these.

use std::io::{Cursor, sink};

use allocation_counter::measure;
use tickwire_replication::{capture::*, *};

use crate::game::*;

/// Each tick a ball is spawned, another despawned, and one moved.
fn churn(server: &mut Server, tick: u64) {
    let ball = server.spawn(Ball::default()).unwrap().id().serial().unwrap();
    if ball > 10 {
        server.despawn(NetId::dynamic(ball - 10)).unwrap();
        server.set(NetId::dynamic(ball - 5), &Ball { position: [tick as f32, 1.0] }).unwrap();
    }
}

fn assert_level(peak_of: impl Fn(u64) -> u64) {
    let (short, long) = (peak_of(1500), peak_of(15_000));
    assert!(long < short + short / 10, "{short} bytes, and {long} for ten times as long");
}

#[test]
fn recording_a_longer_match_takes_no_more_memory() {
    assert_level(|ticks| {
        let mut server = Server::new(&PROTOCOL);
        let record = || {
            let mut recorder = server.record(sink(), RecorderConfig::new()).unwrap();
            for tick in 0..ticks {
                churn(&mut server, tick);
                server.tick(Time::ZERO).unwrap();
                recorder.write().unwrap();
            }
        };
        measure(record).bytes_max
    });
}

#[test]
fn playing_a_longer_match_takes_no_more_memory() {
    assert_level(|ticks| {
        let (file, _) = record(ticks, RecorderConfig::new(), churn);
        let play = || {
            let mut playback = Playback::open(Cursor::new(&file), PlaybackConfig::new()).unwrap();
            while playback.step().unwrap().is_some() {
                events(playback.client_mut());
            }
        };
        measure(play).bytes_max
    });
}
