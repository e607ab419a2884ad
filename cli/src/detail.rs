//! Detail by distance, as the commands check and report it.

use std::iter::once;

use crate::table;

/// By how many times a value's error may exceed that of its own step, for an actor at `distance`.
pub fn error_factor(distance: f64, full_detail: f64) -> f64 {
    (2.0 * distance / full_detail).max(1.0)
}

pub fn in_words(full_detail: f64) -> String {
    format!("full detail within {full_detail}")
}

/// What each level is called, with its bytes per tick. Nothing if all was sent in full detail.
pub fn named_levels(bytes_per_tick: &[f64]) -> Vec<(String, f64)> {
    let name = |level: usize| match level {
        0 => "full detail".into(),
        _ => format!("steps × {}", 1 << level),
    };
    let levels = bytes_per_tick.iter().enumerate().filter(|_| bytes_per_tick.len() > 1);
    levels.map(|(level, &bytes)| (name(level), bytes)).collect()
}

/// A table of the fields' bytes by level with an empty line after it, or no text if there is one level.
pub fn table(bytes_per_tick: &[f64]) -> String {
    let (levels, total) = (named_levels(bytes_per_tick), bytes_per_tick.iter().sum::<f64>());
    if levels.is_empty() {
        return String::new();
    }
    let header = ["fields by detail level", "bytes/tick", "share"].map(String::from);
    let rows = levels.into_iter().map(|(name, bytes)| {
        [name, format!("{bytes:.2}"), format!("{:.1}%", 100.0 * bytes / total)]
    });
    table::render(0, 1..3, once(header).chain(rows)) + "\n"
}
