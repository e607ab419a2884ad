//! The choice of baselines that `measure` and `arena` share, and the gaps between updates that it causes.

use std::fmt;

use clap::ValueEnum;
use serde::Serialize;
use tickwire::Traffic;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Baselines {
    /// States that the receiver has acknowledged
    Acknowledged,
    /// The states sent last: fewer bytes, but a loss stops updates for a round trip
    Optimistic,
}

impl Baselines {
    /// The choice for a summary, or `None` for the default.
    pub fn in_words(self) -> Option<String> {
        (self == Self::Optimistic).then(|| "optimistic baselines".into())
    }
}

impl From<Baselines> for tickwire::Baselines {
    fn from(baselines: Baselines) -> Self {
        match baselines {
            Baselines::Acknowledged => Self::Acknowledged,
            Baselines::Optimistic => Self::Optimistic,
        }
    }
}

/// The time between updates that arrived, over any number of connections.
#[derive(Clone, Copy, Default, Serialize)]
pub struct UpdateGaps {
    mean_update_gap_ms: f64,
    longest_update_gap_ms: f64,
    #[serde(skip)]
    packets: u64,
}

impl UpdateGaps {
    /// Adds the gaps of one connection's whole life.
    pub fn with(mut self, traffic: &Traffic) -> Self {
        let Some(mean) = traffic.mean_update_gap else { return self };
        self.packets += traffic.packets_received;
        let weight = traffic.packets_received as f64 / self.packets as f64;
        self.mean_update_gap_ms += (mean.as_secs_f64() * 1000.0 - self.mean_update_gap_ms) * weight;
        let longest = traffic.longest_update_gap.unwrap_or_default().as_secs_f64() * 1000.0;
        Self { longest_update_gap_ms: self.longest_update_gap_ms.max(longest), ..self }
    }
}

impl fmt::Display for UpdateGaps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { mean_update_gap_ms: mean, longest_update_gap_ms: longest, .. } = self;
        write!(
            f,
            "The gap between updates was {mean:.1} ms on average, and {longest:.0} ms at most."
        )
    }
}
