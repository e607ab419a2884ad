//! The trace in two simple formats, to compare with.
//!
//! Each tick with a change is one message: for every entity that changed, a continuation bit, its
//! number, a bit for each field, and the fields that changed. Each message is read back and
//! compared. The formats are favoured in every way: they have no header, no despawns and no
//! answer to loss, and their widths are fitted to the trace.

use anyhow::{Result, ensure};
use tickwire::codec::{BitReader, BitWriter, IntegerRange};

use super::trace_schema::TraceSchema;
use crate::trace::{Trace, Value};

/// The bytes of all messages.
pub struct NaiveSizes {
    /// With 32 bits for every float and, unless it needs 64, every integer.
    pub raw_floats: u64,
    /// With every value quantised as for tickwire, in the bits that its column's range needs.
    pub bit_packed: u64,
}

pub fn sizes(trace: &Trace, layout: &TraceSchema) -> Result<NaiveSizes> {
    let as_floats = |row: &[Value], lanes: &mut [i64]| {
        for (lane, cell) in lanes.iter_mut().zip(row) {
            *lane = match *cell {
                Value::Integer(integer) => integer,
                Value::Real(real) => (real as f32).to_bits().into(),
            };
        }
    };
    Ok(NaiveSizes {
        raw_floats: size(trace, layout, as_floats, |bits| bits.max(1).next_multiple_of(32))?,
        bit_packed: size(trace, layout, |row, lanes| _ = layout.quantise(row, lanes), |bits| bits)?,
    })
}

struct Format<'a> {
    layout: &'a TraceSchema,
    id_bits: u32,
    /// The least value and the width of each column.
    columns: Vec<(i64, u32)>,
}

/// Each entity's lanes, once it has any.
type Lanes = Vec<Option<Vec<i64>>>;

fn size(
    trace: &Trace,
    layout: &TraceSchema,
    lower: impl Fn(&[Value], &mut [i64]),
    width: impl Fn(u32) -> u32,
) -> Result<u64> {
    let mut lanes = vec![0; trace.columns().len()];
    let mut ranges = vec![(i64::MAX, i64::MIN); lanes.len()];
    for row in trace.rows() {
        lower(row.values, &mut lanes);
        ranges
            .iter_mut()
            .zip(&lanes)
            .for_each(|(range, &lane)| *range = (range.0.min(lane), range.1.max(lane)));
    }
    let columns = ranges
        .into_iter()
        .map(|(min, max)| Ok((min, width(IntegerRange::new(min, max)?.bits()))))
        .collect::<Result<_>>()?;
    let format = Format {
        layout,
        id_bits: IntegerRange::new(1, trace.entities().len() as i64)?.bits(),
        columns,
    };

    let (mut sent, mut received): (Lanes, Lanes) =
        (vec![None; trace.entities().len()], vec![None; trace.entities().len()]);
    let (mut rows, mut message, mut changed, mut total) =
        (trace.rows().peekable(), Vec::new(), Vec::new(), 0);
    while let Some(tick) = rows.peek().map(|row| row.tick) {
        message.clear();
        let mut writer = BitWriter::appending(&mut message);
        while let Some(row) = rows.next_if(|row| row.tick == tick) {
            lower(row.values, &mut lanes);
            if sent[row.entity].as_ref() != Some(&lanes) {
                format.write(row.entity, sent[row.entity].as_deref(), &lanes, &mut writer);
                sent[row.entity].get_or_insert_default().clone_from(&lanes);
                changed.push(row.entity);
            }
        }
        writer.write_bit(false);
        writer.finish()?;
        format.read(&message, &mut received)?;
        total += if changed.is_empty() { 0 } else { message.len() as u64 };
        ensure!(
            changed.drain(..).all(|entity| received[entity] == sent[entity]),
            "a plain format did not read back"
        );
    }
    Ok(total)
}

impl Format<'_> {
    fn write(&self, entity: usize, before: Option<&[i64]>, lanes: &[i64], writer: &mut BitWriter) {
        writer.write_bit(true);
        writer.write_bits(entity as u64, self.id_bits);
        for field in &self.layout.fields {
            let changed = before.is_none_or(|before| before[field.clone()] != lanes[field.clone()]);
            writer.write_bit(changed);
            for column in field.clone().filter(|_| changed) {
                let (least, bits) = self.columns[column];
                writer.write_bits(lanes[column].abs_diff(least), bits);
            }
        }
    }

    fn read(&self, message: &[u8], world: &mut Lanes) -> Result<()> {
        let mut reader = BitReader::new(message);
        while reader.read_bit()? {
            let lanes = world[reader.read_bits(self.id_bits)? as usize]
                .get_or_insert_with(|| vec![0; self.columns.len()]);
            for field in &self.layout.fields {
                let changed = reader.read_bit()?;
                for column in field.clone().filter(|_| changed) {
                    let (least, bits) = self.columns[column];
                    lanes[column] = least.wrapping_add_unsigned(reader.read_bits(bits)?);
                }
            }
        }
        Ok(reader.finish()?)
    }
}
