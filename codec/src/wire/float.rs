//! Floats, bit for bit.

use half::f16;

use crate::{BitReader, BitWriter, DecodeError, EncodeError, Layout, Lossless, Nesting, Wire};

macro_rules! float {
    ($($float:ident as $int:ty),*) => {$(
        impl Wire for $float {
            #[inline(always)]
            fn write_wire(&self, format: &Lossless, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
                writer.check_float((*self).into())?;
                self.to_bits().write_wire(format, writer)
            }

            #[inline(always)]
            fn read_wire(format: &Lossless, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                <$int>::read_wire(format, reader).map(Self::from_bits)
            }

            fn wire_layout(_: &Lossless, _: &mut Nesting) -> Layout {
                Layout::new(stringify!($float), Some(<$int>::BITS.into()))
            }

            #[inline]
            fn wire_eq(&self, other: &Self, _: &Lossless) -> bool {
                self.to_bits() == other.to_bits()
            }
        }
    )*};
}
float!(f16 as u16, f32 as u32, f64 as u64);
