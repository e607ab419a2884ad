//! Feeds the report that `--report` asks for.

use std::{collections::HashMap, path::is_separator};

use anyhow::{Context, Result, ensure};
use tickwire::{Client, NetId, Record, Tick, Time};

use super::{
    capture::{Capture, take_events, tick_count},
    fields::Fields,
    options::Options,
    summary::Summary,
};
use crate::{
    outputs::{Output, cannot_write},
    report::{ActorSample, Label, Overview, Report, ReportConfig},
};

/// The most ticks in a report, whose chart visits each one, recorded or not. It is 38 days at 30 Hz.
const MAX_TICKS: u64 = 100_000_000;

/// What is known before the capture is played.
pub struct ReportSetup {
    report_config: ReportConfig,
    first: Tick,
    /// The two axes of a position that the playback shows.
    ground: [usize; 2],
}

pub struct ReportWriter {
    report: Report,
    output: Output,
    first: Tick,
    ground: [usize; 2],
    /// The ticks and the bytes that the report has been told of.
    reported: (u64, u64),
}

/// Samples a few ticks to choose the playback's axes. The capture is left at any position.
pub fn start(capture: &mut Capture) -> Result<ReportSetup> {
    const SAMPLES: u64 = 4;
    let (first, ticks) = (capture.position().tick(), tick_count(capture));
    ensure!(ticks <= MAX_TICKS, "a report shows at most {MAX_TICKS} ticks, and this has {ticks}");
    let mut points = Vec::new();
    for sample in 1..=SAMPLES {
        take_events(capture);
        capture.seek(first + ticks * sample / SAMPLES)?;
        points.extend(positions(capture.client()).map(|(_, _, point)| point));
    }
    points.retain(|point| point.iter().all(|coordinate| coordinate.is_finite()));
    // A capture does not say which way is up. It is y if things spread less along it than along z.
    let [_, y, z] = [0, 1, 2].map(|axis| {
        let mean = points.iter().map(|point| point[axis]).sum::<f64>() / points.len() as f64;
        points.iter().map(|point| (point[axis] - mean).abs()).sum::<f64>()
    });
    let ground = [0, if y < z { 2 } else { 1 }];
    let report_config = ReportConfig {
        tick_rate: capture.client().protocol().tick_rate(),
        first_tick: first
            .get()
            .try_into()
            .context("the ticks' numbers are too large for a report")?,
        budget: None,
        unit: "game units".into(),
        // A capture has one view, and so no errors to show.
        position_step: 1.0,
        axes: ground.map(|axis| ["x", "y", "z"][axis]),
        scenery: Vec::new(),
    };
    Ok(ReportSetup { report_config, first, ground })
}

/// Each object that is drawn and has a position, with the index of its type.
fn positions(client: &Client) -> impl Iterator<Item = (NetId, usize, [f64; 3])> {
    client.drawn::<Record>(Time::ZERO).filter_map(|object| {
        let record = client.sample(object, Time::ZERO).ok()?;
        let schema = record.schema();
        let values =
            record.get(schema.fields().iter().find(|field| field.is_position())?.name()).ok()?;
        let kind =
            client.protocol().schemas().partition_point(|other| other.name() < schema.name());
        Some((
            object.id(),
            kind,
            [0, 1, 2].map(|axis| values.get(axis).map_or(0.0, |value| value.real())),
        ))
    })
}

impl ReportWriter {
    pub fn new(ReportSetup { report_config, first, ground }: ReportSetup, output: Output) -> Self {
        Self { report: Report::new(report_config), output, first, ground, reported: (0, 0) }
    }

    pub fn tick(&mut self, capture: &Capture, options: &Options) {
        let tick = capture.position().tick().since(self.first);
        (self.reported.0..tick).for_each(|_| self.report.bytes(0, None));
        self.report.bytes(capture.usage_bytes() - self.reported.1, None);
        self.reported = (tick + 1, capture.usage_bytes());
        if !self.report.wants_frame(tick) {
            return;
        }
        let (schemas, mut labels) = (capture.client().protocol().schemas(), HashMap::new());
        let shown =
            positions(capture.client()).filter(|&(_, kind, _)| options.shows(schemas[kind].name()));
        let samples = shown.map(|(id, kind, point)| {
            labels.insert(id.to_bits(), (id, kind));
            let point = Some(self.ground.map(|axis| point[axis]));
            let (truth, seen) =
                if capture.recorded_client().is_some() { (None, point) } else { (point, None) };
            ActorSample { id: id.to_bits(), kind, truth, seen }
        });
        let samples = samples.collect();
        self.report.frame(tick, None, samples, |bits| {
            let (id, kind) = labels[&bits];
            Label { type_name: schemas[kind].name().into(), name: id.to_string() }
        });
    }

    pub fn finish(self, summary: &Summary, fields: &Fields) -> Result<()> {
        let overview = Overview {
            // The page gets passed around, and has no use for the folder.
            title: summary.file.rsplit(is_separator).next().unwrap_or_default().into(),
            description: format!(
                "A capture of {}. Bytes are those stored before compression, not those on the wire.",
                summary.description()
            ),
            facts: summary.facts(),
            shares: fields.shares(),
            detail_levels: Vec::new(),
        };
        let (path, file) = self.output;
        self.report.write(&overview, file).with_context(|| cannot_write(&path))
    }
}
