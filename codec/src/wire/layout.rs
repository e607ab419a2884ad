use alloc::{format, string::String, vec::Vec};
use core::{any::type_name, fmt};

use crate::{Lossless, Wire};

const FORMERLY: &str = "; in release 0.1.0: ";

/// A type's encoding in words, and its largest size.
///
/// The text changes when the encoding, a limit, or the name of a field or variant does. It holds no
/// name of a Rust type. Two ends can compare their texts before they exchange values.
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
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    text: String,
    max_bits: Option<u64>,
}

impl Layout {
    /// The layout of `T`. This allocates, so keep what you need of it.
    pub fn of<T: Wire>() -> Self {
        Self::in_format::<T, _>(&Lossless)
    }

    /// The layout of a `T` in the format that a field's attributes name.
    pub fn in_format<T: Wire<F>, F>(format: &F) -> Self {
        T::wire_layout(format, &mut Nesting { within: Vec::new(), is_former: false })
    }

    /// What a schema keeps of a layout: `prefix` and its text. Where release 0.1.0 gave another text,
    /// as it did for a serde type with an alias, that follows, so that captures which hold it open.
    #[doc(hidden)]
    pub fn schema_text<T: Wire<F>, F>(prefix: &str, format: &F) -> String {
        let current = Self::in_format::<T, F>(format);
        let former = T::wire_layout(format, &mut Nesting { within: Vec::new(), is_former: true });
        if former == current {
            return format!("{prefix}{current}");
        }
        format!("{prefix}{current}{FORMERLY}{prefix}{former}")
    }

    /// The part of a [schema's text](Self::schema_text) that two ends compare.
    #[doc(hidden)]
    pub fn current_text(schema_text: &str) -> &str {
        schema_text.split_once(FORMERLY).map_or(schema_text, |(current, _)| current)
    }

    /// Whether a type with this [schema text](Self::schema_text) reads what was stored with `stored`.
    #[doc(hidden)]
    pub fn text_reads(schema_text: &str, stored: &str) -> bool {
        schema_text.split(FORMERLY).any(|text| text == Self::current_text(stored))
    }

    /// The layout of a hand-written encoding. Change `text` whenever the encoding changes.
    pub fn new(text: impl Into<String>, max_bits: Option<u64>) -> Self {
        Self { text: text.into(), max_bits }
    }

    /// A size in bits that no value exceeds. A recursive type or a serde value has none.
    pub fn max_bits(&self) -> Option<u64> {
        self.max_bits
    }

    /// The same in whole bytes.
    pub fn max_bytes(&self) -> Option<usize> {
        self.max_bits?.div_ceil(8).try_into().ok()
    }

    /// Fields one after another. Those of a tuple have empty names.
    #[doc(hidden)]
    pub fn fields(fields: &[(&str, Self)]) -> Self {
        let max_bits =
            fields.iter().try_fold(0u64, |sum, (_, field)| sum.checked_add(field.max_bits?));
        Self::new(format!("{{{}}}", listed(fields)), max_bits)
    }

    /// A tag, and then one of the variants.
    #[doc(hidden)]
    pub fn variants(variants: &[(&str, Self)]) -> Self {
        let largest =
            variants.iter().try_fold(0, |most, (_, variant)| Some(variant.max_bits?.max(most)));
        let tag = super::option::tag_bits(variants.len() as u32);
        let max_bits = largest.and_then(|bits| bits.checked_add(tag.into()));
        Self::new(format!("one of {{{}}}", listed(variants)), max_bits)
    }
}

fn listed(members: &[(&str, Layout)]) -> String {
    let texts = members.iter().map(|(name, layout)| match *name {
        "" => layout.text.clone(),
        name => format!("{name}: {layout}"),
    });
    texts.collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// The types whose [`Layout`] is being worked out, so that a recursive type's has an end.
#[derive(Debug)]
pub struct Nesting {
    within: Vec<&'static str>,
    /// Whether the text of release 0.1.0 is wanted.
    #[cfg_attr(not(feature = "serde"), allow(dead_code, reason = "only serde's text has changed"))]
    pub(crate) is_former: bool,
}

impl Nesting {
    /// Calls `describe` for the layout of `T`, unless that is under way further out. A type that
    /// can contain itself describes its contents through this.
    pub fn enter<T>(&mut self, describe: impl FnOnce(&mut Self) -> Layout) -> Layout {
        // A `TypeId` would rule out types with lifetimes.
        let name = type_name::<T>();
        if let Some(levels) = self.within.iter().rev().position(|outer| *outer == name) {
            return Layout::new(format!("the type {} out", levels + 1), None);
        }
        self.within.push(name);
        let layout = describe(self);
        self.within.pop();
        layout
    }
}
