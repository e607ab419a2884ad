//! A type that holds every kind of field, and a trip through lanes.

use std::{collections::*, marker::PhantomData, net::Ipv4Addr, sync::Arc};

use arbitrary::Arbitrary;
use bitvec::prelude::*;
use tickwire_codec::{lanes::*, *};

#[derive(Arbitrary, Clone, Debug, PartialEq, Wire)]
pub enum Specimen {
    Empty,
    Plain(bool, u8, i16, u64, i128, usize, char, NetId, (), PhantomData<u8>),
    Integers {
        #[wire(range = -3..=1000)]
        range: i16,
        #[wire(bits = 11)]
        widths: (u16, [i32; 2]),
        #[wire(varint)]
        varints: Vec<(u64, i16)>,
        #[wire(byte_varint)]
        bytes: Option<i32>,
    },
    Reals {
        #[wire(range = -1..=1, bits = 9)]
        bounded: [f32; 6],
        #[wire(step = 0.01)]
        open: (f64, [f64; 3]),
        #[wire(angle, bits = 12)]
        angles: [Option<f32>; 2],
    },
    Directions(#[wire(rotation, bits = 10)] [f32; 4], #[wire(unit, bits = 9)] ([f32; 2], [f32; 3])),
    Strings(#[wire(max_len = 9)] String, Vec<u8>, #[wire(max_len = [3, 5])] Vec<String>),
    Collections(BTreeMap<u8, String>, HashMap<i8, bool>, HashSet<u16>, VecDeque<()>, Vec<Vec<()>>),
    Masks(
        #[arbitrary(with = bits)] BitVec<u16, Msb0>,
        #[arbitrary(with = bit_array)] BitArray<[u8; 3]>,
    ),
    Adapted(
        #[wire(with = Octets, max_len = 4)] Vec<Option<Ipv4Addr>>,
        #[wire(with = Octets)] Ipv4Addr,
    ),
    Serde(#[wire(serde, max_len = 6)] Foreign),
    Generic(Tree<u8>, Option<Box<Tree<NetId>>>),
}

#[derive(Arbitrary, Clone, Debug, PartialEq, Wire)]
pub struct Tree<T> {
    value: T,
    #[wire(max_len = 3)]
    children: Vec<Tree<T>>,
}

#[derive(Arbitrary, Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Foreign {
    Unit,
    Boxed(Option<Box<Foreign>>),
    Tuple(u16, i64, char, NetId, quantised::Ranged<u8, 0, 200>),
    Struct { name: String, units: Vec<()>, map: BTreeMap<i8, Foreign> },
}

struct Octets;

impl Adapter<Ipv4Addr> for Octets {
    type Repr = [u8; 4];

    fn to_repr(address: &Ipv4Addr) -> [u8; 4] {
        address.octets()
    }

    fn from_repr(octets: [u8; 4]) -> Result<Ipv4Addr, tickwire_codec::Problem> {
        Ok(octets.into())
    }
}

fn bits(input: &mut arbitrary::Unstructured<'_>) -> arbitrary::Result<BitVec<u16, Msb0>> {
    let mut bits = BitVec::<u16, Msb0>::from_vec(input.arbitrary()?);
    bits.push(true);
    Ok(bits.repeat(9))
}

fn bit_array(input: &mut arbitrary::Unstructured<'_>) -> arbitrary::Result<BitArray<[u8; 3]>> {
    input.arbitrary().map(BitArray::new)
}

/// What a replicated copy of `value` holds, and whether all of it fitted.
pub fn through_lanes<T: Lanes>(value: &T) -> (Result<T, RaiseError>, bool) {
    let (mut encodings, mut row) = (Vec::new(), RowWriter::default());
    T::describe(&Lossless, &mut encodings);
    value.lower(&Lossless, &mut row);
    let (mut values, mut at) = (row.values().to_vec(), 0);
    let mut fitted = row.parts().all(|part| part.is_ok());
    for encoding in &encodings {
        let mut lanes = [0; 4];
        fitted &= encoding.quantise(&values[at..], &mut lanes);
        encoding.dequantise(&lanes, &mut values[at..]);
        at += encoding.lanes();
    }
    let parts: Vec<_> =
        row.parts().map(|part| Arc::new(part.cloned().unwrap_or_default())).collect();
    assert_eq!(at, values.len());
    assert_eq!(T::width(&Lossless), RowWidth::VALUE.times(at) + RowWidth::PART.times(parts.len()));
    (T::raise(&Lossless, &mut RowReader::new(&values, &parts)), fitted)
}
