//! The parts of the serializer that collect a value's fields or elements.

use alloc::{boxed::Box, string::ToString, vec::Vec};
use core::{any::type_name, ops::Range};

use serde::ser::{self, Serialize};

use super::{
    Map, Node,
    builder::{Builder, Built, variant},
};
use crate::{EncodeError, error::EncodeResult, serde_bits::order::Order};

/// Collects the elements of a sequence, or the entries of a map.
pub(in crate::serde_bits) struct Elements<'a, 'w, T> {
    pub(super) builder: Builder<'a, 'w>,
    pub(super) elements: Vec<T>,
    pub(super) is_counted: bool,
    pub(super) order: Order,
    /// See [`Map::unknown_order`].
    pub(super) unknown_order: Range<usize>,
}

impl<T: Ord> Elements<'_, '_, T> {
    fn element<V: Serialize + ?Sized>(&mut self, index: usize, value: &V) -> Built {
        self.builder.member(value).map_err(|error| error.in_element(index))
    }

    /// Sorts before it cuts, so that equal tables are cut alike.
    fn finish(&mut self) -> EncodeResult {
        if self.order == Order::Arbitrary {
            self.elements.sort_unstable();
        }
        let len = self.builder.writer.fit_len(self.elements.len(), self.builder.limit)?;
        self.elements.truncate(len);
        Ok(())
    }
}

impl ser::SerializeSeq for Elements<'_, '_, Node<'static>> {
    type Ok = Node<'static>;
    type Error = EncodeError;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> EncodeResult {
        self.element(self.elements.len(), value).map(|element| self.elements.push(element))
    }

    fn end(mut self) -> Built {
        self.finish()?;
        Ok(Node::Sequence { elements: self.elements, is_counted: self.is_counted })
    }
}

impl ser::SerializeMap for Elements<'_, '_, (Node<'static>, Node<'static>)> {
    type Ok = Node<'static>;
    type Error = EncodeError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> EncodeResult {
        let index = self.elements.len();
        // The fields beside a flattened map come as entries too, with a bare `str` as their key.
        if self.order == Order::Unknown && type_name::<T>() != type_name::<str>() {
            let start =
                if self.unknown_order.is_empty() { index } else { self.unknown_order.start };
            self.unknown_order = start..index + 1;
        }
        self.element(index, key).map(|key| self.elements.push((key, Node::Unit)))
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> EncodeResult {
        let index = self.elements.len().checked_sub(1);
        let index = index.ok_or_else(|| EncodeError::new("a map's value came before its key"))?;
        self.elements[index].1 = self.element(index, value)?;
        Ok(())
    }

    fn end(mut self) -> Built {
        self.finish()?;
        let Self { builder, elements: entries, is_counted, unknown_order, .. } = self;
        let unknown_order =
            (unknown_order.start.min(entries.len()), unknown_order.end.min(entries.len()));
        Ok(Node::Map(Box::new(Map { entries, is_counted, unknown_order, source: builder.source })))
    }
}

/// Collects the fields of a tuple, a struct or a variant.
pub(in crate::serde_bits) struct Fields<'a, 'w, T> {
    pub(super) builder: Builder<'a, 'w>,
    pub(super) owner: &'static str,
    /// The variant's index and name.
    pub(super) variant: Option<(u32, &'static str)>,
    pub(super) fields: Vec<T>,
}

impl<T> Fields<'_, '_, T> {
    fn field<V: Serialize + ?Sized>(&mut self, name: impl ToString, value: &V) -> Built {
        self.builder.member(value).map_err(|error| {
            let variant = self.variant.map_or("", |(_, name)| name);
            error.in_field("", &name.to_string()).in_field(self.owner, variant)
        })
    }

    fn finish(self, node: fn(Vec<T>) -> Node<'static>) -> Built {
        Ok(match self.variant {
            Some((index, name)) => variant(self.owner, index, name, Some(node(self.fields))),
            None => node(self.fields),
        })
    }
}

macro_rules! fields {
    (numbered $trait:ident $method:ident) => {
        fields!($trait, Node<'static>, Tuple {
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> EncodeResult {
                self.field(self.fields.len(), value).map(|field| self.fields.push(field))
            }
        });
    };
    (named $trait:ident) => {
        fields!($trait, (&'static str, Node<'static>), Struct {
            fn serialize_field<T: Serialize + ?Sized>(
                &mut self,
                name: &'static str,
                value: &T,
            ) -> EncodeResult {
                self.field(name, value).map(|field| self.fields.push((name, field)))
            }

            fn skip_field(&mut self, name: &'static str) -> EncodeResult {
                self.fields.push((name, Node::Skipped));
                Ok(())
            }
        });
    };
    ($trait:ident, $field:ty, $node:ident { $($methods:tt)* }) => {
        impl ser::$trait for Fields<'_, '_, $field> {
            type Ok = Node<'static>;
            type Error = EncodeError;

            $($methods)*

            fn end(self) -> Built {
                self.finish(Node::$node)
            }
        }
    };
}
fields!(numbered SerializeTuple serialize_element);
fields!(numbered SerializeTupleStruct serialize_field);
fields!(numbered SerializeTupleVariant serialize_field);
fields!(named SerializeStruct);
fields!(named SerializeStructVariant);
