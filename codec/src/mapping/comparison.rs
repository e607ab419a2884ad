//! The rules for which changes are allowed. Bits and rows share them.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::{String, ToString},
    vec,
    vec::Vec,
};
use core::{fmt::Display, iter::successors};

use super::difference::{Difference, MISSING};
use crate::layout::{
    Fallback, Fields, Integer, Kind, Layout, Member, Names, RealForm, Reals, Variant, pair_by_name,
};

/// The most members, variants and elements that one comparison visits.
const MAX_WORK: usize = 1 << 17;

/// How many fallbacks are followed from one variant.
const MAX_FALLBACKS: usize = 16;

/// The remedy for a change of a field's kind.
pub(super) const ANOTHER_NAME: &str =
    "no attribute allows this, so add a field of another name with `#[wire(default)]`";

/// The end that runs a mapping. Only its layout has code for opaque values, and only it is trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Local {
    /// It reads the other end's values.
    Reader,
    /// It writes its values in the other end's encoding.
    Writer,
}

/// The reader's tag for a variant and whether that is a fallback, or the error for a value that has it.
type VariantPair = Result<(usize, bool), String>;

/// What has been found so far in comparing two layouts.
pub(super) struct Comparison<'a> {
    pub local: Local,
    pub differences: Vec<Difference>,
    /// The names on the way to the place at hand.
    pub path: Vec<&'a str>,
    /// The type that each [`Kind::Outer`] of either layout stands for, by its address.
    outer: BTreeMap<*const Layout, &'a Layout>,
    work_left: usize,
}

impl<'a> Comparison<'a> {
    pub fn new(local: Local, roots: impl IntoIterator<Item = &'a Layout>) -> Self {
        let mut outer = BTreeMap::new();
        roots.into_iter().for_each(|root| find_outer_types(root, &mut Vec::new(), &mut outer));
        Self { local, differences: Vec::new(), path: Vec::new(), outer, work_left: MAX_WORK }
    }

    /// The layout that has the bits of `layout`, without boxes and recursion.
    pub fn resolve(&self, layout: &'a Layout) -> &'a Layout {
        match &layout.0 {
            Kind::Boxed(content) => self.resolve(content),
            _ => self.outer.get(&(layout as *const _)).copied().unwrap_or(layout),
        }
    }

    /// Whether what a member of the writer's holds is made to fit. A reader never changes a value.
    pub fn clamps(&self, writer: &Member) -> bool {
        writer.clamps && self.local == Local::Writer
    }

    /// Counts work, and fails once there has been too much.
    pub fn spend(&mut self, work: usize) -> Result<(), String> {
        let left = self.work_left.checked_sub(work);
        self.work_left = left.unwrap_or(0);
        left.map(drop).ok_or_else(|| self.refuse_size())
    }

    pub fn refuse_size(&mut self) -> String {
        self.refuse("too large", "too large", "the two versions cannot be compared")
    }

    /// Notes a difference that is allowed.
    pub fn allow(&mut self, writer: impl Display, reader: impl Display) {
        self.differences.push(Difference::new(&self.path, writer, reader, None));
    }

    /// Notes a difference that breaks, and returns the error for a value that meets it.
    pub fn refuse(&mut self, writer: impl Display, reader: impl Display, remedy: &str) -> String {
        let difference = Difference::new(&self.path, writer, reader, Some(remedy));
        let error = match self.local {
            Local::Reader => difference.to_string(),
            Local::Writer => format!(
                "`{}` {}",
                difference.field(),
                difference.predicate("here", "at the other end")
            ),
        };
        self.differences.push(difference);
        error
    }

    /// Runs `visit` within the field or variant `name`.
    fn within<R>(&mut self, name: &'a str, visit: impl FnOnce(&mut Self) -> R) -> R {
        self.path.push(name);
        let result = visit(self);
        self.path.pop();
        result
    }

    /// For each of the reader's members, the index of the writer's. A variant's fallback `may_drop` any.
    pub fn pair_members(
        &mut self,
        writer: &'a Fields,
        reader: &'a Fields,
        may_drop: bool,
    ) -> Result<Vec<Option<usize>>, String> {
        self.spend(writer.members.len() + reader.members.len())?;
        let names = |fields: &'a Fields| -> Vec<_> {
            fields.members.iter().map(|member| &member.names).collect()
        };
        let pairs = pair_by_name(&names(reader), &names(writer));
        let paired: BTreeSet<_> = pairs.iter().flatten().collect();
        let removed: BTreeSet<_> = reader.removed.iter().map(String::as_str).collect();

        for (Member { names, layout, default, .. }, pair) in reader.members.iter().zip(&pairs) {
            self.within(&names.name, |this| match pair {
                Some(index) => this.compare_names(&writer.members[*index].names, names),
                None if default.is_some() => this.allow(MISSING, layout),
                None => drop(this.refuse(MISSING, layout, NEEDS_DEFAULT)),
            });
        }
        let unread = writer.members.iter().enumerate().filter(|(index, _)| !paired.contains(index));
        for (_, Member { names, layout, default, .. }) in unread {
            let is_declared = default.is_some() || names.all().any(|name| removed.contains(name));
            self.within(&names.name, |this| match is_declared || may_drop {
                true => this.allow(layout, MISSING),
                false => drop(this.refuse(layout, MISSING, NEEDS_DEFAULT_OR_REMOVED)),
            });
        }
        if !pairs.iter().flatten().is_sorted() {
            self.allow("in one order", "in another order");
        }
        Ok(pairs)
    }

    /// What becomes of each of the writer's variants.
    pub fn pair_variants(
        &mut self,
        writer: &'a [Variant],
        reader: &'a [Variant],
    ) -> Result<Vec<VariantPair>, String> {
        self.spend(writer.len() + reader.len())?;
        let (writers, readers) = (tags_by_name(writer), tags_by_name(reader));
        let counterpart =
            |variant: &Variant| variant.names.all().find_map(|name| readers.get(name).copied());
        let fallback = |variant: &&Variant| match &variant.fallback {
            Fallback::To(name) => writers.get(name.as_str()).map(|&tag| &writer[tag]),
            _ => None,
        };
        let for_unknown = reader.iter().position(|it| matches!(it.fallback, Fallback::ForUnknown));

        let (mut pairs, mut is_read) = (Vec::new(), vec![false; reader.len()]);
        for variant in writer {
            let mut fallbacks = successors(fallback(&variant), fallback).take(MAX_FALLBACKS);
            pairs.push(self.within(&variant.names.name, |this| {
                if let Some(tag) = counterpart(variant) {
                    this.compare_names(&variant.names, &reader[tag].names);
                    is_read[tag] = true;
                    Ok((tag, false))
                } else if let Some(tag) = fallbacks.find_map(counterpart).or(for_unknown) {
                    this.allow("a variant", format_args!("read as `{}`", reader[tag].names.name));
                    Ok((tag, true))
                } else {
                    Err(this.refuse("a variant", MISSING, NEEDS_FALLBACK))
                }
            }));
        }
        for (variant, _) in reader.iter().zip(is_read).filter(|(_, is_read)| !is_read) {
            self.within(&variant.names.name, |this| this.allow(MISSING, "a variant"));
        }
        let tags: Vec<_> = pairs.iter().flatten().filter(|pair| !pair.1).collect();
        if !tags.is_sorted_by(|a, b| a.0 < b.0) {
            self.allow("in one order", "in another order");
        }
        Ok(pairs)
    }

    fn compare_names(&mut self, writer: &Names, reader: &Names) {
        if writer.name != reader.name {
            self.allow(format_args!("`{}`", writer.name), format_args!("`{}`", reader.name));
        }
    }

    /// Another limit on a length is always allowed, since a Rust collection holds any.
    pub fn compare_limits(&mut self, writer: usize, reader: usize) {
        if writer != reader {
            self.allow(format_args!("up to {writer} long"), format_args!("up to {reader} long"));
        }
    }

    /// A reader whose type is too narrow is a break, but single values that fit can still be mapped.
    pub fn compare_integers(&mut self, writer: Integer, reader: Integer) {
        let [written, read] = [writer, reader].map(|integer| Layout(Kind::Integer(integer)));
        if !(reader.holds.contains(writer.values.min) && reader.holds.contains(writer.values.max)) {
            self.refuse(written, format_args!("{read:#}"), NEEDS_WIDER_TYPE);
        } else if (writer.form, writer.values) != (reader.form, reader.values) {
            self.allow(written, read);
        }
    }

    /// Fails unless the two are the same kind of thing, with as many components.
    pub fn compare_reals(&mut self, writer: Reals, reader: Reals) -> Result<(), String> {
        use RealForm::*;
        let [written, read] = [writer, reader].map(|reals| Layout(Kind::Reals(reals)));
        let is_same_kind = match (writer.form, reader.form) {
            (Angle(writer), Angle(reader)) => writer.turn() == reader.turn(),
            (Float(_) | Scalar(_), Float(_) | Scalar(_))
            | (Rotation(_) | Quaternion(_), Rotation(_) | Quaternion(_))
            | (Unit(_), Unit(_)) => true,
            // The short form of a layout does not tell these apart.
            (Float(_), Quaternion(_)) | (Quaternion(_), Float(_)) => true,
            _ => false,
        };
        if !is_same_kind || writer.len != reader.len {
            return Err(self.refuse(written, read, ANOTHER_NAME));
        } else if reader.holds.bits() < writer.form.least_width().bits() {
            self.refuse(written, format_args!("{read:#}"), NEEDS_WIDER_TYPE);
        } else if writer.form != reader.form {
            self.allow(written, read);
        }
        Ok(())
    }
}

const NEEDS_DEFAULT: &str =
    "give it `#[wire(default)]`, or `#[wire(alias = \"..\")]` if it was renamed";
const NEEDS_DEFAULT_OR_REMOVED: &str = "give it `#[wire(default)]` where it is, or name it in \
    `#[wire(removed = \"..\")]` on the type that lacks it, or in an `alias` if it was renamed";
const NEEDS_FALLBACK: &str = "give it `#[wire(fallback = Other)]`, or the enum that lacks it a \
    variant with `#[wire(fallback)]`, or an `alias` if it was renamed";
const NEEDS_WIDER_TYPE: &str =
    "the reader's type does not hold every value, so widen that or narrow the writer's `range`";

/// A float, a vector, or an array of plain floats, which has the bits and lanes of a vector.
pub(super) fn as_reals(layout: &Layout) -> Option<Reals> {
    match &layout.0 {
        Kind::Reals(reals) => Some(*reals),
        Kind::Array(element, count) => {
            let each = as_reals(element).filter(|each| matches!(each.form, RealForm::Float(_)))?;
            Some(Reals { len: each.len.checked_mul(*count)?, ..each })
        }
        _ => None,
    }
}

/// Whether code for one of the two reads the bits of the other.
pub(super) fn have_same_bits(a: &Layout, b: &Layout) -> bool {
    a.stays_within(0) && b.stays_within(0) && format!("{a}") == format!("{b}")
}

fn tags_by_name(variants: &[Variant]) -> BTreeMap<&str, usize> {
    let tagged = variants.iter().enumerate();
    tagged.flat_map(|(tag, variant)| variant.names.all().map(move |name| (name, tag))).collect()
}

fn find_outer_types<'a>(
    layout: &'a Layout,
    around: &mut Vec<&'a Layout>,
    found: &mut BTreeMap<*const Layout, &'a Layout>,
) {
    let depth = around.len();
    if let Kind::Outer(levels) = layout.0 {
        found.extend(depth.checked_sub(levels).map(|at| (layout as *const _, around[at])));
    }
    around.extend(layout.is_derived().then_some(layout));
    layout.children().into_iter().for_each(|child| find_outer_types(child, around, found));
    around.truncate(depth);
}
