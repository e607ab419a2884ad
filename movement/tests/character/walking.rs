//! Level ground and walls.

use tickwire_movement::{character::*, collision::*};

use crate::rig::*;

#[test]
fn a_character_spawned_on_the_ground_stands_there() {
    let mut rig = Rig::new(ground(), [1.0, 0.0, 2.0]);
    assert_eq!(rig.state.mode(), Mode::Walking);
    assert!(distance(rig.position(), [1.0, 0.0, 2.0]) < 1e-9);
    rig.assert_rests(east());
}

#[test]
fn it_accelerates_to_its_top_speed_and_brakes_to_a_stop() {
    let mut rig = Rig::new(ground(), [0.0; 3]);
    rig.hold(0.1, run_east());
    assert_near(rig.speed(), 2.048, 1e-3);
    rig.hold(1.0, run_east());
    assert_near(rig.speed(), 6.0, 1e-3);
    rig.step(east());
    assert_near(rig.speed(), 6.0 - (2.0 * 8.0 * 6.0 + 20.48) / 60.0, 1e-3);
    rig.hold(0.1, east());
    assert_eq!(rig.speed(), 0.0);
    assert_eq!(rig.events, []);
}

#[test]
fn the_stick_scales_both_acceleration_and_top_speed() {
    let mut rig = Rig::new(ground(), [0.0; 3]);
    rig.hold(0.1, east().with_stick(0.5, 0.0));
    assert_near(rig.speed(), 1.024, 1e-3);
    rig.hold(1.0, east().with_stick(0.5, 0.0));
    assert_near(rig.speed(), 3.0, 1e-3);
}

#[test]
fn a_full_stick_gives_full_speed_in_every_direction_and_a_longer_one_no_more() {
    for degrees in (0..360).step_by(7) {
        for size in [1.0, 1.5, 1e300] {
            let (sine, cosine) = f64::from(degrees).to_radians().sin_cos();
            let mut rig = Rig::new(ground(), [0.0; 3]);
            rig.hold(0.4, idle().with_stick(cosine * size, sine * size));
            assert_near(rig.speed(), 6.0, 1e-3);
        }
    }
}

#[test]
fn aiming_at_the_sky_and_rising_do_not_change_a_walk() {
    let mut rig = Rig::new(ground(), [0.0; 3]);
    rig.hold(1.0, idle().with_stick(1.0, 0.0).with_aim(0.0, 1.5).with_rise(1.0));
    assert_eq!(rig.state.velocity(), [0.0, 0.0, -6.0]);
}

#[test]
fn friction_turns_the_velocity_toward_the_stick() {
    let drift = |friction: f64| {
        let config = CharacterConfig::new().tune(|it| it.ground_friction = friction);
        let mut rig = Rig::with(config, ground(), [0.0; 3]);
        rig.hold(1.0, run_east());
        rig.hold(0.25, east().with_stick(0.0, 1.0));
        rig.state.velocity()[0]
    };
    assert!(drift(8.0) < 0.25 * drift(0.0));
}

#[test]
fn the_slowest_crawl_survives_the_rounding_of_the_state() {
    let mut rig = Rig::new(ground(), [150.0, 0.0, 0.0]);
    rig.rate = 240;
    rig.state.set_speed_factor(0.25);
    rig.hold(4.0, east().with_stick(1.0 / 14.0, 0.0).with_crouch(true));
    assert_near(rig.position()[0] - 150.0, 4.0 * 0.25 * 3.0 / 14.0, 0.025);
}

#[test]
fn it_slides_along_a_wall_of_many_blocks_without_catching() {
    let mut scene = ground();
    for z in (-2..60).map(f64::from) {
        add_block(&mut scene, [1.0, 0.0, z], [2.0, 3.0, z + 1.0]);
    }
    let (mut rig, input) = (Rig::new(scene, [0.0; 3]), east().with_stick(1.0, 1.0));
    rig.hold(2.0, input);
    let path = rig.hold(4.0, input);
    for pair in path.windows(2) {
        assert_near(pair[1][0], 0.65, 0.006);
        assert_near(pair[1][2] - pair[0][2], path[1][2] - path[0][2], 1e-3);
    }
    assert!(rig.state.velocity()[2] > 4.0);
}

#[test]
fn it_comes_to_a_dead_stop_in_a_corner_of_any_angle() {
    for degrees in [10.0f64, 30.0, 60.0, 90.0, 150.0] {
        let mut scene = ground();
        for side in [-1.0, 1.0] {
            let pose = Pose::at([8.0, 0.0, 0.0]).turned(UP, side * degrees.to_radians() / 2.0);
            let wall = Pose::at(pose.to_world([-5.0, 0.0, 0.0]));
            let wall = Pose::new(wall.position(), pose.rotation());
            scene.add_fixed(Shape::cuboid([5.0, 3.0, 0.0]).unwrap(), wall).unwrap();
        }
        let mut rig = Rig::new(scene, [0.0, 0.0, 0.1]);
        rig.hold(4.0, run_east());
        let path = rig.hold(1.0, run_east());
        assert!(path.iter().all(|&point| distance(point, path[0]) < 1e-3), "{degrees}: {path:?}");
        assert_near(path[0][0], 8.0 - 0.35 / (degrees.to_radians() / 2.0).sin(), 0.07);
        rig.assert_rests(run_east());
    }
}

#[test]
fn it_passes_through_a_gap_that_is_barely_wide_enough() {
    let mut scene = ground();
    add_block(&mut scene, [2.0, 0.0, 0.352], [6.0, 3.0, 5.0]);
    add_block(&mut scene, [2.0, 0.0, -5.0], [6.0, 3.0, -0.352]);
    let mut rig = Rig::new(scene, [0.0, 0.0, 0.1]);
    rig.hold(2.0, run_east());
    assert!(rig.position()[0] > 7.0, "{:?}", rig.position());
}

#[test]
fn it_stays_crouched_under_a_ceiling_and_stands_once_clear() {
    let mut scene = ground();
    add_block(&mut scene, [2.0, 1.0, -5.0], [6.0, 2.0, 5.0]);
    let mut rig = Rig::new(scene, [0.0; 3]);
    rig.hold(1.0, run_east());
    assert_near(rig.position()[0], 1.65, 0.01);

    rig.hold(0.5, run_east().with_crouch(true));
    assert_near(rig.speed(), 3.0, 1e-3);
    rig.assert_rests(east());
    rig.hold(0.2, run_east().with_jump(true));
    assert!(rig.state.is_crouched());

    rig.hold(2.0, run_east());
    assert_near(rig.speed(), 6.0, 1e-3);
    assert_eq!(rig.events, [CharacterEvent::Crouched, CharacterEvent::Stood]);
}

#[test]
fn a_character_put_inside_a_wall_or_the_ground_gets_out() {
    let mut scene = ground();
    add_block(&mut scene, [1.0, 0.0, -5.0], [4.0, 5.0, 5.0]);
    let mut rig = Rig::new(scene, [1.2, -0.2, 0.0]);
    rig.assert_rests(idle());
    assert!(distance(rig.position(), [0.65, 0.0, 0.0]) < 0.01, "{:?}", rig.position());
}
