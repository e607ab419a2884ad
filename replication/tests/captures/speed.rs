use std::time::Duration;

use tickwire_replication::{capture::*, *};

use crate::game::*;

const BALL: NetId = NetId::dynamic(1);

/// A ball that is as far along as the tick is, and an RPC at tick 30.
fn rolling() -> Player {
    let (file, _) = record(301, short_chunks(), |server, tick| {
        if tick == 0 {
            server.spawn(Ball::default()).unwrap();
        }
        server.set(BALL, &Ball { position: [tick as f32, 0.0] }).unwrap();
        if tick == 30 {
            server.broadcast(&Chat(1)).unwrap();
        }
    });
    open(&file)
}

fn x_at(playback: &mut Player, millis: u64) -> f32 {
    let now = Time::from(Duration::from_millis(millis));
    playback.update(now).unwrap();
    playback.client().sample::<Ball>(BALL, now).unwrap().position[0]
}

#[test]
fn playback_runs_at_any_speed_pauses_runs_backward_and_stops_at_the_ends() {
    let mut playback = rolling();
    assert_eq!(x_at(&mut playback, 5000), 0.0);
    let course = [
        (1.0, 6000, 30.0),
        (0.25, 7000, 37.5),
        (0.0, 9000, 37.5),
        (4.0, 10_000, 157.5),
        (-1.0, 10_250, 150.0),
        (-2.0, 11_250, 90.0),
        (1.0, 11_300, 91.5),
        (1000.0, 12_000, 300.0),
        (-1000.0, 13_000, 0.0),
    ];
    for (speed, millis, x) in course {
        playback.set_speed(speed).unwrap();
        let drawn = x_at(&mut playback, millis);
        assert!((drawn - x).abs() < 0.001, "{drawn} for {x} at speed {speed}");
        assert_eq!(playback.is_at_end(), x == 300.0);
    }
}

#[test]
fn the_time_before_a_seek_is_not_played_after_it() {
    let mut playback = rolling();
    x_at(&mut playback, 0);
    playback.seek(*playback.ticks().unwrap().start() + 60).unwrap();
    assert_eq!([x_at(&mut playback, 4000), x_at(&mut playback, 5000)], [60.0, 90.0]);
}

#[test]
fn a_due_event_waits_for_the_playback_position() {
    let mut playback = rolling();
    let received_at = (0..2000).step_by(10).find(|&millis| {
        x_at(&mut playback, millis);
        std::iter::from_fn(|| playback.client_mut().poll_due_event(Time::ZERO))
            .any(|event| matches!(event, ClientEvent::Rpc { .. }))
    });
    assert!(matches!(received_at, Some(1000 | 1010)), "{received_at:?}");
}

#[test]
fn a_speed_that_is_no_number_or_absurd_is_refused() {
    let mut playback = rolling();
    for speed in [f64::NAN, f64::INFINITY, -1001.0] {
        assert!(matches!(playback.set_speed(speed), Err(CaptureError::Speed(_))));
    }
    assert_eq!(playback.speed(), 1.0);
}
