//! The distribution of the position error, for the page's histogram.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::histogram::Histogram;

const BINS_PER_DECADE: f64 = 10.0;

pub struct Errors {
    histogram: Histogram,
    /// The samples that were NaN, infinite or negative.
    unusable: u64,
}

impl Errors {
    /// For positions that are sent in steps of this size. A millionth of a step counts as exact.
    pub fn new(position_step: f64) -> Self {
        Self { histogram: Histogram::new(position_step * 1e-6), unusable: 0 }
    }

    pub fn push(&mut self, distance: f64) {
        if (0.0..f64::INFINITY).contains(&distance) {
            self.histogram.record(distance);
        } else {
            self.unusable += 1;
        }
    }

    /// The page's bin `n` holds the errors from `10^(n/10)` up to the next bin's.
    pub fn to_json(&self) -> Value {
        let (mut bins, mut exact) = (BTreeMap::<i32, u64>::new(), 0);
        for (error, count) in self.histogram.samples() {
            if error == 0.0 {
                exact += count;
            } else {
                *bins.entry((error.log10() * BINS_PER_DECADE).floor() as i32).or_default() += count;
            }
        }
        json!({
            "binsPerDecade": BINS_PER_DECADE,
            "bins": Vec::from_iter(bins),
            "exact": exact,
            "unusable": self.unusable,
            "largest": self.histogram.statistics().map_or(0.0, |all| all.max),
        })
    }
}
