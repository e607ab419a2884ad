//! The quaternion arithmetic that delta prediction and the timeline share. It must give the same
//! bits on every platform, so it uses no trigonometric function.

const IDENTITY: [f64; 4] = [0.0, 0.0, 0.0, 1.0];

#[inline]
pub(crate) fn dot(a: [f64; 4], b: [f64; 4]) -> f64 {
    (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])
}

/// The unit quaternion in the same direction, or the identity if there is none.
#[inline]
pub(crate) fn normalise(quaternion: [f64; 4]) -> [f64; 4] {
    let square = dot(quaternion, quaternion);
    if !square.is_normal() {
        return IDENTITY;
    }
    let scale = 1.0 / square.sqrt();
    quaternion.map(|part| part * scale)
}

/// Turns `rotation` about a vector in the world's frame, by that vector's length in radians.
#[inline]
pub(crate) fn turn(rotation: [f64; 4], by: [f64; 3]) -> [f64; 4] {
    // The tangent of half the angle as a Padé fraction: within 1e-7 up to one radian, and 1e-3 up
    // to half a turn.
    let square = (by[0] * by[0] + by[1] * by[1] + by[2] * by[2]) * 0.25;
    let sine = 0.5 * (945.0 + square * (square - 105.0));
    let [a, b, c] = by.map(|part| part * sine);
    let d = 945.0 + square * (15.0 * square - 420.0);
    normalise(multiply([a, b, c, d], rotation))
}

/// The product of two rotations, which applies the second and then the first.
#[inline]
pub(crate) fn multiply([a, b, c, d]: [f64; 4], [x, y, z, w]: [f64; 4]) -> [f64; 4] {
    [
        d * x + a * w + b * z - c * y,
        d * y - a * z + b * w + c * x,
        d * z + a * y - b * x + c * w,
        d * w - a * x - b * y - c * z,
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turn_is_about_the_worlds_axis_by_the_vectors_length() {
        let half = 0.5f64.sqrt();
        for (angle, tolerance) in [(1.0f64, 1e-7), (std::f64::consts::PI, 1e-3)] {
            let (sine, cosine) = (angle / 2.0).sin_cos();
            let expected = [cosine * half, sine * half, sine * half, cosine * half];
            let turned = turn([half, 0.0, 0.0, half], [0.0, 0.0, angle]);
            assert!((0..4).all(|at| (turned[at] - expected[at]).abs() < tolerance), "{turned:?}");
        }
    }
}
