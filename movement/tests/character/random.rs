//! Random inputs in random scenes. parry's own distance query checks the results.

use fastrand::Rng;
use parry3d::{math, query, shape::SharedShape};
use tickwire_movement::{character::*, collision::*};
use tickwire_replication::Tick;

use crate::rig::*;

/// The room reaches this far each way from the origin. Its walls are sheets with nothing behind.
const ROOM: f64 = 4.0;

struct Random(Rng);

impl Random {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.f64()
    }

    fn point(&mut self, reach: f64) -> [f64; 3] {
        [(); 3].map(|()| self.between(-reach, reach))
    }

    fn pose(&mut self) -> Pose {
        let [x, y, z] = self.point(ROOM);
        let axis = if self.0.bool() { UP } else { self.point(1.0) };
        Pose::at([x, y.abs() * 0.6 - ROOM, z]).turned(axis, self.between(0.0, 6.3))
    }

    fn shape(&mut self) -> SharedShape {
        let [a, b, c] = self.point(1.3).map(|size| size.abs() as f32 + 0.001);
        let mut corner = || to_parry(self.point(2.5));
        let corners = [corner(), corner(), corner(), corner()];
        match self.0.u8(..8) {
            0..4 => SharedShape::cuboid(a, b * 0.5, c),
            4 => SharedShape::capsule_y(a, b * 0.5),
            5 => SharedShape::cylinder(a * 0.5 + 0.1, b + 0.1),
            _ => SharedShape::trimesh(corners.to_vec(), vec![[0, 1, 2], [1, 2, 3]]).unwrap(),
        }
    }

    fn input(&mut self) -> CharacterInput {
        let [forward, right, rise] = self.point(1.5);
        let input = idle().with_stick(forward, right).with_rise(rise);
        let input = input.with_aim(self.between(-4.0, 4.0), self.between(-2.0, 2.0));
        input.with_jump(self.0.u8(..3) == 0).with_crouch(self.0.u8(..4) == 0)
    }
}

fn to_parry(point: [f64; 3]) -> math::Vector {
    point.map(|part| part as f32).into()
}

/// How far the capsule is from a shape, or a negative number if it is inside.
fn gap(capsule: &Capsule, shape: &SharedShape, pose: &Pose) -> f64 {
    // parry's iteration can be millimetres off on a round shape, but not on its core.
    if let Some(round) = shape.as_capsule() {
        return gap(capsule, &SharedShape::new(round.segment), pose) - f64::from(round.radius);
    }
    let rotation = math::Rotation::from_array(pose.rotation().map(|part| part as f32));
    let pose = math::Pose::from_parts(to_parry(pose.position()), rotation);
    let axis = parry3d::shape::Segment::new(to_parry(capsule.ends[0]), to_parry(capsule.ends[1]));
    f64::from(query::distance(&pose, &**shape, &math::Pose::IDENTITY, &axis).unwrap().distance)
        - capsule.radius
}

type MovingBody = (SharedShape, std::sync::Arc<dyn Fn(Tick) -> Pose + Send + Sync>);

struct Room {
    scene: Scene,
    fixed: Vec<(SharedShape, Pose)>,
    moving: Vec<MovingBody>,
}

fn room(random: &mut Random, bodies: u32) -> Room {
    let (vertices, triangles) = parry3d::shape::Cuboid::new(to_parry([ROOM; 3])).to_trimesh();
    let mut fixed = vec![(SharedShape::trimesh(vertices, triangles).unwrap(), Pose::IDENTITY)];
    fixed.extend((0..random.0.u8(4..30)).map(|_| (random.shape(), random.pose())));
    let (mut scene, mut moving) = (Scene::new(), Vec::<MovingBody>::new());
    for (shape, pose) in &fixed {
        scene.add_fixed(Shape::from_parry031(shape).unwrap(), *pose).unwrap();
    }
    for id in (0..bodies).map(BodyId::new) {
        let (shape, home, swing, spin) =
            (random.shape(), random.pose(), random.point(2.0), random.point(0.02));
        let path = move |tick: Tick| {
            let (time, at) = (tick.get() as f64, home.position());
            let at = [0, 1, 2].map(|axis| at[axis] + swing[axis] * (time * 0.03).sin());
            Pose::new(at, home.rotation()).turned(spin, time * length(spin))
        };
        scene.add_moving(id, Shape::from_parry031(&shape).unwrap(), path).unwrap();
        moving.push((shape, std::sync::Arc::new(path)));
    }
    Room { scene, fixed, moving }
}

/// Plays one seed, and says how many of its steps were walked and whether it ended at rest.
fn play(seed: u64, bodies: u32) -> (usize, bool) {
    let mut random = Random(Rng::with_seed(seed));
    let Room { scene, fixed, moving } = room(&mut random, bodies);
    let air_control = random.between(0.0, 1.0);
    let config = CharacterConfig::new().tune(|it| it.air_control = air_control);
    let mut rig = Rig::with(config, scene, [0.0, 2.0, 0.0]);
    rig.rate = [20, 30, 60, 120][random.0.usize(..4)];
    let (mut input, mut walked) = (idle(), 0);
    for step in 0..400 {
        match random.0.u8(..200) {
            0..20 => input = random.input(),
            20 => rig.state.launch(random.point(15.0)),
            21 if seed.is_multiple_of(4) => rig.state.launch(random.point(500.0)),
            22 if seed.is_multiple_of(3) => rig.state.set_mode(Mode::Flying),
            23..26 => rig.state.set_mode(Mode::Walking),
            26 => rig.state.set_speed_factor(random.between(0.1, 4.0)),
            27 if seed % 8 == 1 => rig.state.launch(random.point(1e6)),
            _ => {}
        }
        rig.events.clear();
        rig.step_at(rig.tick + [1, 1, 1, 1, 1, 1, 0, 2][random.0.usize(..8)], input);
        walked += usize::from(rig.state.mode() == Mode::Walking);

        let (capsule, place) = (rig.view().capsule, format_args!("seed {seed}, step {step}"));
        let inside = capsule.ends.as_flattened().iter().all(|part| part.abs() < ROOM);
        assert!(inside && rig.speed().is_finite(), "{place}: {capsule:?}");
        for (shape, pose) in &fixed {
            let gap = gap(&capsule, shape, pose);
            assert!(gap > 0.0, "{place}: {gap} from {shape:?}; {:?}", rig.events);
        }
        let crushed = rig.count(CharacterEvent::Crushed) > 0;
        assert!(!crushed || bodies > 0, "{place}: crushed by nothing");
        for (shape, path) in moving.iter().filter(|_| !crushed) {
            let gap = gap(&capsule, shape, &path(Tick::new(rig.tick)));
            assert!(gap > 0.0, "{place}: {gap} from the moving {shape:?}");
        }
    }
    rig.state.set_mode(Mode::Walking);
    rig.hold(6.0, idle());
    let before = rig.state.clone();
    rig.step(idle());
    (walked, rig.state == before && before.mode() == Mode::Walking)
}

/// `TICKWIRE_SEEDS` asks for a longer run.
pub fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("TICKWIRE_SEEDS").map_or(100, |count| count.parse().unwrap())
}

#[test]
fn it_never_ends_inside_fixed_geometry_or_outside_the_room_and_comes_to_rest() {
    let (mut walked, mut restless) = (0, vec![]);
    for seed in seeds() {
        let (steps, rests) = play(seed, 0);
        walked += steps;
        restless.extend((!rests).then_some(seed));
    }
    assert!(walked > 100 * seeds().count());
    assert_eq!(restless, []);
}

#[test]
fn the_order_in_which_a_scene_was_built_changes_no_bit() {
    for seed in 0..10 {
        let mut random = Random(Rng::with_seed(seed));
        let mut fixed = room(&mut random, 0).fixed;
        // Blocks on a grid, whose flush faces make ties.
        for _ in 0..30 {
            let [x, _, z] = random.point(ROOM).map(f64::round);
            fixed.push((SharedShape::cuboid(0.5, 0.25, 0.5), Pose::at([x, 0.25 - ROOM, z])));
        }
        let mut rigs = [(); 2].map(|()| {
            let mut scene = Scene::new();
            random.0.shuffle(&mut fixed);
            for (shape, pose) in &fixed {
                scene.add_fixed(Shape::from_parry031(shape).unwrap(), *pose).unwrap();
            }
            Rig::new(scene, [0.0, 2.0, 0.0])
        });
        for _ in 0..40 {
            let input = random.input();
            assert_eq!(rigs[0].hold(0.3, input), rigs[1].hold(0.3, input));
        }
    }
}

#[test]
fn a_scene_measures_depths_and_sweeps_as_parry_measures_distances() {
    let (mut random, mut hits) = (Random(Rng::with_seed(1)), 0);
    for _ in 0..3000 {
        let (shape, pose, mut scene) = (random.shape(), random.pose(), Scene::new());
        scene.add_fixed(Shape::from_parry031(&shape).unwrap(), pose).unwrap();
        let (ends, motion) =
            ([(); 2].map(|()| pose.to_world(random.point(3.0))), random.point(4.0));
        let after = |time: f64| {
            let ends = ends.map(|end| [0, 1, 2].map(|axis| end[axis] + motion[axis] * time));
            gap(&Capsule { ends, radius: 0.3 }, &shape, &pose)
        };
        // A cylinder is measured by parry itself, whose answers differ by millimetres.
        if after(0.0) < 0.01 || shape.as_cylinder().is_some() {
            continue;
        }
        let mut deepest = 0.0;
        scene.contacts(&Capsule { ends, radius: 20.3 }, Among::Fixed, &mut |contact| {
            deepest = contact.depth.max(deepest);
        });
        assert_near(20.0 - deepest, after(0.0), 2e-3);

        let hit = scene.sweep(&Capsule { ends, radius: 0.3 }, motion, Among::Fixed);
        let free = hit.map_or(1.0, |hit| hit.fraction);
        assert!((0..=10).all(|tenth| after(free * f64::from(tenth) / 10.0) > -2e-3));
        assert!(hit.is_none() || after(free) < 2e-3, "{hit:?} is {} from {shape:?}", after(free));
        hits += usize::from(hit.is_some());
    }
    assert!(hits > 300);
}

#[test]
fn it_crosses_rough_ground_within_the_slope_limit_without_slowing_or_falling() {
    for seed in 0..20 {
        let mut random = Random(Rng::with_seed(seed));
        let cell = random.between(0.3, 2.0);
        let vertex = |at: u32| {
            let [x, z] = [at / 41, at % 41].map(|index| (f64::from(index) - 20.0) * cell);
            [x, random.between(-0.65, 0.0) * cell, z]
        };
        let vertices: Vec<_> = (0..41 * 41).map(vertex).collect();
        let corners = (0..40 * 41).filter(|at| at % 41 < 40);
        let cells = corners.flat_map(|at| [[at, at + 1, at + 41], [at + 1, at + 42, at + 41]]);
        let (mut scene, triangles) = (Scene::new(), cells.collect::<Vec<_>>());
        scene.add_fixed(Shape::mesh(&vertices, &triangles).unwrap(), Pose::IDENTITY).unwrap();

        let mut rig = Rig::new(scene, [0.0; 3]);
        rig.rate = [30, 60][seed as usize % 2];
        rig.hold(1.0, idle());
        rig.events.clear();
        let input = idle().with_stick(1.0, 0.0).with_aim(random.between(-3.0, 3.0), 0.0);
        let [x, _, z] = *rig.hold(3.0 * cell, input).last().unwrap();
        assert_near(x.hypot(z), 18.0 * cell - 0.8, 0.2);
        assert_eq!(rig.events, [], "seed {seed}");
    }
}

#[test]
fn moving_bodies_never_put_it_inside_anything_without_a_report_nor_into_fixed_geometry() {
    let walked: usize = seeds().map(|seed| play(seed, 3).0).sum();
    assert!(walked > 100 * seeds().count());
}
