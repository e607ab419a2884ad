//! `tickwire measure`: what a trace costs to replicate.

mod downstream;
mod files;
mod naive;
mod options;
mod play;
mod render_stats;
mod report_writer;
mod scenario;
mod summary;
mod synthetic;
mod trace_schema;
mod upstream;
mod verifier;
mod wire;

use std::io::{Write, stdout};

use anyhow::{Context, Result, ensure};

pub use options::Options;

use crate::{
    outputs,
    progress::Progress,
    trace::{self, Trace},
};
use files::Files;
use report_writer::ReportWriter;
use summary::Summary;
use trace_schema::TraceSchema;

pub fn run(options: &Options) -> Result<()> {
    ensure!(
        options.viewer.is_none() || options.owner == options::Owner::Server,
        "`--viewer` cannot be used with `--owner client`: a server gets everything in full detail"
    );
    let (source, trace) = load(options)?;
    for note in trace.notes() {
        eprintln!("note: {note}");
    }
    let layout = TraceSchema::of(&trace, options).with_context(|| source.clone())?;
    let [decoded, packets, report] = outputs::open(
        options.trace.as_ref(),
        [&options.decoded, &options.packets, &options.report],
    )?;
    let mut files = Files::new(&trace, decoded, packets)?;
    let mut report = report.map(|output| ReportWriter::new(&trace, options, output));
    let measurement = play::play(&trace, &layout, options, &mut files, report.as_mut())?;
    files.finish()?;

    let summary =
        Summary::new(source, &trace, options, &measurement, naive::sizes(&trace, &layout)?);
    if let Some(report) = report {
        report.finish(&measurement.accuracy.errors, &summary.overview())?;
    }
    let text =
        if options.json { serde_json::to_string_pretty(&summary)? } else { summary.to_string() };
    Ok(writeln!(stdout(), "{text}")?)
}

/// The trace, and what to call it.
fn load(options: &Options) -> Result<(String, Trace)> {
    let Some(path) = &options.trace else {
        let csv = synthetic::csv(options.tick_rate, options.seed);
        return Ok((
            "synthetic motion (generated, not recorded)".into(),
            trace::from_reader(csv.as_bytes())?,
        ));
    };
    let source = path.display().to_string().replace(char::is_control, "?");
    let mut progress = Progress::new("reading");
    let trace = trace::read(path, options.encoding, |done, size| progress.show(done, size))
        .with_context(|| source.clone())?;
    Ok((source, trace))
}
