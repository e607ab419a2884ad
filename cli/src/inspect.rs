//! `tickwire inspect`: what is in a capture.

mod capture;
mod cells;
mod columns;
mod export;
mod fields;
mod options;
mod report_writer;
mod schema;
mod summary;
mod world;

use std::{
    fmt::Display,
    io::{BufWriter, Write, stdout},
};

use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use tickwire::{Tick, capture::CaptureError};

pub use options::Options;

use crate::{outputs, progress::Progress, trace::printable};
use capture::{Capture, open, take_events};
use export::Export;
use fields::Fields;
use report_writer::ReportWriter;
use schema::Types;
use summary::{ObjectCounts, Summary};
use world::WorldAtTick;

/// The parts that were asked for.
#[derive(Default, Serialize)]
struct Sections {
    /// Whether the capture was cut off. It is printed with every part, so that a script cannot miss it.
    cut_off: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    summary: Option<Summary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema: Option<Types>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fields: Option<Fields>,
    #[serde(skip_serializing_if = "Option::is_none")]
    world: Option<WorldAtTick>,
}

pub fn run(options: &Options) -> Result<()> {
    let sections = read_sections(options).map_err(with_advice).with_context(|| options.source())?;
    let mut out = BufWriter::new(stdout().lock());
    if options.json {
        writeln!(out, "{}", serde_json::to_string_pretty(&sections)?)?;
    } else {
        let Sections { summary, schema, fields, world, .. } = &sections;
        let parts = [text(summary), text(schema), text(fields), text(world)];
        write!(out, "{}", parts.into_iter().flatten().collect::<Vec<_>>().join("\n"))?;
    }
    Ok(out.flush()?)
}

fn text(part: &Option<impl Display>) -> Option<String> {
    part.as_ref().map(ToString::to_string)
}

fn read_sections(options: &Options) -> Result<Sections> {
    let mut capture = open(options)?;
    let mut sections = Sections { cut_off: capture.cut_off().is_some(), ..Sections::default() };
    if let Some(bytes) = capture.cut_off() {
        let whole = capture
            .ticks()
            .map_or("no whole tick".into(), |ticks| format!("all up to tick {}", ticks.end()));
        eprintln!(
            "warning: the capture was cut off; it has {whole}, and {bytes} more bytes that cannot be read"
        );
    }
    check_types(&capture, &options.types)?;
    sections.schema = options.schema.then(|| Types::of(&capture, options));
    sections.world = options
        .tick
        .map(|tick| WorldAtTick::at(&mut open(options)?, Tick::new(tick), options))
        .transpose()?;

    let wants_summary = !(options.schema || options.fields || options.tick.is_some());
    if wants_summary || options.fields || options.csv.is_some() || options.report.is_some() {
        let (summary, fields) = play_through(&mut capture, options)?;
        (sections.summary, sections.fields) =
            (wants_summary.then_some(summary), options.fields.then_some(fields));
    }
    Ok(sections)
}

fn check_types(capture: &Capture, names: &[String]) -> Result<()> {
    let protocol = capture.client().protocol();
    let Some(unknown) = names.iter().find(|name| protocol.schema(name).is_none()) else {
        return Ok(());
    };
    let known: Vec<_> =
        protocol.schemas().iter().take(50).map(|schema| printable(schema.name())).collect();
    Err(anyhow!("there is no type `{}`; the types are: {}", printable(unknown), known.join(", ")))
}

/// Plays the capture from end to end, and writes the files that were asked for.
fn play_through(capture: &mut Capture, options: &Options) -> Result<(Summary, Fields)> {
    let columns =
        options.csv.is_some().then(|| columns::Columns::of(capture, options)).transpose()?;
    let report =
        options.report.is_some().then(|| report_writer::start(&mut open(options)?)).transpose()?;
    let [csv, html] = outputs::open(Some(&options.capture), [&options.csv, &options.report])?;
    let mut export =
        columns.zip(csv).map(|(columns, output)| Export::new(columns, output)).transpose()?;
    let mut page = report.zip(html).map(|(start, output)| ReportWriter::new(start, output));

    let (mut counts, mut progress) = (ObjectCounts::default(), Progress::new("reading"));
    if let Some(ticks) = capture.ticks() {
        loop {
            let (tick, events) = (capture.position().tick(), take_events(capture));
            counts.count(capture, &events);
            export
                .iter_mut()
                .try_for_each(|export| export.tick(capture.client(), tick, &events))?;
            page.iter_mut().for_each(|page| page.tick(capture, options));
            progress.show(tick.since(*ticks.start()), ticks.end().since(*ticks.start()));
            if capture.step()?.is_none() {
                break;
            }
        }
    }
    let (summary, fields) = (Summary::new(capture, counts, options)?, Fields::of(capture, options));
    export.map(|export| export.finish(capture.position().tick())).transpose()?;
    page.map(|page| page.finish(&summary, &fields)).transpose()?;
    Ok((summary, fields))
}

fn with_advice(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref() {
        // Nothing can be shown without the schema, which is the chunk after the first 16 bytes.
        Some(CaptureError::Damaged { offset: offset @ 17.., .. }) => {
            anyhow!("{error}; a copy of its first {offset} bytes has all that comes before")
        }
        Some(CaptureError::TooLarge { .. }) => {
            anyhow!("{error}; if you trust the file, raise --memory-limit")
        }
        _ => error,
    }
}
