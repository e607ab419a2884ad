//! Why a trace was refused.

use std::{fmt, io};

use super::printable::printable;

/// Why a trace was refused. Messages are safe to print: text from the file is escaped.
#[derive(Debug, thiserror::Error)]
pub enum TraceError {
    /// The file could not be opened or read.
    #[error("{0}")]
    Io(io::Error),
    /// The gzip stream is broken.
    #[error("the gzip data is damaged or cut short ({0})")]
    Gzip(io::Error),
    /// The file is a workbook, an archive or other binary data.
    #[error("the file is {0}, not text; save the trace as CSV, plain or gzipped")]
    NotText(&'static str),
    /// A line holds a byte that no text does.
    #[error(
        "line {0} has a zero byte, so the file is damaged or is not CSV; \
         if it is UTF-16, say so with --encoding utf-16le or utf-16be"
    )]
    ZeroByte(u64),
    /// An id, a name or a number has bytes that are not UTF-8, and no encoding was named.
    #[error(
        "{0}: the text is not UTF-8; save the file as UTF-8, or name its encoding, \
         as with --encoding windows-1252"
    )]
    NotUtf8(Location),
    /// The file is past one of the reader's limits.
    #[error(
        "{}the trace has more than {most} {unit}, which is the limit",
        line.map(|line| format!("line {line}: ")).unwrap_or_default()
    )]
    TooLarge { line: Option<u64>, most: u64, unit: &'static str },
    /// The first and last tick are too far apart.
    #[error(
        "tick {first} on line {first_line} and tick {last} on line {last_line} are more than \
         {most} ticks apart, which is the limit; ticks count simulation steps, not time"
    )]
    TickSpan { first: i64, first_line: u64, last: i64, last_line: u64, most: u64 },
    /// The file holds nothing but blank lines.
    #[error("the file is empty")]
    Empty,
    /// No line looks like a header.
    #[error(
        "found no header: one of the first {0} lines must name the columns tick, id, x and y, \
         separated by commas, semicolons, tabs or bars"
    )]
    NoHeader(u64),
    /// The header lacks a column that every trace needs.
    #[error("line {line}: missing column {names}; a trace needs tick, id, x and y")]
    MissingColumn { line: u64, names: String },
    /// Some of the quaternion's columns are missing or hold nothing.
    #[error("line {line}: missing or empty column {names}; a rotation needs qx, qy, qz and qw")]
    PartialRotation { line: u64, names: String },
    /// Two columns have the same name.
    #[error("{location}: column {first} has the same name")]
    DuplicateColumn { location: Location, first: usize },
    /// Nothing follows the header.
    #[error("there are no rows below the header on line {0}")]
    NoRows(u64),
    /// A quoted cell does not end.
    #[error("line {0}: a quotation mark is never closed")]
    OpenQuote(u64),
    /// A row ends before the header does.
    #[error("{0}: the row ends before this column")]
    ShortRow(Location),
    /// A row has something past the header's last column.
    #[error(
        "line {line}, column {column}: \"{}\" is past the header's last column; \
         a cell that contains the separator must be in quotes",
        printable(text)
    )]
    LongRow { line: u64, column: usize, text: String },
    /// A cell that needs a value has none.
    #[error("{0}: the cell is empty")]
    EmptyCell(Location),
    /// An empty cell has no earlier value to hold.
    #[error("{0}: the cell is empty, and this id has no earlier value to hold")]
    NothingToHold(Location),
    /// A cell of a numeric column is not a finite number.
    #[error("{location}: \"{}\" is not a finite number", printable(text))]
    NotANumber { location: Location, text: String },
    /// A tick has a fraction, or is too large.
    #[error("{location}: \"{}\" is not a whole number that fits in 64 bits", printable(text))]
    NotATick { location: Location, text: String },
    /// A number has two readings, and the file does not settle which.
    #[error(
        "{location}: \"{}\" is ambiguous: its {mark} may mark decimals or thousands; \
         save the file with one decimal mark and no thousands separators",
        printable(text)
    )]
    Ambiguous { location: Location, text: String, mark: &'static str },
    /// The file has both decimal points and decimal commas.
    #[error(
        "the decimal mark is ambiguous: \"{}\" at {point_location} implies a point, \
         but \"{}\" at {comma_location} implies a comma; use one throughout",
        printable(point),
        printable(comma)
    )]
    MixedMarks {
        point_location: Box<Location>,
        point: String,
        comma_location: Box<Location>,
        comma: String,
    },
    /// Two rows for one tick and id differ.
    #[error(
        "{location}: differs from line {other_line}, which is also for tick {tick} and id \"{}\"",
        printable(id)
    )]
    Conflict { location: Location, other_line: u64, tick: i64, id: String },
}

impl From<io::Error> for TraceError {
    /// Unwraps a refusal that had to travel through `Read` as an I/O error.
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Io)
    }
}

/// A cell of the file. Lines and columns count from 1.
#[derive(Clone, Debug)]
pub struct Location {
    pub(super) line: u64,
    pub(super) column: usize,
    pub(super) name: String,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { line, column, name } = self;
        write!(f, "line {line}, column {column} ({})", printable(name))
    }
}
