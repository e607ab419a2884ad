//! Any series of writes gives the bits that `bitvec` gives, and reads back.

use arbitrary::{Arbitrary, Result, Unstructured};
use bitvec::prelude::*;
use tickwire_codec::{BitReader, BitWriter};

#[derive(Arbitrary, Debug)]
enum Write<'a> {
    Bits(u64, u8),
    Varint(u64),
    Aligned(&'a [u8]),
}

pub fn check(input: &mut Unstructured<'_>) -> Result<()> {
    let (room, writes): (u8, Vec<Write<'_>>) = input.arbitrary()?;
    let (mut grown, mut fixed) = (Vec::new(), vec![0xff; room.into()]);
    let [growing, bounded] =
        [BitWriter::appending(&mut grown), BitWriter::new(&mut fixed)].map(|mut writer| {
            for write in &writes {
                match *write {
                    Write::Bits(value, count) => writer.write_bits(value, (count % 65).into()),
                    Write::Varint(value) => writer.write_varint(value),
                    Write::Aligned(bytes) => writer.write_aligned(bytes),
                }
            }
            writer.finish().ok()
        });
    assert_eq!(growing, Some(grown.len()));
    assert_eq!(
        bounded.map(|len| &fixed[..len]),
        (grown.len() <= fixed.len()).then_some(&grown[..])
    );

    let (mut oracle, mut reader) = (BitVec::<u8, Lsb0>::new(), BitReader::new(&grown));
    let low_bits = |value: u64, count: usize| (0..count).map(move |bit| value >> bit & 1 == 1);
    for write in &writes {
        match *write {
            Write::Bits(value, count) => {
                oracle.extend(low_bits(value, (count % 65).into()));
                let expected = u128::from(value) % (1 << (count % 65));
                assert_eq!(reader.read_bits((count % 65).into()), Ok(expected as u64));
            }
            Write::Varint(value) => {
                let nibbles = format!("{value:x}").len();
                oracle.extend(
                    low_bits(1 << (nibbles - 1), nibbles).chain(low_bits(value, 4 * nibbles)),
                );
                assert_eq!(reader.read_varint(), Ok(value));
            }
            Write::Aligned(bytes) => {
                if !bytes.is_empty() {
                    oracle.resize(oracle.len().next_multiple_of(8), false);
                }
                oracle.extend_from_raw_slice(bytes);
                assert_eq!(reader.read_aligned(bytes.len()), Ok(bytes));
            }
        }
        assert_eq!(reader.position(), oracle.len());
    }
    assert_eq!(reader.finish(), Ok(()));
    oracle.set_uninitialized(false);
    assert_eq!(grown, oracle.as_raw_slice());
    Ok(())
}
