use super::{IntegerRange, QuantiserError, round};

/// Beyond this many steps from zero, a code no longer survives the trip through an `f64`.
const MAX_CODE: i64 = 1 << 50;

/// Rounds a number, or each component of a vector, to a grid.
///
/// Zero and both ends of the range are exact, and any other value in the range is off by at most
/// half a step. A value outside the range becomes the nearer end, as an infinity does. NaN becomes
/// zero, or the end nearer to zero.
///
/// ```
/// # use tickwire_codec::ScalarQuantiser;
/// let throttle = ScalarQuantiser::with_range(-1.0, 1.0, 0.25)?;
/// assert_eq!(throttle.codes().bits(), 4);
/// assert_eq!(throttle.dequantise(throttle.quantise(0.7)), 0.75);
/// # Ok::<(), tickwire_codec::QuantiserError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScalarQuantiser {
    step: f64,
    per_step: f64,
    /// What code zero stands for: zero if the range spans it, else the range's start.
    origin: f64,
    min: f64,
    max: f64,
    codes: IntegerRange,
    /// The first and last cell may be shorter than a step; these are their midpoints. That of a
    /// whole cell is infinite, which takes its test out of the code for a constant quantiser.
    first_middle: f64,
    last_middle: f64,
    bounded: bool,
}

impl ScalarQuantiser {
    /// Multiples of `step`, with no bounds but 2^50 steps either side of zero.
    pub const fn with_step(step: f64) -> Result<Self, QuantiserError> {
        let end = step * MAX_CODE as f64;
        match Self::with_range(-end, end, step) {
            Ok(quantiser) => Ok(Self { bounded: false, ..quantiser }),
            Err(error) => Err(error),
        }
    }

    /// Values from `min` to `max`, at most `step` apart.
    pub const fn with_range(min: f64, max: f64, step: f64) -> Result<Self, QuantiserError> {
        let origin = if min < 0.0 && max > 0.0 { 0.0 } else { min };
        Self::on_grid(min, max, step, origin)
    }

    /// Values from `min` to `max`, as finely as `bits` bits allow. One bit holds the two ends
    /// only, so it cannot also hold a zero between them.
    pub const fn with_bits(min: f64, max: f64, bits: u32) -> Result<Self, QuantiserError> {
        if bits < 1 || bits > 32 {
            return Err(QuantiserError::Bits);
        }
        if !is_range(min, max) {
            return Err(QuantiserError::Range);
        }
        let cells = ((1u64 << bits) - 1) as f64;
        if bits == 1 || min >= 0.0 || max <= 0.0 {
            return Self::on_grid(min, max, (max - min) / cells, min);
        }
        let below = (round(cells * -min / (max - min)) as f64).clamp(1.0, cells - 1.0);
        Self::on_grid(min, max, (-min / below).max(max / (cells - below)), 0.0)
    }

    const fn on_grid(min: f64, max: f64, step: f64, origin: f64) -> Result<Self, QuantiserError> {
        if !(step >= 1e-100 && step <= 1e100) {
            return Err(QuantiserError::Step);
        }
        if !is_range(min, max) {
            return Err(QuantiserError::Range);
        }
        if min.abs().max(max.abs()) / step > MAX_CODE as f64 {
            return Err(QuantiserError::TooManySteps);
        }
        let (first, last) = (-cells_in(origin - min, step), cells_in(max - origin, step));
        let Ok(codes) = IntegerRange::new(first, last) else {
            return Err(QuantiserError::Range);
        };
        let second = (origin + (first + 1) as f64 * step).min(max);
        let second_last = (origin + (last - 1) as f64 * step).max(min);
        let first_is_whole = origin + first as f64 * step == min;
        let last_is_whole = origin + last as f64 * step == max;
        Ok(Self {
            step,
            per_step: 1.0 / step,
            origin,
            min,
            max,
            codes,
            first_middle: if first_is_whole { f64::NEG_INFINITY } else { min.midpoint(second) },
            last_middle: if last_is_whole { f64::INFINITY } else { max.midpoint(second_last) },
            bounded: true,
        })
    }

    /// The distance between neighbouring values.
    pub const fn step(&self) -> f64 {
        self.step
    }

    /// The ends of the range, unless the quantiser was built from a step alone.
    pub const fn range(&self) -> Option<(f64, f64)> {
        if self.bounded { Some((self.min, self.max)) } else { None }
    }

    /// The codes in use.
    pub const fn codes(&self) -> IntegerRange {
        self.codes
    }

    /// The largest error of a value that [fits](Self::fits): half a step.
    pub const fn max_error(&self) -> f64 {
        self.step / 2.0
    }

    /// Whether `value` is in the range, or rounds into it. An end that was rounded to `f32` fits.
    #[inline]
    pub fn fits(&self, value: f64) -> bool {
        let slack = |end: f64| self.max_error().max(end.abs() * f64::from(f32::EPSILON));
        (value >= self.min - slack(self.min)) & (value <= self.max + slack(self.max))
    }

    /// The code of the nearest value.
    #[inline]
    pub fn quantise(&self, value: f64) -> i64 {
        let value = if value.is_nan() { 0.0 } else { value };
        let (first, last) = (self.codes.min() as f64, self.codes.max() as f64);
        // Each line is one select, so that nothing branches and a loop over this vectorises.
        let steps = (value - self.origin) * self.per_step;
        let steps = if steps > first { steps } else { first };
        let steps = if steps < last { steps } else { last };
        let steps = if value < self.first_middle { first } else { steps };
        round(if value > self.last_middle { last } else { steps })
    }

    /// Whether `value` fits and needs none of [`quantise`](Self::quantise)'s special cases.
    #[inline(always)]
    pub(crate) fn is_inner(&self, value: f64) -> bool {
        let (low, high) = (self.min.max(self.first_middle), self.max.min(self.last_middle));
        // Constant for a constant quantiser, and false only where rounding errors near half a step.
        let ends_hold = self.codes.contains(self.quantise_inner(low))
            & self.codes.contains(self.quantise_inner(high));
        ends_hold & (value >= low) & (value <= high)
    }

    /// The code of an [inner](Self::is_inner) value.
    #[inline(always)]
    pub(crate) fn quantise_inner(&self, value: f64) -> i64 {
        round((value - self.origin) * self.per_step)
    }

    /// The value of a code. A code out of range gives the nearer end.
    #[inline]
    pub fn dequantise(&self, code: i64) -> f64 {
        self.dequantise_in_range(self.codes.clamp(code))
    }

    #[inline(always)]
    pub(crate) fn dequantise_in_range(&self, code: i64) -> f64 {
        self.at_steps(code as f64)
    }

    /// The value of a code in range, which is given as a float.
    #[inline(always)]
    pub(super) fn at_steps(&self, steps: f64) -> f64 {
        // Adding zero changes nothing here, which the compiler cannot know.
        let offset = steps * self.step;
        let value = if self.origin == 0.0 { offset } else { self.origin + offset };
        let is_first = self.first_middle.is_finite() & (steps == self.codes.min() as f64);
        let is_last = self.last_middle.is_finite() & (steps == self.codes.max() as f64);
        let value = if is_first { self.min } else { value };
        if is_last { self.max } else { value }
    }

    /// Quantises and dequantises a value, unless it is near an end, where the cells may be shorter.
    #[inline(always)]
    pub(crate) fn round_inner(&self, value: f64) -> Option<f64> {
        let margin = 2.0 * self.step;
        (value > self.min + margin && value < self.max - margin)
            .then(|| self.origin + self.quantise_inner(value) as f64 * self.step)
    }
}

const fn is_range(min: f64, max: f64) -> bool {
    min < max && (max - min).is_finite()
}

/// The steps that cover `length`. A quotient such as 0.07 / 0.01 is a rounding error above the
/// whole number that was meant, and must not cost another code.
const fn cells_in(length: f64, step: f64) -> i64 {
    let steps = length / step;
    let whole = steps as i64;
    let sliver = steps - whole as f64 <= (steps * 1e-14).min(0.01);
    if sliver { whole } else { whole + 1 }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RANGES: [(f64, f64); 7] = [
        (0.0, 1.0),
        (-1.0, 1.0),
        (-0.3, 1000.7),
        (-4096.0, 1e-3),
        (17.1, 99.9),
        (-8.5, -0.1),
        (-3.0, 0.0),
    ];

    fn round_trip(quantiser: &ScalarQuantiser, value: f64) -> f64 {
        quantiser.dequantise(quantiser.quantise(value))
    }

    #[test]
    fn both_ends_and_zero_are_exact_at_every_width() {
        for (min, max) in RANGES {
            for bits in 1..=32 {
                let quantiser = ScalarQuantiser::with_bits(min, max, bits).unwrap();
                assert_eq!(quantiser.codes().bits(), bits, "{min}..={max}");
                assert_eq!(round_trip(&quantiser, min), min, "{bits} bits");
                assert_eq!(round_trip(&quantiser, max), max, "{bits} bits");
                if bits > 1 && (min..=max).contains(&0.0) {
                    assert_eq!(round_trip(&quantiser, 0.0), 0.0, "{bits} bits");
                }
            }
        }
    }

    #[test]
    fn the_error_is_at_most_half_a_step_and_a_second_pass_changes_nothing() {
        let mut random = fastrand::Rng::with_seed(1);
        for (min, max) in RANGES {
            let by_bits = (1..=32).map(|bits| ScalarQuantiser::with_bits(min, max, bits));
            let by_step = [1e-6, 0.01, 0.37, 5.0, 1e4]
                .map(|step| ScalarQuantiser::with_range(min, max, step));
            for quantiser in by_bits.chain(by_step).map(Result::unwrap) {
                let values = (0..500).map(|_| min + random.f64() * (max - min));
                for value in values.chain([min, max]) {
                    let code = quantiser.quantise(value);
                    let back = quantiser.dequantise(code);
                    assert!(quantiser.codes().contains(code));
                    assert!(!quantiser.is_inner(value) || quantiser.quantise_inner(value) == code);
                    assert!((back - value).abs() <= quantiser.max_error() + 1e-12, "{quantiser:?}");
                    assert_eq!(quantiser.quantise(back), code, "{quantiser:?}");
                }
            }
        }
    }

    #[test]
    fn a_step_that_divides_the_range_wastes_no_code() {
        let codes = ScalarQuantiser::with_range(0.0, 0.07, 0.01).unwrap().codes();
        assert_eq!((codes.min(), codes.max()), (0, 7));
    }

    #[test]
    fn nan_becomes_zero_and_infinities_become_the_ends() {
        let spanning = ScalarQuantiser::with_range(-2.0, 3.0, 0.1).unwrap();
        let positive = ScalarQuantiser::with_range(1.0, 3.0, 0.1).unwrap();
        let negative = ScalarQuantiser::with_range(-3.0, -1.0, 0.1).unwrap();
        let strange = [f64::NAN, f64::NEG_INFINITY, f64::INFINITY];
        assert_eq!(strange.map(|value| round_trip(&spanning, value)), [0.0, -2.0, 3.0]);
        assert_eq!(strange.map(|value| round_trip(&positive, value)), [1.0, 1.0, 3.0]);
        assert_eq!(strange.map(|value| round_trip(&negative, value)), [-1.0, -3.0, -1.0]);
        assert_eq!(strange.map(|value| spanning.fits(value)), [false; 3]);
    }

    #[test]
    fn a_step_alone_reaches_two_to_the_fiftieth_steps() {
        let quantiser = ScalarQuantiser::with_step(0.01).unwrap();
        assert_eq!(quantiser.range(), None);
        assert_eq!(quantiser.quantise(f64::INFINITY), MAX_CODE);
        for code in [-MAX_CODE, 1 - MAX_CODE, -1, 0, 123_456_789_012_345, MAX_CODE - 1] {
            assert_eq!(quantiser.quantise(quantiser.dequantise(code)), code);
        }
    }

    #[test]
    fn an_end_stored_as_f32_still_fits() {
        let quantiser = ScalarQuantiser::with_bits(0.0, 0.1, 32).unwrap();
        assert!(quantiser.fits(f64::from(0.1f32)));
        assert!(!quantiser.fits(0.1001));
    }

    #[test]
    fn impossible_settings_are_refused() {
        use QuantiserError::*;
        assert_eq!(ScalarQuantiser::with_step(0.0), Err(Step));
        assert_eq!(ScalarQuantiser::with_step(f64::NAN), Err(Step));
        assert_eq!(ScalarQuantiser::with_range(1.0, 1.0, 0.1), Err(Range));
        assert_eq!(ScalarQuantiser::with_range(0.0, 1e20, 1e-3), Err(TooManySteps));
        assert_eq!(ScalarQuantiser::with_bits(0.0, f64::INFINITY, 8), Err(Range));
        assert_eq!(ScalarQuantiser::with_bits(0.0, 1.0, 33), Err(Bits));
    }
}
