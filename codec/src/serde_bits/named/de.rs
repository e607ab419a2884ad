//! The deserializer of the named form, which hands a type the nodes that were read.

use alloc::{borrow::Cow, vec::Vec};
use core::any::type_name;

use serde::de::{
    self, DeserializeSeed, Deserializer, Error, IntoDeserializer, Visitor,
    value::{MapDeserializer, SeqDeserializer},
};

use crate::{
    BitWriter, DecodeError, Problem,
    error::DecodeResult,
    serde_bits::{
        quantised_name::QuantisedFormat,
        read_back::StringSource,
        tree::{Node, Primitive},
    },
};

/// How deep a value may be that serde buffers, as it does a tagged, untagged or flattened one.
///
/// Serde reads the buffer once for each variant of an untagged enum. If the enum is recursive, the
/// time can be exponential in the depth, and a deserializer can neither see nor stop that work.
const MAX_BUFFERED_DEPTH: u32 = 12;

/// Whether a `T` is or holds serde's buffer. That type is private, so only its name shows it.
fn is_serde_buffer<T>() -> bool {
    type_name::<T>()
        .split_once("private::")
        .is_some_and(|(_, rest)| rest.contains("content::Content"))
}

/// Deserializes one node. It is human-readable, as serde's own buffer for tagged, untagged and flattened types says it is.
pub(in crate::serde_bits) struct NodeDeserializer<'a, L> {
    pub node: Node<'a>,
    pub limit: usize,
    pub strings: L,
}

impl<'a, L: Copy> NodeDeserializer<'a, L> {
    /// Makes readers like this one for other nodes.
    fn others(&self) -> impl Fn(Node<'a>) -> Self + Copy + use<'a, L> {
        let (limit, strings) = (self.limit, self.strings);
        move |node| Self { node, limit, strings }
    }

    /// Tuples, structs and names are not read under the limit, so they must not pass for collections.
    fn limited(self) -> DecodeResult<Self> {
        let len = match &self.node {
            Node::Tuple(fields) => fields.len(),
            Node::Struct(fields) => fields.len(),
            Node::Text(text) => text.len(),
            Node::Variant(variant) => variant.name.len(),
            _ => 0,
        };
        if len > self.limit {
            return Err(DecodeError::unplaced(Problem::TooLong {
                len: len as u64,
                limit: self.limit,
            }));
        }
        Ok(self)
    }
}

macro_rules! limited {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> DecodeResult<V::Value> {
            self.limited()?.deserialize_any(visitor)
        }
    )*};
}

impl<'a, 'de, L: StringSource<'a, 'de>> Deserializer<'de> for NodeDeserializer<'a, L> {
    type Error = DecodeError;

    limited!(deserialize_str deserialize_string deserialize_bytes deserialize_byte_buf);
    limited!(deserialize_seq deserialize_map);
    serde::forward_to_deserialize_any! {
        bool char u8 u16 u32 u64 u128 i8 i16 i32 i64 i128 f32 f64 unit unit_struct struct identifier
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> DecodeResult<V::Value> {
        if is_serde_buffer::<V::Value>() && self.node.depth() > MAX_BUFFERED_DEPTH {
            return Err(DecodeError::unplaced(Problem::TooDeep(MAX_BUFFERED_DEPTH)));
        }
        let reader = self.others();
        let entries: Vec<_> = match self.node {
            Node::Primitive(primitive) => return visit_primitive(primitive, visitor),
            Node::Text(Cow::Borrowed(text)) => return self.strings.text(text, visitor),
            Node::Text(Cow::Owned(text)) => return visitor.visit_string(text),
            Node::Bytes(Cow::Borrowed(bytes)) => return self.strings.bytes(bytes, visitor),
            Node::Bytes(Cow::Owned(bytes)) => return visitor.visit_byte_buf(bytes),
            Node::Unit | Node::Skipped => return visitor.visit_unit(),
            Node::Option(None) => return visitor.visit_none(),
            Node::Option(Some(content)) => return visitor.visit_some(reader(*content)),
            Node::Quantised(quantised) => {
                return reader(quantised.rounded).deserialize_any(visitor);
            }
            Node::Sequence { elements, .. } | Node::Tuple(elements) => {
                return SeqDeserializer::new(elements.into_iter().map(reader))
                    .deserialize_any(visitor);
            }
            Node::Map(map) => map.entries,
            Node::Struct(fields) => {
                fields.into_iter().map(|(name, field)| (Node::Text(name.into()), field)).collect()
            }
            // As in JSON, which is how serde's buffer takes an enum.
            Node::Variant(variant) => match variant.content {
                Some(content) => alloc::vec![(Node::Text(variant.name.into()), content)],
                None => return self.strings.text(variant.name, visitor),
            },
        };
        let entries = entries.into_iter().map(|(key, value)| (reader(key), reader(value)));
        MapDeserializer::new(entries).deserialize_any(visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> DecodeResult<V::Value> {
        visitor.visit_unit()
    }

    /// Taking any node as `Some` would never end for a type that holds an option of itself.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> DecodeResult<V::Value> {
        match self.node {
            Node::Option(_) => self.deserialize_any(visitor),
            _ => Err(Error::custom("the value is not an option")),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> DecodeResult<V::Value> {
        let Some(format) = QuantisedFormat::parse(name) else {
            return visitor.visit_newtype_struct(self);
        };
        let reader = self.others();
        let node = format.quantise(name, self.node, &mut BitWriter::new(&mut []));
        let node = node.map_err(|error| DecodeError::unplaced(error.problem().clone()))?;
        visitor.visit_newtype_struct(reader(node))
    }

    /// A tuple's fields have no names, so nothing would say which of them a shorter one lacks.
    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> DecodeResult<V::Value> {
        match &self.node {
            Node::Tuple(fields) if fields.len() < len => {
                Err(Error::custom("a tuple lacks a field: only one with a name can be left out"))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        owner: &'static str,
        len: usize,
        visitor: V,
    ) -> DecodeResult<V::Value> {
        self.deserialize_tuple(len, visitor).map_err(|error| error.in_field(owner, ""))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        owner: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> DecodeResult<V::Value> {
        let reader = self.others();
        let (name, content) = match self.node {
            Node::Variant(variant) => (Node::Text(variant.name.into()), variant.content),
            name => (name, None),
        };
        let variant =
            Variant { name: reader(name), content: reader(content.unwrap_or(Node::Unit)) };
        visitor.visit_enum(variant).map_err(|error| error.in_field(owner, ""))
    }
}

impl<'a, 'de, L: StringSource<'a, 'de>> IntoDeserializer<'de, DecodeError>
    for NodeDeserializer<'a, L>
{
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

fn visit_primitive<'de, V: Visitor<'de>>(
    primitive: Primitive,
    visitor: V,
) -> DecodeResult<V::Value> {
    match primitive {
        Primitive::Bool(value) => visitor.visit_bool(value),
        Primitive::Char(value) => visitor.visit_char(value),
        Primitive::U8(value) => visitor.visit_u8(value),
        Primitive::U16(value) => visitor.visit_u16(value),
        Primitive::U32(value) => visitor.visit_u32(value),
        Primitive::U64(value) => visitor.visit_u64(value),
        Primitive::U128(value) => visitor.visit_u128(value),
        Primitive::I8(value) => visitor.visit_i8(value),
        Primitive::I16(value) => visitor.visit_i16(value),
        Primitive::I32(value) => visitor.visit_i32(value),
        Primitive::I64(value) => visitor.visit_i64(value),
        Primitive::I128(value) => visitor.visit_i128(value),
        Primitive::F32(bits) => visitor.visit_f32(f32::from_bits(bits)),
        Primitive::F64(bits) => visitor.visit_f64(f64::from_bits(bits)),
    }
}

struct Variant<R> {
    name: R,
    content: R,
}

impl<'a, 'de, L: StringSource<'a, 'de>> de::EnumAccess<'de> for Variant<NodeDeserializer<'a, L>> {
    type Error = DecodeError;
    type Variant = NodeDeserializer<'a, L>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> DecodeResult<(S::Value, Self::Variant)> {
        Ok((seed.deserialize(self.name)?, self.content))
    }
}

impl<'a, 'de, L: StringSource<'a, 'de>> de::VariantAccess<'de> for NodeDeserializer<'a, L> {
    type Error = DecodeError;

    fn unit_variant(self) -> DecodeResult<()> {
        de::Deserialize::deserialize(self)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> DecodeResult<S::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> DecodeResult<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        _: &'static [&'static str],
        visitor: V,
    ) -> DecodeResult<V::Value> {
        self.deserialize_any(visitor)
    }
}
