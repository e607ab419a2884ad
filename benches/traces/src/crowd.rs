//! Converts pedestrians' trajectories, whose lines are `id frame x y z`.

use anyhow::{Context, Result, bail};

use crate::trace::{Column, Row, Trace};

/// A unit of length, in the trace's centimetres.
pub const CENTIMETRE: f64 = 1.0;
/// A unit of length, in the trace's centimetres.
pub const METRE: f64 = 100.0;

/// The decimal places keep every digit of the sources.
const COLUMNS: &[Column] = &[("x", 8), ("y", 8), ("z", 8)];

/// Converts a file whose lengths are in `unit`. Each frame becomes a tick.
pub fn convert(file: &[u8], unit: f64) -> Result<Trace> {
    let rows = str::from_utf8(file)?
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
        .map(|(line, number)| parse_row(line, unit).with_context(|| format!("line {number}")));
    Ok(Trace::new(COLUMNS, rows.collect::<Result<_>>()?))
}

fn parse_row(line: &str, unit: f64) -> Result<Row> {
    let cells: Vec<_> = line.split_whitespace().collect();
    let [id, frame, x, y, z] = cells[..] else { bail!("expected id, frame, x, y and z") };
    let position: [f64; 3] = [x.parse()?, y.parse()?, z.parse()?];
    let values = position.map(|length| length * unit).into();
    Ok(Row { tick: frame.parse()?, id: id.parse()?, values })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trajectories_are_interleaved_by_frame() {
        let file = b"# id frame x y z\n1 41 1.125 2 170\n1 42 3 4 170\n2 41 -5 6 180\n";
        let csv = convert(file, CENTIMETRE).unwrap().to_csv();
        assert_eq!(csv, "tick,id,x,y,z\n0,0,1.125,2,170\n0,1,-5,6,180\n1,0,3,4,170\n");
    }

    #[test]
    fn metres_become_centimetres() {
        let csv = convert(b"#in metres\n\n7\t0\t-1.2345\t0.07\t1.6500\n", METRE).unwrap().to_csv();
        assert_eq!(csv, "tick,id,x,y,z\n0,0,-123.45,7,165\n");
    }

    #[test]
    fn a_short_line_is_refused_by_number() {
        let error = convert(b"# comment\n1 0 2 3\n", METRE).err().unwrap();
        assert_eq!(format!("{error:#}"), "line 2: expected id, frame, x, y and z");
    }
}
