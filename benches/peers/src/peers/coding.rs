//! The integers that a peer sends for a trace's values.

use std::ops::Range;

use anyhow::{Result, ensure};
use tickwire::codec::lanes::{Encoding, FloatWidth, Value};

use crate::{bytes::motion::Values, cli::measure::trace_schema::TraceSchema};

/// The peers' types are fixed at compile time, so there is one for each number up to this.
pub const MAX_COLUMNS: usize = 16;

pub const FLOAT: Encoding = Encoding::Float(FloatWidth::Single);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Numbers {
    /// Every real is an `f32`.
    Floats,
    /// The very steps that tickwire takes, so that the errors are the same.
    Quantised,
}

/// Gives one integer, a code, for each column.
#[derive(Clone)]
pub struct Coding {
    pub encodings: Vec<(Range<usize>, Encoding)>,
    pub columns: usize,
}

impl Coding {
    pub fn new(shape: &TraceSchema, numbers: Numbers) -> Result<Self> {
        let mut encodings = shape.encodings.clone();
        let columns = encodings.last().map_or(0, |(columns, _)| columns.end);
        ensure!(columns <= MAX_COLUMNS, "the peers take {MAX_COLUMNS} columns, not {columns}");
        for (_, encoding) in encodings.iter_mut().filter(|_| numbers == Numbers::Floats) {
            match encoding {
                Encoding::Integer(_) => {}
                Encoding::Rotation(_) => *encoding = Encoding::Quaternion(FloatWidth::Single),
                _ => *encoding = FLOAT,
            }
        }
        Ok(Self { encodings, columns })
    }

    pub fn encode(&self, values: &[Value]) -> Vec<i64> {
        let mut codes = vec![0; self.columns];
        for (columns, encoding) in &self.encodings {
            encoding.quantise(&values[columns.clone()], &mut codes[columns.clone()]);
        }
        codes
    }

    pub fn decode(&self, codes: &[i64]) -> Values {
        let mut values = vec![Value::Blank; self.columns];
        for (columns, encoding) in &self.encodings {
            encoding.dequantise(&codes[columns.clone()], &mut values[columns.clone()]);
        }
        values
    }
}
