//! Columns of text for a terminal.

use std::{iter::once, ops::Range};

use comfy_table::{CellAlignment, Table, presets::NOTHING};

use crate::numbers::kbit_per_second;

/// A longer cell is cut, since every row is padded to the widest.
const MAX_CELL_CHARS: usize = 4000;

/// Rows with their cells lined up, each on a line that starts with `indent` spaces. The columns in
/// `numbers` are aligned to the right.
pub fn render<const N: usize>(
    indent: u16,
    numbers: Range<usize>,
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut table = Table::new();
    table.load_preset(NOTHING);
    table.add_rows(rows.into_iter().map(|row| row.map(cut)));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((if index == 0 { indent } else { 2 }, 0));
        if numbers.contains(&index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

/// A table of rates in bytes per tick, each beside its name and its kbit/s.
pub fn rates(heading: &str, tick_rate: f64, rates: &[(&str, f64)]) -> String {
    let row = |&(name, bytes): &(&str, f64)| {
        [name.into(), format!("{bytes:.2}"), format!("{:.2}", kbit_per_second(bytes, tick_rate))]
    };
    let header = [heading, "bytes/tick", "kbit/s"].map(String::from);
    render(0, 1..3, once(header).chain(rates.iter().map(row)))
}

fn cut(cell: String) -> String {
    match cell.char_indices().nth(MAX_CELL_CHARS) {
        Some((end, _)) => format!("{}...", &cell[..end]),
        None => cell,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_line_up_by_their_width_on_the_screen_and_a_long_one_is_cut() {
        let rows = [["船", "7", "a"], [" ship", "100", ""]].map(|row| row.map(String::from));
        assert_eq!(render(2, 1..2, rows), "  船       7  a\n   ship  100\n");
        assert_eq!(render(0, 0..0, [["a".repeat(99_999)]]), "a".repeat(MAX_CELL_CHARS) + "...\n");
    }
}
