//! Options, the tags of enums, and boxes.

use alloc::{boxed::Box, format};

use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, Layout, Nesting, Problem, Wire,
    bits::tag_bits,
    format::{Elementwise, Format, Leaf},
    layout::Kind,
};

#[doc(hidden)]
impl BitWriter<'_> {
    #[inline(always)]
    pub fn write_tag(&mut self, tag: u32, variants: u32) {
        self.write_bits(tag.into(), tag_bits(variants));
    }
}

#[doc(hidden)]
impl BitReader<'_> {
    /// A tag, which is below `variants`.
    #[inline(always)]
    pub fn read_tag(&mut self, variants: u32) -> Result<u32, DecodeError> {
        let (start, tag) = (self.position(), self.read_bits(tag_bits(variants))? as u32);
        if tag < variants { Ok(tag) } else { Err(no_such_variant(start, tag, variants)) }
    }
}

#[cold]
pub(crate) fn no_such_variant(start: usize, tag: u32, variants: u32) -> DecodeError {
    let text = format!("there is no variant number {tag} among {variants}");
    DecodeError::new(start, Problem::from(text))
}

impl<T: Wire<F::Member>, F: Format> Wire<F> for Option<T> {
    const LEAF: Leaf = T::LEAF;
    const READS_WIDE: bool = true;

    #[inline(always)]
    fn write_wire(&self, format: &F, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        writer.write_bit(self.is_some());
        match self {
            Some(value) => value.write_wire(&format.member(), writer),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn read_wire(format: &F, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        Ok(if reader.read_bit()? { Some(T::read_wire(&format.member(), reader)?) } else { None })
    }

    fn read_wide(format: &F, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        reader.read_bit()?.then(|| T::read_wide(&format.member(), reader)).transpose()
    }

    fn wire_layout(format: &F, nesting: &mut Nesting) -> Layout {
        Layout(Kind::Optional(Box::new(nesting.layout_of::<T, _>(&format.member()))))
    }

    #[inline]
    fn wire_eq(&self, other: &Self, format: &F) -> bool {
        match (self, other) {
            (Some(value), Some(other)) => value.wire_eq(other, &format.member()),
            _ => self.is_none() && other.is_none(),
        }
    }

    #[inline]
    fn write_wire_change(
        &self,
        baseline: &Self,
        format: &F,
        writer: &mut BitWriter<'_>,
    ) -> Result<(), EncodeError> {
        match (self, baseline) {
            (Some(value), Some(baseline)) => {
                writer.write_bit(true);
                value.write_wire_change(baseline, &format.member(), writer)
            }
            _ => self.write_wire(format, writer),
        }
    }

    #[inline]
    fn read_wire_change(
        &mut self,
        format: &F,
        reader: &mut BitReader<'_>,
    ) -> Result<(), DecodeError> {
        match (reader.read_bit()?, &mut *self) {
            (true, Some(baseline)) => baseline.read_wire_change(&format.member(), reader)?,
            (true, None) => *self = Some(T::read_wire(&format.member(), reader)?),
            (false, _) => *self = None,
        }
        Ok(())
    }
}

impl<T: Wire<F::Member>, F: Elementwise> Wire<F> for Box<T> {
    const LEAF: Leaf = T::LEAF;
    const READS_WIDE: bool = true;

    fn write_wire(&self, format: &F, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        writer.nested(|writer| T::write_wire(self, &format.member(), writer))
    }

    fn read_wire(format: &F, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        reader.nested(|reader| T::read_wire(&format.member(), reader)).map(Box::new)
    }

    fn read_wide(format: &F, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        reader.nested(|reader| T::read_wide(&format.member(), reader)).map(Box::new)
    }

    fn wire_layout(format: &F, nesting: &mut Nesting) -> Layout {
        Layout(Kind::Boxed(Box::new(nesting.layout_of::<T, _>(&format.member()))))
    }

    fn wire_eq(&self, other: &Self, format: &F) -> bool {
        T::wire_eq(self, other, &format.member())
    }

    fn write_wire_change(
        &self,
        baseline: &Self,
        format: &F,
        writer: &mut BitWriter<'_>,
    ) -> Result<(), EncodeError> {
        writer.nested(|writer| T::write_wire_change(self, baseline, &format.member(), writer))
    }

    fn read_wire_change(
        &mut self,
        format: &F,
        reader: &mut BitReader<'_>,
    ) -> Result<(), DecodeError> {
        reader.nested(|reader| T::read_wire_change(self, &format.member(), reader))
    }
}
