//! Finds the actors that a viewer's move brings into range or takes out of it.
//!
//! Actors of about one cull distance share a tier, whose cells are a quarter to a half of that
//! distance wide. A search skips the cells that were wholly in range and still are, so it costs
//! what lies along the edge, however many actors are inside.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{
    object::ObjectIndex,
    space::{Point, Sphere, distance_squared},
};
use crate::base::growth;

/// The coordinates of a cell, in cell sizes.
type Cell = [i32; 3];

/// The actors in one cell of one tier.
#[derive(Debug, Default)]
struct Bucket {
    exponent: u64,
    cell: Cell,
    actors: Vec<(ObjectIndex, Sphere)>,
}

/// An actor's bucket, and its position in that bucket's list.
#[derive(Clone, Copy, Debug)]
struct Address {
    bucket: u32,
    position: u32,
}

/// The actors whose cull distances have one binary exponent.
#[derive(Debug)]
struct Tier {
    cell_size: f64,
    /// The bucket of each cell that has actors.
    cells: HashMap<Cell, u32>,
    /// The smallest and the largest radius that the tier has ever held.
    radii: [f64; 2],
    /// The lowest and the highest coordinates of any cell that the tier has ever used.
    corners: [Cell; 2],
}

#[derive(Debug, Default)]
pub(crate) struct Grid {
    /// The tiers, by the binary exponent of their radii.
    tiers: BTreeMap<u64, Tier>,
    buckets: Vec<Bucket>,
    /// The buckets that have become empty.
    free: Vec<u32>,
    /// Where each actor is, by object index.
    addresses: Vec<Option<Address>>,
}

impl Grid {
    /// Adds or moves an actor. Without a sphere, removes it.
    pub fn set(&mut self, actor: ObjectIndex, sphere: Option<Sphere>) {
        growth::resize(&mut self.addresses, actor.index() + 1, None);
        let Some(sphere) = sphere else { return self.remove(actor) };
        let exponent = sphere.radius.to_bits() >> 52;
        let cell_size = f64::from_bits(exponent << 52) / 2.0;
        let cell = cell_of(sphere.centre, cell_size);

        // Most moves stay within their cell.
        if let Some(Address { bucket, position }) = self.addresses[actor.index()] {
            let bucket = &mut self.buckets[bucket as usize];
            let (_, old) = &mut bucket.actors[position as usize];
            if (bucket.cell, old.radius) == (cell, sphere.radius) {
                return *old = sphere;
            }
        }

        self.remove(actor);
        let tier = self.tiers.entry(exponent).or_insert_with(|| Tier::new(cell_size));
        tier.include(cell, sphere.radius);
        let index = *tier.cells.entry(cell).or_insert_with(|| {
            self.free.pop().unwrap_or_else(|| {
                self.buckets.push(Bucket::default());
                self.buckets.len() as u32 - 1
            })
        });
        let bucket = &mut self.buckets[index as usize];
        (bucket.exponent, bucket.cell) = (exponent, cell);
        let position = bucket.actors.len() as u32;
        bucket.actors.push((actor, sphere));
        self.addresses[actor.index()] = Some(Address { bucket: index, position });
    }

    /// Reads where an actor is kept, for [`set`](Self::set) to find in the cache.
    #[inline]
    pub fn prefetch(&self, actor: ObjectIndex) {
        if let Some(&Some(Address { bucket, position })) = self.addresses.get(actor.index()) {
            std::hint::black_box(self.buckets[bucket as usize].actors[position as usize].1.radius);
        }
    }

    fn remove(&mut self, actor: ObjectIndex) {
        let Some(address) = self.addresses[actor.index()].take() else { return };
        let Bucket { exponent, cell, actors } = &mut self.buckets[address.bucket as usize];
        actors.swap_remove(address.position as usize);
        if let Some((swapped, _)) = actors.get(address.position as usize) {
            self.addresses[swapped.index()] = Some(address);
        } else if actors.is_empty() {
            let tier = self.tiers.get_mut(exponent).expect("a bucket is of a tier");
            self.free.extend(tier.cells.remove(cell));
        }
    }

    /// Appends the actors that are in range of some of one set of points and of none of the other,
    /// in no particular order, and perhaps more than once.
    pub fn crossings(&self, before: &[Point], after: &[Point], found: &mut Vec<ObjectIndex>) {
        for tier in self.tiers.values() {
            for (from, to) in [(before, after), (after, before)] {
                for &point in from.iter().filter(|point| !to.contains(point)) {
                    let has_crossed = |(_, sphere): &&(ObjectIndex, Sphere)| {
                        sphere.holds_any(&[point]) && !sphere.holds_any(to)
                    };
                    tier.near(point, |cell, bucket| {
                        if !to.iter().any(|&other| tier.is_wholly_in_range(cell, other)) {
                            let actors = self.buckets[bucket as usize].actors.iter();
                            found.extend(actors.filter(has_crossed).map(|&(actor, _)| actor));
                        }
                    });
                }
            }
        }
    }
}

fn cell_of(point: Point, cell_size: f64) -> Cell {
    point.map(|part| (part / cell_size).floor() as i32)
}

impl Tier {
    fn new(cell_size: f64) -> Self {
        Self {
            cell_size,
            cells: HashMap::default(),
            radii: [f64::INFINITY, 0.0],
            corners: [[i32::MAX; 3], [i32::MIN; 3]],
        }
    }

    fn include(&mut self, cell: Cell, radius: f64) {
        self.radii = [self.radii[0].min(radius), self.radii[1].max(radius)];
        self.corners = [
            [0, 1, 2].map(|axis| self.corners[0][axis].min(cell[axis])),
            [0, 1, 2].map(|axis| self.corners[1][axis].max(cell[axis])),
        ];
    }

    /// Visits the cells that can hold an actor in range of `point`, each with its bucket.
    fn near(&self, point: Point, mut visit: impl FnMut(Cell, u32)) {
        let [low, high] = [-1.0, 1.0]
            .map(|side| cell_of(point.map(|part| part + side * self.radii[1]), self.cell_size));
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            low[axis].max(self.corners[0][axis])..=high[axis].min(self.corners[1][axis])
        });
        for x in xs {
            for y in ys.clone() {
                for cell in zs.clone().map(|z| [x, y, z]) {
                    self.cells.get(&cell).into_iter().for_each(|&bucket| visit(cell, bucket));
                }
            }
        }
    }

    /// Whether every actor that can be in `cell` has `point` in range.
    fn is_wholly_in_range(&self, cell: Cell, point: Point) -> bool {
        // The outermost cells reach to infinity.
        let farthest = [0, 1, 2].map(|axis| match cell[axis] {
            i32::MIN | i32::MAX => f64::INFINITY,
            index => {
                let is_below_middle = point[axis] < (f64::from(index) + 0.5) * self.cell_size;
                (f64::from(index) + f64::from(is_below_middle)) * self.cell_size
            }
        });
        distance_squared(farthest, point) < self.radii[0] * self.radii[0]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crossings_are_exactly_those_that_a_look_at_every_actor_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        let point = |random: &mut fastrand::Rng| {
            [300.0, 40.0, 300.0].map(|size| (random.f64() - 0.5) * size)
        };
        let mut grid = Grid::default();
        let mut spheres = vec![None; 400];
        let mut viewers = Vec::new();
        let mut total = 0;
        for _ in 0..300 {
            for _ in 0..40 {
                let index = random.usize(..spheres.len());
                let radius = [3.0, 60.0, 64.0, 100.0, 1e6][random.usize(..5)];
                spheres[index] =
                    (random.u8(..10) > 0).then(|| Sphere { centre: point(&mut random), radius });
                grid.set(ObjectIndex(index as u32), spheres[index]);
            }
            let moved: Vec<_> = (0..random.usize(1..4))
                .map(|at| {
                    viewers.get(at).filter(|_| random.bool()).map_or_else(
                        || point(&mut random),
                        |old: &Point| old.map(|part| part + 2.0),
                    )
                })
                .collect();

            let mut found = Vec::new();
            grid.crossings(&viewers, &moved, &mut found);
            found.sort();
            found.dedup();
            let crossed = |at: &u32| {
                spheres[*at as usize]
                    .is_some_and(|sphere| sphere.holds_any(&viewers) != sphere.holds_any(&moved))
            };
            assert_eq!(found, (0..400).filter(crossed).map(ObjectIndex).collect::<Vec<_>>());
            (viewers, total) = (moved, total + found.len());
        }
        assert!(total > 1000);
    }
}
