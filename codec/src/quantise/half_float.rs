use half::{f16, slice::HalfFloatSliceExt};

/// Rounds a number to an IEEE half float: 16 bits, of which 11 are significant.
///
/// A finite value beyond ±65,504 becomes that end. The infinities stay, and so does NaN, though
/// without its sign and payload.
///
/// ```
/// # use tickwire_codec::HalfQuantiser;
/// assert_eq!(HalfQuantiser.quantise(1000.3).to_f32(), 1000.5);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HalfQuantiser;

const MAX: f32 = 65_504.0;

impl HalfQuantiser {
    /// Whether `value` is no further than 65,504 from zero, or not finite.
    #[inline]
    pub fn fits(&self, value: f64) -> bool {
        value.abs() <= f64::from(MAX) || !value.is_finite()
    }

    /// The half float nearest to `value` as an `f32`. That is the one route on which every
    /// processor agrees.
    #[inline]
    pub fn quantise(&self, value: f64) -> f16 {
        let value = if self.fits(value) { value as f32 } else { MAX.copysign(value as f32) };
        f16::from_f32(clamp_to_half(value))
    }

    /// [Quantises](Self::quantise) every value, with F16C or NEON where the processor has them.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn quantise_slice(&self, values: &[f32], halves: &mut [f16]) {
        assert_eq!(values.len(), halves.len(), "each value needs a place for its half float");
        let mut batch = [0.0; 256];
        for (values, halves) in values.chunks(batch.len()).zip(halves.chunks_mut(batch.len())) {
            let batch = &mut batch[..values.len()];
            batch.iter_mut().zip(values).for_each(|(slot, &value)| *slot = clamp_to_half(value));
            halves.convert_from_f32_slice(batch);
        }
    }

    /// The reverse of [`quantise_slice`](Self::quantise_slice), with the same panic.
    pub fn dequantise_slice(&self, halves: &[f16], values: &mut [f32]) {
        halves.convert_to_f32_slice(values);
    }
}

#[inline(always)]
fn clamp_to_half(value: f32) -> f32 {
    if value.is_nan() {
        f32::from_bits(0x7fc0_0000)
    } else if value.is_finite() {
        value.clamp(-MAX, MAX)
    } else {
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::{vec, vec::Vec};

    #[test]
    fn slices_get_what_software_gives_one_value_at_a_time() {
        let mut random = fastrand::Rng::with_seed(4);
        let mut values: Vec<_> = (0..20_001).map(|_| f32::from_bits(random.u32(..))).collect();
        values.extend([f32::INFINITY, -0.0, 65_520.0]);
        let mut halves = vec![f16::ZERO; values.len()];
        HalfQuantiser.quantise_slice(&values, &mut halves);
        let mut back = vec![0.0; values.len()];
        HalfQuantiser.dequantise_slice(&halves, &mut back);
        for ((value, half), back) in values.into_iter().zip(halves).zip(back) {
            assert_eq!(half.to_bits(), f16::from_f32_const(clamp_to_half(value)).to_bits());
            assert_eq!(half.to_bits(), HalfQuantiser.quantise(value.into()).to_bits());
            assert_eq!(back.to_bits(), half.to_f32_const().to_bits());
        }
    }

    #[test]
    fn large_values_stop_at_the_end_and_infinity_stays() {
        let inputs = [1e300, -70_000.0, f64::INFINITY];
        assert_eq!(
            inputs.map(|value| HalfQuantiser.quantise(value)),
            [f16::MAX, f16::MIN, f16::INFINITY]
        );
        assert_eq!(inputs.map(|value| HalfQuantiser.fits(value)), [false, false, true]);
    }
}
