//! The nearest approach of a line segment to a box, a triangle or another segment, in closed form.
//!
//! parry finds these by iteration in `f32`, with errors that grow with the shape. A character at
//! rest on a large floor needs the same answer to well within its state's step.

use crate::vector::Vector;

pub(super) type Segment = [Vector; 2];

/// A shape's point that is nearest to a segment.
#[derive(Clone, Copy)]
pub(super) struct Nearest {
    pub point: Vector,
    /// Of unit length, from the shape to the segment.
    pub normal: Vector,
    /// Negative if the segment enters the shape.
    pub distance: f64,
}

impl Nearest {
    /// The approach between a point of the shape and one of the segment, or `None` if they
    /// coincide.
    fn between(point: Vector, on_segment: Vector) -> Option<Self> {
        let normal = (on_segment - point).try_normalize()?;
        Some(Self { point, normal, distance: (on_segment - point).dot(normal) })
    }

    /// The segment's distance from the plane through `point`.
    pub fn through(point: Vector, normal: Vector, [a, b]: Segment) -> Self {
        Self { point, normal, distance: (a - point).dot(normal).min((b - point).dot(normal)) }
    }

    /// This approach for the shape thickened by `radius`.
    pub fn thickened(self, radius: f64) -> Self {
        Self { point: self.point + self.normal * radius, distance: self.distance - radius, ..self }
    }
}

/// The nearest approach to a box about the origin.
pub(super) fn to_box(segment @ [a, b]: Segment, half: Vector) -> Nearest {
    let along = b - a;
    let clamp = |point: Vector| point.zip(half, |part, half| part.max(-half).min(half));
    let slope_at = |time: f64| {
        let point = a + along * time;
        (point - clamp(point)).dot(along)
    };
    // The squared distance is convex along the segment, and its slope is linear between the times
    // at which the segment crosses a face's plane.
    let (mut low, mut high) = ((0.0, slope_at(0.0)), (1.0, slope_at(1.0)));
    let time = if low.1 >= 0.0 {
        0.0
    } else if high.1 <= 0.0 {
        1.0
    } else {
        for axis in 0..3 {
            for face in [-half.0[axis], half.0[axis]] {
                let time = (face - a.0[axis]) / along.0[axis];
                if time > low.0 && time < high.0 {
                    let slope = slope_at(time);
                    *(if slope < 0.0 { &mut low } else { &mut high }) = (time, slope);
                }
            }
        }
        low.0 + (high.0 - low.0) * low.1 / (low.1 - high.1)
    };
    let on_segment = a + along * time;
    Nearest::between(clamp(on_segment), on_segment).unwrap_or_else(|| {
        let exits = (0..6).map(|face| {
            let (axis, sign) = (face / 2, [1.0, -1.0][face % 2]);
            let (mut point, mut normal) = (on_segment, Vector::ZERO);
            (point.0[axis], normal.0[axis]) = (half.0[axis] * sign, sign);
            Nearest::through(point, normal, segment)
        });
        exits.max_by(|a, b| a.distance.total_cmp(&b.distance)).expect("a box has faces")
    })
}

/// The nearest approach to a triangle with an area, whose unit normal is `face`. Both of its sides
/// are solid.
pub(super) fn to_triangle(
    segment @ [a, b]: Segment,
    corners: [Vector; 3],
    face: Vector,
) -> Nearest {
    let edges = [[corners[0], corners[1]], [corners[1], corners[2]], [corners[2], corners[0]]];
    let (over_a, over_b) = ((a - corners[0]).dot(face), (b - corners[0]).dot(face));
    let in_plane = if over_a * over_b < 0.0 {
        a + (b - a) * (over_a / (over_a - over_b))
    } else if over_a.abs() <= over_b.abs() {
        a - face * over_a
    } else {
        b - face * over_b
    };
    let outward = if over_a + over_b < 0.0 { -face } else { face };
    if edges.iter().all(|&[from, to]| (to - from).cross(in_plane - from).dot(face) >= 0.0) {
        return Nearest::through(in_plane, outward, segment);
    }
    let square = |(point, other): (Vector, Vector)| (other - point).dot(other - point);
    let [first, second, third] = edges.map(|edge| nearest_pair(edge, segment));
    let nearer = |one, other| if square(other) < square(one) { other } else { one };
    let (point, on_segment) = nearer(nearer(first, second), third);
    Nearest::between(point, on_segment).unwrap_or(Nearest { point, normal: outward, distance: 0.0 })
}

pub(super) fn to_segment(segment: Segment, other: Segment) -> Nearest {
    let (point, on_segment) = nearest_pair(other, segment);
    Nearest::between(point, on_segment).unwrap_or_else(|| {
        let along = segment[1] - segment[0];
        let ways_out = [other[1] - other[0], Vector([0.0, 0.0, 1.0]), Vector([1.0, 0.0, 0.0])];
        let normal = ways_out.into_iter().find_map(|way| along.cross(way).try_normalize());
        Nearest { point, normal: normal.unwrap_or(Vector([1.0, 0.0, 0.0])), distance: 0.0 }
    })
}

/// The point of each segment that is nearest to the other.
fn nearest_pair(first: Segment, second: Segment) -> (Vector, Vector) {
    let (u, v, offset) = (first[1] - first[0], second[1] - second[0], second[0] - first[0]);
    let ratio =
        |top: f64, bottom: f64| if bottom > 0.0 { (top / bottom).clamp(0.0, 1.0) } else { 0.0 };
    let normal = u.cross(v);
    let between_lines = ratio(offset.cross(v).dot(normal), normal.dot(normal));
    // Projecting there and back corrects the cases in which an end is nearest, or the segments are
    // parallel.
    let on_second = v * ratio((u * between_lines - offset).dot(v), v.dot(v));
    let on_first = u * ratio((offset + on_second).dot(u), u.dot(u));
    (first[0] + on_first, second[0] + on_second)
}
