//! The state with which a value is turned into a [`Node`].

use alloc::boxed::Box;
use core::any::type_name;

use serde::Serialize;

use super::{Node, Variant};
use crate::{BitWriter, EncodeError};

pub(super) type Built = Result<Node<'static>, EncodeError>;

pub(in crate::serde_bits) struct Builder<'a, 'w> {
    /// The real output. Nothing is written to it here; it knows the depth, and whether what does not fit is clamped.
    pub(super) writer: &'a mut BitWriter<'w>,
    pub(super) limit: usize,
    pub(super) is_human_readable: bool,
    /// The name of the Rust type that is being serialized.
    pub(super) source: &'static str,
}

impl<'a, 'w> Builder<'a, 'w> {
    /// The tree of a value that is to go to `writer`, with `limit` on its lengths.
    pub fn build<T: Serialize + ?Sized>(
        value: &T,
        limit: usize,
        is_human_readable: bool,
        writer: &'a mut BitWriter<'w>,
    ) -> Built {
        value.serialize(Self { writer, limit, is_human_readable, source: type_name::<T>() })
    }

    pub(super) fn member<T: Serialize + ?Sized>(&mut self, value: &T) -> Built {
        let mut node = Node::Unit;
        self.writer.nested(|writer| {
            node = Builder::build(value, self.limit, self.is_human_readable, writer)?;
            Ok(())
        })?;
        Ok(node)
    }
}

pub(super) fn variant(
    owner: &'static str,
    index: u32,
    name: &'static str,
    content: Option<Node<'static>>,
) -> Node<'static> {
    Node::Variant(Box::new(Variant { index, name, owner, content }))
}
