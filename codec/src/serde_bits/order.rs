//! Which collections are sorted, so that equal hash tables give equal bytes.
//!
//! Serde does not say whether a collection's order matters. The name of its type usually does. For
//! a map of another type, or a flattened one, the order matters if it survives being read back.

use alloc::vec::Vec;

use super::tree::Node;

/// What a collection's type says about the order of its elements.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    /// Equal values may give their elements in different orders.
    Arbitrary,
    Kept,
    /// A sequence keeps its order, and a map is left to [`sort_unordered_maps`].
    Unknown,
}

impl Order {
    /// `type_name` is that of a collection, or of an iterator over one.
    pub fn of(type_name: &str) -> Self {
        let is_adapter = |path: &&str| {
            let adapter = path.strip_prefix("core::iter::adapters::");
            matches!(
                adapter.and_then(|rest| rest.split(':').next()),
                Some("map" | "filter" | "cloned" | "copied")
            )
        };
        let mut paths = type_name.trim_start_matches('&').split('<');
        let path = paths.find(|path| !is_adapter(path)).unwrap_or_default();
        match path.rsplit(':').next() {
            Some("HashMap" | "HashSet" | "DashMap" | "DashSet") => Self::Arbitrary,
            Some("BTreeMap" | "IndexMap") => Self::Kept,
            _ if path.starts_with("std::collections::hash::")
                || path.starts_with("hashbrown::") =>
            {
                Self::Arbitrary
            }
            _ => Self::Unknown,
        }
    }
}

/// A hash table passes for an ordered map with a probability of about 2 to the minus this. One of `n`
/// entries keeps a given order at most once in `2^(n - 1)` trials, which sets the number of trials.
const CERTAINTY_BITS: usize = 32;

/// Sorts the maps in `tree` that are of [unknown](Order::Unknown) order and prove to have none.
/// `read_back` gives the tree of the value that a tree is read as.
pub(super) fn sort_unordered_maps(
    tree: &mut Node<'static>,
    read_back: impl Fn(&Node<'static>) -> Option<Node<'static>>,
) {
    let (mut unsorted, mut trials) = (Vec::new(), 0);
    for_each_map_of_unknown_order(tree, |source, entries| {
        if !entries.is_sorted() {
            unsorted.push(source);
            trials = trials.max(CERTAINTY_BITS / (entries.len() - 1)).max(2);
        }
    });
    let mut unordered = Vec::new();
    for is_descending in [true, false].into_iter().cycle().take(trials) {
        let in_order =
            |a: &Entry, b: &Entry| if is_descending { b.0.cmp(&a.0) } else { a.0.cmp(&b.0) };
        let mut trial = tree.clone();
        for_each_map_of_unknown_order(&mut trial, |_, entries| entries.sort_by(in_order));
        let Some(mut read) = read_back(&trial) else { return };
        for_each_map_of_unknown_order(&mut read, |source, entries| {
            if !unordered.contains(&source) && !entries.is_sorted_by(|a, b| in_order(a, b).is_le())
            {
                unordered.push(source);
            }
        });
        if unsorted.iter().all(|source| unordered.contains(source)) {
            break;
        }
    }
    if !unordered.is_empty() {
        for_each_map_of_unknown_order(tree, |source, entries| {
            if unordered.contains(&source) {
                entries.sort_unstable();
            }
        });
    }
}

type Entry = (Node<'static>, Node<'static>);

/// Calls `visit` with each map's type and those of its entries whose order is not known to matter.
fn for_each_map_of_unknown_order(
    tree: &mut Node<'static>,
    mut visit: impl FnMut(&'static str, &mut [Entry]),
) {
    tree.walk(&mut |node| {
        if let Node::Map(map) = node {
            visit(map.source, &mut map.entries[map.unknown_order.0..map.unknown_order.1]);
        }
    });
}
