use super::{QuantiserError, round};

/// Rounds an angle to one of `2^bits` directions.
///
/// Any finite angle fits, and comes back between minus half a turn and (not including) half a
/// turn. NaN and the infinities become zero.
///
/// ```
/// # use tickwire_codec::AngleQuantiser;
/// let yaw = AngleQuantiser::degrees(8)?;
/// assert_eq!(yaw.quantise(270.0), 192);
/// assert_eq!(yaw.dequantise(192), -90.0);
/// # Ok::<(), tickwire_codec::QuantiserError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AngleQuantiser {
    bits: u32,
    turn: f64,
}

impl AngleQuantiser {
    /// For angles in radians, in 1 to 32 bits.
    pub const fn radians(bits: u32) -> Result<Self, QuantiserError> {
        Self::new(bits, core::f64::consts::TAU)
    }

    /// For angles in degrees, in 1 to 32 bits.
    pub const fn degrees(bits: u32) -> Result<Self, QuantiserError> {
        Self::new(bits, 360.0)
    }

    const fn new(bits: u32, turn: f64) -> Result<Self, QuantiserError> {
        if bits < 1 || bits > 32 {
            return Err(QuantiserError::Bits);
        }
        Ok(Self { bits, turn })
    }

    /// The width of a code.
    pub const fn bits(&self) -> u32 {
        self.bits
    }

    /// A full turn, in the quantiser's unit.
    pub const fn turn(&self) -> f64 {
        self.turn
    }

    /// The angle between neighbouring directions.
    pub const fn step(&self) -> f64 {
        self.turn / (1u64 << self.bits) as f64
    }

    /// The largest error: half a step.
    pub const fn max_error(&self) -> f64 {
        self.step() / 2.0
    }

    /// Whether `angle` is finite.
    #[inline]
    pub fn fits(&self, angle: f64) -> bool {
        angle.is_finite()
    }

    /// The code of the nearest direction, below `2^bits`.
    #[inline]
    pub fn quantise(&self, angle: f64) -> u32 {
        let within_turn =
            if angle.abs() <= self.turn { angle } else { within_one_turn(angle, self.turn) };
        round(within_turn * (1.0 / self.step())) as u32 & (u32::MAX >> (32 - self.bits))
    }

    /// The angle of a code. Bits above the width are ignored.
    #[inline]
    pub fn dequantise(&self, code: u32) -> f64 {
        let unused = 32 - self.bits;
        f64::from((code << unused) as i32 >> unused) * self.step()
    }
}

#[cold]
fn within_one_turn(angle: f64, turn: f64) -> f64 {
    if angle.is_finite() { libm::fmod(angle, turn) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_angle_comes_back_within_half_a_step_and_stays_put() {
        let mut random = fastrand::Rng::with_seed(2);
        for bits in 1..=32 {
            let quantiser = AngleQuantiser::degrees(bits).unwrap();
            for _ in 0..500 {
                let angle = (random.f64() - 0.5) * 5000.0;
                let code = quantiser.quantise(angle);
                let back = quantiser.dequantise(code);
                let error = ((back - angle + 180.0).rem_euclid(360.0) - 180.0).abs();
                assert!(error <= quantiser.max_error() + 1e-11, "{angle} at {bits} bits");
                assert!((-180.0..180.0).contains(&back));
                assert_eq!(quantiser.quantise(back), code);
            }
        }
    }

    #[test]
    fn whole_turns_nan_and_infinity_are_zero() {
        let quantiser = AngleQuantiser::radians(10).unwrap();
        let turn = quantiser.turn();
        for angle in [0.0, turn, -turn, turn - 1e-9, f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            assert_eq!(quantiser.quantise(angle), 0, "{angle}");
        }
    }
}
