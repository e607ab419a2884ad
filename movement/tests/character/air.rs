//! Jumps, falls, flight and the ragdoll.

use tickwire_movement::{character::*, collision::*, *};

use crate::rig::*;

#[test]
fn a_jump_has_the_same_height_at_every_tick_rate() {
    for rate in [20, 60, 240] {
        let mut rig = Rig::new(ground(), [0.0; 3]);
        rig.rate = rate;
        assert_near(highest(&rig.hold(1.0, idle().with_jump(true))), 0.9, 0.005);
        let [CharacterEvent::Jumped, CharacterEvent::Landed { speed, .. }] = rig.events[..] else {
            panic!("{:?}", rig.events);
        };
        assert_near(speed, 4.2, 0.5);
        rig.assert_rests(idle());
    }
}

#[test]
fn the_jump_is_handled_before_the_stick_and_the_crouch() {
    let mut rig = Rig::new(ground(), [0.0; 3]);
    rig.step(run_east().with_jump(true).with_crouch(true));
    assert_eq!(rig.events, [CharacterEvent::Jumped, CharacterEvent::Crouched]);
    assert_near(rig.state.velocity()[0], 0.05 * 20.48 / 60.0, 1e-4);
}

#[test]
fn one_press_is_one_jump_and_an_early_press_waits_for_the_ground() {
    let mut rig = Rig::new(ground(), [0.0; 3]);
    rig.hold(3.0, idle().with_jump(true));
    assert_eq!(rig.count(CharacterEvent::Jumped), 1);
    for (seconds, pressed) in [(0.1, false), (0.1, true), (0.1, false), (0.3, true)] {
        rig.hold(seconds, idle().with_jump(pressed));
    }
    assert_eq!(rig.count(CharacterEvent::Jumped), 2);
    rig.hold(3.0, idle().with_jump(true));
    assert_eq!(rig.count(CharacterEvent::Jumped), 3);
}

#[test]
fn a_running_jump_keeps_its_speed_through_the_air_and_the_landing() {
    let mut rig = Rig::new(ground(), [0.0; 3]);
    rig.hold(1.0, run_east());
    rig.step(run_east().with_jump(true));
    let mut path = rig.hold(0.5, east());
    path.extend(rig.hold(1.0, run_east()));
    path.windows(2).for_each(|pair| assert_near(pair[1][0] - pair[0][0], 0.1, 2e-4));
}

#[test]
fn air_control_steers_but_adds_nothing_beyond_the_top_speed() {
    let mut rig = Rig::new(Scene::new(), [0.0; 3]);
    rig.hold(1.0, run_east());
    assert_near(rig.state.velocity()[0], 1.024, 5e-3);
    rig.state.launch([9.0, 0.0, 0.0]);
    rig.hold(1.0, run_east());
    assert_near(rig.state.velocity()[0], 10.024, 5e-3);
}

#[test]
fn a_fall_at_terminal_speed_stops_on_a_sheet() {
    let mut rig = Rig::new(terrain(&[[-5.0, 0.0], [5.0, 0.0]]), [0.0, 300.0, 0.0]);
    rig.rate = 10;
    rig.hold(12.0, idle());
    assert!(matches!(rig.events[..], [CharacterEvent::Landed { speed: 40.0, .. }]));
    assert_near(rig.position()[1], 0.0, 0.004);
}

#[test]
fn a_ceiling_ends_a_jump() {
    let mut scene = ground();
    add_block(&mut scene, [-5.0, 2.0, -5.0], [5.0, 3.0, 5.0]);
    let mut rig = Rig::new(scene, [0.0; 3]);
    assert_near(highest(&rig.hold(0.35, idle().with_jump(true))), 0.22, 0.006);
    assert_eq!(rig.state.mode(), Mode::Walking);
}

#[test]
fn brushing_a_ledge_on_the_way_up_does_not_end_a_jump() {
    let mut scene = ground();
    add_block(&mut scene, [0.4, 0.0, -5.0], [9.0, 0.7, 5.0]);
    let config = CharacterConfig::new().tune(|it| it.air_control = 1.0);
    let mut rig = Rig::with(config, scene, [0.0; 3]);
    assert!(highest(&rig.hold(1.0, run_east().with_jump(true))) > 0.85);
    assert_near(rig.position()[1], 0.7, 0.004);
}

#[test]
fn a_knock_back_throws_a_walking_character() {
    let mut rig = Rig::new(ground(), [0.0; 3]);
    rig.state.launch([5.0, 4.9, 0.0]);
    rig.hold(1.0, idle());
    assert_near(rig.position()[0], 5.0, 0.01);
}

#[test]
fn it_flies_along_its_aim_hovers_and_slides_over_the_ground() {
    let mut rig = Rig::new(ground(), [0.0; 3]);
    rig.state.set_mode(Mode::Flying);
    rig.hold(1.0, idle().with_stick(1.0, 0.0).with_aim(0.0, 30f64.to_radians()));
    assert!(distance(rig.state.velocity(), [0.0, 3.0, -(27f64.sqrt())]) < 0.01);
    rig.hold(1.0, idle().with_stick(1.0, 1.0).with_rise(1.0));
    assert_near(rig.speed(), 6.0, 1e-3);
    rig.assert_rests(idle());
    assert!(rig.position()[1] > 5.0);

    rig.hold(3.0, run_east().with_rise(-1.0));
    assert_near(rig.position()[1], 0.0, 0.006);
    assert!(rig.state.velocity()[0] > 4.0);
    assert_eq!((rig.state.mode(), &rig.events[..]), (Mode::Flying, &[][..]));
}

#[test]
fn a_ragdoll_is_not_stepped_and_gets_up_where_physics_left_it() {
    let mut scene = ground();
    add_block(&mut scene, [4.0, 1.0, -1.0], [6.0, 2.0, 1.0]);
    let mut rig = Rig::new(scene, [0.0, 3.0, 0.0]);
    rig.state.set_mode(Mode::Ragdoll);
    let limp = rig.state.clone();
    rig.hold(1.0, run_east().with_jump(true));
    assert_eq!((&rig.state, &rig.events[..]), (&limp, &[][..]));

    rig.character.get_up(&mut rig.state, [5.0, -0.1, 0.0]);
    rig.hold(0.5, idle());
    assert!(distance(rig.position(), [5.0, 0.0, 0.0]) < 0.004 && rig.state.is_crouched());
    rig.hold(1.0, run_east());
    assert!(rig.state.mode() == Mode::Walking && !rig.state.is_crouched());
}

#[test]
fn an_uncontrolled_character_moves_only_if_allowed_or_playing_a_clip() {
    let clip = Clip::new(std::time::Duration::from_secs(2), [[0.0; 3], [1.0, 0.0, 0.0]]).unwrap();
    for (physics, playing) in [(false, false), (true, false), (false, true)] {
        let config =
            CharacterConfig::new().uncontrolled_physics(physics).clip(ClipId::new(0), clip.clone());
        let mut rig = Rig::with(config, ground(), [0.0, 2.0, 0.0]);
        if playing {
            rig.state.play(ClipId::new(0));
        }
        assert_eq!(rig.character.moves_uncontrolled(&rig.state), physics || playing);
    }
}
