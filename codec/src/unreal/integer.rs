use crate::{DecodeError, Problem, bits::bit_len};

/// `SerializeInt`: a `u32` below a maximum, in only the bits that could keep it below.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoundedInt(u32);

impl BoundedInt {
    /// For the values below `max`.
    ///
    /// # Panics
    /// If `max` is zero.
    pub const fn new(max: u32) -> Self {
        assert!(max > 0, "no value is below zero");
        Self(max)
    }
}

wire! {
    [] u32, BoundedInt, Some(bit_len((format.0 - 1).into()).into());
    |value, format, writer| {
        if *value >= format.0 {
            writer.misfit(|| Problem::out_of_range(value, 0, format.0 - 1))?;
        }
        let (value, mut weight) = (u64::from(*value.min(&(format.0 - 1))), 1);
        while value % weight + weight < u64::from(format.0) {
            writer.write_bit(value & weight != 0);
            weight *= 2;
        }
    }
    |reader| {
        let (mut sum, mut weight) = (0, 1);
        while sum + weight < u64::from(format.0) {
            sum += reader.read_bits(1)? * weight;
            weight *= 2;
        }
        Ok(sum as u32)
    }
}

/// `SerializeIntPacked`: a `u32` in groups of seven bits, each after a bit for whether more follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PackedInt;

wire! {
    [] u32, PackedInt, Some(40);
    |value, format, writer| {
        let mut rest = u64::from(*value);
        while rest >= 0x80 {
            writer.write_bits(rest << 1 | 1, 8);
            rest >>= 7;
        }
        writer.write_bits(rest << 1, 8);
    }
    |reader| {
        let (start, mut value) = (reader.position(), 0);
        for shift in [0, 7, 14, 21, 28] {
            let unit = reader.read_bits(8)?;
            value |= unit >> 1 << shift;
            if unit & 1 == 0 {
                let too_large = |_| DecodeError::new(start, Problem::out_of_range(value, 0, u32::MAX));
                return value.try_into().map_err(too_large);
            }
        }
        Err(DecodeError::new(start, "a packed integer is longer than five bytes"))
    }
}
