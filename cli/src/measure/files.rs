//! The files that `--decoded` and `--packets` ask for.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::PathBuf,
};

use anyhow::{Context, Result};

use tickwire::codec::lanes::Value;

use super::trace_schema;
use crate::{
    outputs::{Output, cannot_write},
    trace::{self, Role, Trace, TraceWriter},
};

pub struct Files {
    decoded: Option<(PathBuf, TraceWriter<BufWriter<File>>)>,
    packets: Option<Output>,
    /// By column, whether it holds angles that the trace counts from 0 to 360.
    unsigned_angles: Vec<bool>,
}

impl Files {
    pub fn new(trace: &Trace, decoded: Option<Output>, packets: Option<Output>) -> Result<Self> {
        let decoded = decoded
            .map(|(path, file)| TraceWriter::new(trace, file).map(|writer| (path, writer)))
            .transpose()?;

        let is_unsigned = |column: usize| {
            let angles = || trace.rows().map(|row| trace_schema::value(row.values[column]).real());
            matches!(trace.columns()[column].role, Role::Yaw | Role::Pitch)
                && angles().all(|angle| angle >= 0.0)
                && angles().any(|angle| angle > 180.0)
        };
        Ok(Self {
            decoded,
            packets,
            unsigned_angles: (0..trace.columns().len()).map(is_unsigned).collect(),
        })
    }

    pub fn state(&mut self, tick: u64, entity: usize, values: &[Value]) -> Result<()> {
        let Some((path, writer)) = &mut self.decoded else { return Ok(()) };
        let cell = |(&value, &unsigned): (&Value, &bool)| match value {
            Value::Integer(integer) => trace::Value::Integer(integer),
            _ if unsigned => trace::Value::Real(value.real().rem_euclid(360.0)),
            _ => trace::Value::Real(tidy(value.real())),
        };
        let cells: Vec<_> = values.iter().zip(&self.unsigned_angles).map(cell).collect();
        writer.write(tick, entity, &cells).with_context(|| cannot_write(path))
    }

    pub fn packet(&mut self, packet: &[u8]) -> Result<()> {
        let Some((path, file)) = &mut self.packets else { return Ok(()) };
        writeln!(file, "{}", hex::encode(packet)).with_context(|| cannot_write(path))
    }

    pub fn finish(self) -> Result<()> {
        if let Some((path, writer)) = self.decoded {
            writer
                .finish()
                .and_then(|mut file| file.flush())
                .with_context(|| cannot_write(&path))?;
        }
        if let Some((path, mut file)) = self.packets {
            file.flush().with_context(|| cannot_write(&path))?;
        }
        Ok(())
    }
}

/// Three steps of 0.1 are written as 0.3, not as 0.30000000000000004.
fn tidy(real: f64) -> f64 {
    let short = format!("{real:.14e}").parse().unwrap_or(real);
    if (short - real).abs() <= real.abs() * f64::EPSILON { short } else { real }
}
