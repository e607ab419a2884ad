//! An input as the integers that are sent.

use tickwire_replication::{
    Wire,
    codec::{
        DecodeError, EncodeError, decode,
        lanes::{Lanes, Value},
    },
};

use crate::{
    limits::MAX_INPUT_BYTES,
    wire::{finite::encode_finite, lane::LaneCoder, row_format::RowFormat},
};

/// A quantised input. It has either lanes or bytes: an input with a string or a list has no fixed
/// lanes, and travels as its encoding.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PackedInput {
    pub lanes: Vec<i64>,
    pub bytes: Vec<u8>,
}

/// Converts between a game's input and its packed form.
pub(crate) struct InputFormat<I> {
    pub row: RowFormat<I>,
    /// Whether the input has no string or list, and so travels as lanes.
    has_lanes: bool,
}

impl<I> Clone for InputFormat<I> {
    fn clone(&self) -> Self {
        Self { row: self.row.clone(), ..*self }
    }
}

impl<I: Wire> InputFormat<I> {
    pub fn new() -> Self
    where
        I: Lanes,
    {
        let row = RowFormat::new();
        Self { has_lanes: row.encodings.iter().all(|encoding| encoding.lanes() > 0), row }
    }

    pub(super) fn lanes(&self) -> Vec<LaneCoder> {
        let encodings = self.row.encodings.iter().filter(|_| self.has_lanes);
        encodings
            .flat_map(|each| (0..each.lanes()).map(|lane| LaneCoder::new(each, lane)))
            .collect()
    }

    /// Quantises an input. A number outside its range is clamped, unless the input travels as
    /// bytes.
    pub fn pack(&self, input: &I) -> Result<PackedInput, EncodeError> {
        if !self.has_lanes {
            let mut bytes = Vec::new();
            encode_finite(input, &mut bytes, MAX_INPUT_BYTES)?;
            return Ok(PackedInput { lanes: Vec::new(), bytes });
        }
        let row = self.row.lower(input);
        let (mut lanes, mut at) = (vec![0; row.values().len()], 0);
        for encoding in &self.row.encodings {
            encoding.quantise(&row.values()[at..], &mut lanes[at..]);
            at += encoding.lanes();
        }
        Ok(PackedInput { lanes, bytes: Vec::new() })
    }

    /// The input that a client's bits stand for, unless it has a NaN or an infinity.
    pub fn unpack(&self, packed: &PackedInput) -> Result<I, DecodeError> {
        let input =
            if self.has_lanes { self.raise(&packed.lanes)? } else { decode(&packed.bytes)? };
        let checked = encode_finite(&input, &mut Vec::new(), usize::MAX);
        checked.map(|()| input).map_err(|error| DecodeError::new(0, error.to_string()))
    }

    fn raise(&self, lanes: &[i64]) -> Result<I, DecodeError> {
        let (mut values, mut at) = (vec![Value::Blank; lanes.len()], 0);
        for encoding in &self.row.encodings {
            encoding.dequantise(&lanes[at..], &mut values[at..]);
            at += encoding.lanes();
        }
        self.row.raise(&values, &[]).map_err(|error| DecodeError::new(0, error.to_string()))
    }
}
