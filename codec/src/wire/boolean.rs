use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, Layout, Lossless, Nesting, Wire, layout::Kind,
};

impl Wire for bool {
    const READS_WIDE: bool = true;

    #[inline(always)]
    fn write_wire(&self, _: &Lossless, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        writer.write_bit(*self);
        Ok(())
    }

    #[inline(always)]
    fn read_wire(_: &Lossless, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        reader.read_bit()
    }

    fn wire_layout(_: &Lossless, _: &mut Nesting) -> Layout {
        Layout(Kind::Bool)
    }

    #[inline]
    fn wire_eq(&self, other: &Self, _: &Lossless) -> bool {
        self == other
    }

    /// A `bool` that has changed is the opposite of its baseline, so this takes no bits.
    #[inline]
    fn write_wire_change(
        &self,
        _: &Self,
        _: &Lossless,
        _: &mut BitWriter<'_>,
    ) -> Result<(), EncodeError> {
        Ok(())
    }

    #[inline]
    fn read_wire_change(&mut self, _: &Lossless, _: &mut BitReader<'_>) -> Result<(), DecodeError> {
        *self = !*self;
        Ok(())
    }
}
