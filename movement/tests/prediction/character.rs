//! The real character, in a level with stairs, slopes, corners and moving platforms.

use std::f64::consts::TAU;

use tickwire_movement::{
    character::{CharacterConfig, Clip, ClipId},
    collision::{BodyId, Collision, Scene, Shape},
    *,
};
use tickwire_replication::{harness::*, *};

use crate::rig::*;

pub const FERRY: BodyId = BodyId::new(1);
pub const CAROUSEL: BodyId = BodyId::new(2);
pub const LIFT: BodyId = BodyId::new(3);

const UP: [f64; 3] = [0.0, 1.0, 0.0];

/// Up the stairs, down the slope, into a corner, and over each platform.
const ROUTE: [[f64; 2]; 8] = [
    [0.0, -10.0],
    [0.0, -20.0],
    [9.4, -24.4],
    [12.0, -8.0],
    [20.0, 0.0],
    [12.0, 12.0],
    [0.0, 12.0],
    [0.0, 0.0],
];

impl TestSimulation for Character {
    type OwnedWorld = Scene;

    fn world(scene: &Scene) -> &Self::World<'static> {
        scene
    }

    fn publish(&self, move_server: &MoveServer<Self>, server: &mut Server, scene: &Scene) {
        self.publish(move_server, server, scene, |state| state).unwrap();
    }
}

pub fn level() -> Scene {
    let (mut scene, cuboid) = (Scene::new(), |half| Shape::cuboid(half).unwrap());
    let mut add = |half, pose| scene.add_fixed(cuboid(half), pose).unwrap();
    add([500.0, 0.5, 500.0], Pose::at([0.0, -0.5, 0.0]));
    for step in (0..6).map(f64::from) {
        add([3.0, 0.125, 3.0 - step / 4.0], Pose::at([0.0, 0.125 + step / 4.0, -8.0 - step / 4.0]));
    }
    add([3.0, 0.1, 3.0], Pose::at([0.0, 0.65, -13.9]).turned([1.0, 0.0, 0.0], -0.25));
    add([6.0, 2.0, 0.1], Pose::at([4.0, 2.0, -25.0]));
    add([0.1, 2.0, 3.0], Pose::at([10.0, 2.0, -22.0]).turned(UP, 0.1));

    let wave = |tick: Tick, seconds: f64| (tick.get() as f64 / RATE as f64 * TAU / seconds).sin();
    let ferry = move |tick| Pose::at([12.0 + 3.0 * wave(tick, 7.0), 0.1, -8.0]);
    let carousel = |tick: Tick| Pose::at([20.0, 0.1, 0.0]).turned(UP, tick.get() as f64 / 50.0);
    let lift = move |tick| Pose::at([12.0, 0.6 * wave(tick, 5.0), 12.0]);
    scene.add_moving(FERRY, cuboid([4.0, 0.1, 3.0]), ferry).unwrap();
    scene.add_moving(CAROUSEL, cuboid([3.0, 0.1, 3.0]), carousel).unwrap();
    scene.add_moving(LIFT, cuboid([2.0, 0.3, 2.0]), lift).unwrap();
    scene
}

pub fn walker(start: [f64; 3], link: Conditions) -> Rig<Character> {
    let character = Character::default();
    Rig::new(Movement::new(character.clone()), level(), character.spawn(start), link)
}

/// Runs the route with a restless aim, jumping, crouching, and resting at each point.
pub struct Runner {
    random: fastrand::Rng,
    pub legs: usize,
    leg_ticks: u64,
    resting: u64,
}

impl Runner {
    pub fn new(seed: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), legs: 0, leg_ticks: 0, resting: 0 }
    }

    pub fn input(&mut self, rig: &Rig<Character>) -> CharacterInput {
        let tick = rig.predictor.moment(rig.now()).unwrap().tick();
        let view =
            rig.movement.simulation().view(rig.predicted(), &rig.server_world, tick).unwrap();
        let [x, z] = ROUTE[self.legs % ROUTE.len()];
        let [x, z] = [x - view.position[0], z - view.position[2]];
        self.leg_ticks += 1;
        if x.hypot(z) < 0.5 || self.leg_ticks > 8 * RATE {
            (self.legs, self.leg_ticks) = (self.legs + 1, 0);
            self.resting = self.random.u64(..2 * RATE);
        }
        if self.resting > 0 {
            self.resting -= 1;
            return CharacterInput::new();
        }
        let yaw = (-x).atan2(-z) - view.turn + 0.1 * (self.random.f64() - 0.5);
        let input =
            CharacterInput::new().with_stick(1.0, 0.0).with_aim(yaw, 0.1 * self.random.f64());
        input.with_jump(self.random.u8(..150) == 0).with_crouch(self.leg_ticks % 200 > 180)
    }
}

fn corrections_in_ten_minutes(link: Conditions) -> u64 {
    let (mut rig, mut runner) = (walker([0.0; 3], link), Runner::new(1));
    let (mut ridden, mut highest) = ([0; 3], 0.0f64);
    for _ in 0..600 * RATE {
        let input = runner.input(&rig);
        rig.tick(&input);
        match rig.server_state().base() {
            Some(body) => ridden[body.get() as usize - 1] += 1,
            None => highest = highest.max(rig.move_server.pose(rig.pawn).unwrap().position()[1]),
        }
    }
    println!("{} legs, {ridden:?} ticks ridden, {:?}", runner.legs, rig.server_stats());
    assert!(runner.legs > 150 && highest > 1.5 && ridden.iter().all(|&ticks| ticks > 15 * RATE));
    rig.assert_converges();
    rig.corrections()
}

#[test]
fn ten_minutes_in_the_level_need_no_correction_without_loss() {
    assert_eq!(corrections_in_ten_minutes(jittery()), 0);
}

#[test]
fn ten_minutes_in_the_level_need_at_most_ten_corrections_at_five_percent_loss() {
    assert!(corrections_in_ten_minutes(jittery().loss(0.05)) <= 10);
}

#[test]
fn an_idle_rider_sends_nothing_and_is_carried_on_both_ends() {
    let mut rig = walker([22.0, 0.3, 0.0], jittery());
    let (bits, start) = (rig.move_bits(), rig.move_server.pose(rig.pawn).unwrap());
    rig.rest(2 * RATE);
    assert_eq!((rig.move_bits(), rig.server_state().base()), (bits, Some(CAROUSEL)));

    let (carried, predicted) =
        (rig.move_server.pose(rig.pawn).unwrap(), rig.predictor.pose().unwrap());
    assert!(carried.distance(&start) > 3.0 && carried.distance(&predicted) < 0.2);
}

#[test]
fn a_correction_on_a_platform_is_relative_to_it() {
    let mut rig = walker([22.0, 0.3, 0.0], distant());
    let spot = |rig: &Rig<Character>| {
        let moment = rig.predictor.moment(rig.now()).unwrap();
        let drawn = rig.predictor.drawn(rig.now()).unwrap();
        drawn.relative_to(&rig.server_world.pose_at(CAROUSEL, moment).unwrap())
    };
    let before = spot(&rig);
    rig.move_server.edit(rig.pawn, |state| state.set_speed_factor(2.0)).unwrap();
    for _ in 0..RATE {
        rig.rest(1);
        assert!(spot(&rig).distance(&before) < 0.01, "{}", spot(&rig).distance(&before));
    }
    assert_eq!((rig.corrections(), rig.predicted().speed_factor()), (1, 2.0));
}

#[test]
fn moves_can_name_the_ticks_that_are_drawn() {
    let character = Character::default();
    let movement = Movement::new(character.clone()).world_time(WorldTime::Rendered);
    let mut rig = Rig::new(movement, level(), character.spawn([22.0, 0.3, 0.0]), jittery());
    for tick in 0..5 * RATE {
        rig.tick(&CharacterInput::new().with_stick(0.3, 0.0).with_aim(tick as f64 / 10.0, 0.0));
    }
    let drawn = rig.harness.client(rig.peer).render_time(rig.now()).unwrap();
    assert!(rig.predictor.moment(rig.now()).unwrap().ticks_since(drawn).abs() < 5.0);
    assert_eq!((rig.corrections(), rig.server_state().base()), (0, Some(CAROUSEL)));
}

pub const ROLL: ClipId = ClipId::new(1);

pub fn roller(link: Conditions) -> Rig<Character> {
    let roll = Clip::new(millis(600), [[0.0; 3], [3.0, 0.0, 0.0]]).unwrap().on_request();
    let character = Character::new(CharacterConfig::new().clip(ROLL, roll)).unwrap();
    Rig::new(Movement::new(character.clone()), level(), character.spawn([-30.0, 0.0, 0.0]), link)
}

#[test]
fn root_motion_is_predicted_and_replayed_through_a_correction() {
    let mut rig = roller(distant());
    rig.events();
    rig.tick(&CharacterInput::new().with_clip(Some(ROLL)));
    rig.rest(10);
    assert!(rig.predictor.pose().unwrap().position()[2] < -0.8);
    rig.move_server.edit(rig.pawn, |state| state.set_speed_factor(0.5)).unwrap();
    rig.rest(10);
    assert!(rig.corrections() == 1 && rig.predicted().clip().is_some());
    rig.assert_converges();

    let predicted = rig.events().into_iter().filter(|(stage, _)| *stage == EventStage::Predicted);
    let predicted: Vec<_> = predicted.map(|(_, event)| event).collect();
    assert_eq!(predicted, [CharacterEvent::ClipStarted(ROLL), CharacterEvent::ClipEnded(ROLL)]);
    assert_eq!(rig.corrections(), 1);
}

#[test]
fn a_character_that_nobody_controls_moves_only_by_root_motion() {
    let mut rig = roller(Conditions::new());
    let aloft = rig.movement.simulation().spawn([-30.0, 5.0, 0.0]);
    let server = rig.harness.server_mut();
    rig.move_server.insert(server, rig.pawn, aloft, Controller::Nobody).unwrap();
    let aloft = rig.server_state().clone();
    rig.rest(30);
    assert_eq!(*rig.server_state(), aloft);

    rig.move_server.edit(rig.pawn, |state| state.play(ROLL)).unwrap();
    rig.rest(30);
    assert!(rig.move_server.pose(rig.pawn).unwrap().position()[2] < -2.0);
}

#[test]
fn jumps_at_the_wall_of_a_fast_train_are_predicted_without_a_correction() {
    let (mut scene, speed) = (Scene::new(), 45.0);
    let parts = [([4.0, 0.1, 2.0], [0.0, -0.1]), ([0.1, 2.0, 2.0], [-4.0, 2.0])];
    for (id, (half, [x, y])) in (1..).map(BodyId::new).zip(parts) {
        // It stands for three seconds, and speeds up for one.
        let path = move |tick: Tick| {
            let time = (tick.get() as f64 / RATE as f64 - 3.0).max(0.0);
            let way = if time < 1.0 { time * time / 2.0 } else { time - 0.5 };
            Pose::at([x + speed * way, y, 0.0])
        };
        scene.add_moving(id, Shape::cuboid(half).unwrap(), path).unwrap();
    }
    let character = Character::default();
    let (movement, start) = (Movement::new(character.clone()), character.spawn([0.0; 3]));
    let mut rig = Rig::new(movement, scene, start, jittery().loss(0.02));
    rig.rest(3 * RATE);
    for tick in 0..20 * RATE {
        rig.tick(&CharacterInput::new().with_stick(0.0, -1.0).with_jump(tick % 70 == 0));
    }
    rig.assert_converges();
    let tick = rig.harness.server().next_tick();
    let feet = character.view(rig.server_state(), &rig.server_world, tick).unwrap().position;
    let [x, y, _] = rig.server_world.pose(BodyId::new(1), tick).unwrap().to_local(feet);
    assert!((x + 3.55).abs() < 0.01 && (y - 0.1).abs() < 0.01, "{x} {y}");
    assert_eq!(rig.corrections(), 0);
}
