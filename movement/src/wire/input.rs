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
    wire::{
        finite::{encode_finite, unreadable},
        lane::LaneCoder,
        row_format::RowFormat,
    },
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
    row: RowFormat<I>,
    /// Whether the input has no string or list, and so travels as lanes.
    has_lanes: bool,
}

impl<I> Clone for InputFormat<I> {
    fn clone(&self) -> Self {
        Self { row: self.row.clone(), ..*self }
    }
}

impl<I: Wire + Clone> InputFormat<I> {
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

    /// The game's input as it is sent, and as it is stepped with. It fails if a field does not fit.
    /// `bound` brings an input within what an honest player can do.
    pub fn prepare(
        &self,
        input: &I,
        bound: impl Fn(&mut I),
    ) -> Result<(PackedInput, I), EncodeError> {
        let mut bounded = input.clone();
        bound(&mut bounded);
        encode_finite(&bounded, &mut Vec::new(), usize::MAX)?;
        self.prepare_clamped(input.clone(), bound)
    }

    /// Prepares an input that does not fit, with its faulty fields as in `last_good`.
    pub fn prepare_repaired(
        &self,
        input: &I,
        last_good: &I,
        bound: impl Fn(&mut I),
    ) -> Option<(PackedInput, I)> {
        let mut bounded = input.clone();
        bound(&mut bounded);
        self.row.repair(&bounded, last_good, |input| self.prepare(input, &bound))
    }

    /// Prepares an input, and clamps what does not fit. A default input may have a zero where its
    /// range has none.
    pub fn prepare_clamped(
        &self,
        mut input: I,
        bound: impl Fn(&mut I),
    ) -> Result<(PackedInput, I), EncodeError> {
        bound(&mut input);
        let packed = self.pack(&input)?;
        let input = self.unpack(&packed, bound).map_err(|error| unreadable(&error))?;
        Ok((packed, input))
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

    /// The input that a client's bits stand for, unless it has a NaN or an infinity. It is bounded
    /// again, since rounding or a cheating client may have taken it out of bounds.
    pub fn unpack(&self, packed: &PackedInput, bound: impl Fn(&mut I)) -> Result<I, DecodeError> {
        let mut input =
            if self.has_lanes { self.raise(&packed.lanes)? } else { decode(&packed.bytes)? };
        let checked = encode_finite(&input, &mut Vec::new(), usize::MAX);
        checked.map_err(|error| DecodeError::new(0, error.to_string()))?;
        bound(&mut input);
        Ok(input)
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
