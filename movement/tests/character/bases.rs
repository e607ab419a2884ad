//! Moving bodies: riding them, and being pushed by them.

use std::f64::consts::PI;

use tickwire_movement::{character::*, collision::*};
use tickwire_replication::{Moment, Tick};

use crate::rig::*;

const DECK: BodyId = BodyId::new(7);

/// Adds a box whose pose is a function of the seconds.
fn add_deck(scene: &mut Scene, half: [f64; 3], pose: impl Fn(f64) -> Pose + Send + Sync + 'static) {
    let pose = move |tick: Tick| pose(tick.get() as f64 / 60.0);
    scene.add_moving(DECK, Shape::cuboid(half).unwrap(), pose).unwrap();
}

/// A character at rest on a deck eight metres square, two metres from its middle.
fn riding(mut scene: Scene, pose: impl Fn(f64) -> Pose + Send + Sync + 'static) -> Rig {
    add_deck(&mut scene, [4.0, 0.25, 4.0], pose);
    let start = scene.pose(DECK, Tick::new(1)).unwrap().to_world([2.0, 0.25, 0.0]);
    let mut rig = Rig::new(scene, start);
    rig.hold(1.0, idle());
    assert_eq!((rig.state.base(), rig.speed()), (Some(DECK), 0.0));
    rig.events.clear();
    rig
}

fn ferry(seconds: f64) -> Pose {
    Pose::at([3.0 * seconds, 1.0, 0.0])
}

fn carousel(seconds: f64) -> Pose {
    Pose::IDENTITY.turned(UP, seconds)
}

#[test]
fn a_rider_at_rest_has_the_same_state_at_every_tick() {
    let paths: [fn(f64) -> Pose; 5] = [
        ferry,
        carousel,
        |time| Pose::at([0.0, -8.0 * (2.0 * time).cos(), 0.0]),
        |time| Pose::at([5000.0 + time, time.sin(), -9000.0]).turned(UP, -0.7 * time),
        |time| carousel(0.2 * time).turned([1.0, 0.0, 1.0], 0.3 * time.sin()),
    ];
    for path in paths {
        let mut rig = riding(Scene::new(), path);
        rig.hold(0.1, run_east());
        rig.assert_rests(run_east());
        assert_eq!((rig.state.base(), &rig.events[..]), (Some(DECK), &[][..]));
    }
}

#[test]
fn a_rider_is_carried_between_steps_and_between_ticks() {
    let rig = riding(Scene::new(), ferry);
    let later = Moment::new(Tick::new(rig.tick + 30), 0.5);
    let view = rig.character.view(&rig.state, &rig.scene, later).unwrap();
    assert_near(view.position[0] - rig.position()[0], 3.0 * 30.5 / 60.0, 1e-9);
    let velocity = rig.character.world_velocity(&rig.state, &rig.scene, later, rig.duration());
    assert!(distance(velocity.unwrap(), [3.0, 0.0, 0.0]) < 1e-6);
}

#[test]
fn a_walk_on_a_base_is_the_same_whether_ticks_stand_still_or_skip() {
    let walk = |ticks: &[u64]| {
        let mut rig = riding(Scene::new(), ferry);
        for skip in ticks.iter().cycle().take(30) {
            rig.step_at(rig.tick + skip, east().with_stick(-1.0, 0.3));
        }
        rig.state
    };
    assert_eq!(walk(&[1]), walk(&[0, 0, 5, 1, 40]));
}

#[test]
fn a_rotating_base_turns_its_rider_who_keeps_that_turn() {
    let mut rig = riding(Scene::new(), carousel);
    let before = rig.view();
    rig.hold(1.0, idle());
    assert_near(rig.view().yaw - before.yaw, 1.0, 1e-6);
    let radius = length([before.position[0], 0.0, before.position[2]]);
    assert_near(distance(rig.position(), before.position), 2.0 * radius * 0.5f64.sin(), 1e-6);

    let yaw = rig.view().yaw;
    rig.hold(0.5, idle().with_jump(true));
    assert_eq!(rig.state.base(), None);
    assert_near(rig.view().turn, yaw + 1.0 / 60.0, 1e-5);
    rig.hold(0.1, idle());
    let drift = rig.state.velocity();
    rig.step(idle().with_stick(1.0, 0.0));
    let [x, _, z] = [0, 1, 2].map(|axis| rig.state.velocity()[axis] - drift[axis]);
    assert_near((-x).atan2(-z), rig.view().yaw, 0.02);
}

#[test]
fn the_game_can_turn_a_character_without_a_change_of_input() {
    let mut rig = riding(ground(), carousel);
    rig.step(east());
    rig.character.face(&mut rig.state, &rig.scene, Tick::new(rig.tick), 2.0);
    assert_near(rig.view().yaw, 2.0, 1e-9);

    rig.character.teleport(&mut rig.state, [20.0, 0.0, 0.0]);
    rig.character.face(&mut rig.state, &rig.scene, Tick::new(rig.tick), 0.0);
    rig.hold(1.0, run_east());
    assert!(distance(rig.state.velocity(), [0.0, 0.0, -6.0]) < 1e-3);
}

#[test]
fn an_upside_down_base_turns_its_rider_too() {
    let mut scene = Scene::new();
    add_deck(&mut scene, [4.0, 0.25, 4.0], |time| {
        Pose::IDENTITY.turned([1.0, 0.0, 0.0], PI).turned(UP, time)
    });
    let mut rig = Rig::new(scene, [0.0, 0.25, 0.0]);
    rig.hold(1.0, idle());
    assert_near(rig.view().yaw, 1.0, 1e-5);
}

#[test]
fn a_rider_can_be_set_not_to_turn() {
    let mut scene = Scene::new();
    add_deck(&mut scene, [4.0, 0.25, 4.0], carousel);
    let mut rig = Rig::with(CharacterConfig::new().turns_with_base(false), scene, [2.0, 0.25, 0.0]);
    rig.hold(1.0, idle());
    assert_eq!((rig.view().yaw, rig.state.base()), (0.0, Some(DECK)));
    assert!(rig.position()[2] < -1.0);
}

#[test]
fn a_jump_takes_the_velocity_of_the_base_and_lands_on_the_same_spot() {
    for climb in [-3.0, 0.0, 5.0] {
        let mut rig = riding(Scene::new(), move |time| Pose::at([3.0 * time, climb * time, 0.0]));
        let rest = rig.state.clone();
        rig.step(idle().with_jump(true));
        assert_eq!(rig.state.base(), None);
        assert!(distance(rig.state.velocity(), [3.0, climb + 4.2 - 9.8 / 60.0, 0.0]) < 1e-3);
        rig.hold(1.5, idle());
        let spot = rig.character.view(&rest, &rig.scene, Tick::new(rig.tick)).unwrap().position;
        assert!(distance(rig.position(), spot) < 0.005, "{climb}: {:?} {spot:?}", rig.position());
        assert_eq!(rig.events.len(), 2, "{:?}", rig.events);
    }
}

#[test]
fn stepping_on_and_off_a_base_is_no_jump_through_space() {
    let mut scene = ground();
    add_deck(&mut scene, [2.0, 0.1, 50.0], |time| Pose::at([5.0, 0.1, 40.0 - 2.0 * time]));
    let (mut rig, mut bases) = (Rig::new(scene, [0.0; 3]), vec![]);
    for _ in 0..120 {
        let before = rig.position();
        rig.step(run_east());
        assert!(distance(rig.position(), before) < 0.2);
        bases.push(rig.state.base());
    }
    bases.dedup();
    assert_eq!(bases, [None, Some(DECK), None]);
    assert!(rig.position()[2] < -1.0);
}

#[test]
fn a_lift_that_is_flush_with_the_ground_takes_a_character_up_and_sets_it_down() {
    let mut scene = ground();
    let height = |time: f64| (2.0 - (time - 3.0).abs()).max(if time < 3.0 { 0.0 } else { -1.0 });
    add_deck(&mut scene, [1.0, 0.1, 1.0], move |time| Pose::at([0.0, height(time) - 0.1, 0.0]));
    let mut rig = Rig::new(scene, [0.0; 3]);
    assert_near(highest(&rig.hold(7.0, idle())), 2.0, 0.004);
    assert_near(rig.position()[1], 0.0, 0.006);
    assert_eq!((rig.state.base(), &rig.events[..]), (None, &[][..]));
}

#[test]
fn a_wall_wipes_a_rider_off_its_base() {
    for speed in [3.0, 60.0] {
        let mut scene = ground();
        let wall = profile(&[[3.0 * speed, 1.3], [3.0 * speed, 9.0]]);
        scene.add_fixed(wall, Pose::IDENTITY).unwrap();
        let start = move |time: f64| Pose::at([speed * (time - 1.0).max(0.0), 1.0, 0.0]);
        let mut rig = riding(scene, start);
        while rig.state.base().is_some() {
            rig.step(idle());
            assert!(rig.position()[0] < 3.0 * speed - 0.34);
        }
        assert_eq!(rig.events, [CharacterEvent::Fell]);
    }
}

/// Skips two seconds of ticks, and makes up for them.
fn skip(rig: &mut Rig) {
    rig.step_at(rig.tick + 120, idle());
}

#[test]
fn catching_up_keeps_skipped_ticks_from_carrying_a_rider_through_a_wall() {
    let mut rig = riding(terrain(&[[7.0, 1.3], [7.0, 9.0]]), ferry);
    skip(&mut rig);
    assert_near(rig.position()[0], 6.65, 0.006);
}

#[test]
fn catching_up_lets_a_moving_wall_push_through_skipped_ticks() {
    let mut scene = ground();
    add_deck(&mut scene, [0.05, 2.0, 3.0], |time| Pose::at([4.0 * time - 2.0, 2.0, 0.0]));
    let mut rig = Rig::new(scene, [0.0; 3]);
    skip(&mut rig);
    assert_near(rig.position()[0], 4.0 * 121.0 / 60.0 - 2.0 + 0.4, 0.006);
}

#[test]
fn a_moving_wall_pushes_a_character() {
    let mut scene = ground();
    add_deck(&mut scene, [0.05, 2.0, 3.0], |time| Pose::at([4.0 * time - 2.0, 2.0, 0.0]));
    let mut rig = Rig::new(scene, [0.0; 3]);
    rig.hold(1.0, idle());
    rig.hold(1.0, east().with_stick(-1.0, 0.0));
    assert_near(rig.position()[0], 4.0 * 121.0 / 60.0 - 2.0 + 0.4, 0.006);
    assert_eq!((rig.state.base(), &rig.events[..]), (None, &[][..]));
}

#[test]
fn a_crushed_character_is_reported_and_never_pushed_through_the_fixed_wall() {
    for speed in [0.5, 4.0, 19.0] {
        let mut scene = terrain(&[[-9.0, 0.0], [2.0, 0.0], [2.0, 9.0]]);
        add_deck(&mut scene, [2.0, 3.0, 9.0], move |time| Pose::at([speed * time - 3.0, 2.0, 0.0]));
        let mut rig = Rig::new(scene, [0.0; 3]);
        for [x, y, _] in rig.hold(8.0 / speed, idle()) {
            assert!(x <= 1.66 && y >= -0.01, "{x} {y}");
        }
        assert!(rig.count(CharacterEvent::Crushed) > 0);
    }
}

#[test]
fn a_character_put_between_a_wall_and_a_body_gets_out_of_the_wall_at_least() {
    let mut scene = terrain(&[[-9.0, 0.0], [0.2, 0.0], [0.2, 9.0]]);
    add_deck(&mut scene, [2.0, 3.0, 9.0], |_| Pose::at([-2.2, 2.0, 0.0]));
    assert_near(Rig::new(scene, [0.0; 3]).position()[0], -0.15, 0.006);
}

#[test]
fn a_tick_that_stands_still_does_not_put_a_rider_behind_a_wall_at_its_back() {
    let mut rig = riding(Scene::new(), |time| Pose::at([30.0 * (time - 1.0).max(0.0), 1.0, 0.0]));
    let before = rig.position();
    let wall = profile(&[[before[0] - 0.36, 1.3], [before[0] - 0.36, 9.0]]);
    rig.scene.add_fixed(wall, Pose::IDENTITY).unwrap();
    rig.step_at(rig.tick, idle());
    assert_eq!(rig.position(), before);
}

#[test]
fn a_rider_falls_from_where_it_was_when_its_base_is_removed() {
    let mut rig = riding(ground(), ferry);
    let before = rig.position();
    rig.scene.remove_body(DECK).unwrap();
    rig.step(idle());
    assert!(distance(rig.position(), before) < 0.06);
    assert_eq!((rig.state.base(), &rig.events[..]), (None, &[CharacterEvent::Fell][..]));
}

#[test]
fn a_state_on_an_unknown_base_waits() {
    let mut rig = riding(Scene::new(), ferry);
    let before = rig.state.clone();
    rig.scene = ground();
    rig.step(run_east());
    assert_eq!((&rig.state, &rig.events[..]), (&before, &[CharacterEvent::BaseUnknown(DECK)][..]));
    assert_eq!(rig.character.view(&rig.state, &rig.scene, Tick::new(0)), None);
}

#[test]
fn a_recorded_base_carries_its_rider_and_replays_alike() {
    let mut scene = Scene::new();
    let deck = Shape::cuboid([4.0, 0.25, 4.0]).unwrap();
    scene.add_recorded(DECK, deck, Tick::new(0), ferry(0.0)).unwrap();
    let mut rig = Rig::new(scene, [0.0, 1.25, 0.0]);
    let input = |tick: u64| east().with_stick(0.0, 0.2).with_jump(tick == 20);
    let start = rig.state.clone();
    for tick in 2..120 {
        rig.scene.record(DECK, Tick::new(tick), ferry(tick as f64 / 60.0)).unwrap();
        rig.step_at(tick, input(tick));
    }
    assert_near(rig.position()[0], 119.0 / 20.0, 0.05);
    let end = std::mem::replace(&mut rig.state, start);
    (2..120).for_each(|tick| rig.step_at(tick, input(tick)));
    assert_eq!(rig.state, end);
}
