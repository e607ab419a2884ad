//! The time of one step of the character, among 10,000 boxes on a mesh of 20,000 triangles.

use std::time::{Duration, Instant};

use tickwire_movement::{Context, Simulation, character::*, collision::*};
use tickwire_replication::Tick;

/// Rolling ground 200 metres square with boxes on it, and a carousel above.
fn level() -> Scene {
    let (mut scene, mut random) = (Scene::new(), fastrand::Rng::with_seed(1));
    let ground = |x: f64, z: f64| [x, (x * 0.2).sin() + (z * 0.15).cos(), z];
    let coordinate = |index: u32| f64::from(index) * 2.0 - 100.0;
    let vertex = |at: u32| ground(coordinate(at / 101), coordinate(at % 101));
    let vertices: Vec<_> = (0..101 * 101).map(vertex).collect();
    let mut triangles = Vec::new();
    for at in (0..100 * 101).filter(|at| at % 101 < 100) {
        triangles.extend([[at, at + 1, at + 101], [at + 1, at + 102, at + 101]]);
    }
    scene.add_fixed(Shape::mesh(&vertices, &triangles).unwrap(), Pose::IDENTITY).unwrap();
    for _ in 0..10_000 {
        let [x, z] = [(); 2].map(|()| random.f64() * 200.0 - 100.0);
        let pose = Pose::at(ground(x, z)).turned([0.0, 1.0, 0.0], random.f64() * 3.0);
        scene.add_fixed(Shape::cuboid([0.4, 0.1 + random.f64(), 0.4]).unwrap(), pose).unwrap();
    }
    let hub = [0.0, 50.0, 0.0];
    let carousel = move |tick: Tick| Pose::at(hub).turned(hub, tick.get() as f64 * 0.005);
    scene.add_moving(BodyId::new(0), Shape::cuboid([20.0, 0.5, 20.0]).unwrap(), carousel).unwrap();
    scene.confine(BodyId::new(0), [hub; 2]).unwrap();
    scene
}

/// The time of a step, for 64 characters that run in circles for ten seconds and jump now and then.
fn time(scene: &Scene, height: f64, stick: f64) -> Duration {
    let (character, mut events) = (Character::default(), Vec::new());
    let spot = |at: u32| [f64::from(at / 8) * 3.0 - 11.0, height, f64::from(at % 8) * 3.0 - 11.0];
    let mut states: Vec<_> = (0..64).map(|at| character.spawn(spot(at))).collect();
    let start = Instant::now();
    for tick in 0..600 {
        let world = scene as &dyn Collision;
        let context = Context::new(world, Tick::new(tick), Duration::from_secs(1) / 60);
        let input = CharacterInput::new().with_stick(stick, 0.0).with_aim(tick as f64 * 0.03, 0.0);
        for (at, state) in (tick..).zip(&mut states) {
            let input = input.with_jump(stick > 0.0 && at % 180 == 0);
            character.step(state, &input, &context, &mut events);
        }
    }
    let elapsed = start.elapsed();
    assert!(events.len() >= 64, "every character lands");
    elapsed / (64 * 600)
}

fn main() {
    let scene = level();
    for (name, height, stick) in [("rest", 3.5, 0.0), ("run", 3.5, 1.0), ("ride", 51.0, 1.0)] {
        let mut times = [(); 7].map(|()| time(&scene, height, stick));
        times.sort();
        println!("{name}: {:.1?} a step", times[3]);
    }
}
