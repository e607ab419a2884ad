use core::f64::consts::FRAC_1_SQRT_2;

use super::{IntegerRange, QuantiserError, round, sqrt};

const IDENTITY: [f64; 4] = [0.0, 0.0, 0.0, 1.0];

/// Rounds a quaternion `[x, y, z, w]` to its "smallest three" form: which component is largest,
/// and the other three at `bits` bits each.
///
/// `q` and `-q` get the same code, and the identity is exact. A quaternion of any other length
/// than one is normalised first; zero, NaN and the infinities become the identity.
///
/// ```
/// # use tickwire_codec::RotationQuantiser;
/// let rotation = RotationQuantiser::new(10)?;
/// assert_eq!(rotation.quantise([0.0, 0.0, 0.0, -1.0]), (3, [0, 0, 0]));
/// assert!(rotation.max_error().to_degrees() < 0.28);
/// # Ok::<(), tickwire_codec::QuantiserError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RotationQuantiser {
    bits: u32,
    step: f64,
    per_step: f64,
    codes: IntegerRange,
}

impl RotationQuantiser {
    /// With 3 to 30 bits for each of the three components.
    pub const fn new(bits: u32) -> Result<Self, QuantiserError> {
        if bits < 3 || bits > 30 {
            return Err(QuantiserError::RotationBits);
        }
        let most = (1i64 << (bits - 1)) - 1;
        let step = FRAC_1_SQRT_2 / most as f64;
        match IntegerRange::new(-most, most) {
            Ok(codes) => Ok(Self { bits, step, per_step: 1.0 / step, codes }),
            Err(error) => Err(error),
        }
    }

    /// The width of each of the three components.
    pub const fn bits(&self) -> u32 {
        self.bits
    }

    /// The codes that a component can take.
    pub const fn codes(&self) -> IntegerRange {
        self.codes
    }

    /// The largest angle between a rotation and what it comes back as, in radians.
    pub const fn max_error(&self) -> f64 {
        // Three errors of half a step, doubled by the rebuilt component at worst, and doubled
        // again from quaternion to angle. The last factor covers the curvature at low widths.
        2.0 * 1.732_050_807_568_877_2 * self.step * (1.0 + 2.0 * self.step)
    }

    /// Whether `quaternion` stands for a rotation: it is finite and not zero.
    #[inline]
    pub fn fits(&self, quaternion: [f64; 4]) -> bool {
        (f64::MIN_POSITIVE..=f64::MAX).contains(&dot(quaternion, quaternion))
    }

    /// The index of the component that is left out, and the codes of the other three.
    #[inline(always)]
    pub fn quantise(&self, quaternion: [f64; 4]) -> (usize, [i64; 3]) {
        let unit = normalise(quaternion);
        // Which component is largest cannot be predicted, so nothing here branches on it.
        let [x, y, z, w] = [unit[0].abs(), unit[1].abs(), unit[2].abs(), unit[3].abs()];
        let higher = |a: f64, b: f64| if a > b { a } else { b };
        let near = higher(higher(x, y), higher(z, w)) - 2.0 * self.tie_margin();
        let [x, y, z, w] = [x >= near, y >= near, z >= near, w >= near].map(usize::from);
        if x + y + z + w == 1 {
            let index = (y + 2 * z + 3 * w) % 4;
            // With a clear winner the others are below the square root of a half: none is clamped.
            const OTHERS: [[u8; 3]; 4] = [[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]];
            let scale = self.per_step.copysign(unit[index]);
            let code = |at: usize| round(unit[usize::from(OTHERS[index][at]) % 4] * scale);
            return (index, [code(0), code(1), code(2)]);
        }
        self.quantise_tie(unit)
    }

    #[cold]
    fn quantise_tie(&self, unit: [f64; 4]) -> (usize, [i64; 3]) {
        // Two codes can stand for one rotation. The second pass settles on the same one each time.
        let (index, codes) = self.break_tie(unit);
        self.break_tie(self.dequantise(index, codes))
    }

    /// The unit quaternion of a code; its component at `index` (0 to 3) is not negative.
    #[inline(always)]
    pub fn dequantise(&self, index: usize, codes: [i64; 3]) -> [f64; 4] {
        let [a, b, c] = codes.map(|code| code as f64 * self.step);
        let rest = 1.0 - (a * a + b * b + c * c);
        let left_out = sqrt(if rest > 0.0 { rest } else { 0.0 });
        const PLACES: [[u8; 4]; 4] = [[3, 0, 1, 2], [0, 3, 1, 2], [0, 1, 3, 2], [0, 1, 2, 3]];
        let parts = [a, b, c, left_out];
        let part = |at: usize| parts[usize::from(PLACES[index % 4][at]) % 4];
        let quaternion = [part(0), part(1), part(2), part(3)];
        if rest < 0.0 { normalise(quaternion) } else { quaternion }
    }

    #[inline(always)]
    fn project(&self, unit: [f64; 4], index: usize) -> [i64; 3] {
        let scale = self.per_step.copysign(unit[index]);
        let code = |at: usize| self.codes.clamp(round(unit[at + usize::from(at >= index)] * scale));
        [code(0), code(1), code(2)]
    }

    /// How far rounding can push the largest component below another one.
    fn tie_margin(&self) -> f64 {
        3.0 * self.step
    }

    /// The components that are the largest, or nearly so.
    #[inline]
    fn candidates(&self, unit: [f64; 4]) -> impl Iterator<Item = usize> {
        let near = unit[largest(unit)].abs() - 2.0 * self.tie_margin();
        (0..4).filter(move |&index| unit[index].abs() >= near)
    }

    /// Rounding can make another component the largest, and quantising the result would then give
    /// another code. So near a tie every candidate is tried and the closest wins: a value that
    /// came from a code finds that code again, with no error at all.
    #[cold]
    fn break_tie(&self, unit: [f64; 4]) -> (usize, [i64; 3]) {
        let first = largest(unit);
        let mut best = (f64::INFINITY, first, self.project(unit, first));
        for index in self.candidates(unit) {
            let codes = self.project(unit, index);
            let back = self.dequantise(index, codes);
            let findable =
                back[index] > 1e-6 && back[largest(back)].abs() - back[index] <= self.tie_margin();
            let sign = 1f64.copysign(dot(back, unit));
            let miss = [0, 1, 2, 3].map(|at| back[at] * sign - unit[at]);
            let error = sqrt(dot(miss, miss));
            // Of equally close codes the first wins, whatever the last digit says.
            if findable && error < best.0 - 1e-13 {
                best = (error, index, codes);
            }
        }
        (best.1, best.2)
    }
}

#[inline]
fn dot(a: [f64; 4], b: [f64; 4]) -> f64 {
    (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])
}

#[inline(always)]
fn normalise(quaternion: [f64; 4]) -> [f64; 4] {
    let square = dot(quaternion, quaternion);
    let scale = if (square - 1.0).abs() < 5e-7 {
        // The usual case. One step of Newton's method is then right to 1e-13, with no division.
        1.5 - 0.5 * square
    } else if square.is_normal() {
        1.0 / sqrt(square)
    } else {
        return IDENTITY;
    };
    quaternion.map(|component| component * scale)
}

#[inline]
fn largest(quaternion: [f64; 4]) -> usize {
    (1..4).fold(0, |best, at| if quaternion[at].abs() > quaternion[best].abs() { at } else { best })
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::vec::Vec;

    fn angle_between(a: [f64; 4], b: [f64; 4]) -> f64 {
        let sign = dot(a, b).signum();
        let miss = [0, 1, 2, 3].map(|at| a[at] - sign * b[at]);
        4.0 * (dot(miss, miss).sqrt() / 2.0).asin()
    }

    /// Random rotations, and every pattern of signs and ties, both exact and slightly off.
    fn rotations(step: f64) -> Vec<[f64; 4]> {
        let mut random = fastrand::Rng::with_seed(3);
        let mut all: Vec<_> = (0..3000).map(|_| [0; 4].map(|_| random.f64() - 0.5)).collect();
        for pattern in 0..81 {
            let tie = [1, 3, 9, 27].map(|place| f64::from(pattern / place % 3 - 1));
            all.push(tie);
            all.extend((0..60).map(|_| tie.map(|part| part + (random.f64() - 0.5) * 6.0 * step)));
        }
        all.into_iter().map(normalise).collect()
    }

    #[test]
    fn the_angle_error_is_within_the_bound_over_the_whole_sphere() {
        for quantiser in (3..=30).map(|bits| RotationQuantiser::new(bits).unwrap()) {
            for rotation in rotations(quantiser.step) {
                let (index, codes) = quantiser.quantise(rotation);
                let error = angle_between(rotation, quantiser.dequantise(index, codes));
                assert!(error <= quantiser.max_error(), "{rotation:?} {quantiser:?}: {error}");
            }
        }
    }

    #[test]
    fn a_second_pass_and_the_opposite_sign_give_the_same_code() {
        for quantiser in (3..=30).map(|bits| RotationQuantiser::new(bits).unwrap()) {
            for rotation in rotations(quantiser.step) {
                let code = quantiser.quantise(rotation);
                let back = quantiser.dequantise(code.0, code.1);
                assert_eq!(quantiser.quantise(back), code, "{rotation:?} {quantiser:?}");
                assert_eq!(quantiser.quantise(rotation.map(|part| -part)), code);
            }
        }
    }

    #[test]
    fn the_identity_is_exact_and_stands_in_for_what_is_no_rotation() {
        for quantiser in (3..=30).map(|bits| RotationQuantiser::new(bits).unwrap()) {
            for input in
                [IDENTITY, [0.0; 4], [f64::NAN, 0.0, 0.0, 1.0], [0.0, f64::INFINITY, 0.0, 0.0]]
            {
                let (index, codes) = quantiser.quantise(input);
                assert_eq!(quantiser.dequantise(index, codes), IDENTITY);
                assert_eq!(quantiser.fits(input), input == IDENTITY);
            }
        }
    }

    #[test]
    fn codes_that_no_rotation_has_still_give_a_unit_quaternion() {
        let back = RotationQuantiser::new(10).unwrap().dequantise(1, [511, -511, 511]);
        assert!((dot(back, back) - 1.0).abs() < 1e-12);
    }
}
