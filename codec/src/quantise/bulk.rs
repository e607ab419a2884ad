//! Whole slices through a scalar quantiser, in the widest vector instructions that the processor has.
//!
//! Each loop is safe code that is compiled twice: for the target's baseline, which is SSE2 or NEON,
//! and on x86-64 for AVX2. Both do the same IEEE operations, so they give the same bits.

use super::{ROUNDER, ScalarQuantiser};
use crate::Components;

/// Runs `work`, which must be inlined, with AVX2 if it is there.
#[inline(always)]
fn with_vector_instructions(work: impl FnOnce()) {
    #[cfg(all(feature = "std", target_arch = "x86_64"))]
    if std::is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2(work: impl FnOnce()) {
            work();
        }
        // SAFETY: the processor has AVX2, which is all that the function asks.
        #[allow(unsafe_code)]
        return unsafe { with_avx2(work) };
    }
    work();
}

impl ScalarQuantiser {
    /// [Quantises](Self::quantise) every component of `values`, with vector instructions chosen at
    /// run time.
    ///
    /// # Panics
    /// Unless `codes` has one place for each component.
    pub fn quantise_slice<T: Components>(&self, values: &[T], codes: &mut [i64]) {
        assert_eq!(values.len() * T::LEN, codes.len(), "each component needs a place for its code");
        with_vector_instructions(
            #[inline(always)]
            || {
                // A copy, so that the compiler knows that the stores below do not change it.
                let quantiser = *self;
                for (value, codes) in values.iter().zip(codes.chunks_exact_mut(T::LEN.max(1))) {
                    for (at, code) in codes.iter_mut().enumerate() {
                        *code = quantiser.quantise(value.component(at));
                    }
                }
            },
        );
    }

    /// The reverse of [`quantise_slice`](Self::quantise_slice), with the same panic.
    pub fn dequantise_slice<T: Components>(&self, codes: &[i64], values: &mut [T]) {
        assert_eq!(values.len() * T::LEN, codes.len(), "each component needs its code");
        with_vector_instructions(
            #[inline(always)]
            || {
                let quantiser = *self;
                for (value, codes) in values.iter_mut().zip(codes.chunks_exact(T::LEN.max(1))) {
                    let mut codes = codes.iter();
                    *value = T::from_components(&mut || {
                        let code = quantiser.codes().clamp(codes.next().copied().unwrap_or(0));
                        // AVX2 has no conversion from `i64`, so this is `round` in reverse.
                        let steps =
                            f64::from_bits(ROUNDER.to_bits().wrapping_add_signed(code)) - ROUNDER;
                        quantiser.at_steps(steps)
                    });
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::{vec, vec::Vec};

    #[test]
    fn slices_get_the_same_bits_as_one_value_at_a_time() {
        let mut random = fastrand::Rng::with_seed(6);
        let quantisers =
            [ScalarQuantiser::with_step(0.01), ScalarQuantiser::with_range(-3.3, 70.1, 0.37)];
        for (quantiser, len) in quantisers.map(Result::unwrap).into_iter().cycle().zip(0..200) {
            let mut any = || {
                if random.bool() {
                    f32::from_bits(random.u32(..))
                } else {
                    random.f32() * 80.0 - 5.0
                }
            };
            let values: Vec<_> = (0..len).map(|_| any()).collect();
            let (mut codes, mut back) = (vec![0; len], vec![0.0f64; len]);
            quantiser.quantise_slice(&values, &mut codes);
            quantiser.dequantise_slice(&codes, &mut back);
            for ((value, code), back) in values.into_iter().zip(codes).zip(back) {
                assert_eq!(code, quantiser.quantise(value.into()));
                assert_eq!(back.to_bits(), quantiser.dequantise(code).to_bits());
            }
        }
    }
}
