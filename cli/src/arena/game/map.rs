//! The ground, the walls and the platforms. Every end builds them from a few numbers.

use std::{f64::consts::TAU, ops::RangeInclusive};

use anyhow::Result;
use fastrand::Rng;
use glam::{DVec3, Vec3Swizzles, dvec3};
use tickwire::{
    Tick, Wire,
    movement::{
        Pose,
        collision::{Among, BodyId, Capsule, Collision, Scene, Shape},
    },
};

/// The side of a square cell, in metres. Each has a wall with a doorway, two crates and a platform.
const CELL: f64 = 24.0;

/// The map grows with its actors, so that a client has about as many in range at any size.
const SQUARE_METRES_PER_ACTOR: f64 = 25.0;

/// The play area grows with the players in the same way.
const SQUARE_METRES_PER_PLAYER: f64 = 300.0;

/// The numbers from which every end builds the same map.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub struct MapConfig {
    seed: u64,
    /// The number of cells along each side.
    #[wire(range = 3..=100)]
    cells: u8,
    /// The side of the square in the middle that the players keep to, in metres.
    #[wire(range = 40..=250)]
    play_area: u8,
}

impl MapConfig {
    pub fn new(seed: u64, players: usize, actors: usize) -> Self {
        let play_area = (players as f64 * SQUARE_METRES_PER_PLAYER).sqrt().clamp(40.0, 250.0);
        let side = (actors as f64 * SQUARE_METRES_PER_ACTOR).sqrt().max(play_area);
        Self {
            seed,
            cells: (side / CELL).ceil().clamp(3.0, 100.0) as u8,
            play_area: play_area as u8,
        }
    }
}

pub struct Map {
    pub config: MapConfig,
    pub scene: Scene,
    /// Two opposite corners of each wall and crate.
    pub blocks: Vec<[DVec3; 2]>,
    /// The position of each cell's doorway.
    pub doorways: Vec<DVec3>,
}

impl Map {
    pub fn new(config: MapConfig, tick_rate: f64) -> Result<Self> {
        let mut map =
            Self { config, scene: Scene::new(), blocks: Vec::new(), doorways: Vec::new() };
        let (edge, mut random) = (map.edge(), Rng::with_seed(config.seed));
        let ground = Shape::cuboid([edge + 2.0, 0.5, edge + 2.0])?;
        map.scene.add_fixed(ground, Pose::at([0.0, -0.5, 0.0]))?;
        for side in [-edge - 0.5, edge + 0.5] {
            map.add_block(dvec3(side, 0.0, 0.0), dvec3(1.0, 12.0, 2.0 * edge + 2.0))?;
            map.add_block(dvec3(0.0, 0.0, side), dvec3(2.0 * edge + 2.0, 12.0, 1.0))?;
        }
        for cell in 0..map.cell_count() {
            map.build_cell(cell, tick_rate, &mut random)?;
        }
        Ok(map)
    }

    pub fn cell_count(&self) -> usize {
        usize::from(self.config.cells).pow(2)
    }

    pub fn cell_of(&self, point: DVec3) -> usize {
        self.line(point.z) * usize::from(self.config.cells) + self.line(point.x)
    }

    /// The cells that hold any point within `reach` of `point`.
    pub fn cells_near(&self, point: DVec3, reach: f64) -> impl Iterator<Item = usize> + use<> {
        let lines =
            |at: f64| -> RangeInclusive<_> { self.line(at - reach)..=self.line(at + reach) };
        let (columns, width) = (lines(point.x), usize::from(self.config.cells));
        lines(point.z).flat_map(move |row| columns.clone().map(move |column| row * width + column))
    }

    pub fn platform(cell: usize) -> BodyId {
        BodyId::new(cell as u32)
    }

    /// How far the play area reaches from the middle.
    pub fn play_area(&self) -> f64 {
        f64::from(self.config.play_area) / 2.0
    }

    /// How far the map reaches from the middle.
    pub fn edge(&self) -> f64 {
        f64::from(self.config.cells) * CELL / 2.0
    }

    /// A point on the ground with room to stand, within `reach` of the middle along both axes.
    pub fn free_spot(&self, reach: f64, random: &mut Rng) -> DVec3 {
        loop {
            let spot = dvec3(random.f64() - 0.5, 0.0, random.f64() - 0.5) * 2.0 * reach;
            let mut is_free = true;
            let room = sphere(spot + 0.7 * DVec3::Y, 0.65);
            self.scene.contacts(&room, Among::Fixed, &mut |_| is_free = false);
            if is_free {
                return spot;
            }
        }
    }

    /// The share of `motion` that a shot from `start` covers before it meets the map.
    pub fn unblocked_fraction(&self, start: DVec3, motion: DVec3, among: Among) -> f64 {
        self.scene.sweep(&sphere(start, 0.02), motion.into(), among).map_or(1.0, |hit| hit.fraction)
    }

    fn line(&self, at: f64) -> usize {
        (((at + self.edge()) / CELL) as usize).min(usize::from(self.config.cells) - 1)
    }

    fn build_cell(&mut self, cell: usize, tick_rate: f64, random: &mut Rng) -> Result<()> {
        let width = usize::from(self.config.cells);
        let [x, z] = [cell % width, cell / width].map(|at| (at as f64 + 0.5) * CELL - self.edge());
        let (is_turned, side) = (random.bool(), if random.bool() { 1.0 } else { -1.0 });
        let turn = |vector: DVec3| if is_turned { vector.zyx() } else { vector };
        let place = |along, across: f64| dvec3(x, 0.0, z) + turn(dvec3(along, 0.0, across * side));

        let door = f64::from(random.i8(-3..=3));
        self.doorways.push(place(door, 7.0));
        for along in [door - 3.5, door + 3.5] {
            self.add_block(place(along, 7.0), turn(dvec3(4.0, 3.0, 0.5)))?;
        }
        // One crate to jump on, and one to hide behind.
        self.add_block(place(-9.0 + 7.0 * random.f64(), 1.5), dvec3(2.0, 0.7, 2.0))?;
        self.add_block(place(2.0 + 7.0 * random.f64(), 1.5), dvec3(1.5, 2.0, 1.5))?;

        let (home, lead) = (place(0.0, -6.0) + 0.15 * DVec3::Y, random.f64());
        let (kind, ferry) = (random.u8(..3), turn(dvec3(7.0, 0.0, 0.0)));
        let pose = move |tick: Tick| {
            let lap = (tick.get() as f64 / tick_rate / 8.0 + lead).fract();
            match kind {
                0 => Pose::at((home + ferry * (there_and_back(lap) - 0.5)).into()),
                1 => Pose::at((home + 2.0 * DVec3::Y * there_and_back(lap)).into()),
                _ => Pose::at(home.into()).turned([0.0, 1.0, 0.0], lap * TAU),
            }
        };
        let (id, sweep) = (Self::platform(cell), dvec3(8.0, 3.0, 8.0));
        self.scene.add_moving(id, Shape::cuboid([2.5, 0.15, 2.5])?, pose)?;
        Ok(self.scene.confine(id, [(home - sweep).into(), (home + sweep).into()])?)
    }

    fn add_block(&mut self, foot: DVec3, size: DVec3) -> Result<()> {
        let (centre, half) = (foot + DVec3::Y * size.y / 2.0, size / 2.0);
        self.scene.add_fixed(Shape::cuboid(half.into())?, Pose::at(centre.into()))?;
        self.blocks.push([centre - half, centre + half]);
        Ok(())
    }
}

pub fn sphere(centre: DVec3, radius: f64) -> Capsule {
    Capsule { ends: [centre.into(); 2], radius }
}

pub fn ground_distance(a: impl Into<DVec3>, b: impl Into<DVec3>) -> f64 {
    a.into().xz().distance(b.into().xz())
}

/// Eases from 0 to 1 and back in a lap. It is no sine, because that differs between machines, and
/// every end must get the same bits.
fn there_and_back(lap: f64) -> f64 {
    let share = 1.0 - (2.0 * lap - 1.0).abs();
    share * share * (3.0 - 2.0 * share)
}
