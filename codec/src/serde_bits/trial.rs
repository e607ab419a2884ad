//! How the encoder's trial of a value differs from real decoding: it notes the names that the type
//! expects, and it may have no strings to lend.

use alloc::vec::Vec;
use core::{
    any::type_name,
    cell::{Cell, RefCell},
};

use serde::de::Visitor;

use super::{Names, Read, tree::Node};

/// What the encoder learns while it reads a value back.
#[derive(Default)]
pub(super) struct Trial {
    /// How many stand-ins were lent.
    pub stand_ins: Cell<usize>,
    /// The field names of each kind of struct that was read by position.
    pub structs: RefCell<Vec<Names>>,
}

/// Gives the strings of the input, which lives for `'a`, to a type that may keep them for `'de`.
pub(super) trait Lend<'a, 'de>: Copy {
    fn text<V: Visitor<'de>>(self, text: &'a str, visitor: V) -> Read<V::Value>;

    fn bytes<V: Visitor<'de>>(self, bytes: &'a [u8], visitor: V) -> Read<V::Value>;

    fn trial(&self) -> Option<&Trial>;

    fn note_struct(&self, names: Names) {
        let Some(mut known) = self.trial().map(|trial| trial.structs.borrow_mut()) else { return };
        if !known.contains(&names) {
            known.push(names);
        }
    }
}

/// Lends the input's own strings.
#[derive(Clone, Copy)]
pub(super) struct FromInput<'t>(pub Option<&'t Trial>);

impl<'de> Lend<'de, 'de> for FromInput<'_> {
    fn text<V: Visitor<'de>>(self, text: &'de str, visitor: V) -> Read<V::Value> {
        visitor.visit_borrowed_str(text)
    }

    fn bytes<V: Visitor<'de>>(self, bytes: &'de [u8], visitor: V) -> Read<V::Value> {
        visitor.visit_borrowed_bytes(bytes)
    }

    fn trial(&self) -> Option<&Trial> {
        self.0
    }
}

/// For a type such as `&'de str`, which the encoder's buffer does not live long enough for. A type
/// that can copy a string gets the real one, and a reference gets a stand-in.
#[derive(Clone, Copy)]
pub(super) struct StandIns<'t>(pub &'t Trial);

const STAND_IN: &str = "\0stand-in";

impl StandIns<'_> {
    fn is_needed_by<T>(self) -> bool {
        let is_reference = type_name::<T>().starts_with('&');
        self.0.stand_ins.set(self.0.stand_ins.get() + usize::from(is_reference));
        is_reference
    }
}

impl<'a, 'de> Lend<'a, 'de> for StandIns<'_> {
    fn text<V: Visitor<'de>>(self, text: &'a str, visitor: V) -> Read<V::Value> {
        if self.is_needed_by::<V::Value>() {
            return visitor.visit_borrowed_str(STAND_IN);
        }
        visitor.visit_str(text)
    }

    fn bytes<V: Visitor<'de>>(self, bytes: &'a [u8], visitor: V) -> Read<V::Value> {
        if self.is_needed_by::<V::Value>() {
            return visitor.visit_borrowed_bytes(STAND_IN.as_bytes());
        }
        visitor.visit_bytes(bytes)
    }

    fn trial(&self) -> Option<&Trial> {
        Some(self.0)
    }
}

pub(super) fn is_stand_in(node: &Node<'_>) -> bool {
    match node {
        Node::Text(text) => text == STAND_IN,
        Node::Bytes(bytes) => **bytes == *STAND_IN.as_bytes(),
        _ => false,
    }
}
