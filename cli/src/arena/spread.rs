//! The distribution of a measurement, in memory that does not grow with the run.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;

use crate::numbers::significant;

/// Each bin is this much wider than the last, so a percentile is at most 1% too high.
const BIN_RATIO: f64 = 1.01;

#[derive(Default)]
pub struct Spread {
    bins: BTreeMap<i32, u64>,
    count: u64,
    sum: f64,
    max: f64,
}

#[derive(Clone, Copy, Serialize)]
pub struct Figures {
    pub mean: f64,
    pub median: f64,
    pub p99: f64,
    pub max: f64,
}

impl Spread {
    pub fn push(&mut self, value: f64) {
        *self.bins.entry(value.log(BIN_RATIO).ceil() as i32).or_default() += 1;
        (self.count, self.sum, self.max) = (self.count + 1, self.sum + value, self.max.max(value));
    }

    pub fn figures(&self) -> Option<Figures> {
        let (median, p99) = (self.percentile(50)?, self.percentile(99)?);
        Some(Figures { mean: self.sum / self.count as f64, median, p99, max: self.max })
    }

    fn percentile(&self, percent: u64) -> Option<f64> {
        let mut below = 0;
        let (&bin, _) = self.bins.iter().find(|&(_, count)| {
            below += count;
            below * 100 >= self.count * percent
        })?;
        Some(BIN_RATIO.powf(bin.into()).min(self.max))
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [median, mean, p99, max] =
            [self.median, self.mean, self.p99, self.max].map(significant);
        write!(f, "median {median}, mean {mean}, 99th percentile {p99}, largest {max}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_within_one_percent_and_zero_counts() {
        let mut spread = Spread::default();
        assert!(spread.figures().is_none());
        spread.push(0.0);
        assert_eq!(spread.figures().unwrap().p99, 0.0);

        (1..1000).for_each(|value| spread.push(value.into()));
        let Figures { mean, median, p99, max } = spread.figures().unwrap();
        assert_eq!((mean, max), (499.5, 999.0));
        assert!((499.0..504.0).contains(&median) && (989.0..999.0).contains(&p99));
    }
}
