//! The distribution of the position error, in bins of equal ratio.

use std::collections::BTreeMap;

use serde_json::{Value, json};

const BINS_PER_DECADE: f64 = 10.0;

/// Anything less counts as exact, which bounds the number of bins.
const LEAST: f64 = 1e-15;

#[derive(Default)]
pub struct Errors {
    /// Bin `n` holds the errors from `10^(n/10)` up to the next bin's.
    bins: BTreeMap<i32, u64>,
    exact: u64,
    /// Those that were NaN, infinite or negative.
    unusable: u64,
    largest: f64,
}

impl Errors {
    pub fn push(&mut self, distance: f64) {
        if !(0.0..f64::INFINITY).contains(&distance) {
            self.unusable += 1;
            return;
        }
        self.largest = self.largest.max(distance);
        if distance < LEAST {
            self.exact += 1;
        } else {
            *self.bins.entry((distance.log10() * BINS_PER_DECADE).floor() as i32).or_default() += 1;
        }
    }

    pub fn to_json(&self) -> Value {
        json!({
            "binsPerDecade": BINS_PER_DECADE,
            "bins": self.bins.iter().collect::<Vec<_>>(),
            "exact": self.exact,
            "unusable": self.unusable,
            "largest": self.largest,
        })
    }
}
