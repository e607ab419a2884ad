//! Turns a table's text into ticks, ids and values.

use super::column::{KNOWN, Role, Value};
use super::error::TraceError;
use super::header::{ColumnKind, Heading};
use super::ids::{self, Ids};
use super::limits::Limits;
use super::model::ColumnRef;
use super::notation::{ColumnSurvey, MarkEvidence};
use super::number::{self, DecimalMark, Number};
use super::printable::printable;
use super::table::{Table, TextColumn};

/// The file's rows, still in the file's order.
pub(super) struct Cells {
    pub lines: Vec<u64>,
    /// The lowest tick.
    pub origin: i64,
    /// Each row's tick, as an offset from `origin`.
    pub ticks: Vec<u64>,
    pub ids: Ids,
    /// The value columns, in canonical order.
    pub columns: Vec<ValueColumn>,
    pub layout: Vec<ColumnRef>,
}

pub(super) struct ValueColumn {
    pub heading: Heading,
    pub role: Role,
    /// Each row's value, or `None` for an empty cell.
    pub values: Vec<Option<Value>>,
}

pub(super) fn interpret(
    table: Table,
    limits: &Limits,
    notes: &mut Vec<String>,
) -> Result<Cells, TraceError> {
    let lines = table.lines;
    let (kept, evidence) = select(table.columns, &lines, notes);
    check_rotation(&kept, table.header_line)?;
    let mut kept = kept.into_iter();
    let (Some(tick), Some(id)) = (kept.next(), kept.next()) else {
        unreachable!("every header has tick and id, and they sort first");
    };
    let width = kept.len() as u64;
    limits.value_columns.check(width, Some(table.header_line))?;

    let mark = evidence.decide(table.separator, notes)?;
    let (origin, ticks) = read_ticks(&tick, &lines, mark, limits)?;
    let ids = ids::read(&id, &lines, mark, limits, notes)?;
    let columns = kept
        .map(|column| read_values(column, &lines, mark, notes))
        .collect::<Result<Vec<_>, _>>()?;

    let mut layout =
        vec![(tick.heading.column, ColumnRef::Tick), (id.heading.column, ColumnRef::Id)];
    let value_columns = columns.iter().enumerate();
    layout.extend(value_columns.map(|(index, c)| (c.heading.column, ColumnRef::Value(index))));
    layout.sort_by_key(|&(column, _)| column);
    Ok(Cells {
        lines,
        origin,
        ticks,
        ids,
        columns,
        layout: layout.into_iter().map(|(_, column_ref)| column_ref).collect(),
    })
}

/// The columns worth keeping, in canonical order, and what they show of the decimal mark.
fn select(
    mut columns: Vec<TextColumn>,
    lines: &[u64],
    notes: &mut Vec<String>,
) -> (Vec<TextColumn>, MarkEvidence) {
    columns.sort_by_cached_key(|column| (column.heading.kind, column.heading.name.to_lowercase()));
    let mut evidence = MarkEvidence::default();
    columns.retain(|column| {
        let heading = &column.heading;
        if heading.kind == ColumnKind::Id {
            return true;
        }
        let survey = ColumnSurvey::of(column, lines);
        let (name, at) = (printable(&heading.name), heading.column);
        notes.push(match heading.kind {
            ColumnKind::Unnamed if survey.filled == 0 => return false,
            ColumnKind::Unnamed => format!("ignored column {at}, which has no name"),
            _ if survey.filled == 0 && !heading.is_required() => {
                format!("ignored column \"{name}\", which is empty")
            }
            ColumnKind::Extra if !survey.is_numeric() => {
                let mostly = if survey.numbers > 0 { "mostly " } else { "" };
                format!("ignored column \"{name}\", which holds {mostly}text")
            }
            _ => {
                evidence.merge(survey.evidence);
                return true;
            }
        });
        false
    });
    (columns, evidence)
}

fn check_rotation(columns: &[TextColumn], line: u64) -> Result<(), TraceError> {
    let has = |role| columns.iter().any(|c| c.heading.kind == ColumnKind::Known(role));
    let missing: Vec<_> = KNOWN
        .into_iter()
        .filter(|&(_, role)| matches!(role, Role::Rotation(_)) && !has(role))
        .map(|(name, _)| name)
        .collect();
    if matches!(missing.len(), 0 | 4) {
        return Ok(());
    }
    let names = missing.join(", ");
    Err(TraceError::PartialRotation { line, names })
}

fn read_ticks(
    column: &TextColumn,
    lines: &[u64],
    mark: DecimalMark,
    limits: &Limits,
) -> Result<(i64, Vec<u64>), TraceError> {
    let mut ticks = Vec::with_capacity(lines.len());
    let (mut lowest, mut highest) = ((i64::MAX, u64::MAX), (i64::MIN, 0));
    for (cell, &line) in column.cells().zip(lines) {
        let location = || column.heading.location(line);
        if cell.is_empty() {
            return Err(TraceError::EmptyCell(location()));
        }
        let whole = number::parse(cell, mark).and_then(|number| number.whole);
        let tick = whole
            .ok_or_else(|| TraceError::NotATick { location: location(), text: cell.to_owned() })?;
        lowest = lowest.min((tick, line));
        highest = highest.max((tick, line));
        if highest.0.abs_diff(lowest.0) > limits.tick_span {
            return Err(TraceError::TickSpan {
                first: lowest.0,
                first_line: lowest.1,
                last: highest.0,
                last_line: highest.1,
                most: limits.tick_span,
            });
        }
        ticks.push(tick);
    }
    let origin = lowest.0;
    let offsets = ticks.into_iter().map(|tick| tick.abs_diff(origin));
    Ok((origin, offsets.collect()))
}

fn read_values(
    column: TextColumn,
    lines: &[u64],
    mark: DecimalMark,
    notes: &mut Vec<String>,
) -> Result<ValueColumn, TraceError> {
    let mut numbers = Vec::with_capacity(lines.len());
    for (cell, &line) in column.cells().zip(lines) {
        let number = number::parse(cell, mark);
        if number.is_none() && !cell.is_empty() {
            let (location, text) = (column.heading.location(line), cell.to_owned());
            return Err(TraceError::NotANumber { location, text });
        }
        numbers.push(number);
    }
    let heading = column.heading;
    let fits = |number: &Number| number.whole.is_some();
    let overflows = |number: &Number| number.real.abs() >= i64::MAX as f64;
    let role = match heading.kind {
        ColumnKind::Known(role) => role,
        _ if numbers.iter().flatten().all(fits) => Role::Integer,
        _ => {
            if numbers.iter().flatten().all(|n| fits(n) || overflows(n)) {
                notes.push(format!(
                    "rounded column \"{}\" to reals, because its integers do not fit in 64 bits \
                     with a sign",
                    printable(&heading.name)
                ));
            }
            Role::Real
        }
    };
    let value = |number: Number| match number.whole {
        Some(whole) if role == Role::Integer => Value::Integer(whole),
        _ => Value::Real(number.real),
    };
    let values = numbers.iter().map(|number| number.map(value)).collect();
    Ok(ValueColumn { heading, role, values })
}
