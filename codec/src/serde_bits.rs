//! Any `Serialize` type in the bit-packed format.
//!
//! `#[wire]` attributes do not reach serde, so integers wider than a byte are varints here, and the
//! [`quantised`](crate::quantised) types are the way to save more. The format does not describe
//! itself: `flatten`, `untagged`, `tag` and `skip_serializing_if` get an error.
//!
//! ```
//! use tickwire_codec::{quantised::Fixed, serde_bits::{from_bytes, to_vec}};
//!
//! let input = (true, 3u32, Fixed::<f32, -1, 1, 2>(1.0));
//! assert_eq!(to_vec(&input)?.len(), 1);
//! assert_eq!(input, from_bytes(&to_vec(&input)?)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod de;
pub(crate) mod reserved;
mod ser;
mod trace;

use alloc::{format, vec::Vec};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};

use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, Layout, Nesting, NetId, Wire,
    format::DEFAULT_MAX_LEN, message,
};

/// Encodes `value`, with the default limit on lengths.
pub fn to_vec<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, EncodeError> {
    message::to_vec(|writer| Serde::new().write(value, writer))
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
    /// itself, but cannot see past a part that refuses the made-up values it is probed with.
    #[must_use]
    pub const fn version(self, version: &'static str) -> Self {
        Self { version, ..self }
    }

    /// Writes `value`.
    pub fn write<T: Serialize + ?Sized>(
        &self,
        value: &T,
        writer: &mut BitWriter<'_>,
    ) -> Result<(), EncodeError> {
        value.serialize(ser::Packer { writer, limit: self.max_len, numbers: None })
    }

    /// Reads a value.
    pub fn read<'a, T: Deserialize<'a>>(
        &self,
        reader: &mut BitReader<'a>,
    ) -> Result<T, DecodeError> {
        let start = reader.position();
        T::deserialize(de::Unpacker { reader, limit: self.max_len })
            .map_err(|error| error.or_at(start))
    }
}

impl Default for Serde {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Serialize + DeserializeOwned> Wire<Serde> for T {
    fn write_wire(&self, format: &Serde, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        format.write(self, writer)
    }

    fn read_wire(format: &Serde, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        format.read(reader)
    }

    fn wire_layout(format: &Serde, _: &mut Nesting) -> Layout {
        let (shape, Serde { version, max_len }) = (trace::fingerprint::<T>(), format);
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
        self.level_index().map_or((None, self.to_bits()), parts).serialize(serializer)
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
