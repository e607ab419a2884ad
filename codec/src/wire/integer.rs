//! Integers of up to 64 bits.

use alloc::{format, string::String, vec::Vec};

#[cfg(feature = "std")]
use crate::format::ByteVarint;
use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, IntegerRange, Layout, Lossless, Nesting,
    Problem, Wire,
    bits::{bit_len, mask, varint},
    format::{BitWidth, Leaf, Varint},
};

/// The values of an integer type or of a field. An `i128` holds those of every type up to 64 bits.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub min: i128,
    pub max: i128,
}

impl Span {
    #[inline(always)]
    pub const fn of_width(bits: u32, signed: bool) -> Self {
        let min = if signed { -(1 << (bits - 1)) } else { 0 };
        Self { min, max: min + (1 << bits) - 1 }
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        bit_len((self.max - self.min) as u64)
    }

    #[inline(always)]
    fn contains(self, value: i128) -> bool {
        self.min <= value && value <= self.max
    }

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

    fn layout(&self, span: Span) -> Layout {
        Layout::new(type_text(span), Some(span.bits().into()))
    }
}

fn type_text(span: Span) -> String {
    format!("{}{}", if span.min < 0 { "i" } else { "u" }, span.bits())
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

    fn layout(&self, span: Span) -> Layout {
        Layout::new(format!("{}..={}", span.min, span.max), Some(span.bits().into()))
    }
}

macro_rules! varint {
    ($format:ty, $name:literal, $write:ident, $read:ident, $group:literal bits in $size:literal) => {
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

            fn layout(&self, span: Span) -> Layout {
                let max_bits = span.bits().div_ceil($group) * $size;
                Layout::new(format!("{} {}", type_text(span), $name), Some(max_bits.into()))
            }
        }
    };
}
varint!(Varint, "varint", write_varint, read_varint, 4 bits in 5);
#[cfg(feature = "std")]
varint!(ByteVarint, "byte varint", write_byte_varint, read_byte_varint, 7 bits in 8);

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

            fn wire_layout(format: &$format, _: &mut Nesting) -> Layout {
                format.layout(format.span($values))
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
