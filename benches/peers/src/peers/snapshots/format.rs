//! A snapshot as bitcode would write a list of structs with a field for each column.
//!
//! bitcode packs each field by its own range. Lists or arrays of codes would share one range, and
//! take more bytes, so the struct is built of nested pairs.

use std::collections::BTreeMap;

use bitcode::{DecodeOwned, Encode};
use tickwire::codec::lanes::Value;

use crate::peers::coding::{FLOAT, MAX_COLUMNS, Numbers};

pub struct Snapshot {
    /// What a client would need to order snapshots by.
    pub tick: u16,
    /// The codes of each, by id.
    pub actors: BTreeMap<u64, Vec<i64>>,
}

#[derive(Clone, Copy)]
pub struct Format {
    pub encode: fn(&Snapshot) -> Vec<u8>,
    pub decode: fn(&[u8]) -> Result<Snapshot, bitcode::Error>,
}

impl Format {
    pub fn new(numbers: Numbers, columns: usize) -> Self {
        type Four<N, Rest> = (N, (N, (N, (N, Rest))));
        type Sixteen<N> = Four<N, Four<N, Four<N, Four<N, ()>>>>;
        let mut formats = Vec::new();
        match numbers {
            Numbers::Floats => Sixteen::<f32>::list(&mut formats),
            Numbers::Quantised => Sixteen::<i32>::list(&mut formats),
        }
        assert_eq!(formats.len(), MAX_COLUMNS);
        formats[columns - 1]
    }
}

trait Number: Encode + DecodeOwned {
    fn from_code(code: i64) -> Self;

    fn code(self) -> i64;
}

impl Number for i32 {
    /// A code that is cut here fails the check of the client.
    fn from_code(code: i64) -> Self {
        code as Self
    }

    fn code(self) -> i64 {
        self.into()
    }
}

impl Number for f32 {
    fn from_code(code: i64) -> Self {
        let mut value = [Value::Blank];
        FLOAT.dequantise(&[code], &mut value);
        value[0].real() as Self
    }

    fn code(self) -> i64 {
        let mut code = [0];
        FLOAT.quantise(&[Value::Real(self.into())], &mut code);
        code[0]
    }
}

trait Fields: Encode + DecodeOwned {
    fn from_codes(codes: &[i64]) -> Self;

    fn push_codes(self, codes: &mut Vec<i64>);

    /// Adds the formats from that of one column up to this one.
    fn list(formats: &mut Vec<Format>);
}

impl Fields for () {
    fn from_codes(_: &[i64]) {}

    fn push_codes(self, _: &mut Vec<i64>) {}

    fn list(_: &mut Vec<Format>) {}
}

impl<N: Number, Rest: Fields> Fields for (N, Rest) {
    fn from_codes(codes: &[i64]) -> Self {
        (N::from_code(codes[0]), Rest::from_codes(&codes[1..]))
    }

    fn push_codes(self, codes: &mut Vec<i64>) {
        codes.push(self.0.code());
        self.1.push_codes(codes);
    }

    fn list(formats: &mut Vec<Format>) {
        Rest::list(formats);
        formats.push(Format { encode: encode::<Self>, decode: decode::<Self> });
    }
}

fn encode<F: Fields>(snapshot: &Snapshot) -> Vec<u8> {
    let actors = snapshot.actors.iter().map(|(&id, codes)| (id, F::from_codes(codes)));
    bitcode::encode(&(snapshot.tick, actors.collect::<Vec<_>>()))
}

fn decode<F: Fields>(bytes: &[u8]) -> Result<Snapshot, bitcode::Error> {
    let (tick, actors): (u16, Vec<(u64, F)>) = bitcode::decode(bytes)?;
    let actors = actors.into_iter().map(|(id, fields)| {
        let mut codes = Vec::new();
        fields.push_codes(&mut codes);
        (id, codes)
    });
    Ok(Snapshot { tick, actors: actors.collect() })
}
