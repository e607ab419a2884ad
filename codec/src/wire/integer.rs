//! Integers of up to 64 bits.

use alloc::vec::Vec;

#[cfg(feature = "std")]
use crate::format::ByteVarint;
use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, IntegerRange, Layout, Lossless, Nesting,
    Problem, Wire,
    bits::{mask, varint},
    format::{BitWidth, Leaf, Varint},
    layout::{Integer, IntegerForm, Kind, Span},
};

impl Span {
    #[inline(always)]
    fn fit(self, value: i128, writer: &mut BitWriter<'_>) -> Result<i128, EncodeError> {
        if self.contains(value) {
            return Ok(value);
        }
        writer.misfit(move || Problem::out_of_range(value, self.min, self.max))?;
        Ok(value.clamp(self.min, self.max))
    }

    #[inline(always)]
    fn check(self, value: i128, start: usize) -> Result<i128, DecodeError> {
        if self.contains(value) {
            Ok(value)
        } else {
            Err(DecodeError::new(start, Problem::out_of_range(value, self.min, self.max)))
        }
    }
}

/// A way to write integers of a type whose values are `ty`: first as an unsigned code, then as bits.
pub(crate) trait IntegerFormat {
    /// The values that the format holds.
    #[inline(always)]
    fn span(&self, ty: Span) -> Span {
        ty
    }

    /// By default the low bits of the two's complement.
    #[inline(always)]
    fn code(&self, value: i128, span: Span) -> u64 {
        value as u64 & mask(span.bits())
    }

    #[inline(always)]
    fn value(&self, code: u64, span: Span) -> i128 {
        span.min + i128::from(code.wrapping_sub(span.min as u64) & mask(span.bits()))
    }

    #[inline(always)]
    fn write(&self, code: u64, span: Span, writer: &mut BitWriter<'_>) {
        writer.put(code, span.bits());
    }

    #[inline(always)]
    fn read(&self, span: Span, reader: &mut BitReader<'_>) -> Result<u64, DecodeError> {
        reader.read_bits(span.bits())
    }

    fn form(&self) -> IntegerForm {
        IntegerForm::Width
    }
}

impl IntegerFormat for Lossless {}

impl IntegerFormat for BitWidth {
    #[inline(always)]
    fn span(&self, ty: Span) -> Span {
        Span::of_width(self.bits(), ty.min < 0)
    }
}

impl IntegerFormat for IntegerRange {
    #[inline(always)]
    fn span(&self, _: Span) -> Span {
        Span { min: self.min().into(), max: self.max().into() }
    }

    #[inline(always)]
    fn code(&self, value: i128, span: Span) -> u64 {
        (value - span.min) as u64
    }

    #[inline(always)]
    fn value(&self, code: u64, span: Span) -> i128 {
        span.min + i128::from(code)
    }

    fn form(&self) -> IntegerForm {
        IntegerForm::Range
    }
}

macro_rules! varint {
    ($format:ident, $write:ident, $read:ident) => {
        impl IntegerFormat for $format {
            #[inline(always)]
            fn code(&self, value: i128, span: Span) -> u64 {
                if span.min < 0 { varint::zigzag(value as i64) } else { value as u64 }
            }

            #[inline(always)]
            fn value(&self, code: u64, span: Span) -> i128 {
                if span.min < 0 { varint::unzigzag(code).into() } else { code.into() }
            }

            #[inline(always)]
            fn write(&self, code: u64, _: Span, writer: &mut BitWriter<'_>) {
                writer.$write(code);
            }

            #[inline(always)]
            fn read(&self, _: Span, reader: &mut BitReader<'_>) -> Result<u64, DecodeError> {
                reader.$read()
            }

            fn form(&self) -> IntegerForm {
                IntegerForm::$format
            }
        }
    };
}
varint!(Varint, write_varint, read_varint);
#[cfg(feature = "std")]
varint!(ByteVarint, write_byte_varint, read_byte_varint);

/// An integer whose format is known only from a layout.
impl Integer {
    fn format(self) -> &'static dyn IntegerFormat {
        match self.form {
            IntegerForm::Width => &Lossless,
            // Its methods are given the range.
            IntegerForm::Range => &IntegerRange::FULL,
            IntegerForm::Varint => &Varint,
            #[cfg(feature = "std")]
            IntegerForm::ByteVarint => &ByteVarint,
        }
    }

    pub fn read(self, reader: &mut BitReader<'_>) -> Result<i128, DecodeError> {
        let (start, format, span) = (reader.position(), self.format(), self.values);
        span.check(format.value(format.read(span, reader)?, span), start)
    }

    pub fn write(self, value: i128, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        let (format, span) = (self.format(), self.values);
        format.write(format.code(span.fit(value, writer)?, span), span, writer);
        Ok(())
    }
}

/// Writes an integer of any type in the [wide form](crate::mapping).
pub(crate) fn write_wide(value: i128, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
    writer.write_bit(value < 0);
    (value.unsigned_abs() as u64).write_wire(&Varint, writer)
}

fn read_wide(values: Span, reader: &mut BitReader<'_>) -> Result<i128, DecodeError> {
    let (start, sign) = (reader.position(), if reader.read_bit()? { -1 } else { 1 });
    values.check(sign * i128::from(reader.read_varint()?), start)
}

/// Calls `$implement!(type, values, format)` for every integer type in every integer format.
macro_rules! for_each_integer {
    ($implement:ident) => {
        for_each_integer!($implement: u8 8, u16 16, u32 32, u64 64, usize 64);
        for_each_integer!($implement: i8 8, i16 16, i32 32, i64 64, isize 64);
    };
    ($implement:ident: $($int:ident $bits:literal),*) => {$(
        const _: () = {
            // `usize` travels in 64 bits on every machine.
            const VALUES: Span = Span::of_width($bits, $int::MIN != 0);
            $implement!($int, VALUES, Lossless);
            $implement!($int, VALUES, IntegerRange);
            $implement!($int, VALUES, BitWidth);
            $implement!($int, VALUES, Varint);
            #[cfg(feature = "std")]
            $implement!($int, VALUES, ByteVarint);
        };
    )*};
}
pub(crate) use for_each_integer;

macro_rules! byte_string {
    (u8, Lossless) => {
        #[inline(always)]
        fn as_byte_string(list: &[u8]) -> Option<&[u8]> {
            Some(list)
        }

        #[inline]
        fn extend_from_byte_string(list: &mut Vec<u8>, bytes: &[u8]) {
            list.extend_from_slice(bytes);
        }
    };
    ($int:ident, $format:ident) => {};
}

macro_rules! wire {
    ($int:ident, $values:ident, $format:ident) => {
        impl Wire<$format> for $int {
            const LEAF: Leaf = Leaf::Integer { min: $values.min, max: $values.max };
            const READS_WIDE: bool = true;

            #[inline(always)]
            fn write_wire(
                &self,
                format: &$format,
                writer: &mut BitWriter<'_>,
            ) -> Result<(), EncodeError> {
                let span = format.span($values);
                let value = span.fit(*self as i128, writer)?;
                format.write(format.code(value, span), span, writer);
                Ok(())
            }

            #[inline(always)]
            fn read_wire(
                format: &$format,
                reader: &mut BitReader<'_>,
            ) -> Result<Self, DecodeError> {
                let (start, span) = (reader.position(), format.span($values));
                let value = span.check(format.value(format.read(span, reader)?, span), start)?;
                Ok(Span { min: $int::MIN as i128, max: $int::MAX as i128 }.check(value, start)?
                    as $int)
            }

            fn read_wide(_: &$format, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                let values = Span { min: $int::MIN as i128, max: $int::MAX as i128 };
                Ok(read_wide(values, reader)? as $int)
            }

            fn wire_layout(format: &$format, _: &mut Nesting) -> Layout {
                let values = format.span($values);
                Layout(Kind::Integer(Integer { form: format.form(), values, holds: $values }))
            }

            #[inline]
            fn wire_eq(&self, other: &Self, format: &$format) -> bool {
                self == other && format.span($values).contains(*self as i128)
            }

            #[inline]
            fn write_wire_change(
                &self,
                baseline: &Self,
                format: &$format,
                writer: &mut BitWriter<'_>,
            ) -> Result<(), EncodeError> {
                write_change(*self as i128, *baseline as i128, format.span($values), writer)
            }

            #[inline]
            fn read_wire_change(
                &mut self,
                format: &$format,
                reader: &mut BitReader<'_>,
            ) -> Result<(), DecodeError> {
                let start = reader.position();
                let value = read_change(*self as i128, format.span($values), reader)?;
                *self = Span { min: $int::MIN as i128, max: $int::MAX as i128 }
                    .check(value, start)? as $int;
                Ok(())
            }

            byte_string!($int, $format);
        }
    };
}
for_each_integer!(wire);

#[inline]
fn write_change(
    value: i128,
    baseline: i128,
    span: Span,
    writer: &mut BitWriter<'_>,
) -> Result<(), EncodeError> {
    let offset = span.fit(value, writer)? - span.min;
    writer.write_near(offset as u64, (baseline - span.min) as u64, span.bits());
    Ok(())
}

#[inline]
fn read_change(
    baseline: i128,
    span: Span,
    reader: &mut BitReader<'_>,
) -> Result<i128, DecodeError> {
    let start = reader.position();
    let offset = reader.read_near((baseline - span.min) as u64, span.bits())?;
    span.check(span.min + i128::from(offset), start)
}
