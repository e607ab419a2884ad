//! Turns the `id` column into a sorted list of names.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::error::TraceError;
use super::formula::unguard;
use super::limits::Limits;
use super::number::{self, DecimalMark};
use super::printable::printable;
use super::table::TextColumn;

/// The longest id, in bytes, that is checked for look-alikes. Normalising can make an id far longer.
const LONGEST_TYPED: usize = 100;

pub(super) struct Ids {
    /// Each id once: numbers in numeric order, then the rest by their text.
    pub names: Vec<String>,
    /// For each row, an index into `names`.
    pub of_row: Vec<usize>,
}

pub(super) fn read(
    column: &TextColumn,
    lines: &[u64],
    mark: DecimalMark,
    limits: &Limits,
    notes: &mut Vec<String>,
) -> Result<Ids, TraceError> {
    let mut seen = HashMap::new();
    let mut of_row = Vec::with_capacity(lines.len());
    for (cell, &line) in column.cells().zip(lines) {
        if cell.is_empty() {
            return Err(TraceError::EmptyCell(column.heading.location(line)));
        }
        let next = seen.len();
        of_row.push(*seen.entry(cell).or_insert(next));
        limits.entities.check(seen.len() as u64, Some(line))?;
    }

    // Among names, `12e4` is a name too; only in a column of integers are 3 and 3.0 one id.
    let seen: Vec<_> = seen.into_iter().map(|(id, spelling)| (unguard(id), spelling)).collect();
    let all_whole = seen.iter().all(|(id, _)| whole(id, mark).is_some());
    let mut spellings: Vec<_> = seen
        .into_iter()
        .map(|(id, spelling)| {
            let name = match whole(&id, mark) {
                Some(whole) if all_whole && !is_padded(&id) => whole.to_string(),
                _ => id,
            };
            (numeric_key(&name, mark), name, spelling)
        })
        .collect();
    spellings.sort_unstable_by(|(a, a_name, _), (b, b_name, _)| {
        let by_number = a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        by_number.then_with(|| a_name.cmp(b_name))
    });

    let mut names = Vec::new();
    let mut name_of = vec![0; spellings.len()];
    for (_, name, spelling) in spellings {
        if names.last() != Some(&name) {
            names.push(name);
        }
        name_of[spelling] = names.len() - 1;
    }
    for id in &mut of_row {
        *id = name_of[*id];
    }
    if let Some((first, second)) = look_alikes(&names) {
        notes.push(format!(
            "the ids \"{}\" and \"{}\" count as two entities; if they are one, spell them alike",
            printable(first),
            printable(second),
        ));
    }
    Ok(Ids { names, of_row })
}

/// Two ids that differ only in letter case, Unicode form or a final full stop.
fn look_alikes(names: &[String]) -> Option<(&String, &String)> {
    let mut seen = HashMap::new();
    names.iter().filter(|name| name.len() <= LONGEST_TYPED).find_map(|name| {
        let letters = name.trim_end_matches('.').nfkc().flat_map(char::to_lowercase);
        Some((seen.insert(letters.collect::<String>(), name)?, name))
    })
}

fn whole(id: &str, mark: DecimalMark) -> Option<i64> {
    // Ids have no say in the decimal mark, so `3.0` may sit in a file that has no other.
    let number = number::parse(id, mark).or_else(|| number::parse(id, mark.other()));
    number?.whole
}

/// Leading zeros are kept, since someone chose to write `007`.
fn is_padded(id: &str) -> bool {
    matches!(id.as_bytes(), [b'0', b'0'..=b'9', ..])
}

/// Sorts names after numbers. The integer separates ids that are too close for an `f64`.
fn numeric_key(name: &str, mark: DecimalMark) -> (f64, Option<i128>) {
    let real = number::parse(name, mark).map_or(f64::INFINITY, |number| number.real);
    (real, name.parse().ok())
}
