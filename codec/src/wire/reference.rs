use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, Layout, Lossless, Nesting, NetId, Problem,
    Wire, format::Varint, layout::Kind,
};

impl Wire for NetId {
    const READS_WIDE: bool = true;

    #[inline(always)]
    fn write_wire(&self, _: &Lossless, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        writer.references.iter_mut().for_each(|references| references.push(*self));
        writer.write_bit(self.level_index().is_some());
        match self.level_index() {
            Some(place) => place.write_wire(&Varint, writer),
            None => self.to_bits().write_wire(&Varint, writer),
        }
    }

    #[inline(always)]
    fn read_wire(_: &Lossless, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let start = reader.position();
        if reader.read_bit()? {
            return Ok(Self::in_level(
                u16::read_wire(&Varint, reader)?,
                u32::read_wire(&Varint, reader)?,
            ));
        }
        match reader.read_varint()? {
            serial if serial <= i64::MAX as u64 => Ok(Self::dynamic(serial)),
            serial => Err(DecodeError::new(start, Problem::out_of_range(serial, 0, i64::MAX))),
        }
    }

    fn wire_layout(_: &Lossless, _: &mut Nesting) -> Layout {
        Layout(Kind::Reference)
    }

    #[inline]
    fn wire_eq(&self, other: &Self, _: &Lossless) -> bool {
        self == other
    }
}
