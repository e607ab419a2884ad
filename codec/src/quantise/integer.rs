use super::QuantiserError;

/// The values that an integer field can take, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntegerRange {
    min: i64,
    max: i64,
}

impl IntegerRange {
    /// Every `i64`. A `u64` travels in it as the `i64` with the same bits.
    pub const FULL: Self = Self { min: i64::MIN, max: i64::MAX };

    /// The range `min..=max`, which may hold a single value.
    pub const fn new(min: i64, max: i64) -> Result<Self, QuantiserError> {
        if min > max {
            return Err(QuantiserError::Range);
        }
        Ok(Self { min, max })
    }

    /// A range whose ends are known to be in order.
    #[inline]
    pub(crate) const fn ordered(min: i64, max: i64) -> Self {
        assert!(min <= max, "the ends are in order");
        Self { min, max }
    }

    /// The lowest value.
    pub const fn min(&self) -> i64 {
        self.min
    }

    /// The highest value.
    pub const fn max(&self) -> i64 {
        self.max
    }

    /// The bits that tell the range's values apart.
    pub const fn bits(&self) -> u32 {
        u64::BITS - self.max.abs_diff(self.min).leading_zeros()
    }

    /// Whether `value` is in the range.
    #[inline]
    pub const fn contains(&self, value: i64) -> bool {
        self.min <= value && value <= self.max
    }

    /// The value in the range that is nearest to `value`.
    #[inline]
    pub fn clamp(&self, value: i64) -> i64 {
        value.max(self.min).min(self.max)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_width_follows_the_number_of_values() {
        let bits = |min, max| IntegerRange::new(min, max).unwrap().bits();
        assert_eq!([bits(7, 7), bits(0, 1), bits(-128, 127), bits(0, 256)], [0, 1, 8, 9]);
        assert_eq!(IntegerRange::FULL.bits(), 64);
        assert_eq!(IntegerRange::new(1, 0), Err(QuantiserError::Range));
    }
}
