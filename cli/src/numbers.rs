//! Numbers as the commands read them from flags, and write them for people.

use std::{ops::RangeInclusive, time::Duration};

use tickwire::Budget;
pub use tickwire_report::histogram::significant;

pub fn number_in(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("write a number from {} to {}", range.start(), range.end()))
    }
}

pub fn count_in(range: RangeInclusive<usize>) -> impl Fn(&str) -> Result<usize, String> + Clone {
    move |text| {
        let count = text.parse().ok().filter(|count| range.contains(count));
        count.ok_or_else(|| {
            format!("write a whole number from {} to {}", range.start(), range.end())
        })
    }
}

pub fn milliseconds(count: f64) -> Duration {
    Duration::from_nanos((count * 1e6).round() as u64)
}

pub fn kbit_per_second(bytes_per_tick: f64, tick_rate: f64) -> f64 {
    bytes_per_tick * tick_rate * 8.0 / 1000.0
}

pub fn link_in_words(rtt_ms: f64, jitter_ms: f64, loss_percent: f64) -> String {
    format!("{rtt_ms} ms round trip, {jitter_ms} ms jitter, {loss_percent}% loss")
}

pub fn send_rate_in_words(per_second: f64) -> String {
    format!("sent {per_second} times a second")
}

pub fn budget_in_words(budget: Budget) -> String {
    match budget {
        Budget::PerTick(bytes) => format!("a budget of {bytes} bytes a tick"),
        Budget::PerSecond(bytes) => format!("a budget of {bytes} bytes a second"),
        _ => "no budget".into(),
    }
}
