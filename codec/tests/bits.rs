//! The bit writer and reader, and quantised values through them.

use bitvec::prelude::*;
use tickwire_codec::{BitReader, BitWriter, Problem, ScalarQuantiser};

fn written(write: impl FnOnce(&mut BitWriter<'_>)) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = BitWriter::appending(&mut bytes);
    write(&mut writer);
    writer.finish().unwrap();
    bytes
}

#[test]
fn fields_of_any_width_land_where_bitvec_puts_them_and_read_back() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let fields: Vec<_> =
            (0..random.usize(..8)).map(|_| (random.u64(..), random.u32(..=64))).collect();
        let mut oracle = BitVec::<u8, Lsb0>::new();
        for &(value, count) in &fields {
            oracle.extend((0..count).map(|bit| value >> bit & 1 == 1));
        }
        let write = |writer: &mut BitWriter<'_>| {
            fields.iter().for_each(|&(value, count)| writer.write_bits(value, count));
        };
        let bytes = written(write);
        oracle.set_uninitialized(false);
        assert_eq!(bytes, oracle.as_raw_slice());

        let mut exact = vec![0xff; bytes.len()];
        let mut writer = BitWriter::new(&mut exact);
        write(&mut writer);
        assert_eq!(writer.finish(), Ok(bytes.len()));
        assert_eq!(exact, bytes);

        oracle.set_uninitialized(true);
        let mut reader = BitReader::with_bit_len(oracle.as_raw_slice(), oracle.len());
        for &(value, count) in &fields {
            assert_eq!(reader.read_bits(count), Ok((u128::from(value) % (1 << count)) as u64));
        }
        assert!(reader.read_bit().is_err());
        reader.finish().unwrap();
    }
}

#[test]
fn a_full_buffer_says_how_much_room_was_needed() {
    for capacity in 0..21 {
        let mut buffer = vec![0; capacity];
        let mut writer = BitWriter::new(&mut buffer);
        writer.write_bits(1, 64);
        writer.write_bit(true);
        writer.write_aligned(b"eleven long");
        writer.write_bit(true);
        let expected = format!("the value takes 21 bytes and the buffer has {capacity}");
        assert_eq!(writer.finish().unwrap_err().to_string(), expected);
    }
}

#[test]
fn padding_must_be_zero_and_nothing_may_follow_it() {
    let after_one_bit = |bytes| {
        let mut reader = BitReader::new(bytes);
        reader.read_bit().unwrap();
        reader
    };
    assert_eq!(after_one_bit(&[1]).finish(), Ok(()));
    assert!(after_one_bit(&[3]).finish().is_err());
    assert!(after_one_bit(&[3, 7]).read_aligned(1).is_err());
    assert_eq!(after_one_bit(&[1, 7]).read_aligned(1), Ok(&[7][..]));
    assert_eq!(after_one_bit(&[1, 0]).finish().unwrap_err().problem(), &Problem::TrailingBytes(1));
    assert_eq!(after_one_bit(&[1, 7, 8]).into_rest(), Ok(&[7, 8][..]));
}

#[test]
fn varints_of_every_length_read_back_at_every_offset() {
    let values = (0..64).flat_map(|bit| [(1u64 << bit) - 1, 1 << bit]).chain([u64::MAX]);
    for (value, offset) in values.flat_map(|value| (0..64).map(move |offset| (value, offset))) {
        let bytes = written(|writer| {
            writer.write_bits(0, offset);
            writer.write_varint(value);
            writer.write_zigzag(value as i64);
        });
        let mut reader = BitReader::new(&bytes);
        reader.read_bits(offset).unwrap();
        assert_eq!(reader.read_varint(), Ok(value));
        assert_eq!(reader.position() - offset as usize, 5 * format!("{value:x}").len());
        assert_eq!(reader.read_zigzag(), Ok(value as i64));
        reader.finish().unwrap();
    }
}

#[test]
fn a_varint_that_is_too_long_is_refused() {
    let refusal = |bytes: &[u8]| BitReader::new(bytes).read_varint().unwrap_err().to_string();
    assert_eq!(refusal(&[0b0001_0110, 0]), "a varint is longer than its value needs (at bit 0)");
    assert_eq!(refusal(&[0; 20]), "a varint is longer than 64 bits (at bit 0)");
}

#[cfg(feature = "std")]
#[test]
fn byte_varints_are_those_of_integer_encoding() {
    use integer_encoding::VarInt;
    for value in (0..64).flat_map(|bit| [(1u64 << bit) - 1, 1 << bit]).chain([u64::MAX]) {
        let bytes = written(|writer| writer.write_byte_varint(value));
        assert_eq!(bytes, value.encode_var_vec());
        assert_eq!(BitReader::new(&bytes).read_byte_varint(), Ok(value));
    }
    let overflowing = [[0xff; 9].as_slice(), &[0x03]].concat();
    for bad in [&[0x80, 0x00][..], &[0x80], &[0xff; 11], &overflowing] {
        assert!(BitReader::new(bad).read_byte_varint().is_err(), "{bad:x?}");
    }
}

/// Sends `value` between two bytes of zeros, which any stray bit would change.
fn between_neighbours(quantiser: &ScalarQuantiser, value: f64) -> f64 {
    let codes = quantiser.codes();
    let field = quantiser.quantise(value).abs_diff(codes.min());
    assert_eq!(field >> codes.bits(), 0, "{value} needs more than {} bits", codes.bits());
    let bytes = written(|writer| {
        writer.write_bits(0, 8);
        writer.write_bits(field, codes.bits());
        writer.write_bits(0, 8);
    });
    let mut reader = BitReader::new(&bytes);
    let [before, field, after] = [8, codes.bits(), 8].map(|bits| reader.read_bits(bits).unwrap());
    assert_eq!((before, after), (0, 0));
    quantiser.dequantise(codes.min() + field as i64)
}

#[test]
fn both_ends_of_a_range_survive_at_every_width_and_spill_nothing() {
    for (min, max) in [(0.0, 1.0), (-1.0, 1.0), (-0.3, 16_777_215.0), (17.1, 99.9)] {
        for bits in 1..=32 {
            let quantiser = ScalarQuantiser::with_bits(min, max, bits).unwrap();
            assert_eq!([min, max].map(|end| between_neighbours(&quantiser, end)), [min, max]);
        }
    }
}

#[test]
fn nan_and_infinity_leave_their_neighbours_unharmed() {
    for bits in 2..=32 {
        let quantiser = ScalarQuantiser::with_bits(-2.0, 3.0, bits).unwrap();
        let strange = [f64::NAN, f64::NEG_INFINITY, f64::INFINITY];
        assert_eq!(strange.map(|value| between_neighbours(&quantiser, value)), [0.0, -2.0, 3.0]);
    }
}
