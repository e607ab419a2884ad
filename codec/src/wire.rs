//! The bit-packed form of each type.

pub(crate) mod array;
#[cfg(feature = "bitvec")]
pub(crate) mod bit_set;
mod boolean;
pub(crate) mod collection;
mod delta;
pub(crate) mod entries;
mod float;
pub(crate) mod integer;
pub(crate) mod length;
pub(crate) mod list;
pub(crate) mod member;
pub(crate) mod option;
pub(crate) mod real;
mod reference;
mod schema_text;
#[cfg(feature = "std")]
mod sorted;
pub(crate) mod text;
pub(crate) mod tuple;

use alloc::{string::ToString, vec::Vec};

use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, Layout, Lossless, Nesting, bits::write_to_vec,
    format::Leaf,
};

/// A type with a bit-packed form, in the format `F` that a field's `#[wire]` attribute names.
///
/// Derive it, and call [`encode`](crate::encode) and [`decode`](crate::decode). Or write the first
/// three methods by hand:
///
/// ```
/// use tickwire_codec::*;
///
/// #[derive(Debug, PartialEq)]
/// struct Square(u8);
///
/// impl Wire for Square {
///     fn write_wire(&self, _: &Lossless, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
///         writer.write_bits(self.0.into(), 6);
///         Ok(())
///     }
///
///     fn read_wire(_: &Lossless, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
///         Ok(Square(reader.read_bits(6)? as u8))
///     }
///
///     fn wire_layout(_: &Lossless, _: &mut Nesting) -> Layout {
///         Layout::new("chess square, version 1", Some(6))
///     }
/// }
///
/// // Only needed to replicate it.
/// lanes_from_wire!(Square);
///
/// assert_eq!(decode::<[Square; 2]>(&encode(&[Square(12), Square(28)])?)?[1], Square(28));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be encoded in the format `{F}`",
    note = "floats take `step`, `range` with `step` or `bits`, or `half`; integers take `range`, `bits` or `varint`",
    note = "for your own type write `#[derive(Wire)]`; for a foreign one `#[wire(with = Adapter)]` or `#[wire(serde)]`"
)]
pub trait Wire<F = Lossless>: Sized {
    // Adapters make this a trait of every type, so a method named `encode` would shadow others'.

    #[doc(hidden)]
    const LEAF: Leaf = Leaf::Other;

    /// What the derive knows the type as. The compiler's own text may change between its versions.
    #[doc(hidden)]
    const WIRE_NAME: Option<&'static str> = None;

    /// The type's own `#[wire(alias = "..")]`s, for an RPC.
    #[doc(hidden)]
    const WIRE_ALIASES: &'static [&'static str] = &[];

    /// Whether the type says `#[wire(optional)]`, for an RPC.
    #[doc(hidden)]
    const IS_OPTIONAL: bool = false;

    /// Whether the type has a [`read_wide`](Self::read_wide) of its own. If not, its layout is opaque.
    #[doc(hidden)]
    const READS_WIDE: bool = false;

    /// Writes the value. One that does not fit is reported with [`BitWriter::misfit`].
    fn write_wire(&self, format: &F, writer: &mut BitWriter<'_>) -> Result<(), EncodeError>;

    /// Reads a value from bits that may be anything.
    fn read_wire(format: &F, reader: &mut BitReader<'_>) -> Result<Self, DecodeError>;

    /// Reads the [wide form](crate::mapping), into which a value of another version was turned.
    #[doc(hidden)]
    fn read_wide(format: &F, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        Self::read_wire(format, reader)
    }

    /// Describes the encoding.
    fn wire_layout(format: &F, nesting: &mut Nesting) -> Layout;

    /// Whether both values give the same bits, so that the delta form can leave this one out.
    /// False is always safe. The default encodes both, and allocates beyond 256 bytes.
    fn wire_eq(&self, other: &Self, format: &F) -> bool {
        same_bits(self, other, format)
    }

    /// Writes the value for a reader that has `baseline`, which it does not
    /// [encode like](Self::wire_eq). The default writes it whole.
    #[inline]
    fn write_wire_change(
        &self,
        baseline: &Self,
        format: &F,
        writer: &mut BitWriter<'_>,
    ) -> Result<(), EncodeError> {
        let _ = baseline;
        self.write_wire(format, writer)
    }

    /// Turns the baseline into the value that [`write_wire_change`](Self::write_wire_change) wrote. After
    /// an error it may be partly changed.
    #[inline]
    fn read_wire_change(
        &mut self,
        format: &F,
        reader: &mut BitReader<'_>,
    ) -> Result<(), DecodeError> {
        *self = Self::read_wire(format, reader)?;
        Ok(())
    }

    /// `Some` for plain `u8` alone, whose lists are byte strings.
    #[doc(hidden)]
    #[inline(always)]
    fn as_byte_string(_: &[Self]) -> Option<&[u8]> {
        None
    }

    #[doc(hidden)]
    fn extend_from_byte_string(_: &mut Vec<Self>, _: &[u8]) {}
}

impl Layout {
    /// The layout of `T`. This allocates, so keep what you need of it.
    pub fn of<T: Wire>() -> Self {
        Self::in_format::<T, _>(&Lossless)
    }

    /// The layout of a `T` in the format that a field's attributes name.
    pub fn in_format<T: Wire<F>, F>(format: &F) -> Self {
        Nesting::new(false).layout_of::<T, F>(format)
    }
}

impl Nesting {
    /// The layout of a `T` within another type. A hand-written type is opaque even if it borrows the
    /// layout of another, since it reads nothing but its own encoding.
    #[doc(hidden)]
    pub fn layout_of<T: Wire<F>, F>(&mut self, format: &F) -> Layout {
        let layout = T::wire_layout(format, self);
        if T::READS_WIDE { layout } else { Layout::new(layout.to_string(), layout.max_bits()) }
    }
}

/// Compares two encodings, on the stack if they are short.
fn same_bits<T: Wire<F>, F>(a: &T, b: &T, format: &F) -> bool {
    const ROOM: usize = 256;
    let short = |value: &T| {
        let mut bytes = [0; ROOM];
        let mut writer = BitWriter::new(&mut bytes);
        value.write_wire(format, &mut writer).ok()?;
        let bits = writer.position();
        if bits <= ROOM * 8 {
            writer.finish().ok()?;
        }
        Some((bits, bytes))
    };
    let long = |value: &T| write_to_vec(|writer| value.write_wire(format, writer));
    short(a)
        .is_some_and(|start| Some(start) == short(b) && (start.0 <= ROOM * 8 || long(a) == long(b)))
}
