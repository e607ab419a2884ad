use super::{QuantiserError, round, sqrt};

/// Rounds a direction to a point on an octahedron, unfolded into a square: two codes of `bits` bits.
/// In the plane it is a diamond, with one such code and one bit.
///
/// A vector of any length is taken as its direction. The axes and the zero vector are exact; a
/// vector with NaN or an infinity in it becomes zero.
///
/// ```
/// # use tickwire_codec::UnitQuantiser;
/// let normal = UnitQuantiser::new(10)?;
/// assert_eq!(normal.dequantise(normal.quantise([0.0, -7.0, 0.0])), [0.0, -1.0, 0.0]);
/// assert!(normal.max_error().to_degrees() < 0.24);
/// # Ok::<(), tickwire_codec::QuantiserError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnitQuantiser {
    bits: u32,
}

impl UnitQuantiser {
    /// With 3 to 30 bits for each code.
    pub const fn new(bits: u32) -> Result<Self, QuantiserError> {
        if bits < 3 || bits > 30 { Err(QuantiserError::UnitBits) } else { Ok(Self { bits }) }
    }

    /// The width of a code.
    pub const fn bits(&self) -> u32 {
        self.bits
    }

    /// The grid of each component in a row, which has a lane for each.
    pub(crate) fn component(&self) -> super::ScalarQuantiser {
        let grid = super::ScalarQuantiser::with_range(-1.0, 1.0, 1.0 / self.radius() as f64);
        grid.expect("2^29 steps are not too many")
    }

    /// The largest angle between a direction and what it comes back as, in radians.
    pub const fn max_error(&self) -> f64 {
        // Errors of a half, a half and a whole step, at a face's centre, which is 1/√3 from the
        // octahedron's. The last factor covers the curvature at low widths.
        let step = 1.0 / self.radius() as f64;
        2.121_320_343_559_643 * step * (1.0 + step * step)
    }

    /// Whether `vector` is finite.
    #[inline]
    pub fn fits(&self, vector: [f64; 3]) -> bool {
        l1_norm(vector).is_finite()
    }

    /// The codes of a direction in space.
    #[inline]
    pub fn quantise(&self, vector: [f64; 3]) -> [u32; 2] {
        let Some([x, y]) = self.project(vector) else {
            return [self.zero_code(), 0];
        };
        let below = vector[2] < 0.0 && x.abs() + y.abs() < self.radius();
        let point = if below { self.fold([x, y]) } else { [x, y] };
        point.map(|coordinate| (coordinate + self.radius()) as u32)
    }

    /// The unit vector, or the zero vector, that any two codes stand for.
    #[inline]
    pub fn dequantise(&self, codes: [u32; 2]) -> [f64; 3] {
        if codes[0].max(codes[1]) >= self.zero_code() {
            return [0.0; 3];
        }
        let point = codes.map(|code| i64::from(code) - self.radius());
        let z = self.radius() - point[0].abs() - point[1].abs();
        let [x, y] = if z < 0 { self.fold(point) } else { point };
        normalise([x as f64, y as f64, z as f64])
    }

    /// The codes of a direction in the plane. The second is 0 or 1.
    #[inline]
    pub fn quantise_2d(&self, [x, y]: [f64; 2]) -> [u32; 2] {
        match self.project([x, 0.0, y]) {
            Some([x, _]) => {
                [(x + self.radius()) as u32, u32::from(y < 0.0 && x.abs() < self.radius())]
            }
            None => [self.zero_code(), 0],
        }
    }

    /// The reverse of [`quantise_2d`](Self::quantise_2d).
    #[inline]
    pub fn dequantise_2d(&self, [code, below]: [u32; 2]) -> [f64; 2] {
        if code >= self.zero_code() {
            return [0.0; 2];
        }
        let x = i64::from(code) - self.radius();
        let y = if below == 0 { self.radius() - x.abs() } else { x.abs() - self.radius() };
        let [x, y, _] = normalise([x as f64, y as f64, 0.0]);
        [x, y]
    }

    /// The steps from the octahedron's centre to a corner.
    pub(crate) const fn radius(&self) -> i64 {
        (1 << (self.bits - 1)) - 1
    }

    /// The one code that the coordinates leave unused.
    const fn zero_code(&self) -> u32 {
        (1 << self.bits) - 1
    }

    /// The `x` and `y` of the grid point where `vector` meets the octahedron.
    #[inline]
    fn project(&self, vector: [f64; 3]) -> Option<[i64; 2]> {
        let size = l1_norm(vector);
        let steps = |component: f64| round(component / size * self.radius() as f64);
        (size > 0.0 && size.is_finite()).then(|| {
            let x = steps(vector[0]);
            // Both may round up from exactly one half.
            let room = self.radius() - x.abs();
            [x, steps(vector[1]).clamp(-room, room)]
        })
    }

    /// Mirrors a point between the inner diamond and the square's corners.
    #[inline]
    fn fold(&self, [x, y]: [i64; 2]) -> [i64; 2] {
        let signed = |size: i64, like: i64| if like < 0 { -size } else { size };
        [signed(self.radius() - y.abs(), x), signed(self.radius() - x.abs(), y)]
    }
}

#[inline]
fn l1_norm([x, y, z]: [f64; 3]) -> f64 {
    x.abs() + y.abs() + z.abs()
}

/// The direction of `vector`, or zero if it has none.
#[inline]
pub(crate) fn normalise(vector: [f64; 3]) -> [f64; 3] {
    let [x, y, z] = vector;
    let length = sqrt(x * x + y * y + z * z);
    if length.is_normal() { vector.map(|component| component / length) } else { [0.0; 3] }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn angle_between(a: [f64; 3], b: [f64; 3]) -> f64 {
        let square: f64 = (0..3).map(|at| (a[at] - b[at]).powi(2)).sum();
        2.0 * (square.sqrt() / 2.0).asin()
    }

    #[test]
    fn any_direction_comes_back_within_the_bound_and_stays_put() {
        let mut random = fastrand::Rng::with_seed(5);
        for quantiser in (3..=30).map(|bits| UnitQuantiser::new(bits).unwrap()) {
            for _ in 0..4000 {
                // Whole numbers hit the edges and corners, where the square is glued together.
                let vector = [0; 3].map(|_| {
                    if random.bool() { random.f64() * 2.0 - 1.0 } else { random.i8(-1..=1).into() }
                });
                let codes = quantiser.quantise(vector);
                let back = quantiser.dequantise(codes);
                assert!(
                    angle_between(normalise(vector), back) <= quantiser.max_error(),
                    "{vector:?}"
                );
                assert_eq!(quantiser.quantise(back), codes, "{vector:?}");

                let [x, y, _] = vector;
                let codes = quantiser.quantise_2d([x, y]);
                let back = quantiser.dequantise_2d(codes);
                let error = angle_between(normalise([x, y, 0.0]), [back[0], back[1], 0.0]);
                assert!(error <= quantiser.max_error() / 2.0, "{vector:?}");
                assert_eq!(quantiser.quantise_2d(back), codes, "{vector:?}");
            }
        }
    }

    #[test]
    fn axes_and_zero_are_exact_and_nan_is_zero() {
        let quantiser = UnitQuantiser::new(7).unwrap();
        let round_trip = |vector| quantiser.dequantise(quantiser.quantise(vector));
        for vector in
            [[0.0; 3], [1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, -1.0], [0.0, 0.0, 1.0]]
        {
            assert_eq!(round_trip(vector), vector);
        }
        assert_eq!(round_trip([1.0, f64::NAN, 0.0]), [0.0; 3]);
        assert!(!quantiser.fits([f64::INFINITY, 0.0, 0.0]));
    }
}
