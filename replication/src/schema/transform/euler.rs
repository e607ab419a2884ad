//! Rotations as Euler angles: first roll about Z, then pitch about X, then yaw about Y.

use super::settings::{Axes, Part};
use crate::base::quaternion;

/// The rotation with the angles of `synced` about the part's axes, and those of `local` about the
/// others.
pub(super) fn select_axes(part: Part, synced: [f32; 4], local: [f32; 4]) -> [f32; 4] {
    match part.axes {
        Axes::XYZ => synced,
        Axes::NONE => local,
        axes => compose(part.select(decompose(synced, axes), decompose(local, axes))),
    }
}

/// The angles about X, Y and Z. Pitch stays within a quarter turn, unless it alone is synced.
fn decompose(rotation: [f32; 4], axes: Axes) -> [f64; 3] {
    let [x, y, z, w] = quaternion::normalise(rotation.map(f64::from));
    // The sum and the difference of yaw and roll stay well defined up to the poles.
    let (sum, difference) = ((y + z).atan2(w - x), (y - z).atan2(w + x));
    let pitch =
        2.0 * (w + x).hypot(y - z).atan2((w - x).hypot(y + z)) - std::f64::consts::FRAC_PI_2;
    let (yaw, roll, half_turn) = (sum + difference, sum - difference, std::f64::consts::PI);
    if axes == Axes::X && yaw.cos() < 0.0 && roll.cos() < 0.0 {
        [half_turn - pitch, yaw + half_turn, roll + half_turn]
    } else {
        [pitch, yaw, roll]
    }
}

/// The rotation with these angles about X, Y and Z.
fn compose(angles: [f64; 3]) -> [f32; 4] {
    let [pitch, yaw, roll] = [0, 1, 2].map(|axis| {
        let mut turn = [0.0; 4];
        (turn[axis], turn[3]) = (angles[axis] / 2.0).sin_cos();
        turn
    });
    quaternion::multiply(quaternion::multiply(yaw, pitch), roll).map(|part| part as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn angles_survive_a_round_trip_and_a_wheel_turns_all_the_way() {
        let is_same = |a: [f32; 4], b: [f32; 4]| {
            quaternion::dot(a.map(f64::from), b.map(f64::from)).abs() > 0.999_999
        };
        for angles in [[0.3, -2.0, 1.1], [-1.4, 3.0, -3.0], [0.0, 0.5, 0.0]] {
            let found = decompose(compose(angles), Axes::XY);
            assert!(
                (0..3).all(|axis| (found[axis] - angles[axis]).cos() > 0.999_999),
                "{found:?} for {angles:?}"
            );
        }
        for pitch in (-31..=31).map(|tenths| f64::from(tenths) / 10.0) {
            let (wheel, part) = (compose([pitch, 0.0, 0.0]), Part::floats().axes(Axes::X));
            assert!(is_same(select_axes(part, wheel, compose([0.0; 3])), wheel), "at {pitch}");
        }
    }
}
