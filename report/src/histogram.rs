//! The distribution of a measurement, in memory that does not grow with the run.

use std::fmt;

use serde::Serialize;

/// The largest sample, in units of the resolution. A larger one is counted there.
const MAX_UNITS: u64 = 1 << 62;

/// Keeps each sample to three significant digits.
pub struct Histogram {
    counts: hdrhistogram::Histogram<u64>,
    /// The unit in which samples are counted. One of less than half of it counts as zero.
    resolution: f64,
    sum: f64,
    max: f64,
}

/// The usual figures of a distribution.
#[derive(Clone, Copy, Serialize)]
pub struct Statistics {
    /// The mean, exactly.
    pub mean: f64,
    /// The median.
    pub median: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// The largest sample, exactly.
    pub max: f64,
}

impl Histogram {
    /// An empty histogram, which counts samples in units of `resolution`.
    pub fn new(resolution: f64) -> Self {
        let counts =
            hdrhistogram::Histogram::new_with_max(MAX_UNITS, 3).expect("the bounds are valid");
        Self { counts, resolution, sum: 0.0, max: 0.0 }
    }

    /// Takes a sample that is finite and not negative.
    pub fn record(&mut self, sample: f64) {
        self.counts.saturating_record((sample / self.resolution).round() as u64);
        (self.sum, self.max) = (self.sum + sample, self.max.max(sample));
    }

    /// Nothing if there are no samples.
    pub fn statistics(&self) -> Option<Statistics> {
        let quantile = |share| self.sample(self.counts.value_at_quantile(share));
        (!self.counts.is_empty()).then(|| Statistics {
            mean: self.sum / self.counts.len() as f64,
            median: quantile(0.5),
            p99: quantile(0.99),
            max: self.max,
        })
    }

    /// Each distinct sample and how often it came, in rising order.
    pub fn samples(&self) -> impl Iterator<Item = (f64, u64)> {
        self.counts
            .iter_recorded()
            .map(|bin| (self.sample(bin.value_iterated_to()), bin.count_at_value()))
    }

    fn sample(&self, units: u64) -> f64 {
        (units as f64 * self.resolution).min(self.max)
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [median, mean, p99, max] =
            [self.median, self.mean, self.p99, self.max].map(significant);
        write!(f, "median {median}, mean {mean}, 99th percentile {p99}, largest {max}")
    }
}

/// Formats a number with three significant digits, or all its whole ones.
pub fn significant(number: f64) -> String {
    let decimals = if number > 0.0 { (2.0 - number.log10().floor()).clamp(0.0, 15.0) } else { 0.0 };
    format!("{number:.*}", decimals as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_have_three_digits_and_zero_counts() {
        let mut histogram = Histogram::new(1e-6);
        assert!(histogram.statistics().is_none());
        histogram.record(0.0);
        assert_eq!(histogram.statistics().unwrap().p99, 0.0);

        (1..1000).for_each(|sample| histogram.record(sample.into()));
        let Statistics { mean, median, p99, max } = histogram.statistics().unwrap();
        assert_eq!((mean, max), (499.5, 999.0));
        assert!((499.0..500.0).contains(&median) && (989.0..990.0).contains(&p99));
    }
}
