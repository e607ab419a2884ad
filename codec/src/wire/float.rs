//! Floats, bit for bit.

use half::f16;

use super::real::read_wide;
use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, Layout, Lossless, Nesting, Wire,
    lanes::FloatWidth,
    layout::{Kind, RealForm, Reals},
};

macro_rules! float {
    ($($float:ident as $int:ty, $width:ident, $from_f64:expr);*) => {$(
        impl Wire for $float {
            const READS_WIDE: bool = true;

            #[inline(always)]
            fn write_wire(&self, format: &Lossless, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
                writer.check_float((*self).into())?;
                self.to_bits().write_wire(format, writer)
            }

            #[inline(always)]
            fn read_wire(format: &Lossless, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                <$int>::read_wire(format, reader).map(Self::from_bits)
            }

            fn read_wide(_: &Lossless, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                read_wide(reader).map($from_f64)
            }

            fn wire_layout(_: &Lossless, _: &mut Nesting) -> Layout {
                Layout(Kind::Reals(Reals::new(RealForm::Float(FloatWidth::$width), 1)))
            }

            #[inline]
            fn wire_eq(&self, other: &Self, _: &Lossless) -> bool {
                self.to_bits() == other.to_bits()
            }
        }
    )*};
}
float! {
    f16 as u16, Half, f16::from_f64;
    f32 as u32, Single, |value| value as f32;
    f64 as u64, Double, |value| value
}
