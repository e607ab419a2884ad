//! The variable-length parts of a row: its strings, lists and opaque values.

use std::sync::{Arc, LazyLock};

use tickwire_codec::lanes::Items;

use crate::base::limits::MAX_INLINE_VALUE;

/// A variable-length part, shared by everything that holds the same version of it.
pub(crate) type Part = Arc<Items>;

pub(crate) static EMPTY_PART: LazyLock<Part> = LazyLock::new(Part::default);

pub(crate) fn empty_part() -> Part {
    EMPTY_PART.clone()
}

/// Whether a part is too large to travel in its row.
pub(crate) fn is_large(part: &Items) -> bool {
    size_of_part(part) > MAX_INLINE_VALUE
}

/// The placeholder that a decoded row holds for a large part, which is sent separately.
pub(crate) fn large_part_marker() -> Part {
    static MARKER: LazyLock<Part> = LazyLock::new(|| {
        let mut items = Items::default();
        items.push(&[0; MAX_INLINE_VALUE]);
        Arc::new(items)
    });
    MARKER.clone()
}

/// The size of a part as the limits count it: its bytes, and one more for each item.
pub(crate) fn size_of_part(items: &Items) -> usize {
    items.byte_len() + items.len()
}
