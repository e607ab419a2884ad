//! The text that a schema keeps of a layout, and compares with another end's or a capture's.
//!
//! Release 0.1.0 gave some serde types another fingerprint, such as those with an alias, and its
//! captures hold that one. For such a type the schema's text is the current layout, a separator, and
//! the former layout. Two ends compare the first, and a capture may hold either.

use alloc::{format, string::String};

use crate::{Layout, Nesting, Wire};

const SEPARATOR: &str = "; in release 0.1.0: ";

#[doc(hidden)]
impl Layout {
    /// The schema's text for a `T`, with `prefix` before each layout in it.
    pub fn schema_text<T: Wire<F>, F>(prefix: &str, format: &F) -> String {
        let [current, former] = [false, true].map(|is_former| {
            format!("{prefix}{}", T::wire_layout(format, &mut Nesting::new(is_former)))
        });
        if former == current { current } else { current + SEPARATOR + &former }
    }

    /// The part of a schema's text that two ends compare.
    pub fn current_text(schema_text: &str) -> &str {
        schema_text.split_once(SEPARATOR).map_or(schema_text, |(current, _)| current)
    }

    /// Whether a type with the text `schema_text` reads what was stored with the text `stored`.
    pub fn text_reads(schema_text: &str, stored: &str) -> bool {
        schema_text.split(SEPARATOR).any(|text| text == Self::current_text(stored))
    }
}
