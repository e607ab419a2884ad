//! The bits of one integer, in the two forms that a game would write by hand.

use tickwire::codec::{unzigzag, zigzag};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// The distance from `least`, in so many bits.
    Fixed { least: i64, bits: u32 },
    /// A zigzag number in chunks of so many bits, each with a bit that says whether more follow.
    Variable { chunk: u32 },
}

impl Width {
    pub const FLOAT: Self = Self::Fixed { least: i32::MIN as i64, bits: 32 };

    /// The form that takes the fewest bits for all of `codes`.
    pub fn fitted(codes: &[i64]) -> Self {
        let [least, most] = [codes.iter().min(), codes.iter().max()].map(|it| *it.unwrap_or(&0));
        let fixed = Self::Fixed { least, bits: significant_bits(most.abs_diff(least)) };
        let forms = [fixed].into_iter().chain((1..=16).map(|chunk| Self::Variable { chunk }));
        let total = |form: &Self| codes.iter().map(|&code| u64::from(form.bits(code))).sum::<u64>();
        forms.min_by_key(total).unwrap_or(fixed)
    }

    pub fn bits(self, code: i64) -> u32 {
        match self {
            Self::Fixed { bits, .. } => bits,
            Self::Variable { chunk } => chunks(zigzag(code), chunk) * (chunk + 1),
        }
    }

    pub fn write(self, code: i64, put: &mut dyn FnMut(bool)) {
        let mut put_low = |number: u64, bits| (0..bits).for_each(|at| put(number >> at & 1 == 1));
        match self {
            Self::Fixed { least, bits } => put_low(code.abs_diff(least), bits),
            Self::Variable { chunk } => {
                let count = chunks(zigzag(code), chunk);
                for at in 0..count {
                    put_low(zigzag(code) >> (at * chunk), chunk);
                    put_low(u64::from(at + 1 < count), 1);
                }
            }
        }
    }

    /// Nothing, if the bits run out.
    pub fn read(self, take: &mut dyn FnMut() -> Option<bool>) -> Option<i64> {
        let mut take_low =
            |bits| (0..bits).try_fold(0, |number, at| Some(number | u64::from(take()?) << at));
        match self {
            Self::Fixed { least, bits } => Some(least.wrapping_add_unsigned(take_low(bits)?)),
            Self::Variable { chunk } => {
                let mut number = 0;
                for shift in (0..u64::BITS).step_by(chunk as usize) {
                    number |= take_low(chunk)? << shift;
                    if take_low(1)? == 0 {
                        break;
                    }
                }
                Some(unzigzag(number))
            }
        }
    }
}

fn significant_bits(number: u64) -> u32 {
    u64::BITS - number.leading_zeros()
}

fn chunks(number: u64, chunk: u32) -> u32 {
    significant_bits(number).div_ceil(chunk).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_even_spread_gets_a_fixed_width_and_rare_extremes_a_variable_one() {
        let even: Vec<_> = (-100..=155).collect();
        assert_eq!(Width::fitted(&even), Width::Fixed { least: -100, bits: 8 });

        let spiky = [0, 0, -1, 0, 0, 0, 1, 0, 0, i64::MIN, i64::MAX];
        let width = Width::fitted(&spiky);
        assert!(matches!(width, Width::Variable { .. }));
        for code in spiky {
            let mut bits = Vec::new();
            width.write(code, &mut |bit| bits.push(bit));
            assert_eq!(bits.len(), width.bits(code) as usize);
            let mut bits = bits.into_iter();
            assert_eq!(width.read(&mut || bits.next()), Some(code));
        }
    }
}
