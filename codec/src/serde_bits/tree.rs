//! What a value's `Serialize` gives, held in memory so that it can be sorted, compared and written
//! in either form.

mod builder;
mod compare;
mod members;
mod ser;

use alloc::{borrow::Cow, boxed::Box, vec::Vec};

pub(super) use builder::Builder;
pub(super) use compare::changed;

/// A value in serde's data model. A newtype is the same as its content.
///
/// The derived order has no meaning, but it is the same on every machine.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Node<'a> {
    Primitive(Primitive),
    Text(Cow<'a, str>),
    Bytes(Cow<'a, [u8]>),
    Unit,
    Option(Option<Box<Self>>),
    /// The value of a field that `skip_serializing_if` left out.
    Skipped,
    Quantised(Box<Quantised<'a>>),
    /// `is_counted` says whether `Serialize` announced the length.
    Sequence {
        elements: Vec<Self>,
        is_counted: bool,
    },
    Map(Box<Map<'a>>),
    Tuple(Vec<Self>),
    Struct(Vec<(&'a str, Self)>),
    Variant(Box<Variant<'a>>),
}

/// A value of fixed size. A float is held as its bits, so that it can be sorted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Primitive {
    Bool(bool),
    Char(char),
    U8(u8),
    U16(u16),
    U32(u32),
    U64(u64),
    U128(u128),
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    I128(i128),
    F32(u32),
    F64(u64),
}

/// A type of the [`quantised`](crate::quantised) module.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Quantised<'a> {
    /// The [name](super::quantised_name) that spells out its format.
    pub name: &'static str,
    /// Its encoding in that format, which is `bit_len` bits long.
    pub bits: Vec<u8>,
    pub bit_len: usize,
    /// The numbers that those bits stand for.
    pub rounded: Node<'a>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Map<'a> {
    pub entries: Vec<(Node<'a>, Node<'a>)>,
    /// Whether `Serialize` announced the length.
    pub is_counted: bool,
    /// The start and end of the entries whose order may or may not matter, which is for
    /// [`order`](super::order) to find out.
    pub unknown_order: (usize, usize),
    /// The name of the Rust type that gave the map.
    pub source: &'static str,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Variant<'a> {
    /// As `Serialize` counts, which unlike `Deserialize` includes skipped variants.
    pub index: u32,
    pub name: &'a str,
    /// The enum's name.
    pub owner: &'static str,
    pub content: Option<Node<'a>>,
}

impl Node<'_> {
    /// The levels of nodes within this one: 0 for a number, and 1 for a list of numbers.
    pub fn depth(&self) -> u32 {
        let deepest = match self {
            Self::Option(content) => content.as_deref().map(Self::depth),
            Self::Variant(variant) => variant.content.as_ref().map(Self::depth),
            Self::Sequence { elements, .. } | Self::Tuple(elements) => {
                elements.iter().map(Self::depth).max()
            }
            Self::Struct(fields) => fields.iter().map(|(_, node)| node.depth()).max(),
            Self::Map(map) => {
                map.entries.iter().map(|(key, value)| key.depth().max(value.depth())).max()
            }
            _ => None,
        };
        deepest.map_or(0, |depth| depth + 1)
    }

    /// Calls `visit` for every node within this one, and then for this one.
    pub fn walk(&mut self, visit: &mut impl FnMut(&mut Self)) {
        match self {
            Self::Option(Some(content)) => content.walk(visit),
            Self::Variant(variant) => variant.content.iter_mut().for_each(|node| node.walk(visit)),
            Self::Sequence { elements, .. } | Self::Tuple(elements) => {
                elements.iter_mut().for_each(|node| node.walk(visit));
            }
            Self::Struct(fields) => fields.iter_mut().for_each(|(_, node)| node.walk(visit)),
            Self::Map(map) => {
                for (key, value) in &mut map.entries {
                    key.walk(visit);
                    value.walk(visit);
                }
            }
            _ => {}
        }
        visit(self);
    }
}

impl Primitive {
    pub fn float(self) -> Option<f64> {
        match self {
            Self::F32(bits) => Some(f32::from_bits(bits).into()),
            Self::F64(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// The value of an integer of up to 64 bits.
    pub fn integer(self) -> Option<i128> {
        Some(match self {
            Self::U8(value) => value.into(),
            Self::U16(value) => value.into(),
            Self::U32(value) => value.into(),
            Self::U64(value) => value.into(),
            Self::I8(value) => value.into(),
            Self::I16(value) => value.into(),
            Self::I32(value) => value.into(),
            Self::I64(value) => value.into(),
            _ => return None,
        })
    }
}

/// The name of the newtype in which a [`NetId`](crate::NetId) reaches the [`Builder`].
pub(super) const NET_ID: &str = "tickwire::NetId";
