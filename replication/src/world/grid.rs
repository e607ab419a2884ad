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

/// The coordinates of a cell, in cell sizes.
type Cell = [i32; 3];
type CellActors = Vec<(ObjectIndex, Sphere)>;

/// The actors whose cull distances have one binary exponent.
#[derive(Debug)]
struct Tier {
    cell_size: f64,
    cells: HashMap<Cell, CellActors>,
    /// The smallest and the largest radius that the tier has ever held.
    radii: [f64; 2],
    /// The lowest and the highest coordinates of any cell that the tier has ever used.
    corners: [Cell; 2],
}

#[derive(Debug, Default)]
pub(crate) struct Grid {
    /// The tiers, by the binary exponent of their radii.
    tiers: BTreeMap<u64, Tier>,
    /// Where each actor is, by object index: its tier, its cell, and its position in the cell's
    /// list.
    addresses: Vec<Option<(u64, Cell, usize)>>,
    /// The lists of cells that have become empty, kept for their memory.
    spare: Vec<CellActors>,
}

impl Grid {
    /// Adds or moves an actor. Without a sphere, removes it.
    pub fn set(&mut self, actor: ObjectIndex, sphere: Option<Sphere>) {
        if self.addresses.len() <= actor.index() {
            self.addresses.resize(actor.index() + 1, None);
        }
        let Some(sphere) = sphere else { return self.remove(actor) };
        let exponent = sphere.radius.to_bits() >> 52;
        let tier = self
            .tiers
            .entry(exponent)
            .or_insert_with(|| Tier::new(f64::from_bits(exponent << 52) / 2.0));
        let cell = tier.cell_of(sphere.centre);
        tier.include(cell, sphere.radius);

        let stays = self.addresses[actor.index()]
            .filter(|&(old_tier, old_cell, _)| (old_tier, old_cell) == (exponent, cell));
        let actors = tier.cells.entry(cell).or_insert_with(|| self.spare.pop().unwrap_or_default());
        if let Some((_, _, index)) = stays {
            actors[index].1 = sphere;
        } else {
            actors.push((actor, sphere));
            let address = (exponent, cell, actors.len() - 1);
            self.remove(actor);
            self.addresses[actor.index()] = Some(address);
        }
    }

    /// Reads where an actor is kept, for [`set`](Self::set) to find in the cache.
    #[inline]
    pub fn prefetch(&self, actor: ObjectIndex) {
        let entry = self.addresses.get(actor.index()).and_then(|&address| {
            let (exponent, cell, index) = address?;
            Some(self.tiers.get(&exponent)?.cells.get(&cell)?[index].0)
        });
        std::hint::black_box(entry);
    }

    fn remove(&mut self, actor: ObjectIndex) {
        let Some((exponent, cell, index)) = self.addresses[actor.index()].take() else { return };
        let cells = &mut self.tiers.get_mut(&exponent).expect("an address names a tier").cells;
        let actors = cells.get_mut(&cell).expect("an address names a cell");
        actors.swap_remove(index);
        if let Some((swapped, _)) = actors.get(index) {
            self.addresses[swapped.index()] = Some((exponent, cell, index));
        } else if actors.is_empty() {
            self.spare.extend(cells.remove(&cell));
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
                    tier.near(point, |cell, actors| {
                        if !to.iter().any(|&other| tier.is_wholly_in_range(cell, other)) {
                            found
                                .extend(actors.iter().filter(has_crossed).map(|&(actor, _)| actor));
                        }
                    });
                }
            }
        }
    }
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

    fn cell_of(&self, point: Point) -> Cell {
        point.map(|part| (part / self.cell_size).floor() as i32)
    }

    fn include(&mut self, cell: Cell, radius: f64) {
        self.radii = [self.radii[0].min(radius), self.radii[1].max(radius)];
        self.corners = [
            [0, 1, 2].map(|axis| self.corners[0][axis].min(cell[axis])),
            [0, 1, 2].map(|axis| self.corners[1][axis].max(cell[axis])),
        ];
    }

    /// Visits the cells that can hold an actor in range of `point`.
    fn near(&self, point: Point, mut visit: impl FnMut(Cell, &CellActors)) {
        let [low, high] =
            [-1.0, 1.0].map(|side| self.cell_of(point.map(|part| part + side * self.radii[1])));
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            low[axis].max(self.corners[0][axis])..=high[axis].min(self.corners[1][axis])
        });
        for x in xs {
            for y in ys.clone() {
                for cell in zs.clone().map(|z| [x, y, z]) {
                    self.cells.get(&cell).into_iter().for_each(|actors| visit(cell, actors));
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
