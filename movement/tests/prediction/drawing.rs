//! What is drawn, apart from what is simulated.

use std::time::Duration;

use tickwire_movement::{SmootherMode::*, *};
use tickwire_replication::{harness::*, *};

use crate::{cart::*, rig::*};

fn along(x: f64) -> Pose {
    Pose::at([x, 0.0, 0.0])
}

/// Where a jump from zero at time zero is drawn after 0, 25, 50 and 100 ms.
fn catching_up(mut smoother: Smoother, jump: f64) -> [f64; 4] {
    smoother.absorb(Time::ZERO, along(0.0), along(jump));
    let drawn = |time| smoother.drawn(millis(time).into(), along(jump)).position()[0];
    [0, 25, 50, 100].map(|time| (drawn(time) * 100.0).round() / 100.0)
}

#[test]
fn each_mode_catches_up_in_its_own_way() {
    assert_eq!(catching_up(Smoother::new(Disabled), 1.0), [1.0; 4]);
    assert_eq!(catching_up(Smoother::new(Linear), 1.0), [0.0, 0.25, 0.5, 1.0]);
    assert_eq!(catching_up(Smoother::default(), 1.0), [0.0, 0.53, 0.78, 0.95]);

    let mut replay = Smoother::new(Replay).time(millis(400));
    replay.absorb(Time::ZERO, along(0.0), along(3.0));
    replay.absorb(millis(500).into(), along(3.0), along(6.0));
    assert_eq!(replay.drawn(millis(750).into(), along(6.0)), along(4.5));
}

#[test]
fn the_lag_is_capped_and_a_long_jump_snaps() {
    let smoother = Smoother::new(Linear).max_lag(2.0).snap_distance(5.0);
    assert_eq!(catching_up(smoother, 4.0), [2.0, 2.5, 3.0, 4.0]);
    assert_eq!(catching_up(smoother, 6.0), [6.0; 4]);
}

#[test]
fn a_turn_is_smoothed_too() {
    let (mut smoother, turned) =
        (Smoother::new(Linear), |by| along(5.0).turned([0.0, 1.0, 0.0], by));
    smoother.absorb(Time::ZERO, turned(0.0), turned(1.0));
    let drawn = smoother.drawn(millis(50).into(), turned(1.0));
    assert!((drawn.rotation()[1] - turned(0.5).rotation()[1]).abs() < 1e-9);
    assert_eq!(drawn.position(), [5.0, 0.0, 0.0]);
}

#[test]
fn steady_motion_is_drawn_at_a_steady_speed_at_any_frame_rate() {
    for rate in [30, 60, 144, 165] {
        let mut rig = rig(honest(), jittery());
        rig.hold(&FORWARD, RATE);
        let (start, mut last) = (rig.now(), None);
        for frame in 0..3 * rate {
            let now = start + Duration::from_secs(1) * frame / rate;
            while rig.now() < now {
                rig.tick_server();
            }
            rig.frame(now, |_| FORWARD);
            let x = rig.predictor.drawn(now).unwrap().position()[0];
            let speed = last.replace(x).map_or(TOP_SPEED, |last| (x - last) * f64::from(rate));
            assert!((speed - TOP_SPEED).abs() < 0.02, "{speed} m/s at {rate} Hz");
        }
        assert_eq!(rig.corrections(), 0);
    }
}

/// The longest step of the owner's drawn pose, and of its simulated one, after a change.
fn longest_steps(change: impl FnOnce(&mut Rig<Cart>)) -> [f64; 2] {
    let mut rig = rig(honest(), distant());
    rig.hold(&FORWARD, RATE);
    let poses = |rig: &Rig<Cart>| {
        [rig.predictor.drawn(rig.now()), rig.predictor.pose()].map(Option::unwrap)
    };
    change(&mut rig);
    let mut longest = [0.0f64; 2];
    for _ in 0..RATE {
        let before = poses(&rig);
        rig.tick(&FORWARD);
        longest =
            [0, 1].map(|which| longest[which].max(poses(&rig)[which].distance(&before[which])));
    }
    assert!(poses(&rig)[0].distance(&poses(&rig)[1]) < 0.01);
    longest
}

#[test]
fn the_owners_correction_is_smoothed_unless_it_is_a_teleport() {
    let shift = |cart: &mut CartState| cart.position[0] += 2.0;
    let [drawn, simulated] = longest_steps(|rig| rig.move_server.edit(rig.pawn, shift).unwrap());
    assert!(drawn < 1.0 && simulated > 2.0, "{drawn} {simulated}");

    let [drawn, _] = longest_steps(|rig| {
        rig.move_server.teleport(rig.harness.server_mut(), rig.pawn, shift).unwrap();
    });
    assert!(drawn > 2.0);
}

#[test]
fn a_listen_server_smooths_its_view_unless_that_is_turned_off() {
    let longest_step = |mode| {
        let movement = honest().jitter_buffer(millis(0)).send_interval(millis(100));
        let mut rig = rig(movement.smooth_host_view(Smoother::new(mode)), Conditions::new());
        rig.hold(&FORWARD, RATE);
        let drawn = |rig: &Rig<Cart>| rig.move_server.drawn(rig.pawn, rig.now()).unwrap();
        let steps = (0..RATE).map(|_| {
            let before = drawn(&rig);
            rig.tick(&FORWARD);
            drawn(&rig).distance(&before)
        });
        steps.fold(0.0, f64::max)
    };
    assert!(longest_step(Disabled) > 0.59);
    assert!(longest_step(Linear) < 0.2);
}
