//! The [`Builder`] as a serde serializer. It checks lengths, depth and floats as it goes.

use alloc::{boxed::Box, string::ToString, vec::Vec};
use core::any::type_name;

use serde::ser::{self, Serialize};

use super::{
    Node, Primitive,
    builder::{Builder, Built, variant},
    members::{Elements, Fields},
};
use crate::{
    EncodeError, NetId,
    serde_bits::{order::Order, quantised_name::QuantisedFormat},
    wire::text::cut,
};

impl ser::Error for EncodeError {
    fn custom<T: core::fmt::Display>(message: T) -> Self {
        Self::new(message.to_string())
    }
}

impl<'a, 'w> Builder<'a, 'w> {
    fn fields<T>(
        self,
        owner: &'static str,
        variant: Option<(u32, &'static str)>,
    ) -> Fields<'a, 'w, T> {
        Fields { builder: self, owner, variant, fields: Vec::new() }
    }

    fn elements<T>(
        self,
        len: Option<usize>,
        order: Order,
    ) -> Result<Elements<'a, 'w, T>, EncodeError> {
        // Refuses a value that is far too long before it takes memory.
        let room = self.writer.fit_len(len.unwrap_or(0), self.limit)?;
        let (elements, is_counted) = (Vec::with_capacity(room), len.is_some());
        Ok(Elements { builder: self, elements, is_counted, order, unknown_order: 0..0 })
    }
}

/// The length of an iterator that knows it.
fn exact_len(iterator: &impl Iterator) -> Option<usize> {
    let (least, most) = iterator.size_hint();
    most.filter(|&most| most == least)
}

macro_rules! primitives {
    ($($method:ident $ty:ty => $kind:ident),*) => {$(
        fn $method(self, value: $ty) -> Built { Ok(Node::Primitive(Primitive::$kind(value))) }
    )*};
}

impl<'a, 'w> ser::Serializer for Builder<'a, 'w> {
    type Ok = Node<'static>;
    type Error = EncodeError;
    type SerializeSeq = Elements<'a, 'w, Self::Ok>;
    type SerializeMap = Elements<'a, 'w, (Self::Ok, Self::Ok)>;
    type SerializeTuple = Fields<'a, 'w, Self::Ok>;
    type SerializeTupleStruct = Self::SerializeTuple;
    type SerializeTupleVariant = Self::SerializeTuple;
    type SerializeStruct = Fields<'a, 'w, (&'static str, Self::Ok)>;
    type SerializeStructVariant = Self::SerializeStruct;

    primitives!(serialize_bool bool => Bool, serialize_char char => Char);
    primitives!(serialize_u8 u8 => U8, serialize_u16 u16 => U16, serialize_u32 u32 => U32);
    primitives!(serialize_i8 i8 => I8, serialize_i16 i16 => I16, serialize_i32 i32 => I32);
    primitives!(serialize_u64 u64 => U64, serialize_u128 u128 => U128);
    primitives!(serialize_i64 i64 => I64, serialize_i128 i128 => I128);

    fn is_human_readable(&self) -> bool {
        self.is_human_readable
    }

    fn serialize_f32(self, value: f32) -> Built {
        self.writer.check_float(value.into())?;
        Ok(Node::Primitive(Primitive::F32(value.to_bits())))
    }

    fn serialize_f64(self, value: f64) -> Built {
        self.writer.check_float(value)?;
        Ok(Node::Primitive(Primitive::F64(value.to_bits())))
    }

    fn serialize_str(self, text: &str) -> Built {
        let len = self.writer.fit_len(text.len(), self.limit)?;
        Ok(Node::Text(cut(text, len).to_string().into()))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Built {
        let len = self.writer.fit_len(bytes.len(), self.limit)?;
        Ok(Node::Bytes(bytes[..len].to_vec().into()))
    }

    fn serialize_none(self) -> Built {
        Ok(Node::Option(None))
    }

    fn serialize_some<T: Serialize + ?Sized>(mut self, value: &T) -> Built {
        Ok(Node::Option(Some(Box::new(self.member(value)?))))
    }

    fn serialize_unit(self) -> Built {
        Ok(Node::Unit)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Built {
        Ok(Node::Unit)
    }

    fn serialize_unit_variant(self, owner: &'static str, index: u32, name: &'static str) -> Built {
        Ok(variant(owner, index, name, None))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        mut self,
        name: &'static str,
        value: &T,
    ) -> Built {
        if name == super::NET_ID {
            let mut node = self.member(value)?;
            let mut level = None;
            node.walk(&mut |node| match (&*node, &mut self.writer.references) {
                (&Node::Primitive(Primitive::U16(number)), _) => level = Some(number),
                (&Node::Primitive(Primitive::U64(number)), Some(references)) => {
                    references.push(level.map_or(NetId::dynamic(number), |level| {
                        NetId::in_level(level, number as u32)
                    }))
                }
                _ => {}
            });
            return Ok(node);
        }
        let Some(format) = QuantisedFormat::parse(name) else {
            return self.member(value);
        };
        let numbers = Builder::build(value, self.limit, false, self.writer)?;
        format.quantise(name, numbers, self.writer)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        mut self,
        owner: &'static str,
        index: u32,
        name: &'static str,
        value: &T,
    ) -> Built {
        let content = self.member(value).map_err(|error| error.in_field(owner, name))?;
        Ok(variant(owner, index, name, Some(content)))
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<Self::SerializeSeq, EncodeError> {
        let order = Order::of(self.source);
        self.elements(len, order)
    }

    fn serialize_map(self, len: Option<usize>) -> Result<Self::SerializeMap, EncodeError> {
        let order = Order::of(self.source);
        self.elements(len, order)
    }

    /// A collection passes itself, so its type is known even within a `Box` or a transparent struct.
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, elements: I) -> Built {
        let mut elements = elements.into_iter();
        let mut list = self.elements(exact_len(&elements), Order::of(type_name::<I>()))?;
        elements
            .try_for_each(|element| ser::SerializeSeq::serialize_element(&mut list, &element))?;
        ser::SerializeSeq::end(list)
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Built {
        let mut entries = entries.into_iter();
        let mut map = self.elements(exact_len(&entries), Order::of(type_name::<I>()))?;
        entries.try_for_each(|(key, value)| {
            ser::SerializeMap::serialize_entry(&mut map, &key, &value)
        })?;
        ser::SerializeMap::end(map)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self::SerializeTuple, EncodeError> {
        Ok(self.fields("", None))
    }

    fn serialize_tuple_struct(
        self,
        owner: &'static str,
        _: usize,
    ) -> Result<Self::SerializeTuple, EncodeError> {
        Ok(self.fields(owner, None))
    }

    fn serialize_tuple_variant(
        self,
        owner: &'static str,
        index: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Self::SerializeTuple, EncodeError> {
        Ok(self.fields(owner, Some((index, name))))
    }

    fn serialize_struct(
        self,
        owner: &'static str,
        _: usize,
    ) -> Result<Self::SerializeStruct, EncodeError> {
        Ok(self.fields(owner, None))
    }

    fn serialize_struct_variant(
        self,
        owner: &'static str,
        index: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Self::SerializeStruct, EncodeError> {
        Ok(self.fields(owner, Some((index, name))))
    }
}
