//! An input as the integers that are sent.

use tickwire_replication::{
    Wire,
    codec::{
        DecodeError, EncodeError, Lossless, Problem, decode, encode,
        lanes::{Encoding, Lanes, RaiseError, RowReader, RowWriter, Value},
    },
};

use super::lane::Lane;
use crate::limits::MAX_INPUT_BYTES;

/// One of the two is empty: an input with a string or a list in it has no fixed lanes, and travels
/// as its bytes.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Packed {
    pub lanes: Vec<i64>,
    pub bytes: Vec<u8>,
}

pub(crate) struct InputFormat<I> {
    /// Nothing, if the input travels as bytes.
    encodings: Option<Vec<Encoding>>,
    lower: fn(&I, &Lossless, &mut RowWriter),
    raise: fn(&Lossless, &mut RowReader<'_>) -> Result<I, RaiseError>,
}

impl<I> Clone for InputFormat<I> {
    fn clone(&self) -> Self {
        Self { encodings: self.encodings.clone(), ..*self }
    }
}

impl<I: Wire> InputFormat<I> {
    pub fn new() -> Self
    where
        I: Lanes,
    {
        let mut encodings = Vec::new();
        I::describe(&Lossless, &mut encodings);
        let is_fixed = encodings.iter().all(|encoding| encoding.lanes() > 0);
        Self { encodings: is_fixed.then_some(encodings), lower: I::lower, raise: I::raise }
    }

    pub(super) fn lanes(&self) -> Vec<Lane> {
        let encodings = self.encodings.iter().flatten();
        encodings.flat_map(|each| (0..each.lanes()).map(|lane| Lane::new(each, lane))).collect()
    }

    /// A number outside its range is clamped, unless the input travels as bytes.
    pub fn pack(&self, input: &I) -> Result<Packed, EncodeError> {
        let Some(encodings) = &self.encodings else {
            let bytes = encode(input)?;
            if bytes.len() > MAX_INPUT_BYTES {
                let text = format!("{} bytes are over the limit of {MAX_INPUT_BYTES}", bytes.len());
                return Err(EncodeError::new(Problem::from(text)));
            }
            return Ok(Packed { lanes: Vec::new(), bytes });
        };
        let mut row = RowWriter::default();
        (self.lower)(input, &Lossless, &mut row);
        let (mut lanes, mut at) = (vec![0; row.values().len()], 0);
        for encoding in encodings {
            encoding.quantise(&row.values()[at..], &mut lanes[at..]);
            at += encoding.lanes();
        }
        Ok(Packed { lanes, bytes: Vec::new() })
    }

    pub fn unpack(&self, packed: &Packed) -> Result<I, DecodeError> {
        let Some(encodings) = &self.encodings else { return decode(&packed.bytes) };
        let (mut values, mut at) = (vec![Value::Blank; packed.lanes.len()], 0);
        for encoding in encodings {
            encoding.dequantise(&packed.lanes[at..], &mut values[at..]);
            at += encoding.lanes();
        }
        if values.iter().any(|value| !value.real().is_finite()) {
            return Err(DecodeError::new(0, "an input holds a NaN or an infinity"));
        }
        (self.raise)(&Lossless, &mut RowReader::new(&values, &[]))
            .map_err(|error| DecodeError::new(0, error.to_string()))
    }
}
