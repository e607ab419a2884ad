//! Bodies that move further in one tick than the capsule is wide.

use tickwire_movement::{character::*, collision::*};
use tickwire_replication::Tick;

use crate::{random::seeds, rig::*};

/// The centres and half extents of a closed cabin's floor, ceiling and four walls, 10 cm thick.
const CABIN: [([f64; 3], [f64; 3]); 6] = [
    ([0.0, -0.05, 0.0], [4.1, 0.05, 4.1]),
    ([0.0, 3.05, 0.0], [4.1, 0.05, 4.1]),
    ([-4.05, 1.5, 0.0], [0.05, 1.5, 4.1]),
    ([4.05, 1.5, 0.0], [0.05, 1.5, 4.1]),
    ([0.0, 1.5, -4.05], [4.1, 1.5, 0.05]),
    ([0.0, 1.5, 4.05], [4.1, 1.5, 0.05]),
];

const RATES: [u32; 4] = [10, 20, 30, 60];

/// Trains, lifts and funiculars, in metres a second.
const VELOCITIES: [[f64; 3]; 10] = [
    [2.0, 0.0, 0.0],
    [18.0, 0.0, 0.0],
    [-40.0, 0.0, 0.0],
    [70.0, 0.0, -70.0],
    [0.0, 0.0, 300.0],
    [0.0, 30.0, 0.0],
    [0.0, -25.0, 0.0],
    [0.0, -60.0, 0.0],
    [2.0, 2.0, 0.0],
    [30.0, -20.0, 10.0],
];

/// The default character at `position`, before its first step.
fn rig_at(rate: u32, scene: Scene, position: [f64; 3]) -> Rig {
    let character = Character::default();
    Rig { scene, state: character.spawn(position), character, events: vec![], tick: 0, rate }
}

fn add_body(
    rig: &mut Rig,
    id: u32,
    shape: Shape,
    path: impl Fn(f64) -> Pose + Send + Sync + 'static,
) {
    let rate = f64::from(rig.rate);
    rig.scene
        .add_moving(BodyId::new(id), shape, move |tick| path(tick.get() as f64 / rate))
        .unwrap();
}

/// A character at rest in a cabin that is either six bodies or one mesh.
fn in_cabin(
    rate: u32,
    is_mesh: bool,
    spot: [f64; 3],
    path: impl Fn(f64) -> Pose + Copy + Send + Sync + 'static,
) -> Rig {
    let mut rig = rig_at(rate, Scene::new(), path(0.0).to_world(spot));
    if is_mesh {
        let (corners, faces) = parry3d::shape::Cuboid::new([4.0, 1.5, 4.0].into()).to_trimesh();
        let corners = corners.iter().map(|it| [it.x, it.y + 1.5, it.z].map(f64::from));
        add_body(&mut rig, 0, Shape::mesh(&corners.collect::<Vec<_>>(), &faces).unwrap(), path);
    } else {
        for (id, (centre, half)) in (0..).zip(CABIN) {
            let path = move |time| path(time).compose(&Pose::at(centre));
            add_body(&mut rig, id, Shape::cuboid(half).unwrap(), path);
        }
    }
    rig.step_at(0, idle());
    rig.hold(1.0, idle());
    rig.events.clear();
    rig
}

fn steady(velocity: [f64; 3]) -> impl Fn(f64) -> Pose + Copy {
    move |time| Pose::at(velocity.map(|part| part * time))
}

fn spot_in(rig: &Rig, path: impl Fn(f64) -> Pose) -> [f64; 3] {
    path(rig.tick as f64 / f64::from(rig.rate)).to_local(rig.position())
}

#[test]
fn a_jump_in_a_cabin_lands_where_it_started_also_beside_a_wall() {
    for (rate, velocity) in RATES.into_iter().flat_map(|rate| VELOCITIES.map(|it| (rate, it))) {
        for (at, spot) in [[0.0; 3], [-3.65, 0.0, -3.65], [3.65, 0.0, 3.65]].into_iter().enumerate()
        {
            let mut rig = in_cabin(rate, at == 2, spot, steady(velocity));
            let mut top = 0.0f64;
            for step in 0..2 * rate {
                rig.step(idle().with_jump(step == 0));
                top = top.max(spot_in(&rig, steady(velocity))[1]);
            }
            let (landed, case) = (spot_in(&rig, steady(velocity)), (rate, velocity, spot));
            assert!(distance(landed, spot) < 0.01, "{case:?}: {landed:?}");
            assert!(
                (top - 0.9).abs() < 0.02 && rig.events.len() == 2,
                "{case:?}: {top} {:?}",
                rig.events
            );
        }
    }
}

#[test]
fn a_jump_in_a_cabin_is_the_same_whether_ticks_stand_still_or_skip() {
    let train = steady([50.0, 0.0, 0.0]);
    for spot in [[-3.65, 0.0, 0.0], [3.65, 0.0, 0.0]] {
        let mut rig = in_cabin(30, false, spot, train);
        for ticks in [1, 1, 0, 0, 1, 6, 0, 2].into_iter().cycle().take(60) {
            rig.step_at(rig.tick + ticks, idle().with_jump(true));
        }
        assert!(distance(spot_in(&rig, train), spot) < 0.01, "{:?}", spot_in(&rig, train));
    }
}

/// Runs at the walls, jumping, crouching and being thrown about.
#[track_caller]
fn assert_stays_inside(seed: u64, path: impl Fn(f64) -> Pose + Copy + Send + Sync + 'static) {
    let mut random = fastrand::Rng::with_seed(seed);
    let rate = RATES[seed as usize % 4];
    let (mut rig, mut input) = (in_cabin(rate, seed % 8 < 4, [0.0; 3], path), idle());
    for step in 0..400 {
        match random.u8(..60) {
            0..3 => input = idle().with_stick(1.0, 0.0).with_aim(7.0 * random.f64(), 0.0),
            3 => rig.state.launch([(); 3].map(|()| 60.0 * random.f64() - 30.0)),
            4 => rig.state.set_mode(Mode::Flying),
            5..10 if rig.state.mode() == Mode::Flying => rig.state.set_mode(Mode::Falling),
            _ => {}
        }
        rig.step(input.with_jump(step % 7 == 0));
        let [x, y, z] = spot_in(&rig, path);
        let is_inside = x.abs().max(z.abs()) < 3.8 && (-0.1..1.4).contains(&y);
        assert!(is_inside, "seed {seed}, step {step}: {x} {y} {z} {:?}", rig.state);
    }
    assert_eq!(rig.count(CharacterEvent::Crushed), 0, "seed {seed}");
}

#[test]
fn a_character_never_leaves_a_closed_cabin() {
    for seed in 0..seeds().end / 6 {
        for velocity in VELOCITIES {
            assert_stays_inside(seed, steady(velocity));
        }
        // A carousel, a centrifuge, a shuttle that brakes hard, and a drop tower.
        assert_stays_inside(seed, |time| Pose::IDENTITY.turned(UP, 4.0 * time));
        assert_stays_inside(seed, |time| {
            Pose::IDENTITY.turned(UP, 1.5 * time).compose(&Pose::at([30.0, 0.0, 0.0]))
        });
        assert_stays_inside(seed, |time| Pose::at([40.0 * (2.0 * time).cos(), 0.0, 0.0]));
        assert_stays_inside(seed, |time| Pose::at([0.0, 30.0 * (2.0 * time).cos(), 0.0]));
    }
}

#[test]
fn a_fast_wall_pushes_a_character_that_stands_runs_jumps_or_flies() {
    for (rate, speed) in
        RATES.into_iter().flat_map(|rate| [10.0, 33.0, 100.0, 340.0].map(|it| (rate, it)))
    {
        for case in 0..4 {
            let mut rig = rig_at(rate, Scene::new(), [0.0; 3]);
            add_block(&mut rig.scene, [-999.0, -1.0, -9.0], [999.0, 0.0, 9.0]);
            let wall = move |time: f64| speed * (time - 0.73);
            let shape = Shape::cuboid([0.01, 3.0, 5.0]).unwrap();
            add_body(&mut rig, 0, shape, move |time| Pose::at([wall(time), 3.0, 0.0]));
            rig.state.set_mode(if case == 3 { Mode::Flying } else { Mode::Falling });
            let input =
                [idle(), east().with_stick(-1.0, 0.0), idle().with_jump(true), idle()][case];
            rig.hold(1.5, input);
            let gap = rig.position()[0] - wall(1.5);
            assert!((0.35..0.37).contains(&gap), "{rate} Hz, {speed} m/s, case {case}: {gap}");
        }
    }
}

#[test]
fn a_fast_lift_picks_a_character_up_and_a_spinning_arm_sweeps_it_away() {
    for rate in RATES {
        let mut rig = rig_at(rate, ground(), [0.0; 3]);
        let lift = |time: f64| Pose::at([0.0, 80.0 * (time - 0.52), 0.0]);
        add_body(&mut rig, 0, Shape::cuboid([2.0, 0.01, 2.0]).unwrap(), lift);
        rig.hold(1.0, idle());
        assert_near(spot_in(&rig, lift)[1], 0.01, 0.01);

        let mut rig = rig_at(rate, ground(), [0.0, 0.0, -6.0]);
        let arm = |time: f64| Pose::at([0.0, 1.0, 0.0]).turned(UP, 10.0 * time);
        add_body(&mut rig, 0, Shape::cuboid([900.0, 1.0, 0.02]).unwrap(), arm);
        for _ in 0..rate / 2 {
            rig.step(idle());
            assert!(spot_in(&rig, arm)[2] < -0.35, "{rate} Hz: {:?}", spot_in(&rig, arm));
        }
    }
}

#[test]
fn a_train_that_passes_close_by_does_not_disturb_a_jump() {
    let jump = |has_train: bool| {
        let mut rig = rig_at(30, ground(), [0.0; 3]);
        add_block(&mut rig.scene, [2.0, 0.0, -5.0], [3.0, 3.0, 0.3]);
        if has_train {
            let shape = Shape::cuboid([500.0, 2.0, 1.0]).unwrap();
            add_body(&mut rig, 0, shape, |time| Pose::at([60.0 * time, 2.0, 1.4]));
        }
        rig.hold(0.3, run_east());
        rig.hold(1.5, run_east().with_jump(true))
    };
    assert_eq!(jump(true), jump(false));
}

#[test]
fn a_fixed_beam_stops_a_jump_on_a_train() {
    let mut rig = rig_at(30, terrain(&[[60.0, 1.0], [60.0, 9.0]]), [0.0; 3]);
    add_body(&mut rig, 0, Shape::cuboid([300.0, 0.0, 2.0]).unwrap(), steady([40.0, 0.0, 0.0]));
    rig.step_at(0, idle());
    rig.hold(1.2, idle());
    let path = rig.hold(0.6, idle().with_jump(true));
    assert!(path[10..].iter().all(|[x, ..]| (x - 59.65).abs() < 0.01), "{path:?}");
}

#[test]
fn a_body_that_is_teleported_pushes_nothing_on_the_way() {
    let mut rig = rig_at(60, ground(), [0.0; 3]);
    let (id, shape) = (BodyId::new(0), Shape::cuboid([0.5, 2.0, 2.0]).unwrap());
    rig.scene.add_recorded(id, shape, Tick::new(0), Pose::at([-5.0, 2.0, 0.0])).unwrap();
    for tick in 1..60 {
        let x = tick as f64 * 0.05 + if tick < 30 { -5.0 } else { 5.0 };
        rig.scene.record(id, Tick::new(tick), Pose::at([x, 2.0, 0.0])).unwrap();
        rig.step(idle());
    }
    assert_eq!(rig.position()[0], 0.0);
}

/// A game's own world, with no more than the queries that it needs for bodies to move.
struct OwnWorld<'a>(&'a Scene);

impl Collision for OwnWorld<'_> {
    fn sweep(&self, capsule: &Capsule, motion: [f64; 3], among: Among) -> Option<Hit> {
        self.0.sweep(capsule, motion, among)
    }

    fn contacts(&self, capsule: &Capsule, among: Among, found: &mut dyn FnMut(Contact)) {
        self.0.contacts(capsule, among, found);
    }

    fn pose(&self, body: BodyId, tick: Tick) -> Option<Pose> {
        self.0.pose(body, tick)
    }
}

#[test]
fn a_fast_wall_pushes_a_character_in_a_games_own_world_too() {
    let mut rig = rig_at(30, ground(), [0.0; 3]);
    let wall = |time: f64| Pose::at([150.0 * (time - 0.52), 3.0, 0.0]);
    add_body(&mut rig, 0, Shape::cuboid([0.01, 3.0, 5.0]).unwrap(), wall);
    for tick in 1..=30 {
        let world = OwnWorld(&rig.scene);
        let context = tickwire_movement::Context::new(&world, Tick::new(tick), rig.duration());
        rig.character
            .step_with(&mut rig.state, &context, &mut rig.events, |step| step.control(&idle()));
        rig.tick = tick;
    }
    assert_near(spot_in(&rig, wall)[0], 0.36, 0.01);
}
