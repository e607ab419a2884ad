//! Feeds the report that `--report` asks for.

use anyhow::{Context, Result};

use super::{
    options::{Options, Owner},
    scenario::Scenario,
    trace_schema,
    verifier::Verifier,
};
use crate::{
    outputs::{Output, cannot_write},
    report::{ActorSample, Label, Overview, Point, Report, ReportConfig},
    trace::{Role, Trace, printable},
};

pub struct ReportWriter<'a> {
    trace: &'a Trace,
    output: Output,
    report: Report,
    owner: Owner,
    /// The two columns of the position that the playback shows.
    ground: [usize; 2],
    /// The entities that the server or the client had at the last frame.
    present: Vec<usize>,
    /// How many entities had appeared by then.
    appeared: usize,
}

impl<'a> ReportWriter<'a> {
    pub fn new(trace: &'a Trace, options: &Options, output: Output) -> Self {
        let ground = ground(trace);
        let report = Report::new(ReportConfig {
            tick_rate: options.tick_rate,
            first_tick: trace.origin(),
            budget: options.bytes_per_tick(),
            unit: "trace units".into(),
            position_step: options.position_step,
            axes: ground.map(|axis| ["x", "y", "z"][axis]),
            scenery: Vec::new(),
        });
        Self {
            trace,
            output,
            report,
            owner: options.owner,
            ground,
            present: Vec::new(),
            appeared: 0,
        }
    }

    pub fn bytes(&mut self, owner: usize, acks: u64) {
        // The page holds its first series against the budget, and calls its second upstream.
        self.report.bytes(owner as u64, (self.owner == Owner::Server).then_some(acks));
    }

    /// Adds a frame to the playback. The client must have applied all that was sent up to `tick`.
    pub fn frame(&mut self, tick: u64, verifier: &Verifier, scenario: &dyn Scenario) {
        if !self.report.wants_frame(tick) {
            return;
        }
        let entities = self.trace.entities();
        let appeared = entities.partition_point(|entity| entity.first_tick <= tick);
        self.present.extend(self.appeared..appeared);
        self.appeared = appeared;

        let mut actors = Vec::new();
        self.present.retain(|&entity| {
            let truth = (tick <= entities[entity].last_tick).then(|| verifier.source(entity, tick));
            let truth: Option<Point> =
                truth.map(|row| self.ground.map(|at| trace_schema::value(row[at]).real()));
            let seen = verifier.seen(scenario, entity, tick);
            let seen = seen.map(|state| self.ground.map(|at| state.values()[at].real()));
            actors.push(ActorSample { id: entity as u64, kind: 0, truth, seen });
            truth.or(seen).is_some()
        });
        self.report.frame(tick, None, actors, |id| Label {
            type_name: trace_schema::TYPE_NAME.into(),
            name: printable(&entities[id as usize].name),
        });
    }

    pub fn finish(mut self, errors: &[f64], overview: &Overview) -> Result<()> {
        errors.iter().for_each(|&error| self.report.error(error));
        let (path, file) = self.output;
        self.report.write(overview, file).with_context(|| cannot_write(&path))
    }
}

/// The two axes of the ground plane. A trace does not say which way is up, so y is taken for up
/// if things spread less along it than along z.
fn ground(trace: &Trace) -> [usize; 2] {
    let spread = |column: usize| {
        let values = || trace.rows().map(|row| trace_schema::value(row.values[column]).real());
        let mean = values().sum::<f64>() / values().count() as f64;
        values().map(|value| (value - mean).abs()).sum::<f64>()
    };
    let has_z = trace.columns().get(2).is_some_and(|z| matches!(z.role, Role::Position(_)));
    if has_z && spread(1) < spread(2) { [0, 2] } else { [0, 1] }
}
