//! How the lists that a server has for each connection grow and shrink. With an entry for each actor,
//! doubling and never giving back would be most of its memory.

use std::collections::VecDeque;

/// A list keeps room for this many items, however few it needs.
const SLACK: usize = 1024;

/// The memory for more new channels than this, in one tick, is given back at once.
pub(crate) const USUAL_BURST: usize = 256;

/// How many more items a list of `length` makes room for at once.
fn growth(length: usize) -> usize {
    length / 8 + 4
}

pub(crate) fn push<T>(list: &mut Vec<T>, item: T) {
    if list.len() == list.capacity() {
        list.reserve_exact(growth(list.len()));
    }
    list.push(item);
}

pub(crate) fn reserve<T>(queue: &mut VecDeque<T>, more: usize) {
    if queue.len() + more > queue.capacity() {
        queue.reserve_exact(more + growth(queue.len() + more));
    }
}

/// Whether the room is so far beyond what is `needed` that ordinary swings do not explain it.
pub(crate) fn is_excessive(capacity: usize, needed: usize) -> bool {
    capacity > 4 * needed + SLACK
}
