//! How the lists that a server has for each connection grow and shrink. With an entry for each actor,
//! doubling and never giving back would be most of its memory.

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

#[inline]
pub(crate) fn push<T>(list: &mut Vec<T>, item: T) {
    if list.len() == list.capacity() {
        list.reserve_exact(headroom(list.len()));
    }
    list.push(item);
}

#[inline]
pub(crate) fn reserve<T>(queue: &mut VecDeque<T>, more: usize) {
    if queue.len() + more > queue.capacity() {
        queue.reserve_exact(more + headroom(queue.len() + more));
    }
}

/// The capacity to shrink a list to that has room for `capacity` items and needs it for `needed`. Only what
/// a burst has left is given back, so that ordinary swings allocate nothing.
#[inline]
pub(crate) fn capacity_to_keep(capacity: usize, needed: usize) -> usize {
    if capacity > 4 * needed + 2 * SLACK { 2 * needed + SLACK } else { capacity }
}
