//! A layout as text, in two forms. Captures and descriptions store them, so neither may change.
//!
//! The *short* form, `{}`, is one line that says what the bits mean. The *full* form, `{:#}`, has a line
//! for each member. It adds what a type declares, and all that the short form leaves ambiguous.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::fmt::{self, Formatter, Write};

use super::{
    leaves::{Integer, IntegerForm, RealForm, Reals, Span},
    names::Names,
    tree::{Collection, DefaultValue, Fallback, Fields, Kind, Layout, List, Member, Variant},
};
use crate::ScalarQuantiser;

/// The first line of a stand-alone description, without its version.
pub(super) const TITLE: &str = "tickwire layout";
pub(super) const VERSION: u32 = 1;

impl Layout {
    /// The layout as text to store, with all that a [`Decoder`](crate::Decoder) needs to read what was
    /// written with it. Every later release [reads it](Self::from_description).
    pub fn to_description(&self) -> String {
        format!("{TITLE} {VERSION}\n{self:#}\nend\n")
    }
}

impl PartialEq for Layout {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string() && self.max_bits() == other.max_bits()
    }
}

impl Eq for Layout {}

/// With `{:#}`, a width is the indentation of the line on which the layout starts.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Printer { is_full: f.alternate(), indent: f.width().unwrap_or(0), out: f }.layout(self)
    }
}

/// A name or a text in a description. It is put in quotes unless it is one word.
#[derive(Clone, Copy, Debug)]
pub struct Quoted<'a>(pub &'a str);

pub(super) fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if !self.0.is_empty() && self.0.chars().all(is_in_word) {
            return f.write_str(self.0);
        }
        f.write_char('"')?;
        self.0.chars().try_for_each(|letter| match letter {
            '"' | '\\' => write!(f, "\\{letter}"),
            _ if letter.is_control() => write!(f, "\\{};", u32::from(letter)),
            _ => f.write_char(letter),
        })?;
        f.write_char('"')
    }
}

impl Names {
    /// The name, and in brackets the aliases and `others` if there are any.
    pub fn with_attributes(&self, others: impl IntoIterator<Item = String>) -> String {
        let aliases = self.aliases.iter().map(|alias| format!("alias {}", Quoted(alias)));
        match &aliases.chain(others).collect::<Vec<_>>()[..] {
            [] => Quoted(&self.name).to_string(),
            attributes => format!("{} ({})", Quoted(&self.name), attributes.join(", ")),
        }
    }
}

/// The integer type with these values.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.min < 0 { "i" } else { "u" }, self.bits())
    }
}

/// Whether it is a range around zero in one bit. A grid with the same range and step has zero too.
fn has_only_its_ends(grid: ScalarQuantiser) -> bool {
    grid.range().is_some_and(|(min, max)| min < 0.0 && max > 0.0 && grid.codes().bits() == 1)
}

struct Printer<'a, 'b> {
    out: &'a mut Formatter<'b>,
    is_full: bool,
    indent: usize,
}

impl Printer<'_, '_> {
    fn layout(&mut self, layout: &Layout) -> fmt::Result {
        let out = &mut *self.out;
        match &layout.0 {
            Kind::Bool => out.write_str("bool"),
            Kind::Integer(integer) => self.integer(integer),
            Kind::Reals(reals) => self.reals(reals),
            Kind::Reference => out.write_str("reference"),
            Kind::Text(limit) => write!(out, "text of up to {limit} bytes"),
            Kind::BitArray(len) => write!(out, "bit set of {len} bits"),
            Kind::Optional(value) => out.write_str("optional ").and_then(|()| self.layout(value)),
            Kind::Boxed(value) => {
                out.write_str(if self.is_full { "boxed " } else { "" })?;
                self.layout(value)
            }
            Kind::Array(element, len) => {
                out.write_char('[')?;
                self.layout(element)?;
                write!(self.out, "; {len}]")
            }
            Kind::List(list) => self.list(list),
            Kind::Struct(fields) if fields.is_tuple && self.is_full => {
                self.tuple(&layout.children(), ", ")
            }
            Kind::Struct(fields) => self.fields(fields),
            Kind::Enum(variants) => {
                out.write_str("one of ")?;
                self.block(variants.len(), |this, index| this.variant(&variants[index]))
            }
            Kind::Outer(levels) => write!(out, "the type {levels} out"),
            Kind::Opaque { text, .. } if self.is_full => write!(out, "opaque {}", Quoted(text)),
            Kind::Opaque { text, .. } => out.write_str(text),
            Kind::Lanes { text: Some(text), .. } if !self.is_full => out.write_str(text),
            Kind::Lanes { text, .. } => {
                out.write_str("lanes ")?;
                text.iter().try_for_each(|text| write!(out, "{} ", Quoted(text)))?;
                self.tuple(&layout.children(), ", ")
            }
            Kind::Tag(variants) => write!(out, "tag of {variants}"),
        }
    }

    fn integer(&mut self, &Integer { form, values, holds }: &Integer) -> fmt::Result {
        match form {
            IntegerForm::Width => write!(self.out, "{values}"),
            IntegerForm::Range => write!(self.out, "{}..={}", values.min, values.max),
            IntegerForm::Varint => write!(self.out, "{values} varint"),
            #[cfg(feature = "std")]
            IntegerForm::ByteVarint => write!(self.out, "{values} byte varint"),
        }?;
        if self.is_full && holds != values { write!(self.out, " in {holds}") } else { Ok(()) }
    }

    fn reals(&mut self, &Reals { form, len, holds }: &Reals) -> fmt::Result {
        let (out, bits) = (&mut *self.out, form.least_width().bits());
        if len != 1 && !matches!(form, RealForm::Quaternion(_)) {
            write!(out, "{len} components as ")?;
        }
        match (form, form.quantiser()) {
            (RealForm::Quaternion(_), _) if self.is_full => write!(out, "f{bits} quaternion"),
            (RealForm::Quaternion(_), _) => write!(out, "[f{bits}; 4]"),
            (RealForm::Scalar(grid), _) if self.is_full && has_only_its_ends(grid) => {
                let (min, max) = grid.range().unwrap_or_default();
                write!(out, "{min}..={max} at its ends")
            }
            (_, Some(quantiser)) => out.write_str(&quantiser.text()),
            (_, None) => write!(out, "f{bits}"),
        }?;
        let is_usual = !self.is_full || holds == form.least_width();
        if is_usual { Ok(()) } else { write!(out, " in f{}", holds.bits()) }
    }

    fn list(&mut self, List { collection, limit, element }: &List) -> fmt::Result {
        let word = match collection {
            Collection::Bytes => return write!(self.out, "string of up to {limit} bytes"),
            Collection::Bits => return write!(self.out, "bit set of up to {limit} bits"),
            Collection::List => "list",
            Collection::Set => "set",
            Collection::Map => "map",
        };
        write!(self.out, "{word} of up to {limit} ")?;
        match collection {
            Collection::Map => self.tuple(&element.children(), " to "),
            _ => self.layout(element),
        }
    }

    fn tuple(&mut self, layouts: &[&Layout], separator: &str) -> fmt::Result {
        self.out.write_char('(')?;
        for (index, layout) in layouts.iter().enumerate() {
            self.out.write_str(if index > 0 { separator } else { "" })?;
            self.layout(layout)?;
        }
        self.out.write_char(')')
    }

    fn fields(&mut self, Fields { members, removed, .. }: &Fields) -> fmt::Result {
        let count = members.len() + if self.is_full { removed.len() } else { 0 };
        self.block(count, |this, index| match members.get(index) {
            Some(member) => this.member(member, index),
            None => write!(this.out, "{}: removed", Quoted(&removed[index - members.len()])),
        })
    }

    fn member(&mut self, member: &Member, position: usize) -> fmt::Result {
        if self.is_full {
            let default = match &member.default {
                Some(DefaultValue::Encoded(Ok(bytes))) => Some(format!("default {bytes:?}")),
                _ => None,
            };
            write!(self.out, "{}: ", member.names.with_attributes(default))?;
        } else if member.is_named(position) {
            write!(self.out, "{}: ", member.names.name)?;
        }
        self.layout(&member.layout)
    }

    fn variant(&mut self, Variant { names, fields, fallback }: &Variant) -> fmt::Result {
        let fallback = match fallback {
            Fallback::None => None,
            Fallback::To(name) => Some(format!("fallback {}", Quoted(name))),
            Fallback::ForUnknown => Some("fallback".into()),
        };
        match self.is_full {
            true => write!(self.out, "{}: ", names.with_attributes(fallback)),
            false => write!(self.out, "{}: ", names.name),
        }?;
        self.fields(fields)
    }

    /// Braces around `count` items. In the full form each item has its own line.
    fn block(
        &mut self,
        count: usize,
        item: impl Fn(&mut Self, usize) -> fmt::Result,
    ) -> fmt::Result {
        self.out.write_char('{')?;
        self.indent += 2;
        for index in 0..count {
            match self.is_full {
                true => write!(self.out, "\n{:1$}", "", self.indent),
                false => self.out.write_str(if index > 0 { ", " } else { "" }),
            }?;
            item(self, index)?;
            self.out.write_str(if self.is_full { "," } else { "" })?;
        }
        self.indent -= 2;
        if self.is_full && count > 0 {
            write!(self.out, "\n{:1$}", "", self.indent)?;
        }
        self.out.write_char('}')
    }
}
