//! A trace, with what its file does not say.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use tickwire::codec::lanes::Value;

use super::precision::Precision;
use crate::{
    cli::measure::{
        synthetic,
        trace_schema::{self, TraceSchema},
    },
    trace::{self, Row, Trace},
};

const DEFAULT_TICK_RATE: f64 = 30.0;

/// An entity's state: a value for each of the trace's columns.
pub type Values = Vec<Value>;

pub fn values(row: &Row) -> Values {
    row.values.iter().copied().map(trace_schema::value).collect()
}

pub struct Motion {
    pub name: String,
    pub trace: Trace,
    pub tick_rate: f64,
    /// The length of a centimetre in the trace's units.
    pub centimetre: f64,
}

impl Motion {
    /// The motion of `tickwire measure --synthetic`.
    pub fn generated(tick_rate: f64) -> Result<Self> {
        let trace = trace::from_reader(synthetic::csv(tick_rate, 0).as_bytes())?;
        Ok(Self { name: "generated".into(), trace, tick_rate, centimetre: 0.01 })
    }

    /// The columns at game precision, with every step doubled so many times.
    pub fn shape(&self, doublings: i32) -> Result<TraceSchema> {
        TraceSchema::of(&self.trace, &Precision::game(self.centimetre, doublings))
    }
}

#[derive(Args)]
pub struct Sources {
    /// Trace files, or folders of *.csv and *.csv.gz [default: generated motion]
    traces: Vec<PathBuf>,

    /// Ticks a second: NAME=HZ for the trace of that name, HZ for all others [default: 30]
    #[arg(long, value_name = "[NAME=]HZ", value_delimiter = ',', value_parser = tick_rate)]
    tick_rate: Vec<TickRate>,

    /// The length of a centimetre in the files' units
    #[arg(long, value_name = "LENGTH", default_value_t = 1.0)]
    centimetre: f64,
}

#[derive(Clone)]
struct TickRate {
    trace: Option<String>,
    hertz: f64,
}

fn tick_rate(text: &str) -> Result<TickRate> {
    let (trace, hertz) =
        text.rsplit_once('=').map_or((None, text), |(name, hertz)| (Some(name.into()), hertz));
    let hertz = hertz.parse()?;
    ensure!((1.0..=1000.0).contains(&hertz), "{hertz} is outside 1..=1000");
    Ok(TickRate { trace, hertz })
}

impl Sources {
    pub fn load(&self) -> Result<Vec<Motion>> {
        let mut motions = Vec::new();
        if self.traces.is_empty() {
            motions.push(Motion::generated(self.tick_rate_of(None))?);
        }
        for path in &self.traces {
            for file in files(path).with_context(|| path.display().to_string())? {
                motions.push(self.read(&file).with_context(|| file.display().to_string())?);
            }
        }
        for name in self.tick_rate.iter().filter_map(|rate| rate.trace.as_ref()) {
            let is_known = motions.iter().any(|motion| &motion.name == name);
            ensure!(is_known, "--tick-rate names `{name}`, which is not among the traces");
        }
        Ok(motions)
    }

    fn read(&self, file: &Path) -> Result<Motion> {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let name = stem(&name).unwrap_or(&name);
        Ok(Motion {
            name: name.into(),
            trace: trace::read(file, None, |_, _| ())?,
            tick_rate: self.tick_rate_of(Some(name)),
            centimetre: self.centimetre,
        })
    }

    fn tick_rate_of(&self, name: Option<&str>) -> f64 {
        let given = |name| self.tick_rate.iter().rfind(|rate| rate.trace.as_deref() == name);
        given(name).or(given(None)).map_or(DEFAULT_TICK_RATE, |rate| rate.hertz)
    }
}

fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| stem(&file.to_string_lossy()).is_some());
    files.sort();
    ensure!(!files.is_empty(), "the folder has no *.csv or *.csv.gz");
    Ok(files)
}

fn stem(name: &str) -> Option<&str> {
    name.strip_suffix(".csv.gz").or(name.strip_suffix(".csv"))
}
