//! Reads a trace of recorded motion from CSV, and writes one back.
//!
//! Reading runs one way: `source` unpacks and decodes the bytes, `lines` splits them, `header` finds the
//! columns, `table` collects the cells, `cells` turns them into numbers, and `timeline` orders
//! the rows. `docs/traces.md` describes the format.

mod cells;
mod column;
mod error;
mod formula;
mod header;
mod ids;
mod limits;
mod lines;
mod notation;
mod number;
mod printable;
mod records;
mod source;
mod table;
#[cfg(test)]
mod tests;
mod timeline;
mod writer;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::Encoding;

#[cfg(test)]
use column::Axis;
pub use column::{Column, Role, Value};
pub use error::TraceError;
pub use formula::guard;
pub use printable::printable;
pub use writer::TraceWriter;

use limits::Limits;

/// Reads the trace at `path`, which may be gzipped. Without an `encoding` or a byte-order mark it is UTF-8.
///
/// `progress` is given the bytes of the file read so far, and the file's size (0 for a pipe).
/// Errors do not repeat the path.
pub fn read(
    path: &Path,
    encoding: Option<&'static Encoding>,
    mut progress: impl FnMut(u64, u64),
) -> Result<Trace, TraceError> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    read_within(file, encoding, &Limits::DEFAULT, |done| progress(done, size))
}

/// Reads a trace from the bytes of a file.
pub fn from_reader(input: impl Read) -> Result<Trace, TraceError> {
    read_within(input, None, &Limits::DEFAULT, |_| {})
}

fn read_within(
    input: impl Read,
    encoding: Option<&'static Encoding>,
    limits: &Limits,
    progress: impl FnMut(u64),
) -> Result<Trace, TraceError> {
    let mut notes = Vec::new();
    let mut lines = lines::Lines::new(source::open(input, encoding, limits, progress)?, limits);
    let header = header::find(&mut lines, limits, &mut notes)?;
    let table = table::collect(lines, header, limits, &mut notes)?;
    if encoding.is_none() {
        table.check_decoded()?;
    }
    let cells = cells::interpret(table, limits, &mut notes)?;
    timeline::arrange(cells, notes)
}

/// Recorded motion, in an order that does not depend on that of the file's rows or columns.
///
/// It has at least one row, and `x` and `y` columns. Ticks are offsets from the file's first.
#[derive(Debug)]
pub struct Trace {
    columns: Vec<Column>,
    entities: Vec<Entity>,
    keys: Vec<RowKey>,
    /// One value a column for each of `keys`.
    values: Vec<Value>,
    /// The file's own number for tick 0.
    origin: i64,
    /// The columns in the file's order.
    layout: Vec<Slot>,
    notes: Vec<String>,
}

impl Trace {
    /// The value columns: the known ones in the order of [`Role`], then the others by name.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The entities, by first tick and then by id.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// The rows, by tick and then by entity. An entity has at most one row a tick.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let values = self.values.chunks_exact(self.columns.len());
        self.keys.iter().zip(values).map(|(key, values)| Row {
            tick: key.tick,
            entity: key.entity,
            line: key.line,
            values,
        })
    }

    /// The number of ticks from the first to the last, both included.
    pub fn tick_count(&self) -> u64 {
        self.keys.last().map_or(0, |key| key.tick + 1)
    }

    /// The file's own number for tick 0.
    pub fn origin(&self) -> i64 {
        self.origin
    }

    /// What the reader skipped, filled in or assumed. Safe to print.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// One id of a trace. It lives from its first row to its last.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entity {
    /// The id. It comes from the file, so show it through [`printable`].
    pub name: String,
    /// The tick of its first row.
    pub first_tick: u64,
    /// The tick of its last row.
    pub last_tick: u64,
}

/// The state of one entity at one tick.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row<'a> {
    /// Ticks since the file's first.
    pub tick: u64,
    /// An index into [`Trace::entities`].
    pub entity: usize,
    /// The line of the file, from 1.
    pub line: u64,
    /// A value for each of [`Trace::columns`].
    pub values: &'a [Value],
}

#[derive(Clone, Copy, Debug)]
struct RowKey {
    tick: u64,
    entity: usize,
    line: u64,
}

/// What a column of the file holds.
#[derive(Clone, Copy, Debug)]
enum Slot {
    Tick,
    Id,
    /// An index into [`Trace::columns`].
    Value(usize),
}
