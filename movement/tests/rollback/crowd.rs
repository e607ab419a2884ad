//! The ready-made character, in a crowd.

use fastrand::Rng;
use tickwire_movement::{
    collision::{BodyId, Collision, Scene, Shape},
    rollback::*,
    *,
};
use tickwire_replication::Actor;

use crate::rig::*;

/// A floor, with a wall from x = 3 on.
fn yard() -> Scene {
    let mut scene = Scene::new();
    scene.add_fixed(Shape::cuboid([50.0, 0.5, 50.0]).unwrap(), Pose::at([0.0, -0.5, 0.0])).unwrap();
    scene.add_fixed(Shape::cuboid([0.5, 5.0, 50.0]).unwrap(), Pose::at([3.5, 0.0, 0.0])).unwrap();
    scene
}

fn crowd(seed: u64) -> Rig<Crowd> {
    Rig::with(Rollback::new(Crowd::default()), seed)
}

fn position(rig: &Rig<Crowd>, body: Actor<CharacterBody>) -> [f64; 3] {
    rig.bodies.drawn(body, rig.harness.now()).unwrap().position()
}

#[test]
fn a_player_pushes_another_to_a_wall_and_not_through_it_and_neither_is_corrected() {
    let (mut rig, scene) = (crowd(1), yard());
    let bodies =
        [-9.0, 0.0].map(|x| rig.join_in(rough_link(), Crowd::default().spawn([x, 0.0, 0.0])));
    rig.run_in((&scene, &scene), 300, |index, _| {
        CharacterInput::new().with_stick(0.0, f64::from(index == 0))
    });
    let [pusher, pushed] = bodies.map(|body| position(&rig, body)[0]);
    assert!(
        (2.5..2.7).contains(&pushed) && (0.3..0.7).contains(&(pushed - pusher)),
        "{pusher} and {pushed}"
    );
    assert_eq!([0, 1].map(|index| rig.stats(index).corrections), [0, 0]);
}

#[test]
fn eight_who_jostle_with_changing_inputs_get_small_corrections() {
    for (seed, aims_smoothly) in [(1, true), (2, false)] {
        let (mut rig, scene, mut random) = (crowd(seed), yard(), Rng::with_seed(seed));
        for index in 0..8 {
            let body =
                Crowd::default().spawn([f64::from(index % 3) - 12.0, 0.0, f64::from(index / 3)]);
            rig.join_in(link(100).jitter(ms(10)).loss(0.02), body);
        }
        // Each runs at a spot near the middle, and picks another two or three times a second.
        let (mut spots, mut yaws) = ([[-11.0, 1.0]; 8], [0.0; 8]);
        rig.run_in((&scene, &scene), 900, |index, own| {
            let [x, _, z] = own.placement().local().unwrap().position();
            let is_new = random.u8(..24) == 0;
            if is_new {
                spots[index] = [-12.0 + 2.0 * random.f64(), 2.0 * random.f64()];
            }
            if is_new || aims_smoothly {
                yaws[index] = (x - spots[index][0]).atan2(z - spots[index][1]);
            }
            CharacterInput::new()
                .with_stick(1.0, 0.0)
                .with_aim(yaws[index], 0.0)
                .with_jump(random.u8(..200) == 0)
        });
        let mut corrections: Vec<_> =
            rig.players.iter().flat_map(|it| it.corrections.clone()).collect();
        corrections.sort_by(f64::total_cmp);
        let [median, p99] = [50, 99].map(|percent| corrections[corrections.len() * percent / 100]);
        println!(
            "{} corrections: median {median:.4} m, 99th percentile {p99:.3} m",
            corrections.len()
        );
        assert!(corrections.len() > 200 && median <= 0.05);
    }
}

#[test]
fn a_rider_of_a_moving_platform_is_not_corrected_and_is_drawn_on_it_by_all() {
    let (mut rig, mut scene, ferry) = (crowd(3), yard(), BodyId::new(1));
    let path = |tick: tickwire_replication::Tick| Pose::at([-20.0, 1.0, tick.get() as f64 * 0.02]);
    scene.add_moving(ferry, Shape::cuboid([2.0, 0.1, 2.0]).unwrap(), path).unwrap();
    rig.join(link(100));
    rig.join(link(100));
    let start = path(rig.harness.server().next_tick()).to_world([0.0, 0.2, 0.0]);
    let rider = rig.spawn(Crowd::default().spawn(start));
    rig.possess(0, rider);
    rig.run_in((&scene, &scene), 120, |_, _| CharacterInput::new());
    let mut places = Vec::new();
    for _ in 0..60 {
        rig.run_in((&scene, &scene), 1, |_, _| CharacterInput::new());
        for Player { poses, .. } in &rig.players {
            let deck = scene.pose_at(ferry, poses.moment().unwrap()).unwrap();
            places.push(poses.get(rider).unwrap().relative_to(&deck));
        }
    }
    assert!(places.iter().all(|place| place.distance(&places[0]) < 0.002), "{places:?}");
    assert_eq!(rig.stats(0).replays, 0);
}
