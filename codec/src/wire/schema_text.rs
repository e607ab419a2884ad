//! The text that a schema keeps of a layout, and compares with a capture's.
//!
//! Release 0.1.0 gave some serde types another fingerprint, such as those with an alias, and its
//! captures hold that one. For such a type the schema's text is the current layout, a separator, and
//! the former layout. A capture may hold either.

use alloc::{format, string::String};

use crate::{
    Layout, Nesting, Wire,
    lanes::{FORMER_TEXT, current_text},
};

#[doc(hidden)]
impl Layout {
    /// The schema's text for a `T`, with `prefix` before each layout in it.
    pub fn schema_text<T: Wire<F>, F>(prefix: &str, format: &F) -> String {
        let [current, former] = [false, true].map(|is_former| {
            format!("{prefix}{}", T::wire_layout(format, &mut Nesting::new(is_former)))
        });
        if former == current { current } else { current + FORMER_TEXT + &former }
    }

    /// Whether a type with the text `schema_text` reads what was stored with the text `stored`.
    pub fn text_reads(schema_text: &str, stored: &str) -> bool {
        schema_text.split(FORMER_TEXT).any(|text| text == current_text(stored))
    }
}
