//! A character in a scene, stepped as prediction steps it.

use std::time::Duration;

use tickwire_movement::{character::*, collision::*, *};
use tickwire_replication::{
    Tick, Wire,
    codec::{decode, encode},
};

pub const UP: [f64; 3] = [0.0, 1.0, 0.0];

pub struct Rig {
    pub scene: Scene,
    pub character: Character,
    pub state: CharacterState,
    pub events: Vec<CharacterEvent>,
    pub tick: u64,
    pub rate: u32,
}

pub fn idle() -> CharacterInput {
    CharacterInput::new()
}

/// Aiming along +X, where the tests put their obstacles. The right is then +Z.
pub fn east() -> CharacterInput {
    idle().with_aim(-90f64.to_radians(), 0.0)
}

pub fn run_east() -> CharacterInput {
    east().with_stick(1.0, 0.0)
}

pub fn through_wire<T: Wire>(value: &T) -> T {
    decode(&encode(value).unwrap()).unwrap()
}

pub fn length([x, y, z]: [f64; 3]) -> f64 {
    x.hypot(y).hypot(z)
}

pub fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    length([a[0] - b[0], a[1] - b[1], a[2] - b[2]])
}

#[track_caller]
pub fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!((value - expected).abs() <= tolerance, "{value} is not {expected} ± {tolerance}");
}

/// A slab whose top is at y = 0.
pub fn ground() -> Scene {
    let mut scene = Scene::new();
    add_block(&mut scene, [-200.0, -1.0, -200.0], [200.0, 0.0, 200.0]);
    scene
}

pub fn add_block(scene: &mut Scene, low: [f64; 3], high: [f64; 3]) -> FixedId {
    let shape = Shape::cuboid([0, 1, 2].map(|axis| (high[axis] - low[axis]) / 2.0)).unwrap();
    scene.add_fixed(shape, Pose::at([0, 1, 2].map(|axis| (high[axis] + low[axis]) / 2.0))).unwrap()
}

/// A mesh through these points of x and y, in strips a metre wide from z = -10 to 10.
pub fn profile(points: &[[f64; 2]]) -> Shape {
    let vertices: Vec<_> =
        points.iter().flat_map(|&[x, y]| (-10..=10).map(move |z| [x, y, f64::from(z)])).collect();
    let corners = (0..points.len() as u32 - 1).flat_map(|row| (0..20).map(move |z| row * 21 + z));
    let quad = |at: u32| [[at, at + 1, at + 21], [at + 1, at + 22, at + 21]];
    Shape::mesh(&vertices, &corners.flat_map(quad).collect::<Vec<_>>()).unwrap()
}

pub fn terrain(points: &[[f64; 2]]) -> Scene {
    let mut scene = Scene::new();
    scene.add_fixed(profile(points), Pose::IDENTITY).unwrap();
    scene
}

impl Rig {
    /// The default character at 60 Hz, after one step at `position`.
    pub fn new(scene: Scene, position: [f64; 3]) -> Self {
        Self::with(CharacterConfig::new(), scene, position)
    }

    pub fn with(config: CharacterConfig, scene: Scene, position: [f64; 3]) -> Self {
        let character = Character::new(config).unwrap();
        let state = character.spawn(position);
        let mut rig = Self { scene, character, state, events: Vec::new(), tick: 0, rate: 60 };
        rig.step(idle());
        rig.events.clear();
        rig
    }

    pub fn duration(&self) -> Duration {
        Duration::from_secs(1) / self.rate
    }

    pub fn step(&mut self, input: CharacterInput) {
        self.step_at(self.tick + 1, input);
    }

    pub fn step_at(&mut self, tick: u64, input: CharacterInput) {
        let repeats_tick = tick == self.tick;
        let skipped = tick.saturating_sub(std::mem::replace(&mut self.tick, tick) + 1);
        let mut input = through_wire(&input);
        self.character.bound(&mut input);
        let context = Context::new(&self.scene as &dyn Collision, Tick::new(tick), self.duration())
            .after_skipping(skipped)
            .repeating_tick(repeats_tick);
        self.character.step(&mut self.state, &input, &context, &mut self.events);
        self.state = through_wire(&self.state);
    }

    /// Holds an input, and gives the position after each step.
    pub fn hold(&mut self, seconds: f64, input: CharacterInput) -> Vec<[f64; 3]> {
        let steps = (seconds * f64::from(self.rate)).round() as usize;
        let step = |_| {
            self.step(input);
            self.position()
        };
        (0..steps).map(step).collect()
    }

    pub fn view(&self) -> CharacterView {
        self.character.view(&self.state, &self.scene, Tick::new(self.tick)).unwrap()
    }

    pub fn position(&self) -> [f64; 3] {
        self.view().position
    }

    pub fn speed(&self) -> f64 {
        length(self.state.velocity())
    }

    pub fn count(&self, event: CharacterEvent) -> usize {
        self.events.iter().filter(|&&other| other == event).count()
    }

    /// Lets go, and checks that steps then change not one bit, even before the encoding.
    #[track_caller]
    pub fn assert_rests(&mut self, last: CharacterInput) {
        let neutral = self.character.neutral(&last);
        self.hold(1.0, neutral);
        for _ in 0..200 {
            self.tick += 1;
            let (mut state, mut events) = (self.state.clone(), Vec::new());
            let world = &self.scene as &dyn Collision;
            let context = Context::new(world, Tick::new(self.tick), self.duration());
            self.character.step(&mut state, &neutral, &context, &mut events);
            assert_eq!((&state, events), (&self.state, vec![]));
        }
    }
}

pub fn highest(path: &[[f64; 3]]) -> f64 {
    path.iter().map(|point| point[1]).fold(f64::MIN, f64::max)
}
