//! Steps and slopes.

use tickwire_movement::{character::*, collision::*};

use crate::rig::*;

/// The same flight as blocks and as a mesh. It starts at x = 2.
fn stairs(count: u32, rise: f64, run: f64) -> [Scene; 2] {
    let (mut blocks, mut points) = (ground(), vec![[-30.0, 0.0]]);
    for stair in (0..count).map(f64::from) {
        let x = 2.0 + stair * run;
        add_block(&mut blocks, [x, stair * rise, -10.0], [40.0, (stair + 1.0) * rise, 10.0]);
        points.extend([[x, stair * rise], [x, (stair + 1.0) * rise]]);
    }
    points.push([40.0, f64::from(count) * rise]);
    [blocks, terrain(&points)]
}

/// Level ground, a slope five metres high from x = 2, and level ground again.
fn slope(degrees: f64) -> Scene {
    let (run, mut points) = (0.5 / degrees.to_radians().tan(), vec![[-30.0, 0.0]]);
    points.extend((0..=10).map(f64::from).map(|at| [2.0 + at * run, at * 0.5]));
    points.push([80.0, 5.0]);
    terrain(&points)
}

#[test]
fn it_climbs_a_step_up_to_the_limit_at_any_speed_and_no_higher_one() {
    for height in [0.02, 0.1, 0.2, 0.33, 0.35, 0.4, 0.45, 0.46, 0.6] {
        for (stick, rate) in [(1.0, 20), (1.0, 60), (1.0 / 14.0, 120)] {
            for scene in stairs(1, height, 0.0) {
                let mut rig = Rig::new(scene, [1.5, 0.0, 0.3]);
                rig.rate = rate;
                let top = highest(&rig.hold(2.0, east().with_stick(stick, 0.0)));
                assert_near(top, if height <= 0.45 { height } else { 0.0 }, 0.004);
                assert_eq!(rig.events, [], "{height} at {rate} Hz");
            }
        }
    }
}

#[test]
fn it_runs_up_and_down_stairs_at_full_speed_without_leaving_them() {
    for (rise, run) in [(0.18, 0.28), (0.3, 0.3), (0.45, 0.8), (0.1, 1.0)] {
        for rate in [30, 60, 144] {
            for scene in stairs(8, rise, run) {
                let mut rig = Rig::new(scene, [0.0; 3]);
                rig.rate = rate;
                rig.hold(2.0, run_east());
                assert_near(rig.position()[1], 8.0 * rise, 0.004);
                assert_near(rig.position()[0], 11.15, 0.25);
                rig.hold(2.5, east().with_stick(-1.0, 0.0));
                assert_near(rig.position()[1], 0.0, 0.004);
                assert_eq!(rig.events, [], "{rise} by {run} at {rate} Hz");
            }
        }
    }
}

#[test]
fn it_creeps_up_and_down_the_highest_step_without_falling() {
    for scene in stairs(1, 0.45, 0.0) {
        let mut rig = Rig::new(scene, [1.6, 0.0, 0.0]);
        rig.state.set_speed_factor(0.1);
        rig.hold(12.0, east().with_stick(1.0 / 14.0, 0.0));
        assert_near(rig.position()[1], 0.45, 0.004);
        rig.hold(14.0, east().with_stick(-1.0 / 14.0, 0.0));
        assert_near(rig.position()[1], 0.0, 0.004);
        assert_eq!(rig.events, []);
    }
}

#[test]
fn it_climbs_stairs_while_leaning_on_the_wall_beside_them() {
    for mut scene in stairs(8, 0.2, 0.3) {
        add_block(&mut scene, [-5.0, 0.0, 0.5], [30.0, 9.0, 1.0]);
        let mut rig = Rig::new(scene, [0.0; 3]);
        rig.hold(2.0, east().with_stick(1.0, 1.0));
        assert_near(rig.position()[1], 1.6, 0.004);
    }
}

#[test]
fn it_rests_wherever_it_stops_on_stairs() {
    for scene in stairs(3, 0.3, 0.4) {
        let mut rig = Rig::new(scene, [1.5, 0.0, 0.0]);
        while rig.position()[0] < 3.0 && rig.tick < 20_000 {
            rig.hold(0.1, run_east());
            rig.assert_rests(east());
        }
        assert_near(rig.position()[1], 0.9, 0.004);
    }
}

#[test]
fn it_does_not_step_up_where_its_head_would_not_fit() {
    for mut scene in stairs(1, 0.3, 0.0) {
        add_block(&mut scene, [0.0, 1.9, -5.0], [9.0, 3.0, 5.0]);
        let mut rig = Rig::new(scene, [0.0; 3]);
        rig.hold(2.0, run_east());
        assert!(rig.position()[0] < 2.0);
        rig.hold(1.0, run_east().with_crouch(true));
        assert!(rig.position()[0] > 4.0);
    }
}

#[test]
fn it_falls_from_a_ledge_that_is_higher_than_a_step() {
    for scene in stairs(1, 0.5, 0.0) {
        let mut rig = Rig::new(scene, [3.0, 0.5, 0.0]);
        rig.hold(1.0, east().with_stick(-1.0, 0.0));
        assert!(matches!(rig.events[..], [CharacterEvent::Fell, CharacterEvent::Landed { .. }]));
    }
}

#[test]
fn it_walks_up_a_slope_within_the_limit_and_stays_on_it_going_down() {
    for degrees in [10.0, 30.0, 44.5] {
        for (factor, rate) in [(1.0, 60), (3.0, 20)] {
            let mut rig = Rig::new(slope(degrees), [0.0; 3]);
            rig.rate = rate;
            rig.state.set_speed_factor(factor);
            rig.hold(6.0 / factor + 0.3, run_east());
            assert_near(rig.position()[1], 5.0, 0.004);
            assert_near(rig.speed(), 6.0 * factor, 1e-3);
            rig.hold(7.0 / factor + 0.6, east().with_stick(-1.0, 0.0));
            assert_near(rig.position()[1], 0.0, 0.004);
            assert_eq!(rig.events, [], "{degrees}° at {rate} Hz");
        }
    }
}

#[test]
fn it_does_not_creep_down_a_slope_that_it_stands_on() {
    let mut rig = Rig::new(slope(44.0), [4.0, 3.0, 0.3]);
    rig.assert_rests(idle());
    assert_eq!(rig.position()[0], 4.0);
}

#[test]
fn it_cannot_walk_or_jump_its_way_up_a_slope_beyond_the_limit() {
    for degrees in [45.5, 50.0, 65.0, 80.0] {
        for air_control in [0.05, 1.0] {
            let config = CharacterConfig::new().tune(|it| it.air_control = air_control);
            let mut rig = Rig::with(config, slope(degrees), [0.0, 0.0, -8.0]);
            assert!(highest(&rig.hold(2.0, east().with_stick(1.0, 0.3))) < 0.01);
            assert!(rig.position()[2] > -6.5, "it slides along the foot");
            for press in 0..300 {
                rig.step(run_east().with_jump(press % 2 == 0));
                assert!(rig.position()[1] < 0.91, "{degrees}°: {:?}", rig.position());
            }
        }
    }
}

#[test]
fn the_seams_of_a_leaning_wall_of_blocks_are_no_footholds() {
    let (mut scene, lean) = (ground(), Pose::at([3.0, 0.0, 0.0]).turned([0.0, 0.0, 1.0], -0.3));
    for level in 0..60 {
        let pose = Pose::new(lean.to_world([0.0, 0.1 * f64::from(level), 0.0]), lean.rotation());
        scene.add_fixed(Shape::cuboid([1.0, 0.05, 5.0]).unwrap(), pose).unwrap();
    }
    let mut rig = Rig::new(scene, [0.0; 3]);
    for press in 0..900 {
        rig.step(run_east().with_jump(press % 2 == 0));
        assert!(rig.position()[1] < 0.91);
    }
}

#[test]
fn it_slides_down_a_steep_slope_however_hard_it_pushes() {
    let config = CharacterConfig::new().tune(|it| it.air_control = 1.0);
    let mut rig = Rig::with(config, slope(50.0), [5.0, 4.0, 0.0]);
    rig.hold(2.0, run_east());
    assert_near(rig.position()[1], 0.0, 0.004);
}

#[test]
fn it_stands_walks_and_jumps_in_a_ditch_between_steep_slopes() {
    let mut rig = Rig::new(terrain(&[[-3.0, 6.0], [0.0, 0.0], [4.0, 6.0]]), [0.5, 3.0, 0.0]);
    rig.hold(1.0, idle());
    rig.assert_rests(idle());
    rig.hold(1.0, idle().with_stick(1.0, 0.0));
    assert!(rig.position()[2] < -4.5, "{:?}", rig.position());
    rig.step(idle().with_jump(true));
    assert!(matches!(rig.events[..], [CharacterEvent::Landed { .. }, CharacterEvent::Jumped]));
}

#[test]
fn it_crosses_the_seams_of_a_mesh_in_a_straight_line() {
    let points: Vec<_> = (-20..80).map(|x| [f64::from(x) * 0.25, f64::from(x) * 0.1]).collect();
    let (mut rig, input) =
        (Rig::new(terrain(&points), [0.0, 0.03, -9.0]), east().with_stick(1.0, 1.0));
    rig.hold(0.5, input);
    for pair in rig.hold(3.0, input).windows(2) {
        assert_near(pair[1][0] - pair[0][0], 0.1 * 0.5f64.sqrt(), 2e-4);
        assert_near(pair[1][1] - pair[0][1], 0.04 * 0.5f64.sqrt(), 7e-4);
    }
}
