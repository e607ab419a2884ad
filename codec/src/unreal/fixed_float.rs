use alloc::format;

use crate::{
    BitReader, BitWriter, Components, DecodeError, EncodeError, Layout, Nesting, Problem, Wire,
};

/// A float, or each component of a vector, within a fixed range either side of zero.
///
/// If the bits have a code for each whole number of the range, the scale is whole too, so that whole
/// numbers stay exact: ±100 in 8 bits has a step of 1, and leaves the outermost codes unused. A value
/// is rounded to the nearest step. In a wider range it is cut toward zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FixedFloat {
    max: u32,
    bits: u32,
}

impl FixedFloat {
    /// `FVector_NetQuantizeNormal`: ±1 in 16 bits.
    pub const NORMAL: Self = Self::new(1, 16);

    /// For values within ±`max`.
    ///
    /// # Panics
    /// If `max` is zero, or `bits` is not 2 to 32.
    pub const fn new(max: u32, bits: u32) -> Self {
        assert!(max > 0 && bits >= 2 && bits <= 32, "no such fixed-range float");
        Self { max, bits }
    }

    /// The highest signed code that the bits hold. A field is a code plus one more than this.
    fn highest(self) -> u32 {
        (1 << (self.bits - 1)) - 1
    }

    /// The codes for each unit, if there is at least one.
    fn whole_scale(self) -> Option<u32> {
        Some(self.highest() / self.max).filter(|&scale| scale > 0)
    }

    /// The code of `max`.
    fn top(self) -> u32 {
        self.whole_scale().map_or(self.highest(), |scale| scale * self.max)
    }

    fn code(self, value: f64) -> f64 {
        if let Some(scale) = self.whole_scale() {
            return libm::floor(value * f64::from(scale) + 0.5);
        }
        // A value that was decoded may lie a hair below its code, and must not lose a step for it.
        let exact = value / f64::from(self.max) * f64::from(self.highest());
        let (nearest, decoded) = (libm::round(exact), self.value(libm::round(exact)));
        if value == decoded || value == f64::from(decoded as f32) {
            nearest
        } else {
            libm::trunc(exact)
        }
    }

    fn value(self, code: f64) -> f64 {
        match self.whole_scale() {
            Some(scale) => code / f64::from(scale),
            None => code / f64::from(self.highest()) * f64::from(self.max),
        }
    }
}

impl<V: Components> Wire<FixedFloat> for V {
    fn write_wire(
        &self,
        format: &FixedFloat,
        writer: &mut BitWriter<'_>,
    ) -> Result<(), EncodeError> {
        let (top, max) = (f64::from(format.top()), f64::from(format.max));
        // Where every code is in use, there is one more below zero than above.
        let bottom = -top - f64::from(format.top() == format.highest());
        for part in (0..V::LEN).map(|at| self.component(at)) {
            let code = format.code(part);
            if !(bottom..=top).contains(&code) {
                writer.misfit(|| Problem::out_of_range(part, -max, max))?;
            }
            let field = code.clamp(bottom, top) as i64 + i64::from(format.highest()) + 1;
            writer.write_bits(field as u64, format.bits);
        }
        Ok(())
    }

    fn read_wire(format: &FixedFloat, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        reader.require(V::LEN as u64 * u64::from(format.bits))?;
        Ok(V::from_components(&mut || {
            let field = reader.read_bits(format.bits).unwrap_or(0) as f64;
            format.value(field - f64::from(format.highest()) - 1.0)
        }))
    }

    fn wire_layout(format: &FixedFloat, _: &mut Nesting) -> Layout {
        let mut text = format!("Unreal V as {format:?}");
        // Release 0.1.0 spread such a range over all the codes, so its captures must not match.
        if format.top() != format.highest() {
            text += " at a whole scale";
        }
        Layout::new(text, Some(V::LEN as u64 * u64::from(format.bits)))
    }
}
