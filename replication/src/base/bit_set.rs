//! A set of small numbers, with a bit for each.

use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub(crate) struct BitSet(Vec<u64>);

impl BitSet {
    #[inline]
    pub fn contains(&self, number: usize) -> bool {
        self.0.get(number / 64).is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    #[inline]
    pub fn insert(&mut self, number: usize) {
        if self.0.len() <= number / 64 {
            self.0.resize(number / 64 + 1, 0);
        }
        self.0[number / 64] |= 1 << (number % 64);
    }

    #[inline]
    pub fn remove(&mut self, number: usize) {
        if let Some(word) = self.0.get_mut(number / 64) {
            *word &= !(1 << (number % 64));
        }
    }

    /// The bits of the 64 numbers from `64 * index` on.
    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        self.0.get(index).copied().unwrap_or(0)
    }

    /// The smallest member within `range`.
    #[inline]
    pub fn first_in(&self, range: Range<usize>) -> Option<usize> {
        let mut index = range.start / 64;
        let mut word = self.0.get(index)? & u64::MAX << (range.start % 64);
        while word == 0 && index < range.end / 64 {
            index += 1;
            word = *self.0.get(index)?;
        }
        Some(index * 64 + word.trailing_zeros() as usize).filter(|&member| member < range.end)
    }
}
