//! The actors that moved in a tick, kept in order along one axis so that each client looks at the
//! slice around its viewers, and not at them all.

use super::{
    object::ObjectIndex,
    space::{Point, Sphere, distance_squared},
};

#[derive(Default)]
pub(crate) struct MovedActors {
    /// Each actor that moved, with its sphere before and after.
    list: Vec<(ObjectIndex, Sphere, Sphere)>,
    /// Where each move ended, and its index in `list`, sorted along `axis`.
    order: Vec<(Point, usize)>,
    axis: usize,
    /// No move that ends farther than this from a point has ever had that point in range.
    reach: f64,
}

impl MovedActors {
    pub fn push(&mut self, actor: ObjectIndex, from: Sphere, to: Sphere) {
        self.list.push((actor, from, to));
    }

    pub fn clear(&mut self) {
        self.list.clear();
        self.order.clear();
    }

    /// Sorts the moves along an axis, once the tick has no more.
    pub fn sort(&mut self, axis: usize) {
        let reach = |(_, from, to): &(ObjectIndex, Sphere, Sphere)| {
            to.radius.max(from.radius + distance_squared(from.centre, to.centre).sqrt())
        };
        // The factor leaves a margin for rounding errors.
        (self.axis, self.reach) = (axis, self.list.iter().map(reach).fold(0.0, f64::max) * 1.001);
        self.order.clear();
        self.order.extend(self.list.iter().map(|(.., to)| to.centre).zip(0..));
        self.order.sort_unstable_by(|a, b| a.0[axis].total_cmp(&b.0[axis]));
    }

    /// Appends the actors that have come into range of the points or left it, perhaps more than
    /// once.
    pub fn crossings(&self, points: &[Point], found: &mut Vec<ObjectIndex>) {
        for point in points {
            let along = |(end, _): &(Point, usize)| end[self.axis] - point[self.axis];
            let first = self.order.partition_point(|moved| along(moved) < -self.reach);
            let slice = self.order[first..].iter().take_while(|moved| along(moved) <= self.reach);
            let crossed = slice
                .filter(|(end, _)| distance_squared(*end, *point) <= self.reach * self.reach)
                .map(|&(_, index)| &self.list[index])
                .filter(|(_, from, to)| from.holds_any(points) != to.holds_any(points));
            found.extend(crossed.map(|&(actor, ..)| actor));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crossings_are_exactly_those_that_a_look_at_every_move_finds() {
        let (mut random, mut total) = (fastrand::Rng::with_seed(1), 0);
        for round in 0..200 {
            let mut point =
                |size: f64| [size, 0.0, size / 8.0].map(|size| (random.f64() - 0.5) * size);
            let mut moves = MovedActors::default();
            for actor in 0..200 {
                let (centre, step) = (point(1000.0), point([20.0, 300.0][round % 2]));
                let from = Sphere { centre, radius: [30.0, 60.0][actor % 2] };
                let centre = [0, 1, 2].map(|axis| centre[axis] + step[axis]);
                moves.push(ObjectIndex(actor as u32), from, Sphere { centre, radius: 30.0 });
            }
            moves.sort(0);
            let (points, mut found) = ([point(1000.0), point(1000.0)], Vec::new());
            moves.crossings(&points, &mut found);
            found.sort();
            found.dedup();
            let crossed = moves
                .list
                .iter()
                .filter(|(_, from, to)| from.holds_any(&points) != to.holds_any(&points));
            assert_eq!(found, crossed.map(|&(actor, ..)| actor).collect::<Vec<_>>());
            total += found.len();
        }
        assert!(total > 1000);
    }
}
