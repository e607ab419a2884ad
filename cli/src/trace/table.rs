//! Collects the rows below the header, still as text.
//!
//! What a cell means can depend on the whole file (is its column text? is a comma a decimal
//! mark?), so nothing is converted until every row is in.

use std::char::REPLACEMENT_CHARACTER;

use super::error::TraceError;
use super::header::{ColumnKind, Header, Heading};
use super::limits::Limits;
use super::lines::Lines;
use super::number;
use super::records::Splitter;

/// Ends each stored cell. [`Lines`] refuses a file that contains it.
const CELL_END: char = '\0';

pub(super) struct Table {
    pub header_line: u64,
    pub separator: u8,
    pub columns: Vec<TextColumn>,
    /// The line of each row. There is at least one.
    pub lines: Vec<u64>,
}

pub(super) struct TextColumn {
    pub heading: Heading,
    text: String,
}

impl TextColumn {
    /// A cell for each row.
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.text.split_terminator(CELL_END)
    }
}

pub(super) fn collect(
    mut input: Lines<'_>,
    header: Header,
    limits: &Limits,
    notes: &mut Vec<String>,
) -> Result<Table, TraceError> {
    let mut record = header.splitter;
    let columns =
        header.headings.into_iter().map(|heading| TextColumn { heading, text: String::new() });
    let mut table = Table {
        header_line: header.line,
        separator: record.separator,
        columns: columns.collect(),
        lines: Vec::new(),
    };
    let (mut units, mut wrapped) = (None, None);
    while input.advance()? {
        let line = input.number();
        record.read(&mut input, limits)?;
        if input.number() > line {
            wrapped.get_or_insert((line, input.number()));
        }
        if is_filler(&record) || table.is_header(&record) {
            continue;
        }
        if table.lines.is_empty() && units.is_none() && is_units(&record) {
            units = Some(line);
            continue;
        }
        table.push(&record, line, limits)?;
    }
    if table.lines.is_empty() {
        return Err(TraceError::NoRows(header.line));
    }
    notes.extend(units.map(|line| format!("skipped line {line} as units: it has no numbers")));
    // Two stray quotation marks would otherwise swallow the rows between them unseen.
    notes.extend(wrapped.map(|(first, last)| {
        format!("read lines {first} to {last} as one row, because a quoted cell spans them")
    }));
    Ok(table)
}

impl Table {
    /// Refuses bytes that did not decode where they would change the result: in a column's name, an id or
    /// a number. Titles, units and columns of other text may have them.
    pub fn check_decoded(&self) -> Result<(), TraceError> {
        for column @ TextColumn { heading, text } in &self.columns {
            if heading.name.contains(REPLACEMENT_CHARACTER) {
                return Err(TraceError::NotUtf8(heading.location(self.header_line)));
            }
            if !text.contains(REPLACEMENT_CHARACTER) {
                continue;
            }
            let is_number =
                |cell: &str| number::form(&cell.replace(REPLACEMENT_CHARACTER, "")).is_some();
            let matters = |cell: &str| {
                cell.contains(REPLACEMENT_CHARACTER)
                    && (heading.kind == ColumnKind::Id || is_number(cell))
            };
            if let Some(row) = column.cells().position(matters) {
                return Err(TraceError::NotUtf8(heading.location(self.lines[row])));
            }
        }
        Ok(())
    }

    /// Whether `record` repeats the header, as in files joined end to end.
    fn is_header(&self, record: &Splitter) -> bool {
        let mut cells = record.cells();
        self.columns.iter().all(|TextColumn { heading, .. }| {
            cells.next().is_some_and(|cell| {
                // The first test spares nearly every row the second, which allocates.
                (heading.kind == ColumnKind::Extra
                    || !cell.starts_with(|c: char| c.is_ascii_digit()))
                    && Heading::new(cell, 0).name == heading.name
            })
        })
    }

    fn push(&mut self, record: &Splitter, line: u64, limits: &Limits) -> Result<(), TraceError> {
        self.lines.push(line);
        let (rows, width) = (self.lines.len() as u64, self.columns.len());
        limits.rows.check(rows, Some(line))?;
        limits.cells.check(rows * width as u64, Some(line))?;

        let mut cells = record.cells();
        for column in &mut self.columns {
            let short = || TraceError::ShortRow(column.heading.location(line));
            column.text.push_str(cells.next().ok_or_else(short)?);
            column.text.push(CELL_END);
        }
        match cells.zip(width + 1..).find(|(cell, _)| !cell.is_empty()) {
            Some((text, column)) => {
                Err(TraceError::LongRow { line, column, text: text.to_owned() })
            }
            None => Ok(()),
        }
    }
}

/// Whether `record` is empty, a comment or the end of a Markdown code block.
fn is_filler(record: &Splitter) -> bool {
    let mut cells = record.cells();
    let first = cells.next().unwrap_or_default();
    (first.is_empty() || first.starts_with('#') || first == "```") && cells.all(str::is_empty)
}

fn is_units(record: &Splitter) -> bool {
    record.cells().all(|cell| number::form(cell).is_none())
}
