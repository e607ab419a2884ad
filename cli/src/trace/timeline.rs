//! Puts rows in order, drops their duplicates and fills their empty cells.

use super::cells::{Cells, ValueColumn};
use super::column::{Column, Role, Value};
use super::error::TraceError;
use super::model::{Entity, RowKey, Trace};
use super::printable::printable;

pub(super) fn arrange(mut cells: Cells, mut notes: Vec<String>) -> Result<Trace, TraceError> {
    let (entities, entity_of_id) = list_entities(&cells);
    let key = |cells: &Cells, row: usize| RowKey {
        tick: cells.ticks[row],
        entity: entity_of_id[cells.ids.of_row[row]],
        line: cells.lines[row],
    };
    let mut rows: Vec<_> = (0..cells.lines.len()).map(|r| (key(&cells, r), r)).collect();
    rows.sort_unstable_by_key(|&(key, row)| (key.tick, key.entity, row));
    drop_duplicates(&mut rows, &cells, &entities, &mut notes)?;
    check_first_rotations(&rows, &cells, &entities)?;
    for column in &mut cells.columns {
        fill(column, &rows, entities.len(), &mut notes)?;
    }

    let mut values = Vec::with_capacity(rows.len() * cells.columns.len());
    for &(_, row) in &rows {
        let filled = |column: &ValueColumn| column.values[row].expect("every cell was filled");
        values.extend(cells.columns.iter().map(filled));
    }
    let columns = cells
        .columns
        .into_iter()
        .map(|column| Column { name: column.heading.name, role: column.role });
    Ok(Trace {
        columns: columns.collect(),
        entities,
        keys: rows.into_iter().map(|(key, _)| key).collect(),
        values,
        origin: cells.origin,
        layout: cells.layout,
        notes,
    })
}

/// A row's key, and its index in [`Cells`].
type Indexed = (RowKey, usize);

/// The entities in canonical order, and each id's index among them.
fn list_entities(cells: &Cells) -> (Vec<Entity>, Vec<usize>) {
    let mut lives = vec![(u64::MAX, 0); cells.ids.names.len()];
    for (&id, &tick) in cells.ids.of_row.iter().zip(&cells.ticks) {
        let (first, last) = lives[id];
        lives[id] = (first.min(tick), last.max(tick));
    }
    let mut ids: Vec<_> = (0..lives.len()).collect();
    ids.sort_unstable_by_key(|&id| (lives[id].0, id));
    let mut entity_of_id = vec![0; ids.len()];
    for (entity, &id) in ids.iter().enumerate() {
        entity_of_id[id] = entity;
    }
    let entities = ids.into_iter().map(|id| Entity {
        name: cells.ids.names[id].clone(),
        first_tick: lives[id].0,
        last_tick: lives[id].1,
    });
    (entities.collect(), entity_of_id)
}

fn drop_duplicates(
    rows: &mut Vec<Indexed>,
    cells: &Cells,
    entities: &[Entity],
    notes: &mut Vec<String>,
) -> Result<(), TraceError> {
    for (&(first, a), &(second, b)) in rows.iter().zip(&rows[1..]) {
        if (first.tick, first.entity) == (second.tick, second.entity)
            && let Some(column) = cells.columns.iter().find(|c| c.values[a] != c.values[b])
        {
            return Err(TraceError::Conflict {
                location: column.heading.location(second.line),
                other_line: first.line,
                tick: cells.origin.saturating_add_unsigned(first.tick),
                id: entities[first.entity].name.clone(),
            });
        }
    }
    let before = rows.len();
    rows.dedup_by_key(|(key, _)| (key.tick, key.entity));
    match before - rows.len() {
        0 => {}
        1 => notes.push("dropped 1 row that repeats another".to_owned()),
        count => notes.push(format!("dropped {count} rows that repeat others")),
    }
    Ok(())
}

/// Refuses an entity's first rotation if it lacks a component, since no default would fit.
fn check_first_rotations(
    rows: &[Indexed],
    cells: &Cells,
    entities: &[Entity],
) -> Result<(), TraceError> {
    let is_part = |column: &&ValueColumn| matches!(column.role, Role::Rotation(_));
    let parts: Vec<_> = cells.columns.iter().filter(is_part).collect();
    let mut has_rotation = vec![false; entities.len()];
    for &(key, row) in rows {
        if has_rotation[key.entity] || parts.iter().all(|part| part.values[row].is_none()) {
            continue;
        }
        if let Some(part) = parts.iter().find(|part| part.values[row].is_none()) {
            return Err(TraceError::NothingToHold(part.heading.location(key.line)));
        }
        has_rotation[key.entity] = true;
    }
    Ok(())
}

/// Gives each empty cell its entity's previous value, or the column's value at rest.
fn fill(
    column: &mut ValueColumn,
    rows: &[Indexed],
    entity_count: usize,
    notes: &mut Vec<String>,
) -> Result<(), TraceError> {
    let Some(first) = rows.iter().find(|&&(_, row)| column.values[row].is_none()) else {
        return Ok(());
    };
    let at_rest = match column.role {
        Role::Position(_) => None,
        Role::Rotation(3) => Some(Value::Real(1.0)),
        Role::Integer => Some(Value::Integer(0)),
        _ => Some(Value::Real(0.0)),
    };
    let mut held = vec![at_rest; entity_count];
    for &(key, row) in rows {
        let value = column.values[row].or(held[key.entity]);
        if value.is_none() {
            return Err(TraceError::NothingToHold(column.heading.location(key.line)));
        }
        (column.values[row], held[key.entity]) = (value, value);
    }
    notes.push(format!(
        "empty cells in column \"{}\", as on line {}, hold their id's previous value{}",
        printable(&column.heading.name),
        first.0.line,
        at_rest.map_or(String::new(), |value| format!(", or {value} if it has none")),
    ));
    Ok(())
}
