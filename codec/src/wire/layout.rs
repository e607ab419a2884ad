use alloc::{format, string::String, vec::Vec};
use core::{any::type_name, fmt};

use crate::bits::tag_bits;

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
        let tag = tag_bits(variants.len() as u32);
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
    /// Whether to give the text of release 0.1.0, for [`Layout::schema_text`].
    #[cfg_attr(not(feature = "serde"), allow(dead_code, reason = "only serde's text has changed"))]
    pub(crate) is_former: bool,
}

impl Nesting {
    pub(super) fn new(is_former: bool) -> Self {
        Self { within: Vec::new(), is_former }
    }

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
