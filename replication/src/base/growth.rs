//! How the lists that a server keeps for each connection grow and shrink. They have an entry for
//! each actor, so if they doubled and never shrank, spare capacity would be most of its memory.

use std::collections::VecDeque;

/// A list keeps room for this many items, however few it needs.
const SLACK: usize = 64;

/// How many more items than `length` a list makes room for.
fn headroom(length: usize) -> usize {
    length / 16 + 4
}

/// Makes the list at least `length` long.
#[inline(always)]
pub(crate) fn resize<T: Clone>(list: &mut Vec<T>, length: usize, fill: T) {
    #[cold]
    fn grow<T: Clone>(list: &mut Vec<T>, length: usize, fill: T) {
        if length > list.capacity() {
            list.reserve_exact(length + headroom(length) - list.len());
        }
        list.resize(length, fill);
    }

    if length > list.len() {
        grow(list, length, fill);
    }
}

/// Like `Vec::push`, but grows by a sixteenth where that doubles.
#[inline]
pub(crate) fn push<T>(list: &mut Vec<T>, item: T) {
    if list.len() == list.capacity() {
        list.reserve_exact(headroom(list.len()));
    }
    list.push(item);
}

/// Like `VecDeque::reserve`, but grows by a sixteenth where that doubles.
#[inline]
pub(crate) fn reserve<T>(queue: &mut VecDeque<T>, more: usize) {
    if queue.len() + more > queue.capacity() {
        queue.reserve_exact(more + headroom(queue.len() + more));
    }
}

/// The capacity to which to shrink a list that has room for `capacity` items and uses `needed`.
/// Only the excess after a burst is freed, so that ordinary changes of length allocate nothing.
#[inline]
pub(crate) fn capacity_to_keep(capacity: usize, needed: usize) -> usize {
    if capacity > 4 * needed + 2 * SLACK { 2 * needed + SLACK } else { capacity }
}
