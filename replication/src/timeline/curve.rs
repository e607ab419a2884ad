//! The curves from one state to the next.

use crate::base::quaternion;

/// Where between two states a value is wanted.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub share: f64,
    pub seconds: f64,
    /// Whether the object stood still at the start, whatever its velocity said.
    pub was_resting: bool,
}

/// The way gone along a cubic that covers `change`, and whose two ends would cover `tangents` at their speeds.
pub(super) fn hermite(change: f64, [first, second]: [f64; 2], share: f64) -> f64 {
    let rest = 1.0 - share;
    change * ease(share) + share * rest * (first * rest - second * share)
}

/// From 0 to 1, starting and ending at rest.
pub(super) fn ease(share: f64) -> f64 {
    share * share * (3.0 - 2.0 * share)
}

/// The short way from one rotation to another, at an even speed.
pub(super) fn slerp(from: [f64; 4], to: [f64; 4], share: f64) -> [f64; 4] {
    let cosine = quaternion::dot(from, to);
    let angle = cosine.abs().min(1.0).acos();
    let [first, second] =
        [1.0 - share, share].map(|share| if angle > 1e-4 { (share * angle).sin() } else { share });
    quaternion::normalise(
        [0, 1, 2, 3].map(|part| from[part] * first + to[part] * second.copysign(cosine)),
    )
}

/// The same as [`hermite`] for rotations, which may then turn further than half way round. Spins that
/// do not lead toward `to` are ignored.
pub(super) fn swing(
    from: [f64; 4],
    to: [f64; 4],
    [first, second]: [[f64; 3]; 2],
    share: f64,
) -> [f64; 4] {
    let nearness = |rotation| quaternion::dot(rotation, to).abs();
    let mean = [0, 1, 2].map(|axis| (first[axis] + second[axis]) / 2.0);
    let is_tame = [first, second].iter().all(|&turn| super::trajectory::length(turn) < 9.0);
    if !is_tame || nearness(spin(from, mean)) <= nearness(from) {
        return slerp(from, to, share);
    }
    let mut points = [
        from,
        spin(from, first.map(|angle| angle / 3.0)),
        spin(to, second.map(|angle| -angle / 3.0)),
        to,
    ];
    for at in [0, 1, 2, 0, 1, 0] {
        points[at] = slerp(points[at], points[at + 1], share);
    }
    points[0]
}

/// Turns in steps that are small enough for [`quaternion::turn`].
pub(super) fn spin(rotation: [f64; 4], by: [f64; 3]) -> [f64; 4] {
    let angle = super::trajectory::length(by);
    let by = if angle > 12.0 {
        by.map(|part| part * (angle % std::f64::consts::TAU / angle))
    } else {
        by
    };
    let steps = by.iter().map(|angle| angle.abs()).sum::<f64>().ceil().clamp(1.0, 64.0);
    (0..steps as u32)
        .fold(rotation, |turned, _| quaternion::turn(turned, by.map(|angle| angle / steps)))
}
