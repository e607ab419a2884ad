//! The tree itself, and what a type declares about its other versions.

use alloc::{boxed::Box, format, string::String, sync::Arc, vec, vec::Vec};
use core::any::type_name;

use super::{
    leaves::{Integer, IntegerForm, Reals, Span},
    names::Names,
};
use crate::{
    BitReader, BitWriter, DecodeError, EncodeError,
    bits::{tag_bits, varint},
    lanes::{Items, Value},
};

/// A type's encoding, and its largest size.
///
/// It prints as one line of words, which changes when the encoding, a limit, or the name of a field or
/// variant does. It holds no name of a Rust type. Two layouts are equal if those lines and their sizes are.
///
/// ```
/// # use tickwire_codec::{Layout, Wire};
/// #[derive(Wire)]
/// struct Hit {
///     #[wire(range = 0..=100)]
///     damage: u8,
///     critical: bool,
/// }
///
/// let layout = Layout::of::<Hit>();
/// assert_eq!(layout.to_string(), "{damage: 0..=100, critical: bool}");
/// assert_eq!(layout.max_bits(), Some(8));
/// ```
///
/// Store its [description](Self::to_description) beside your data, and a [`Decoder`](crate::Decoder) reads
/// that data after the type has changed.
#[derive(Clone, Debug)]
pub struct Layout(pub(crate) Kind);

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Bool,
    Integer(Integer),
    Reals(Reals),
    Reference,
    /// A string of up to this many bytes.
    Text(usize),
    /// A bit set of exactly this many bits.
    BitArray(usize),
    Optional(Box<Layout>),
    /// It has the bits of its content, but in a row it is one part.
    Boxed(Box<Layout>),
    Array(Box<Layout>, usize),
    List(List),
    Struct(Fields),
    Enum(Vec<Variant>),
    /// The derived type that lies this many derived types further out. It ends a recursive type's tree.
    Outer(usize),
    /// A hand-written or serde encoding, which only its own code can read.
    Opaque {
        text: String,
        max_bits: Option<u64>,
    },
    /// A replicated field of which only the encodings are known, and perhaps the text of its layout.
    Lanes {
        leaves: Vec<Layout>,
        text: Option<String>,
    },
    /// Within `Lanes`, the lane that chooses among this many variants.
    Tag(u32),
}

/// A length, and that many elements.
#[derive(Clone, Debug)]
pub(crate) struct List {
    pub collection: Collection,
    pub limit: usize,
    /// A map's is a tuple of the key and the value.
    pub element: Box<Layout>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Collection {
    List,
    /// A list of plain `u8`, whose elements start at a whole byte.
    Bytes,
    Set,
    Map,
    Bits,
}

/// The members of a struct, a tuple or a variant.
#[derive(Clone, Debug, Default)]
pub struct Fields {
    /// The members, in the order of their bits.
    pub members: Vec<Member>,
    /// The names of `#[wire(removed = "..")]`.
    pub removed: Vec<String>,
    pub(crate) is_tuple: bool,
}

/// Reads one member with its own type's code, and writes it again.
pub type Copier = fn(&mut BitReader<'_>, &mut BitWriter<'_>) -> Result<(), DecodeError>;

/// One field of a struct, a tuple or a variant.
#[derive(Clone, Debug)]
pub struct Member {
    /// One without a name of its own is named by its position.
    pub names: Names,
    /// Its encoding.
    pub layout: Layout,
    /// Whether it says `#[wire(clamp)]`. No description has this.
    pub clamps: bool,
    /// Nothing in a layout that was read from a description.
    pub(crate) copier: Option<Copier>,
    pub(crate) default: Option<DefaultValue>,
}

/// What a member is when the writer lacks it.
#[derive(Clone, Debug)]
pub(crate) enum DefaultValue {
    /// The value in the member's encoding, or why it has none.
    Encoded(Result<Vec<u8>, EncodeError>),
    /// A replicated field's numbers and parts.
    Row(Vec<Value>, Vec<Arc<Items>>),
    /// A description does not give the value of a replicated field's default.
    Unknown,
}

/// One variant of an enum.
#[derive(Clone, Debug)]
pub struct Variant {
    /// Its name and aliases.
    pub names: Names,
    /// Its fields.
    pub fields: Fields,
    /// What its `#[wire(fallback)]` says.
    pub fallback: Fallback,
}

/// What a variant says for the case that one end lacks a variant.
#[derive(Clone, Debug)]
pub enum Fallback {
    /// Nothing.
    None,
    /// A reader that lacks this variant takes the one with this name.
    To(String),
    /// This variant stands for any that its enum lacks.
    ForUnknown,
}

impl Fields {
    /// The fields of a struct or a variant.
    pub fn new(members: impl Into<Vec<Member>>, removed: &[&str]) -> Self {
        let removed = removed.iter().map(|&name| name.into()).collect();
        Self { members: members.into(), removed, is_tuple: false }
    }

    fn max_bits(&self) -> Option<u64> {
        self.members.iter().try_fold(0u64, |sum, member| sum.checked_add(member.layout.max_bits()?))
    }
}

impl Member {
    /// A member that declares nothing but its names.
    pub fn new(names: Names, layout: Layout) -> Self {
        Self { names, layout, clamps: false, copier: None, default: None }
    }

    /// A member of a derived type, with its default in its own encoding if it has one.
    pub fn derived(
        names: Names,
        layout: Layout,
        clamps: bool,
        copier: Copier,
        default: Option<Result<Vec<u8>, EncodeError>>,
    ) -> Self {
        let default = default.map(DefaultValue::Encoded);
        Self { names, layout, clamps, copier: Some(copier), default }
    }

    /// Gives a replicated field a default: its numbers and parts, if they are known.
    pub fn set_default_row(&mut self, row: Option<(Vec<Value>, Vec<Arc<Items>>)>) {
        let known = row.map(|(values, parts)| DefaultValue::Row(values, parts));
        self.default = known.or(Some(DefaultValue::Unknown));
    }

    /// Whether it says `#[wire(default)]`.
    pub fn has_default(&self) -> bool {
        self.default.is_some()
    }

    /// Whether its name is more than its `position`.
    pub(crate) fn is_named(&self, position: usize) -> bool {
        self.names.name != format!("{position}")
    }
}

impl Layout {
    /// The layout of a hand-written encoding. Change `text` whenever the encoding changes.
    pub fn new(text: impl Into<String>, max_bits: Option<u64>) -> Self {
        Self(Kind::Opaque { text: text.into(), max_bits })
    }

    /// A size in bits that no value exceeds. A recursive type or a serde value has none.
    pub fn max_bits(&self) -> Option<u64> {
        let length = |limit: usize| u64::from(varint::bits(limit as u64));
        match &self.0 {
            Kind::Bool => Some(1),
            Kind::Integer(integer) => Some(integer.max_bits().into()),
            Kind::Reals(reals) => Some(reals.max_bits()),
            Kind::Reference => Some(81),
            &Kind::Text(limit) | &Kind::List(List { collection: Collection::Bytes, limit, .. }) => {
                Some(length(limit) + 7 + 8 * limit as u64)
            }
            &Kind::BitArray(len) => Some(len as u64),
            Kind::Optional(value) => value.max_bits()?.checked_add(1),
            Kind::Boxed(value) => value.max_bits(),
            Kind::Array(element, len) => element.max_bits()?.checked_mul(*len as u64),
            Kind::List(List { limit, element, .. }) => {
                element.max_bits()?.max(1).checked_mul(*limit as u64)?.checked_add(length(*limit))
            }
            Kind::Struct(fields) => fields.max_bits(),
            Kind::Enum(variants) => {
                let mut sizes = variants.iter().map(|variant| variant.fields.max_bits());
                let largest = sizes.try_fold(0, |most, bits| Some(bits?.max(most)))?;
                largest.checked_add(tag_bits(variants.len() as u32).into())
            }
            Kind::Opaque { max_bits, .. } => *max_bits,
            Kind::Outer(_) | Kind::Lanes { .. } | Kind::Tag(_) => None,
        }
    }

    /// The same in whole bytes.
    pub fn max_bytes(&self) -> Option<usize> {
        self.max_bits()?.div_ceil(8).try_into().ok()
    }

    /// The layout of a derived struct.
    #[doc(hidden)]
    pub fn fields(fields: Fields) -> Self {
        Self(Kind::Struct(fields))
    }

    /// The layout of a derived enum: a tag, and then one of the variants.
    #[doc(hidden)]
    pub fn variants(variants: impl Into<Vec<Variant>>) -> Self {
        Self(Kind::Enum(variants.into()))
    }

    /// Fails for a default that its own field's attributes refuse, naming the field.
    #[doc(hidden)]
    pub fn check_defaults(&self) -> Result<(), String> {
        for member in self.members() {
            if let Some(DefaultValue::Encoded(Err(error))) = &member.default {
                let name = &member.names.name;
                return Err(format!("the default of `{name}` does not fit: {error}"));
            }
        }
        self.children().into_iter().try_for_each(Self::check_defaults)
    }

    pub(crate) fn tuple(layouts: impl IntoIterator<Item = Self>) -> Self {
        let member = |(index, layout)| Member::new(Names::new(format!("{index}"), &[]), layout);
        let members = layouts.into_iter().enumerate().map(member).collect();
        Self::fields(Fields { members, removed: Vec::new(), is_tuple: true })
    }

    pub(crate) fn list(collection: Collection, limit: usize, element: Self) -> Self {
        Self(Kind::List(List { collection, limit, element: Box::new(element) }))
    }

    pub(crate) fn bytes(limit: usize) -> Self {
        let byte = Integer::new(IntegerForm::Width, Span::of_width(8, false));
        Self::list(Collection::Bytes, limit, Self(Kind::Integer(byte)))
    }

    pub(crate) fn bits(limit: usize) -> Self {
        Self::list(Collection::Bits, limit, Self(Kind::Bool))
    }

    /// Whether it is a struct or an enum of its own, and so counts for [`Kind::Outer`].
    pub(crate) fn is_derived(&self) -> bool {
        matches!(self.0, Kind::Struct(Fields { is_tuple: false, .. }) | Kind::Enum(_))
    }

    /// The layouts that lie directly within this one.
    pub(crate) fn children(&self) -> Vec<&Self> {
        match &self.0 {
            Kind::Optional(child) | Kind::Boxed(child) | Kind::Array(child, _) => vec![child],
            Kind::List(list) => vec![&list.element],
            Kind::Lanes { leaves, .. } => leaves.iter().collect(),
            _ => self.members().map(|member| &member.layout).collect(),
        }
    }

    /// How many layouts and variants it is made of.
    pub(crate) fn size(&self) -> usize {
        let variants = if let Kind::Enum(variants) = &self.0 { variants.len() } else { 0 };
        1 + variants + self.children().into_iter().map(Self::size).sum::<usize>()
    }

    /// The members of a struct, or those of all variants.
    fn members(&self) -> impl Iterator<Item = &Member> {
        let (own, variants) = match &self.0 {
            Kind::Struct(fields) => (Some(fields), &[][..]),
            Kind::Enum(variants) => (None, &variants[..]),
            _ => (None, &[][..]),
        };
        let fields = own.into_iter().chain(variants.iter().map(|variant| &variant.fields));
        fields.flat_map(|fields| &fields.members)
    }

    /// Whether it refers to no type that lies more than `levels` derived types around it.
    pub(crate) fn stays_within(&self, levels: usize) -> bool {
        let inner = levels + usize::from(self.is_derived());
        match &self.0 {
            Kind::Outer(out) => *out <= levels,
            // A hand-written type may hold a derived one from further out, and has that in its text.
            Kind::Opaque { text, .. } => text.split("the type ").skip(1).all(|after| {
                let out = after.split(' ').next().and_then(|number| number.parse::<usize>().ok());
                out.is_none_or(|out| out <= levels)
            }),
            _ => self.children().iter().all(|child| child.stays_within(inner)),
        }
    }

    /// Whether it holds an opaque encoding that no derived type within it has a [`Copier`] for.
    pub(crate) fn needs_copier(&self) -> bool {
        matches!(self.0, Kind::Opaque { .. })
            || (!self.is_derived() && self.children().into_iter().any(Self::needs_copier))
    }
}

/// The types whose [`Layout`] is being worked out, so that a recursive type's has an end.
#[derive(Debug)]
pub struct Nesting {
    within: Vec<&'static str>,
    /// Whether to give the text of release 0.1.0, for [`Layout::schema_text`].
    #[cfg_attr(not(feature = "serde"), allow(dead_code, reason = "only serde's text has changed"))]
    pub(crate) is_former: bool,
}

impl Nesting {
    pub(crate) fn new(is_former: bool) -> Self {
        Self { within: Vec::new(), is_former }
    }

    /// Calls `describe` for the layout of `T`, unless that is under way further out. A type that
    /// can contain itself describes its contents through this.
    pub fn enter<T>(&mut self, describe: impl FnOnce(&mut Self) -> Layout) -> Layout {
        // A `TypeId` would rule out types with lifetimes.
        let name = type_name::<T>();
        if let Some(levels) = self.within.iter().rev().position(|outer| *outer == name) {
            return Layout(Kind::Outer(levels + 1));
        }
        self.within.push(name);
        let layout = describe(self);
        self.within.pop();
        layout
    }
}
