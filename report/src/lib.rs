//! The HTML report: one file that works offline, and whose size does not grow with the run.
//!
//! A program makes a [`Report`], feeds it as the run goes, and writes it with an [`Overview`].
//! Ticks count from 0, the run's first. `docs/report.md` describes the page and its limits.

mod bytes;
mod corrections;
mod errors;
pub mod histogram;
mod overview;
mod page;
mod playback;
mod sampling;
mod stage;
#[cfg(test)]
mod tests;

use std::io::{self, Write};

use serde_json::json;

pub use corrections::Correction;
pub use overview::{Fact, Overview, Share};
pub use playback::Label;
pub use sampling::{ActorSample, Viewer};
pub use stage::{Block, Point};

use bytes::BytesChart;
use corrections::Corrections;
use errors::Errors;
use page::clip;
use playback::Playback;
use stage::Stage;

/// What is known before the run starts.
pub struct ReportConfig {
    /// Ticks per second.
    pub tick_rate: f64,
    /// The number that the page shows for tick 0.
    pub first_tick: i64,
    /// The most bytes that a tick may take on the way down.
    pub budget: Option<usize>,
    /// What lengths are measured in, such as "m".
    pub unit: String,
    /// The precision of positions, in that unit. It sets the least error that is told from none.
    pub position_step: f64,
    /// The names of a [`Point`]'s two coordinates.
    pub axes: [&'static str; 2],
    /// What stands still in the playback.
    pub scenery: Vec<Block>,
}

/// One client's run. A part that is never fed is left off the page.
pub struct Report {
    report_config: ReportConfig,
    bytes: BytesChart,
    errors: Errors,
    playback: Playback,
    corrections: Corrections,
}

impl Report {
    /// A report of no ticks yet.
    pub fn new(report_config: ReportConfig) -> Self {
        Self {
            bytes: BytesChart::new(report_config.budget),
            errors: Errors::new(report_config.position_step),
            playback: Playback::default(),
            corrections: Corrections::default(),
            report_config,
        }
    }

    /// The payload of the next tick, to the client and from it. Call it for silent ticks too.
    pub fn bytes(&mut self, down: u64, up: Option<u64>) {
        self.bytes.push(down, up);
    }

    /// One distance between where an actor was and where the client had it.
    pub fn error(&mut self, distance: f64) {
        self.errors.push(distance);
    }

    /// Whether [`frame`](Self::frame) would keep this tick. Ask before gathering the actors.
    pub fn wants_frame(&self, tick: u64) -> bool {
        self.playback.wants(tick)
    }

    /// The world at `tick`, which must be later than the last frame's. `label` is given the id of
    /// each actor that is kept and has no label yet.
    pub fn frame(
        &mut self,
        tick: u64,
        viewer: Option<Viewer>,
        actors: Vec<ActorSample>,
        label: impl FnMut(u64) -> Label,
    ) {
        self.playback.push(tick, viewer, actors, label);
    }

    /// The server moved the client's predicted character. Any tick will do, with a frame or not.
    pub fn correction(&mut self, correction: Correction) {
        self.corrections.push(correction);
    }

    /// Writes the page, and flushes `output`.
    pub fn write(&self, overview: &Overview, output: impl Write) -> io::Result<()> {
        let ReportConfig { tick_rate, first_tick, unit, axes, scenery, .. } = &self.report_config;
        let stage = Stage::around(self.playback.points(), scenery);
        let data = json!({
            "overview": overview.to_json(),
            "tickRate": if (1e-3..=1e6).contains(tick_rate) { *tick_rate } else { 1.0 },
            // As text, because a JavaScript number cannot hold every tick.
            "firstTick": first_tick.to_string(),
            "unit": clip(unit),
            "axes": axes,
            "bytes": self.bytes.to_json(),
            "errors": self.errors.to_json(),
            "stage": stage.to_json(scenery),
            "playback": self.playback.to_json(&stage),
            "corrections": self.corrections.to_json(&stage),
        });
        page::write(&data, output)
    }
}
