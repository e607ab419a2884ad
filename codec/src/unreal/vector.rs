use super::BoundedInt;
use crate::{
    BitReader, BitWriter, Components, DecodeError, EncodeError, Lossless, Problem, Wire,
    bits::{bit_len, sign_extend, varint::zigzag},
};

/// How finely a [`PackedVector`] is rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimals {
    /// Whole numbers.
    Zero,
    /// Tenths.
    One,
    /// Hundredths.
    Two,
}

/// Three components that share a size header. The form depends on the engine network version:
/// UE5's is used from 23 on, except in 26.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PackedVector {
    scale: u32,
    /// UE4's limit on the header; UE5's form has none.
    max_bits: Option<u32>,
}

impl PackedVector {
    /// `SerializePackedVector<scale, max_bits>`.
    ///
    /// # Panics
    /// If `scale` is zero, or `max_bits` is not 1 to 32.
    pub const fn new(scale: u32, max_bits: u32, version: u32) -> Self {
        assert!(scale > 0 && max_bits >= 1 && max_bits <= 32, "no such packed vector");
        Self { scale, max_bits: if version < 23 || version == 26 { Some(max_bits) } else { None } }
    }

    /// `FVector_NetQuantize`, `FVector_NetQuantize10` or `FVector_NetQuantize100`.
    pub const fn net_quantize(decimals: Decimals, version: u32) -> Self {
        Self::new(10u32.pow(decimals as u32), [20, 24, 30][decimals as usize], version)
    }

    pub(super) const fn in_movement(decimals: Decimals, version: u32) -> Self {
        Self::new(10u32.pow(decimals as u32), [24, 27, 30][decimals as usize], version)
    }

    fn write(self, mut vector: [f64; 3], writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        if !vector.iter().all(|part| part.is_finite()) {
            writer.misfit(|| alloc::format!("{vector:?} is not finite").into())?;
            vector = [0.0; 3];
        }
        let scale = f64::from(self.scale);
        let Some(max_bits) = self.max_bits else {
            return write_ue5(vector, scale, writer);
        };
        let codes = vector.map(|part| libm::floor(part * scale + 0.5) as i64);
        let largest = codes.iter().fold(0, |most, code| code.unsigned_abs().max(most));
        let len = bit_len(largest).clamp(1, max_bits);
        (len - 1).write_wire(&BoundedInt::new(max_bits), writer)?;
        let bias = 1i64 << len;
        for (code, part) in codes.into_iter().zip(vector) {
            if !(-bias..bias).contains(&code) {
                writer.misfit(|| {
                    Problem::out_of_range(part, -bias as f64 / scale, (bias - 1) as f64 / scale)
                })?;
            }
            writer.write_bits((code.clamp(-bias, bias - 1) + bias) as u64, len + 1);
        }
        Ok(())
    }

    fn read(self, reader: &mut BitReader<'_>) -> Result<[f64; 3], DecodeError> {
        let (width, scaled) = match self.max_bits {
            Some(max_bits) => (u32::read_wire(&BoundedInt::new(max_bits), reader)? + 2, true),
            None => (reader.read_bits(6)? as u32, reader.read_bit()?),
        };
        match (width, scaled) {
            (0, true) => return Wire::read_wire(&Lossless, reader),
            (0, false) => return Ok(<[f32; 3]>::read_wire(&Lossless, reader)?.map(f64::from)),
            _ => {}
        }
        // A biased field is two's complement with its top bit flipped.
        let bias = self.max_bits.map_or(0, |_| 1 << (width - 1));
        let scale = if scaled { self.scale.into() } else { 1.0 };
        let mut next =
            || reader.read_bits(width).map(|field| sign_extend(field ^ bias, width) as f64 / scale);
        Ok([next()?, next()?, next()?])
    }
}

fn write_ue5(vector: [f64; 3], scale: f64, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
    if vector.iter().any(|part| part.abs() * scale >= (1u64 << 62) as f64) {
        writer.write_bits(1 << 6, 7);
        return vector.write_wire(&Lossless, writer);
    }
    // From 2^52 on a double has no fraction, so scaling is of use unless all three are that large.
    let scaled = vector.iter().any(|part| part.abs() < (1u64 << 52) as f64);
    let codes = vector.map(|part| libm::round(if scaled { part * scale } else { part }) as i64);
    let width = bit_len(codes.iter().fold(1, |all, &code| all | zigzag(code)));
    writer.write_bits(u64::from(width) | u64::from(scaled) << 6, 7);
    codes.into_iter().for_each(|code| writer.write_bits(code as u64, width));
    Ok(())
}

wire! {
    [V: Components] V, PackedVector, Some(7 + 3 * 64);
    |value, format, writer| {
        const { assert!(V::LEN == 3, "a packed vector has three components") };
        format.write([0, 1, 2].map(|at| value.component(at)), writer)?;
    }
    |reader| {
        const { assert!(V::LEN == 3, "a packed vector has three components") };
        let (start, parts) = (reader.position(), format.read(reader)?);
        let mut next = parts.into_iter();
        let vector = V::from_components(&mut || next.next().unwrap_or(0.0));
        match (0..3).find(|&at| parts[at].is_finite() && !vector.component(at).is_finite()) {
            Some(at) => {
                let text = alloc::format!("{:e} is too large for the vector's type", parts[at]);
                Err(DecodeError::new(start, text))
            }
            None => Ok(vector),
        }
    }
}
