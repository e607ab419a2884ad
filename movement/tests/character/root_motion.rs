//! Clips.

use std::{f64::consts::FRAC_PI_2, time::Duration};

use tickwire_movement::{Simulation, character::*, collision::*};

use crate::rig::*;

const ROLL: ClipId = ClipId::new(1);
const VAULT: ClipId = ClipId::new(2);
const SWERVE: ClipId = ClipId::new(3);

fn acrobat(scene: Scene, position: [f64; 3]) -> Rig {
    let clip = |path: &[[f64; 3]]| Clip::new(Duration::from_millis(500), path.to_vec()).unwrap();
    let swerve = clip(&[[0.0; 3], [2.0, 0.0, 0.0], [2.0, -2.0, 0.0]]);
    let config = CharacterConfig::new()
        .clip(ROLL, clip(&[[0.0; 3], [3.0, 0.0, 0.0], [4.0, 0.0, 0.0]]).on_request())
        .clip(VAULT, clip(&[[0.0; 3], [1.0, 0.0, 2.0]]))
        .clip(SWERVE, swerve.turning([0.0, FRAC_PI_2]).unwrap());
    Rig::with(config, scene, position)
}

#[test]
fn a_clip_overrides_the_stick_and_the_jump_and_goes_as_far_at_every_tick_rate() {
    for rate in [20, 30, 60, 144] {
        let mut rig = acrobat(ground(), [0.0; 3]);
        rig.rate = rate;
        rig.step(east().with_clip(Some(ROLL)));
        rig.hold(0.5 - 1.0 / f64::from(rate), east().with_stick(-1.0, 1.0).with_jump(true));
        assert!(distance(rig.position(), [4.0, 0.0, 0.0]) < 0.004, "{:?}", rig.position());
        assert_eq!(
            rig.events,
            [CharacterEvent::ClipStarted(ROLL), CharacterEvent::ClipEnded(ROLL)]
        );
    }
}

#[test]
fn gravity_acts_in_a_clip_and_only_flight_takes_its_height() {
    for (mode, height) in [(Mode::Falling, -0.5 * 9.8 * 0.25), (Mode::Flying, 2.0)] {
        let mut rig = acrobat(Scene::new(), [0.0; 3]);
        rig.character.teleport(&mut rig.state, [0.0; 3]);
        rig.state.set_mode(mode);
        rig.state.play(VAULT);
        rig.hold(0.5, east());
        assert!(distance(rig.position(), [1.0, height, 0.0]) < 0.004, "{:?}", rig.position());
    }
}

#[test]
fn a_clip_climbs_steps_and_stops_at_walls() {
    let mut scene = ground();
    add_block(&mut scene, [1.0, 0.0, -5.0], [9.0, 0.3, 5.0]);
    add_block(&mut scene, [3.0, 0.0, -5.0], [9.0, 3.0, 5.0]);
    let mut rig = acrobat(scene, [0.0; 3]);
    rig.hold(0.5, east().with_clip(Some(ROLL)));
    assert!(distance(rig.position(), [2.65, 0.3, 0.0]) < 0.006);
}

#[test]
fn a_turning_clip_keeps_to_its_path_and_leaves_the_character_turned() {
    let mut rig = acrobat(ground(), [0.0; 3]);
    rig.state.play(SWERVE);
    rig.hold(0.5, east());
    assert!(distance(rig.position(), [2.0, 0.0, -2.0]) < 0.004, "{:?}", rig.position());
    assert_near(rig.view().yaw, 0.0, 1e-4);
}

#[test]
fn a_replay_from_the_middle_of_a_clip_ends_alike() {
    let mut rig = acrobat(ground(), [0.0; 3]);
    rig.hold(0.2, east().with_clip(Some(ROLL)));
    let correction = through_wire(&rig.state);
    let predicted = rig.hold(0.6, run_east());
    rig.state = correction;
    assert_eq!(rig.hold(0.6, run_east()), predicted);
    assert_eq!(rig.count(CharacterEvent::ClipStarted(ROLL)), 1);
}

#[test]
fn a_player_cannot_start_a_clip_that_is_unknown_or_the_games_own_or_in_the_air() {
    for (clip, height) in [(VAULT, 0.0), (ClipId::new(999), 0.0), (ROLL, 9.0)] {
        let mut rig = acrobat(ground(), [0.0, height, 0.0]);
        rig.hold(0.5, east().with_clip(Some(clip)));
        assert_eq!((rig.position()[0], &rig.events[..]), (0.0, &[][..]));

        let mut input = east().with_clip(Some(clip));
        rig.character.bound(&mut input);
        assert_eq!(input.clip().is_some(), clip == ROLL);
    }
}

#[test]
fn a_knock_back_ends_a_clip_and_an_unregistered_one_never_starts() {
    let mut rig = acrobat(ground(), [0.0; 3]);
    rig.step(east().with_clip(Some(ROLL)));
    rig.state.launch([0.0, 3.0, 0.0]);
    assert_eq!(rig.state.clip(), None);
    rig.state.play(ClipId::new(999));
    rig.step(east());
    assert_eq!(rig.state.clip(), None);
}
