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
mod model;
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
pub use model::{Row, Trace};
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
