//! The deserializer of the positional form.

use alloc::string::ToString;

use serde::de::{self, DeserializeSeed, IntoDeserializer, Visitor, value::SeqDeserializer};

use crate::{
    BitReader, DecodeError, Lossless, Wire,
    error::DecodeResult,
    format::Varint,
    serde_bits::{quantised_name::QuantisedFormat, read_back::StringSource},
    wire::{length::within_limit, option::no_such_variant},
};

impl de::Error for DecodeError {
    fn custom<T: core::fmt::Display>(message: T) -> Self {
        Self::unplaced(message.to_string().into())
    }
}

pub(in crate::serde_bits) struct PositionalDeserializer<'r, 'a, L> {
    pub reader: &'r mut BitReader<'a>,
    pub limit: usize,
    pub strings: L,
}

impl<'r, 'a, 'de, L: StringSource<'a, 'de>> PositionalDeserializer<'r, 'a, L> {
    fn member<T>(
        &mut self,
        read: impl FnOnce(PositionalDeserializer<'_, 'a, L>) -> DecodeResult<T>,
    ) -> DecodeResult<T> {
        let (start, limit, strings) = (self.reader.position(), self.limit, self.strings);
        self.reader
            .nested(|reader| read(PositionalDeserializer { reader, limit, strings }))
            .map_err(|error| error.or_at(start))
    }

    fn fields<V: Visitor<'de>>(
        self,
        len: usize,
        names: &'static [&'static str],
        visitor: V,
    ) -> DecodeResult<V::Value> {
        self.strings.log_struct(names);
        visitor.visit_seq(Fields { deserializer: self, indices: 0..len, names })
    }

    fn elements<T>(
        self,
        visit: impl FnOnce(&mut Elements<'r, 'a, L>) -> DecodeResult<T>,
    ) -> DecodeResult<T> {
        let start = self.reader.position();
        let len = self.reader.read_varint()?.checked_sub(1);
        let len = len.map(|len| self.reader.check_len(start, len, self.limit)).transpose()?;
        let mut elements = Elements { deserializer: self, len, index: 0, start };
        let value = visit(&mut elements)?;
        if elements.has_next()? {
            return Err(DecodeError::new(start, "there are more elements than the type takes"));
        }
        Ok(value)
    }
}

macro_rules! primitives {
    ($format:ident: $($method:ident $visit:ident),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> DecodeResult<V::Value> {
            visitor.$visit(Wire::read_wire(&$format, self.reader)?)
        }
    )*};
}

impl<'a, 'de, L: StringSource<'a, 'de>> de::Deserializer<'de>
    for PositionalDeserializer<'_, 'a, L>
{
    type Error = DecodeError;

    primitives!(Lossless: deserialize_bool visit_bool, deserialize_char visit_char);
    primitives!(Lossless: deserialize_u8 visit_u8, deserialize_i8 visit_i8);
    primitives!(Lossless: deserialize_u128 visit_u128, deserialize_i128 visit_i128);
    primitives!(Lossless: deserialize_f32 visit_f32, deserialize_f64 visit_f64);
    primitives!(Varint: deserialize_u16 visit_u16, deserialize_u32 visit_u32, deserialize_u64 visit_u64);
    primitives!(Varint: deserialize_i16 visit_i16, deserialize_i32 visit_i32, deserialize_i64 visit_i64);

    fn is_human_readable(&self) -> bool {
        false
    }

    /// This form has no kinds, so of a type that asks for one it can hold only the unit value.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> DecodeResult<V::Value> {
        visitor.visit_unit()
    }

    /// The tag of an adjacently tagged enum, which is written as a unit variant.
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> DecodeResult<V::Value> {
        self.deserialize_u32(visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> DecodeResult<V::Value> {
        self.deserialize_any(visitor)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> DecodeResult<V::Value> {
        self.strings.text(self.reader.read_str(self.limit)?, visitor)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> DecodeResult<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> DecodeResult<V::Value> {
        self.strings.bytes(self.reader.read_byte_string(self.limit)?, visitor)
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> DecodeResult<V::Value> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(mut self, visitor: V) -> DecodeResult<V::Value> {
        if self.reader.read_bit()? {
            self.member(|inner| visitor.visit_some(inner))
        } else {
            visitor.visit_none()
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> DecodeResult<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> DecodeResult<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        mut self,
        name: &'static str,
        visitor: V,
    ) -> DecodeResult<V::Value> {
        let Some(format) = QuantisedFormat::parse(name) else {
            return self.member(|inner| visitor.visit_newtype_struct(inner));
        };
        let numbers = format.read(self.reader)?;
        match (numbers.integer, &numbers.floats[..numbers.len]) {
            (Some(integer), _) => visitor.visit_newtype_struct(integer.into_deserializer()),
            (None, [float]) => visitor.visit_newtype_struct(float.into_deserializer()),
            (None, floats) => {
                visitor.visit_newtype_struct(SeqDeserializer::new(floats.iter().copied()))
            }
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> DecodeResult<V::Value> {
        self.elements(|elements| visitor.visit_seq(elements))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> DecodeResult<V::Value> {
        self.elements(|elements| visitor.visit_map(elements))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> DecodeResult<V::Value> {
        self.fields(len, &[], visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        owner: &'static str,
        len: usize,
        visitor: V,
    ) -> DecodeResult<V::Value> {
        self.fields(len, &[], visitor).map_err(|error| error.in_field(owner, ""))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        owner: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> DecodeResult<V::Value> {
        self.fields(names.len(), names, visitor).map_err(|error| error.in_field(owner, ""))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        owner: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> DecodeResult<V::Value> {
        let start = self.reader.position();
        let read = || {
            let tag = u32::read_wire(&Varint, self.reader)?;
            let name = names
                .get(tag as usize)
                .ok_or_else(|| no_such_variant(start, tag, names.len() as u32))?;
            visitor.visit_enum(Variant(self, tag)).map_err(|error| error.in_field("", name))
        };
        read().map_err(|error| error.in_field(owner, ""))
    }
}

struct Variant<'r, 'a, L>(PositionalDeserializer<'r, 'a, L>, u32);

impl<'r, 'a, 'de, L: StringSource<'a, 'de>> de::EnumAccess<'de> for Variant<'r, 'a, L> {
    type Error = DecodeError;
    type Variant = PositionalDeserializer<'r, 'a, L>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> DecodeResult<(S::Value, Self::Variant)> {
        seed.deserialize(self.1.into_deserializer()).map(|variant| (variant, self.0))
    }
}

impl<'a, 'de, L: StringSource<'a, 'de>> de::VariantAccess<'de>
    for PositionalDeserializer<'_, 'a, L>
{
    type Error = DecodeError;

    fn unit_variant(self) -> DecodeResult<()> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(mut self, seed: S) -> DecodeResult<S::Value> {
        self.member(|inner| seed.deserialize(inner))
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> DecodeResult<V::Value> {
        self.fields(len, &[], visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        names: &'static [&'static str],
        visitor: V,
    ) -> DecodeResult<V::Value> {
        self.fields(names.len(), names, visitor)
    }
}

struct Fields<'r, 'a, L> {
    deserializer: PositionalDeserializer<'r, 'a, L>,
    indices: core::ops::Range<usize>,
    names: &'static [&'static str],
}

impl<'a, 'de, L: StringSource<'a, 'de>> de::SeqAccess<'de> for Fields<'_, 'a, L> {
    type Error = DecodeError;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> DecodeResult<Option<S::Value>> {
        let Some(index) = self.indices.next() else {
            return Ok(None);
        };
        self.deserializer.member(|inner| seed.deserialize(inner)).map(Some).map_err(|error| {
            match self.names.get(index) {
                Some(name) => error.in_field("", name),
                None => error.in_field("", &index.to_string()),
            }
        })
    }
}

/// The elements of a sequence or a map. It gives no size hint, so that memory is taken only for elements that prove to be there.
struct Elements<'r, 'a, L> {
    deserializer: PositionalDeserializer<'r, 'a, L>,
    /// Unknown until the end, if each element is announced by a bit.
    len: Option<usize>,
    index: usize,
    /// The bit at which the current element began.
    start: usize,
}

impl<'a, 'de, L: StringSource<'a, 'de>> Elements<'_, 'a, L> {
    fn has_next(&mut self) -> DecodeResult<bool> {
        let PositionalDeserializer { reader, limit, .. } = &mut self.deserializer;
        if self.len.is_none() {
            if reader.read_bit()? {
                within_limit(reader.position() - 1, self.index as u64 + 1, *limit)?;
            } else {
                self.len = Some(self.index);
            }
        }
        self.start = reader.position();
        Ok(self.len != Some(self.index))
    }

    fn next_member<S: DeserializeSeed<'de>>(&mut self, seed: S) -> DecodeResult<S::Value> {
        self.deserializer
            .member(|inner| seed.deserialize(inner))
            .map_err(|error| error.in_element(self.index))
    }

    fn last_member<S: DeserializeSeed<'de>>(&mut self, seed: S) -> DecodeResult<S::Value> {
        let value = self.next_member(seed)?;
        if self.deserializer.reader.position() == self.start {
            self.deserializer.reader.read_filler()?;
        }
        self.index += 1;
        Ok(value)
    }
}

impl<'a, 'de, L: StringSource<'a, 'de>> de::SeqAccess<'de> for Elements<'_, 'a, L> {
    type Error = DecodeError;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> DecodeResult<Option<S::Value>> {
        self.has_next()?.then(|| self.last_member(seed)).transpose()
    }
}

impl<'a, 'de, L: StringSource<'a, 'de>> de::MapAccess<'de> for Elements<'_, 'a, L> {
    type Error = DecodeError;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> DecodeResult<Option<S::Value>> {
        self.has_next()?.then(|| self.next_member(seed)).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> DecodeResult<S::Value> {
        self.last_member(seed)
    }
}
