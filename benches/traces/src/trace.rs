//! A trace, and the CSV that `tickwire measure` reads.

use std::collections::HashMap;
use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;

/// A column's name, and the decimal places that its values are rounded to.
pub type Column = (&'static str, usize);

/// One entity's state in one tick.
pub struct Row {
    pub tick: usize,
    pub id: usize,
    /// A value for each of the trace's columns.
    pub values: Vec<f64>,
}

/// Recorded motion, in the order of ticks and then of ids.
pub struct Trace {
    /// The columns after `tick` and `id`.
    columns: &'static [Column],
    pub rows: Vec<Row>,
}

impl Trace {
    /// Sorts the rows, counts ticks from 0, and numbers the entities from 0 as they appear.
    /// Entities that appear in the same tick keep the order of their ids.
    pub fn new(columns: &'static [Column], mut rows: Vec<Row>) -> Self {
        rows.sort_by_key(|row| (row.tick, row.id));
        let first_tick = rows.first().map_or(0, |row| row.tick);
        let mut new_ids = HashMap::new();
        for row in &mut rows {
            let next_id = new_ids.len();
            row.id = *new_ids.entry(row.id).or_insert(next_id);
            row.tick -= first_tick;
        }
        rows.sort_by_key(|row| (row.tick, row.id));
        Self { columns, rows }
    }

    pub fn to_csv(&self) -> String {
        let names: Vec<_> = self.columns.iter().map(|&(name, _)| name).collect();
        let mut csv = format!("tick,id,{}\n", names.join(","));
        for row in &self.rows {
            let cells = row.values.iter().zip(self.columns);
            let cells: Vec<_> = cells.map(|(&value, &(_, places))| round(value, places)).collect();
            csv += &format!("{},{},{}\n", row.tick, row.id, cells.join(","));
        }
        csv
    }

    pub fn to_gzipped_csv(&self) -> io::Result<Vec<u8>> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(self.to_csv().as_bytes())?;
        encoder.finish()
    }
}

/// Writes `value` to `places` decimal places, at least one, without trailing zeros or a signed zero.
fn round(value: f64, places: usize) -> String {
    match format!("{value:.places$}").trim_end_matches('0').trim_end_matches('.') {
        "-0" => "0",
        text => text,
    }
    .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_rounded_and_written_in_their_shortest_form() {
        let written = [100.0, 0.0, -0.004, 1.5, -17.006].map(|value| round(value, 2));
        assert_eq!(written, ["100", "0", "0", "1.5", "-17.01"]);
    }

    #[test]
    fn ticks_count_from_zero_and_ids_follow_first_appearance() {
        let rows = [(12, 9, 2.0), (12, 3, 1.0), (10, 9, 3.0)];
        let rows = rows.map(|(tick, id, x)| Row { tick, id, values: vec![x] });
        let trace = Trace::new(&[("x", 1)], rows.into());
        assert_eq!(trace.to_csv(), "tick,id,x\n0,0,3\n2,0,2\n2,1,1\n");
    }
}
