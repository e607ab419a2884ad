//! Writes rows as plain CSV, in the columns of a trace that was read.

use std::io::{self, Write};

use super::column::Value;
use super::formula::guard;
use super::model::{ColumnRef, Trace};

/// Writes comma-separated UTF-8 with a trace's own column order, tick numbers and ids.
///
/// It buffers its output, so call [`finish`](Self::finish) to learn whether all of it arrived.
pub struct TraceWriter<W: Write> {
    output: csv::Writer<W>,
    layout: Vec<ColumnRef>,
    origin: i64,
    /// Each entity's id, guarded for spreadsheets.
    ids: Vec<String>,
    cell: Vec<u8>,
}

impl<W: Write> TraceWriter<W> {
    /// Starts a file with the header of `trace`, less the columns that the reader ignored.
    pub fn new(trace: &Trace, output: W) -> io::Result<Self> {
        let mut output = csv::Writer::from_writer(output);
        let names = trace.layout.iter().map(|column_ref| match *column_ref {
            ColumnRef::Tick => "tick",
            ColumnRef::Id => "id",
            ColumnRef::Value(index) => &trace.columns[index].name,
        });
        let names = names.map(guard);
        output.write_record(names).map_err(io_error)?;
        let ids = trace.entities.iter().map(|e| guard(&e.name));
        Ok(Self {
            output,
            layout: trace.layout.clone(),
            origin: trace.origin,
            ids: ids.collect(),
            cell: Vec::new(),
        })
    }

    /// Writes one row. The arguments mean what they do in a [`Row`](super::Row).
    ///
    /// # Panics
    ///
    /// If the trace has no such entity, or has more columns than there are `values`.
    pub fn write(&mut self, tick: u64, entity: usize, values: &[Value]) -> io::Result<()> {
        let tick = i128::from(self.origin) + i128::from(tick);
        for column_ref in &self.layout {
            self.cell.clear();
            match *column_ref {
                ColumnRef::Tick => write!(self.cell, "{tick}")?,
                ColumnRef::Id => self.cell.extend(self.ids[entity].as_bytes()),
                ColumnRef::Value(index) => write!(self.cell, "{}", values[index])?,
            }
            self.output.write_field(&self.cell).map_err(io_error)?;
        }
        self.output.write_record(None::<&[u8]>).map_err(io_error)
    }

    /// Flushes the rows and hands back the output.
    pub fn finish(self) -> io::Result<W> {
        self.output.into_inner().map_err(|error| error.into_error())
    }
}

/// Keeps the kind of an I/O error, which the `csv` crate's own conversion loses.
fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => io::Error::other(error),
    }
}
