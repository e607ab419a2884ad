//! A trace in memory.

use super::column::{Column, Value};

/// Recorded motion, in an order that does not depend on that of the file's rows or columns.
///
/// It has at least one row, and `x` and `y` columns. Ticks are offsets from the file's first.
#[derive(Debug)]
pub struct Trace {
    pub(super) columns: Vec<Column>,
    pub(super) entities: Vec<Entity>,
    pub(super) keys: Vec<RowKey>,
    /// One value a column for each of `keys`.
    pub(super) values: Vec<Value>,
    /// The file's own number for tick 0.
    pub(super) origin: i64,
    /// The columns in the file's order.
    pub(super) layout: Vec<ColumnRef>,
    pub(super) notes: Vec<String>,
}

impl Trace {
    /// The value columns: the known ones in the order of [`Role`](super::column::Role), then the
    /// others by name.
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
    /// The id. It comes from the file, so show it through [`printable`](super::printable::printable).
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
pub(super) struct RowKey {
    pub(super) tick: u64,
    pub(super) entity: usize,
    pub(super) line: u64,
}

/// What a column of the file holds.
#[derive(Clone, Copy, Debug)]
pub(super) enum ColumnRef {
    Tick,
    Id,
    /// An index into [`Trace::columns`].
    Value(usize),
}
