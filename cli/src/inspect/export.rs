//! The trace that `--csv` asks for: a row for each state, and one for an object's last tick in view.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs::File,
    io::BufWriter,
    path::PathBuf,
};

use anyhow::{Context, Result};
use tickwire::{Client, ClientEvent, NetId, Record, Tick};

use super::{
    cells::{self, Cell},
    columns::{Columns, Meaning},
};
use crate::{
    outputs::{Output, cannot_write},
    trace::guard,
};

/// A longer string is cut, so that a row stays within what a trace's line may have.
const MAX_TEXT_CHARS: usize = 256;

struct ExportedRow {
    tick: Tick,
    /// The cells after the tick.
    cells: Vec<String>,
}

pub struct Export {
    columns: Columns,
    path: PathBuf,
    out: csv::Writer<BufWriter<File>>,
    /// The last row of each object that is in view.
    rows: BTreeMap<NetId, ExportedRow>,
    /// How often each object has left. A trace's entity has no gaps, so an object that returns is a
    /// new one.
    departures: HashMap<NetId, u64>,
}

impl Export {
    pub fn new(columns: Columns, (path, file): Output) -> Result<Self> {
        let mut out = csv::Writer::from_writer(file);
        let names =
            ["tick", "id", "type"].into_iter().chain(columns.names.iter().map(String::as_str));
        out.write_record(names.map(as_text)).with_context(|| cannot_write(&path))?;
        Ok(Self { columns, path, out, rows: BTreeMap::new(), departures: HashMap::new() })
    }

    pub fn tick(&mut self, client: &Client, tick: Tick, events: &[ClientEvent]) -> Result<()> {
        let (mut changed, before) = (BTreeSet::new(), Tick::new(tick.get().saturating_sub(1)));
        for event in events {
            match *event {
                ClientEvent::Spawned { id, .. } | ClientEvent::Changed { id, .. } => {
                    changed.extend([id])
                }
                ClientEvent::Despawned { id, .. } => {
                    self.end(id, before)?;
                    self.departures.remove(&id);
                }
                ClientEvent::Left { id, kept: false, .. } if self.rows.contains_key(&id) => {
                    self.end(id, before)?;
                    *self.departures.entry(id).or_default() += 1;
                }
                _ => {}
            }
        }
        for id in changed {
            if let Some(cells) = client.get(id).ok().and_then(|record| self.cells(id, &record)) {
                self.write(tick, &cells)?;
                self.rows.insert(id, ExportedRow { tick, cells });
            }
        }
        Ok(())
    }

    pub fn finish(mut self, last: Tick) -> Result<()> {
        while let Some(&id) = self.rows.keys().next() {
            self.end(id, last)?;
        }
        self.out.flush().with_context(|| cannot_write(&self.path))
    }

    fn end(&mut self, id: NetId, last: Tick) -> Result<()> {
        self.rows
            .remove(&id)
            .filter(|row| row.tick < last)
            .map_or(Ok(()), |row| self.write(last, &row.cells))
    }

    fn write(&mut self, tick: Tick, cells: &[String]) -> Result<()> {
        let written =
            self.out.write_field(tick.to_string()).and_then(|()| self.out.write_record(cells));
        written.with_context(|| cannot_write(&self.path))
    }

    /// An object's cells, or `None` if its type is not exported or its position is not finite.
    fn cells(&self, id: NetId, record: &Record) -> Option<Vec<String>> {
        let cell_columns = self.columns.cell_columns.get(record.schema().name())?;
        let placed = cell_columns.iter().zip(cells::of(record));
        let placed: Vec<_> = placed.filter_map(|(place, cell)| Some(((*place)?, cell))).collect();
        let reals = |wanted: Meaning| {
            placed.iter().filter_map(move |((_, meaning), cell)| match cell {
                Cell::Real(value) if *meaning == wanted => Some(value),
                _ => None,
            })
        };
        if !reals(Meaning::Position).all(|value| value.is_finite()) {
            return None;
        }
        let is_rotation =
            reals(Meaning::Rotation).map(|value| value * value).sum::<f64>().is_normal();

        let mut row = vec![String::new(); self.columns.names.len()];
        if reals(Meaning::Position).next().is_some() {
            row[..self.columns.axes].fill("0".into());
        }
        for ((column, meaning), cell) in placed {
            row[column] = match (cell, meaning) {
                (Cell::Real(_), Meaning::Rotation) if !is_rotation => continue,
                (Cell::Real(value), Meaning::Degrees(scale)) => {
                    ((value * scale) as f32).to_string()
                }
                (Cell::Real(value), _) if value.is_finite() => value.to_string(),
                (Cell::Integer(value), _) => value.to_string(),
                (Cell::Reference(Some(target)), _) => target,
                (Cell::Text(text), _) => as_text(&text),
                _ => continue,
            };
        }
        let name = self
            .departures
            .get(&id)
            .map_or(id.to_string(), |count| format!("{id} ({})", count + 1));
        Some([name, as_text(record.schema().name())].into_iter().chain(row).collect())
    }
}

/// Text that neither a spreadsheet nor a trace takes for a formula or a number. Besides the guards
/// against formulas, it gets an apostrophe in front unless it starts with a letter.
fn as_text(text: &str) -> String {
    let short: String =
        text.chars().take(MAX_TEXT_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect();
    let guarded = guard(&short);
    let is_text = guarded.chars().next().is_none_or(|first| first == '\'' || first.is_alphabetic());
    if is_text { guarded } else { format!("'{guarded}") }
}
