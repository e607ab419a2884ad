//! The surfaces around a capsule as planes, which clip its motion.

use crate::vector::Vector;

pub(super) const MAX_PLANES: usize = 8;

/// Limits on a vector: its part along each unit normal must be at least some amount.
#[derive(Clone, Copy, Default)]
pub(super) struct Planes {
    list: [(Vector, f64); MAX_PLANES],
    len: usize,
}

impl Planes {
    /// Adds a limit, if there is room.
    pub fn push(&mut self, normal: Vector, least: f64) {
        if let Some(slot) = self.list.get_mut(self.len) {
            *slot = (normal, least);
            self.len += 1;
        }
    }

    /// What is left of a motion or a velocity that may enter none of the planes.
    pub fn clip(&self, vector: Vector) -> Vector {
        self.nearest(vector).unwrap_or(Vector::ZERO)
    }

    /// The vector within all limits that is nearest to `wanted`, if there is one.
    pub fn nearest(&self, wanted: Vector) -> Option<Vector> {
        let planes = &self.list[..self.len];
        let allows = |vector: Vector| {
            let slack = 1e-10 * vector.length();
            planes.iter().all(|&(normal, least)| vector.dot(normal) >= least - slack)
        };
        if allows(wanted) {
            return Some(wanted);
        }
        // The answer lies on one plane, on the line where two meet, or at the corner of three.
        let mut best: Option<(f64, Vector)> = None;
        let mut consider = |vector: Vector| {
            let distance = (vector - wanted).length();
            if best.is_none_or(|(least, _)| distance < least) && allows(vector) {
                best = Some((distance, vector));
            }
        };
        // Moves along `free` until the vector lies on a plane.
        let onto = |vector: Vector, free: Vector, (normal, least): (Vector, f64)| {
            let rate = free.dot(normal);
            (rate.abs() > 1e-9).then(|| vector + free * ((least - vector.dot(normal)) / rate))
        };
        for (i, &first) in planes.iter().enumerate() {
            let Some(on_plane) = onto(wanted, first.0, first) else { continue };
            consider(on_plane);
            for (j, &second) in planes.iter().enumerate().skip(i + 1) {
                let Some(on_line) = onto(on_plane, second.0.reject_from(first.0), second) else {
                    continue;
                };
                consider(on_line);
                let line = first.0.cross(second.0);
                planes[j + 1..]
                    .iter()
                    .filter_map(|&third| onto(on_line, line, third))
                    .for_each(&mut consider);
            }
        }
        // Where the true answer is zero, rounding can leave a tiny vector that points the wrong
        // way.
        if allows(Vector::ZERO) {
            consider(Vector::ZERO);
        }
        best.map(|(_, vector)| vector)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn planes(list: &[([f64; 3], f64)]) -> Planes {
        let mut planes = Planes::default();
        for &(normal, least) in list {
            planes.push(Vector(normal).try_normalize().unwrap(), least);
        }
        planes
    }

    #[test]
    fn a_motion_follows_a_plane_then_a_crease_and_stops_in_a_corner() {
        let walls = [([1.0, 0.0, 0.0], 0.0), ([0.0, 1.0, 0.0], 0.0), ([0.0, 0.0, 1.0], 0.0)];
        let left =
            [1, 2, 3].map(|count| planes(&walls[..count]).clip(Vector([-1.0, -2.0, -3.0])).0);
        assert_eq!(left, [[0.0, -2.0, -3.0], [0.0, 0.0, -3.0], [0.0; 3]]);
    }

    #[test]
    fn opposite_pushes_have_no_answer() {
        let vice = planes(&[([1.0, 0.0, 0.0], 0.1), ([-1.0, 0.0, 0.0], 0.1)]);
        assert_eq!(vice.nearest(Vector::ZERO), None);
    }
}
