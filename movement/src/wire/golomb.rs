//! Exp-Golomb codes: short for numbers of about `order` bits, and not much longer for any other.

use tickwire_replication::codec::{BitReader, BitWriter, DecodeError};

pub(crate) fn write(value: u64, order: u32, writer: &mut BitWriter<'_>) {
    let high = u128::from(value >> order) + 1;
    writer.write_bits(0, high.ilog2());
    writer.write_bit(true);
    writer.write_bits(high as u64, high.ilog2());
    writer.write_bits(value, order);
}

pub(crate) fn read(order: u32, reader: &mut BitReader<'_>) -> Result<u64, DecodeError> {
    let start = reader.position();
    let too_large = || DecodeError::new(start, "a number has over 64 bits");
    let mut width = 0;
    while !reader.read_bit()? {
        width += 1;
        if width + order > u64::BITS {
            return Err(too_large());
        }
    }
    let high = (1u128 << width | u128::from(reader.read_bits(width)?)) - 1;
    u64::try_from(high << order | u128::from(reader.read_bits(order)?)).map_err(|_| too_large())
}

pub(super) fn length(value: u64, order: u32) -> usize {
    (2 * (u128::from(value >> order) + 1).ilog2() + 1 + order) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_size_of_number_comes_back_at_its_stated_length() {
        for order in [0, 1, 7, 63] {
            for value in (0..64).flat_map(|shift| [u64::MAX >> shift, 1 << shift, 0]) {
                let mut bytes = Vec::new();
                let mut writer = BitWriter::appending(&mut bytes);
                write(value, order, &mut writer);
                assert_eq!(writer.position(), length(value, order));
                writer.finish().unwrap();
                assert_eq!(read(order, &mut BitReader::new(&bytes)), Ok(value));
            }
        }
    }
}
