//! The curves from one state to the next. A `share` is how much of the time between the two has
//! passed, from 0 to 1.

use std::f64::consts::TAU;

use super::arithmetic::length;
use crate::base::quaternion;

/// How far a cubic Hermite curve has moved that covers `change` in all. Each tangent is how far it
/// would move in the whole time at the speed of that end.
pub(super) fn hermite(change: f64, [first, second]: [f64; 2], share: f64) -> f64 {
    let left = 1.0 - share;
    change * smoothstep(share) + share * left * (first * left - second * share)
}

/// A curve from 0 to 1 whose speed is zero at both ends.
pub(super) fn smoothstep(share: f64) -> f64 {
    share * share * (3.0 - 2.0 * share)
}

/// Turns the short way from one rotation to another, at an even speed.
pub(super) fn slerp(from: [f64; 4], to: [f64; 4], share: f64) -> [f64; 4] {
    let cosine = quaternion::dot(from, to);
    let angle = cosine.abs().min(1.0).acos();
    let weight = |share: f64| if angle > 1e-4 { (share * angle).sin() } else { share };
    let (first, second) = (weight(1.0 - share), weight(share).copysign(cosine));
    quaternion::normalise([0, 1, 2, 3].map(|part| from[part] * first + to[part] * second))
}

/// The same as [`hermite`] for rotations, which may then turn further than half way round. Tangents
/// that are very long, or that do not lead toward `to`, are ignored.
pub(super) fn hermite_rotation(
    from: [f64; 4],
    to: [f64; 4],
    [first, second]: [[f64; 3]; 2],
    share: f64,
) -> [f64; 4] {
    let nearness = |rotation| quaternion::dot(rotation, to).abs();
    let mean = [0, 1, 2].map(|axis| (first[axis] + second[axis]) / 2.0);
    // A third of each tangent must be less than half a turn, for `slerp` to follow it.
    let are_short = length(first) < 9.0 && length(second) < 9.0;
    if !are_short || nearness(rotate(from, mean)) <= nearness(from) {
        return slerp(from, to, share);
    }
    // This is De Casteljau's algorithm, on the four control points of a Bézier curve.
    let after_start = rotate(from, first.map(|angle| angle / 3.0));
    let before_end = rotate(to, second.map(|angle| -angle / 3.0));
    let mut points = [from, after_start, before_end, to];
    for at in [0, 1, 2, 0, 1, 0] {
        points[at] = slerp(points[at], points[at + 1], share);
    }
    points[0]
}

/// Turns `rotation` by a vector of any length, in steps that are small enough for
/// [`quaternion::turn`].
pub(super) fn rotate(rotation: [f64; 4], by: [f64; 3]) -> [f64; 4] {
    let angle = length(by);
    let by = if angle > 12.0 { by.map(|part| part * (angle % TAU / angle)) } else { by };
    let steps = by.iter().map(|angle| angle.abs()).sum::<f64>().ceil().clamp(1.0, 64.0);
    let step = by.map(|angle| angle / steps);
    (0..steps as u32).fold(rotation, |turned, _| quaternion::turn(turned, step))
}
