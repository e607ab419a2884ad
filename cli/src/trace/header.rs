//! Finds the header, and with it the separator and the meaning of each column.

use std::collections::HashMap;

use super::column::{KNOWN, Role};
use super::error::{Location, TraceError};
use super::formula::unguard;
use super::limits::Limits;
use super::lines::Lines;
use super::records::Splitter;

const SEPARATORS: [u8; 4] = *b",;\t|";
const REQUIRED: [&str; 4] = ["tick", "id", "x", "y"];

pub(super) struct Header {
    pub line: u64,
    pub splitter: Splitter,
    /// Every column up to the last that has a name.
    pub headings: Vec<Heading>,
}

/// One cell of the header.
pub(super) struct Heading {
    pub kind: ColumnKind,
    pub name: String,
    /// The column's position in the file, from 1.
    pub column: usize,
}

/// What a column's name says about it, in canonical order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ColumnKind {
    Tick,
    Id,
    Known(Role),
    Extra,
    Unnamed,
}

impl Heading {
    pub fn new(cell: &str, column: usize) -> Self {
        // NumPy and gnuplot write the header as a comment.
        let bare = cell.trim_start_matches('#').chars();
        let key: String = bare.filter(|c| !c.is_whitespace()).collect();
        let key = key.to_ascii_lowercase();
        let (kind, name) = match KNOWN.iter().find(|(name, _)| *name == key) {
            Some(&(_, role)) => (ColumnKind::Known(role), key),
            None if key == "tick" => (ColumnKind::Tick, key),
            None if key == "id" => (ColumnKind::Id, key),
            None if cell.is_empty() => (ColumnKind::Unnamed, key),
            None => (ColumnKind::Extra, unguard(cell)),
        };
        Self { kind, name, column }
    }

    pub fn is_required(&self) -> bool {
        REQUIRED.contains(&self.name.as_str())
    }

    /// This column's cell on `line`.
    pub fn location(&self, line: u64) -> Location {
        let (column, name) = (self.column, self.name.clone());
        Location { line, column, name }
    }
}

/// Reads up to and including the first line that names every required column.
pub(super) fn find(
    lines: &mut Lines<'_>,
    limits: &Limits,
    notes: &mut Vec<String>,
) -> Result<Header, TraceError> {
    let mut splitters = Vec::from(SEPARATORS.map(Splitter::new));
    let mut closest = (REQUIRED.to_vec(), None);
    let mut titles = 0;
    while lines.number() < limits.header_lines && lines.advance()? {
        if let Some(separator) = declared_separator(lines.text()) {
            splitters.truncate(SEPARATORS.len());
            splitters.push(Splitter::new(separator));
            continue;
        }
        for index in 0..splitters.len() {
            let missing = missing_from(lines.text(), &mut splitters[index], limits);
            if missing.is_empty() {
                if titles > 0 {
                    let line = lines.number();
                    notes.push(format!("skipped the text above the header on line {line}"));
                }
                return read(lines, splitters.swap_remove(index), limits);
            }
            if missing.len() < closest.0.len() {
                closest = (missing, Some(lines.number()));
            }
        }
        titles += u64::from(!lines.text().trim().is_empty());
    }
    Err(match closest {
        (missing, Some(line)) => TraceError::MissingColumn { line, names: missing.join(", ") },
        _ if titles == 0 && lines.number() < limits.header_lines => TraceError::Empty,
        _ => TraceError::NoHeader(limits.header_lines),
    })
}

/// The separator named by Excel's `sep=;` line.
fn declared_separator(line: &str) -> Option<u8> {
    let (key, rest) = line.trim_start_matches('"').split_at_checked(4)?;
    let separator = rest.bytes().next().filter(u8::is_ascii)?;
    key.eq_ignore_ascii_case("sep=").then_some(separator)
}

fn missing_from(line: &str, splitter: &mut Splitter, limits: &Limits) -> Vec<&'static str> {
    let mut missing = REQUIRED.to_vec();
    splitter.start(line);
    // Twice the limit, so that a header which is too wide is still found, and refused as such.
    for cell in splitter.cells().take(2 * limits.columns.most as usize) {
        let heading = Heading::new(cell, 0);
        missing.retain(|name| *name != heading.name);
    }
    missing
}

fn read(
    lines: &mut Lines<'_>,
    mut splitter: Splitter,
    limits: &Limits,
) -> Result<Header, TraceError> {
    let line = lines.number();
    splitter.read(lines, limits)?;
    let cells = splitter.cells().zip(1..);
    let mut headings: Vec<_> = cells.map(|(cell, at)| Heading::new(cell, at)).collect();
    while headings.pop_if(|last| last.kind == ColumnKind::Unnamed).is_some() {}
    limits.columns.check(headings.len() as u64, Some(line))?;

    let mut seen = HashMap::new();
    for heading in headings.iter().filter(|h| h.kind != ColumnKind::Unnamed) {
        if let Some(first) = seen.insert(heading.name.to_lowercase(), heading.column) {
            let location = heading.location(line);
            return Err(TraceError::DuplicateColumn { location, first });
        }
    }
    Ok(Header { line, splitter, headings })
}
