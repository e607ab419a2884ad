//! Units, axes, and settings that are refused.

use std::{f64::consts::FRAC_PI_2, time::Duration};

use tickwire_movement::{character::*, collision::*};
use tickwire_replication::Axis;

use crate::rig::*;

#[test]
fn the_unreal_preset_makes_the_same_run_in_centimetres_with_z_up() {
    let blocks = [([-9.0, -1.0, -9.0], [9.0, 0.0, 9.0]), ([-9.0, 0.0, -9.0], [9.0, 0.4, -2.0])];
    let convert = |[x, y, z]: [f64; 3]| [-100.0 * z, 100.0 * x, 100.0 * y];
    let (mut metres, mut centimetres) = (Scene::new(), Scene::new());
    for (low, high) in blocks {
        add_block(&mut metres, low, high);
        let (low, high) = (convert([low[0], low[1], high[2]]), convert([high[0], high[1], low[2]]));
        add_block(&mut centimetres, low, high);
    }
    let mut metric = Rig::new(metres, [0.0; 3]);
    let mut unreal = Rig::with(CharacterConfig::unreal(), centimetres, [0.0; 3]);
    for jump in [false, true] {
        let input = idle().with_stick(1.0, 0.3).with_jump(jump);
        metric.hold(0.7, input);
        unreal.hold(0.7, input);
        assert!(distance(convert(metric.position()), unreal.position()) < 0.5);
        assert!(unreal.position()[2] > 39.0);
    }
}

#[test]
fn forward_right_and_yaw_follow_the_axis_and_the_handedness() {
    let [x, y, z] = [[1.0, 0.0, 0.0], UP, [0.0, 0.0, 1.0]];
    let minus = |axis: [f64; 3]| axis.map(|part| -part);
    for (up, left_handed, forward, right) in [
        (Axis::Y, false, minus(z), x),
        (Axis::Y, true, z, x),
        (Axis::Z, false, x, minus(y)),
        (Axis::Z, true, x, y),
        (Axis::X, false, y, minus(z)),
        (Axis::X, true, y, z),
    ] {
        let config = CharacterConfig::new().up(up).left_handed(left_handed);
        let to_the_right = if left_handed { FRAC_PI_2 } else { -FRAC_PI_2 };
        for (input, direction) in [
            (idle().with_stick(1.0, 0.0), forward),
            (idle().with_stick(0.0, 1.0), right),
            (idle().with_stick(1.0, 0.0).with_aim(to_the_right, 0.0), right),
        ] {
            let mut rig =
                Rig::with(config.clone().tune(|it| it.gravity = 0.0), Scene::new(), [0.0; 3]);
            rig.hold(1.0, input);
            assert!(
                distance(rig.state.velocity().map(|part| part / rig.speed()), direction) < 1e-9
            );
            let facing = Pose::new([0.0; 3], rig.view().rotation).to_world(forward);
            assert!(distance(facing, rig.view().aim) < 1e-9);
        }
    }
}

#[test]
fn the_step_height_and_the_slope_limit_are_settings() {
    let level =
        || terrain(&[[-5.0, 0.0], [1.0, 0.0], [1.0, 0.8], [3.0, 0.8], [4.0, 2.5], [30.0, 2.5]]);
    for (step_height, max_slope_degrees, height) in
        [(0.0, 65.0, 0.0), (0.8, 55.0, 0.8), (0.8, 65.0, 2.5)]
    {
        let config =
            CharacterConfig::new().step_height(step_height).max_slope_degrees(max_slope_degrees);
        let mut rig = Rig::with(config, level(), [0.0; 3]);
        assert_near(highest(&rig.hold(2.0, run_east())), height, 0.004);
    }
}

#[test]
fn a_setting_out_of_range_is_refused_by_name() {
    let clip = || Clip::new(Duration::from_secs(1), [[0.0; 3]; 2]).unwrap();
    let new = CharacterConfig::new;
    for (config, message) in [
        (new().capsule(f64::NAN, 2.0, 1.0), "radius: NaN is outside 0.02..=10000.0"),
        (new().capsule(0.5, 2.0, 0.9), "crouched_height: 0.9 is outside 1.0..=2.0"),
        (new().skin(0.0), "skin: 0 is outside 0.002..=0.034"),
        (new().step_height(-1.0), "step_height: -1 is outside 0.0..=1.76"),
        (new().tune(|it| it.gravity = -9.8), "gravity: -9.8 is outside 0.0..=1000000.0"),
        (
            new().clip(ClipId::new(4), clip()).clip(ClipId::new(4), clip()),
            "ClipId(4) is registered twice",
        ),
    ] {
        assert_eq!(Character::new(config).unwrap_err().to_string(), message);
    }
    assert!(Clip::new(Duration::ZERO, [[0.0; 3]; 2]).is_err());
    assert!(Clip::new(Duration::from_secs(1), [[0.0; 3]]).is_err());
    assert!(clip().turning([0.0, f64::NAN]).is_err());
}
