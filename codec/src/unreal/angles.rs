use crate::{BitWriter, EncodeError, Lossless};

/// `FRotator`: pitch, yaw and roll as `[f64; 3]`, in degrees. They come back in `0..360`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rotator {
    /// Eight bits for each angle that is not zero.
    Byte = 8,
    /// Sixteen bits for each angle that is not zero, as in a replicated property.
    Short = 16,
}

impl Rotator {
    fn steps(self) -> f64 {
        f64::from(1u32 << self as u32)
    }

    fn code(self, degrees: f64, writer: &mut BitWriter<'_>) -> Result<u64, EncodeError> {
        if !degrees.is_finite() {
            writer.misfit(|| alloc::format!("{degrees} is not an angle").into())?;
        }
        let code = libm::floor(libm::fmod(degrees, 360.0) * self.steps() / 360.0 + 0.5);
        Ok(code as i64 as u64 % (1 << self as u32))
    }

    fn degrees(self, code: u64) -> f64 {
        code as f64 * 360.0 / self.steps()
    }
}

wire! {
    [] [f64; 3], Rotator, Some(3 + 3 * *format as u64);
    |value, format, writer| {
        for &degrees in value {
            let code = format.code(degrees, writer)?;
            writer.write_bit(code != 0);
            writer.write_bits(code, if code == 0 { 0 } else { *format as u32 });
        }
    }
    |reader| {
        let mut next = || {
            let width = if reader.read_bit()? { *format as u32 } else { 0 };
            reader.read_bits(width).map(|code| format.degrees(code))
        };
        Ok([next()?, next()?, next()?])
    }
}

/// Where a player looks in a move, in degrees: pitch and yaw share a `u32`, and roll is a byte.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ViewAngles {
    /// The low half of the `u32`.
    pub pitch: f64,
    /// The high half of the `u32`.
    pub yaw: f64,
    /// The byte after it.
    pub roll: f64,
}

wire! {
    [] ViewAngles, Lossless, Some(40);
    |value, format, writer| {
        let [pitch, yaw] = [value.pitch, value.yaw].map(|angle| Rotator::Short.code(angle, writer));
        let roll = Rotator::Byte.code(value.roll, writer);
        writer.write_bits(pitch? | yaw? << 16 | roll? << 32, 40);
    }
    |reader| {
        let mut next = |form: Rotator| reader.read_bits(form as u32).map(|code| form.degrees(code));
        Ok(Self { pitch: next(Rotator::Short)?, yaw: next(Rotator::Short)?, roll: next(Rotator::Byte)? })
    }
}
