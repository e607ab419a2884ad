//! How the encoder's reading back of a value differs from real decoding: it logs the field names
//! that the type expects, and it gives placeholders to a type that would borrow strings.

use alloc::vec::Vec;
use core::{
    any::type_name,
    cell::{Cell, RefCell},
};

use serde::de::Visitor;

use super::tree::Node;
use crate::error::DecodeResult;

/// The names of a struct's fields or an enum's variants, with their aliases.
pub(super) type Names = &'static [&'static str];

/// What the encoder learns while it reads a value back.
#[derive(Default)]
pub(super) struct ReadBackLog {
    /// How many placeholders the type was given.
    pub placeholders: Cell<usize>,
    /// The field names of each kind of struct that was read by position.
    pub structs: RefCell<Vec<Names>>,
}

/// Gives the strings of the input, which lives for `'a`, to a type that may keep them for `'de`.
pub(super) trait StringSource<'a, 'de>: Copy {
    fn text<V: Visitor<'de>>(self, text: &'a str, visitor: V) -> DecodeResult<V::Value>;

    fn bytes<V: Visitor<'de>>(self, bytes: &'a [u8], visitor: V) -> DecodeResult<V::Value>;

    fn log(&self) -> Option<&ReadBackLog>;

    fn log_struct(&self, names: Names) {
        let Some(mut known) = self.log().map(|log| log.structs.borrow_mut()) else { return };
        if !known.contains(&names) {
            known.push(names);
        }
    }
}

/// Gives the input's own strings, borrowed.
#[derive(Clone, Copy)]
pub(super) struct FromInput<'t>(pub Option<&'t ReadBackLog>);

impl<'de> StringSource<'de, 'de> for FromInput<'_> {
    fn text<V: Visitor<'de>>(self, text: &'de str, visitor: V) -> DecodeResult<V::Value> {
        visitor.visit_borrowed_str(text)
    }

    fn bytes<V: Visitor<'de>>(self, bytes: &'de [u8], visitor: V) -> DecodeResult<V::Value> {
        visitor.visit_borrowed_bytes(bytes)
    }

    fn log(&self) -> Option<&ReadBackLog> {
        self.0
    }
}

/// For a type such as `&'de str`, which the encoder's buffer does not live long enough for. A type
/// that can copy a string gets the real one, and a reference gets a placeholder.
#[derive(Clone, Copy)]
pub(super) struct Placeholders<'t>(pub &'t ReadBackLog);

const PLACEHOLDER: &str = "\0placeholder";

impl Placeholders<'_> {
    fn is_needed_by<T>(self) -> bool {
        let is_reference = type_name::<T>().starts_with('&');
        self.0.placeholders.set(self.0.placeholders.get() + usize::from(is_reference));
        is_reference
    }
}

impl<'a, 'de> StringSource<'a, 'de> for Placeholders<'_> {
    fn text<V: Visitor<'de>>(self, text: &'a str, visitor: V) -> DecodeResult<V::Value> {
        if self.is_needed_by::<V::Value>() {
            return visitor.visit_borrowed_str(PLACEHOLDER);
        }
        visitor.visit_str(text)
    }

    fn bytes<V: Visitor<'de>>(self, bytes: &'a [u8], visitor: V) -> DecodeResult<V::Value> {
        if self.is_needed_by::<V::Value>() {
            return visitor.visit_borrowed_bytes(PLACEHOLDER.as_bytes());
        }
        visitor.visit_bytes(bytes)
    }

    fn log(&self) -> Option<&ReadBackLog> {
        Some(self.0)
    }
}

pub(super) fn is_placeholder(node: &Node<'_>) -> bool {
    match node {
        Node::Text(text) => text == PLACEHOLDER,
        Node::Bytes(bytes) => **bytes == *PLACEHOLDER.as_bytes(),
        _ => false,
    }
}
