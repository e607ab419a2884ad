//! Columns of text for a terminal.

use std::fmt;

/// Writes rows with their cells lined up: the first `texts` to the left, and the rest to the right.
pub fn write<const N: usize>(
    f: &mut fmt::Formatter<'_>,
    texts: usize,
    rows: &[[String; N]],
) -> fmt::Result {
    /// One long cell must not widen every row.
    const WIDEST: usize = 60;
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count().min(WIDEST)).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    for row in rows {
        let cells = row.iter().zip(widths).enumerate().map(|(column, (cell, width))| {
            if column < texts { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        });
        writeln!(f, "  {}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}
