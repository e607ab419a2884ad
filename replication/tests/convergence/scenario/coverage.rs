//! Counts what the games have exercised.

use std::collections::BTreeMap;

/// How often the things that the checks are about have happened.
#[derive(Debug, Default)]
pub struct Coverage(BTreeMap<&'static str, u64>);

impl Coverage {
    const KINDS: [&str; 14] = [
        "states",
        "coarse states",
        "secrets",
        "large values",
        "despawns",
        "departures from relevancy",
        "RPCs on actors",
        "RPCs to the server",
        "resumptions",
        "static changes",
        "ticks with fragments",
        "writes",
        "handovers",
        "corrections",
    ];

    pub(super) fn note(&mut self, what: &'static str, happened: bool) {
        *self.0.entry(what).or_default() += u64::from(happened);
    }

    pub fn add(&mut self, other: Self) {
        other.0.into_iter().for_each(|(what, count)| *self.0.entry(what).or_default() += count);
    }

    pub fn counts(&self) -> impl Iterator<Item = (&str, u64)> {
        Self::KINDS.into_iter().map(|what| (what, self.0.get(what).copied().unwrap_or(0)))
    }
}
