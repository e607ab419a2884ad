//! What errors say, and what memory is taken on the way.

use std::{
    alloc::{GlobalAlloc, Layout as Block, System},
    cell::Cell,
    collections::*,
    sync::Arc,
};

use tickwire_codec::{lanes::*, *};

thread_local!(static ALLOCATED: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: it hands every call to the system's allocator.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, block: Block) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + block.size());
        unsafe { System.alloc(block) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, block: Block) {
        unsafe { System.dealloc(pointer, block) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn bytes_allocated(work: impl FnOnce()) -> usize {
    let before = ALLOCATED.get();
    work();
    ALLOCATED.get() - before
}

#[derive(Debug, Default, PartialEq, Wire)]
struct Ship {
    #[wire(max_len = 2)]
    crew: Vec<Sailor>,
    #[wire(max_len = 4)]
    name: String,
    cargo: HashMap<u16, u8>,
}

#[derive(Clone, Debug, PartialEq, Wire)]
struct Sailor {
    #[wire(range = 0..=100)]
    health: u8,
}

#[derive(Debug, Wire)]
struct Unlimited<T>(#[wire(max_len = u32::MAX)] T);

#[test]
fn a_length_that_claims_billions_is_refused_with_no_allocation_but_the_error() {
    fn refused<T: Wire>(bytes: &[u8]) {
        assert!(bytes_allocated(|| assert!(decode::<T>(bytes).is_err())) < 200);
    }
    let mut claim = Vec::new();
    let mut writer = BitWriter::appending(&mut claim);
    writer.write_varint(4_000_000_000);
    writer.write_aligned(&[0; 1000]);
    writer.finish().unwrap();
    refused::<Vec<u64>>(&claim);
    refused::<Vec<()>>(&claim);
    refused::<Unlimited<Vec<()>>>(&claim);
    refused::<Unlimited<Vec<u8>>>(&claim);
    refused::<Unlimited<String>>(&claim);
    refused::<Unlimited<HashMap<(), ()>>>(&claim);
    refused::<Unlimited<bitvec::vec::BitVec>>(&claim);
    assert!(bytes_allocated(|| assert!(serde_bits::from_bytes::<Vec<()>>(&claim).is_err())) < 200);
    let text =
        || String::read_wire(&unreal::FString, &mut BitReader::new(&[0xff, 0xff, 0xff, 0x7f]));
    assert!(bytes_allocated(|| assert!(text().is_err())) < 200);
}

#[test]
fn errors_name_the_field_the_value_the_limit_and_the_bit() {
    let ship = Ship { crew: [1, 140].map(|health| Sailor { health }).into(), ..Ship::default() };
    assert_eq!(
        encode(&ship).unwrap_err().to_string(),
        "Ship.crew[1].health: 140 is outside 0..=100"
    );
    let refusal = |bytes: &[u8]| decode::<Ship>(bytes).unwrap_err().to_string();
    assert_eq!(refusal(&[0xe3, 0x0f]), "Ship.crew[0].health: 127 is outside 0..=100 (at bit 5)");
    assert_eq!(refusal(&[0x07]), "Ship.crew: a length of 3 is over the limit of 2 (at bit 0)");
    assert_eq!(refusal(&[0x61, 0, 0xff]), "Ship.name: the text is not UTF-8 (at bit 16)");
    assert_eq!(
        refusal(&[0x21]),
        "Ship.name: the input ends: 5 bits are needed and 3 are left (at bit 5)"
    );
    assert_eq!(refusal(&[0x21, 0x04, 9, 9]), "2 bytes are left over after the value (at bit 15)");
    assert_eq!(decode_prefix(&[0x21, 0x04, 9, 9]), Ok((Ship::default(), &[9, 9][..])));
}

#[test]
fn endless_nesting_stops_at_the_limit() {
    #[derive(Debug, Wire, serde::Deserialize)]
    struct Chain(Option<Box<Chain>>);
    let bytes = vec![0xff; 100_000];
    for error in
        [decode::<Chain>(&bytes).unwrap_err(), serde_bits::from_bytes::<Chain>(&bytes).unwrap_err()]
    {
        assert_eq!(error.problem(), &Problem::TooDeep(MAX_DEPTH));
    }
    assert_eq!(Layout::of::<Chain>(), Layout::new("{optional the type 1 out}", None));
}

#[test]
fn encoding_into_a_buffer_and_lowering_again_allocate_nothing() {
    let cargo: BTreeMap<u16, u8> = (0..1000).map(|key| (key * 61, key as u8)).collect();
    let mut ship = Ship { cargo: cargo.clone().into_iter().collect(), ..Ship::default() };
    assert_eq!(encode(&ship.cargo), encode(&cargo));
    assert_eq!(bytes_allocated(|| assert!(encode_into(&ship, &mut [0; 4000]).is_ok())), 0);

    (ship.crew, ship.name) = (vec![Sailor { health: 100 }; 2], "Arg".into());
    let mut row = RowWriter::default();
    ship.lower(&Lossless, &mut row);
    row.clear();
    assert_eq!(bytes_allocated(|| ship.lower(&Lossless, &mut row)), 0);

    let parts: Vec<_> = row.parts().map(|part| Arc::new(part.unwrap().clone())).collect();
    assert_eq!(Ship::raise(&Lossless, &mut RowReader::new(&[], &parts)), Ok(ship));
}

#[test]
fn a_limit_can_be_raised_beyond_sixteen_megabytes() {
    let level = Unlimited(vec![7u8; 17 << 20]);
    assert!(decode::<Unlimited<Vec<u8>>>(&encode(&level).unwrap()).unwrap().0 == level.0);
    assert!(encode(&level.0).is_err());
}
