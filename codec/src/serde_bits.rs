//! Serde types in the bit-packed format.
//!
//! `#[wire]` attributes do not reach serde, so integers wider than a byte are varints here, and the
//! [`quantised`](crate::quantised) types are the way to save more.
//!
//! ```
//! use tickwire_codec::{quantised::Fixed, serde_bits::{from_bytes, to_vec}};
//!
//! let input = (true, 3u32, Fixed::<f32, -1, 1, 2>(1.0));
//! assert_eq!(to_vec(&input)?.len(), 1);
//! assert_eq!(input, from_bytes(&to_vec(&input)?)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The encoder reads each value back. One that its position alone does not describe, such as a
//! tagged or untagged enum or a flattened struct, is written with its names, which takes more room.
//! One that would arrive as another value either way is refused.

mod encode;
mod fingerprint;
mod named;
mod order;
mod positional;
pub(crate) mod quantised_name;
mod read_back;
mod tree;

use alloc::{format, string::String, vec::Vec};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};

use self::{
    encode::Encoder,
    named::NodeDeserializer,
    positional::PositionalDeserializer,
    read_back::{FromInput, Placeholders, StringSource},
    tree::Builder,
};
use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, Layout, Nesting, NetId, Wire,
    bits::write_to_vec, error::DecodeResult, format::DEFAULT_MAX_LEN,
};

/// Encodes `value`, with the default limit on lengths.
///
/// A `&str` cannot borrow from the encoder's buffer, so it is read back as a placeholder. If the type
/// needs the real string, as a tagged enum that borrows does, the value is written with its names and
/// is not checked further. An untagged enum that borrows needs [`to_vec_as`] with an owned type.
pub fn to_vec<'de, T: RoundTrip<'de> + ?Sized>(value: &T) -> Result<Vec<u8>, EncodeError> {
    write_to_vec(|writer| Serde::new().write(value, writer))
}

/// Encodes a value that has no `Deserialize` of its own, for a reader that takes it as a `T`.
///
/// ```
/// # use tickwire_codec::serde_bits::{from_bytes, to_vec_as};
/// let (scores, round) = (vec![3u32, 5], 2u8);
/// let bytes = to_vec_as::<(Vec<u32>, u8)>(&(&scores, &round))?;
/// assert_eq!(from_bytes(&bytes), Ok((scores, round)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn to_vec_as<'de, T: Serialize + Deserialize<'de>>(
    value: &(impl Serialize + ?Sized),
) -> Result<Vec<u8>, EncodeError> {
    write_to_vec(|writer| Serde::new().write_as::<T>(value, writer))
}

/// A type that the encoder can read back: any with `Serialize` and `Deserialize`, `str`, and slices.
#[diagnostic::on_unimplemented(
    message = "`{Self}` needs both `Serialize` and `Deserialize`, since the encoder reads it back",
    note = "or name the type that reads it, with `to_vec_as` or `Serde::write_as` (see CHANGELOG.md)"
)]
pub trait RoundTrip<'de>: Serialize {
    /// The type that it is read as.
    type Read: Serialize + Deserialize<'de>;

    #[doc(hidden)]
    fn as_read(&self) -> Option<&Self::Read> {
        None
    }
}

#[diagnostic::do_not_recommend]
impl<'de, T: Serialize + Deserialize<'de>> RoundTrip<'de> for T {
    type Read = T;

    fn as_read(&self) -> Option<&T> {
        Some(self)
    }
}

impl RoundTrip<'_> for str {
    type Read = String;
}

impl<'de, T: Serialize + Deserialize<'de>> RoundTrip<'de> for [T] {
    type Read = Vec<T>;
}

/// Decodes a value that takes all of `bytes`, and may borrow strings from them.
pub fn from_bytes<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, DecodeError> {
    let mut reader = BitReader::new(bytes);
    let value = Serde::new().read(&mut reader)?;
    reader.finish().map(|()| value)
}

/// The format of a `#[wire(serde)]` field, and the way to use a writer or a limit of your own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Serde {
    max_len: usize,
    version: &'static str,
}

impl Serde {
    /// With the [default limit](DEFAULT_MAX_LEN) on lengths.
    pub const fn new() -> Self {
        Self { max_len: DEFAULT_MAX_LEN, version: "" }
    }

    /// Sets the limit of every string, sequence and map in the value.
    #[must_use]
    pub const fn max_len(self, max_len: u32) -> Self {
        Self { max_len: max_len as usize, ..self }
    }

    /// Adds a text to the [`Layout`]: `serde = "version 2"`. The layout follows the type's shape by
    /// itself, but cannot see into a part that refuses the made-up values it is probed with.
    #[must_use]
    pub const fn version(self, version: &'static str) -> Self {
        Self { version, ..self }
    }

    /// Writes `value`.
    pub fn write<'de, T: RoundTrip<'de> + ?Sized>(
        &self,
        value: &T,
        writer: &mut BitWriter<'_>,
    ) -> Result<(), EncodeError> {
        self.write_borrowing(value, value.as_read(), writer)
    }

    /// Writes a value that has no `Deserialize` of its own, for a reader that takes it as a `T`.
    pub fn write_as<'de, T: Serialize + Deserialize<'de>>(
        &self,
        value: &(impl Serialize + ?Sized),
        writer: &mut BitWriter<'_>,
    ) -> Result<(), EncodeError> {
        self.write_borrowing(value, None::<&T>, writer)
    }

    /// Reads a value.
    pub fn read<'a, T: Deserialize<'a>>(
        &self,
        reader: &mut BitReader<'a>,
    ) -> Result<T, DecodeError> {
        self.read_with(reader, FromInput(None))
    }

    /// Writes a value whose reader may borrow from its input.
    fn write_borrowing<'de, T: Serialize + Deserialize<'de>>(
        &self,
        value: &(impl Serialize + ?Sized),
        original: Option<&T>,
        writer: &mut BitWriter<'_>,
    ) -> Result<(), EncodeError> {
        Encoder {
            limit: self.max_len,
            read: &|reader, log| self.read_with(reader, Placeholders(log)),
            original,
        }
        .write(value, writer)
    }

    fn read_with<'a, 'de, T: Deserialize<'de>>(
        &self,
        reader: &mut BitReader<'a>,
        strings: impl StringSource<'a, 'de>,
    ) -> DecodeResult<T> {
        let (start, limit) = (reader.position(), self.max_len);
        let positional =
            |reader: &mut _| T::deserialize(PositionalDeserializer { reader, limit, strings });
        if !named::is_next(reader) {
            return positional(reader).map_err(|error| error.or_at(start));
        }
        let mut ahead = reader.clone();
        let node = named::read(&mut ahead, limit);
        match node.and_then(|node| T::deserialize(NodeDeserializer { node, limit, strings })) {
            Ok(value) => {
                *reader = ahead;
                Ok(value)
            }
            // The bits of the mark may also be the start of a positional value.
            Err(error) => positional(reader)
                .ok()
                .filter(|_| reader.position() - start >= named::MARK_BITS as usize)
                .ok_or(error.or_at(start)),
        }
    }
}

impl Default for Serde {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Serialize + DeserializeOwned> Wire<Serde> for T {
    fn write_wire(&self, format: &Serde, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        Encoder {
            limit: format.max_len,
            read: &|reader, log| format.read_with(reader, FromInput(Some(log))),
            original: Some(self),
        }
        .write(self, writer)
    }

    fn read_wire(format: &Serde, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let (start, is_named) = (reader.position(), named::is_next(reader));
        let value = format.read(reader)?;
        if is_named {
            // Serde's buffer for tagged types hides ranges and lengths from the deserializer.
            Builder::build(&value, format.max_len, true, &mut BitWriter::new(&mut [])).map_err(
                |error| {
                    DecodeError::new(start, error.problem().clone()).in_field("", &error.field())
                },
            )?;
        }
        Ok(value)
    }

    fn wire_layout(format: &Serde, nesting: &mut Nesting) -> Layout {
        let shape = if nesting.is_former {
            fingerprint::former::<T>()
        } else {
            fingerprint::current::<T>()
        };
        let Serde { version, max_len } = format;
        Layout::new(
            format!("serde value {shape:016x} {version:?} with lengths up to {max_len}"),
            None,
        )
    }
}

crate::lanes_from_wire!(@in Serde, [T: Serialize + DeserializeOwned] T);

/// A static id is `(level, index)`, and a dynamic one `(None, serial)`.
impl Serialize for NetId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let parts = |(level, index): (u16, u32)| (Some(level), u64::from(index));
        let parts = self.level_index().map_or((None, self.to_bits()), parts);
        // Only this crate's serializer is told that it is an id, since some formats show a newtype.
        if core::any::type_name::<S>() == core::any::type_name::<Builder>() {
            return serializer.serialize_newtype_struct(tree::NET_ID, &parts);
        }
        parts.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for NetId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (level, number) = <(Option<u16>, u64)>::deserialize(deserializer)?;
        let id = match level {
            Some(level) => number.try_into().ok().map(|index| Self::in_level(level, index)),
            None => i64::try_from(number).ok().map(|_| Self::dynamic(number)),
        };
        id.ok_or_else(|| {
            ::serde::de::Error::custom(format_args!("{number} is too large for an id"))
        })
    }
}
