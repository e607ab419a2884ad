//! The entries of a hash table in the order of their keys, so that equal tables give equal bytes.

use alloc::vec::Vec;

/// The entries that one pass over the table picks out, with twice as many on the stack.
const BATCH: usize = 128;

/// Beyond this, the passes would cost far more than one allocation.
const MAX_WITHOUT_ALLOCATION: usize = 32 * BATCH;

pub(super) fn for_each_sorted<'a, K: Ord + 'a, V: 'a, E>(
    entries: impl ExactSizeIterator<Item = (&'a K, &'a V)> + Clone,
    mut visit: impl FnMut(&K, &V) -> Result<(), E>,
) -> Result<(), E> {
    if entries.len() > MAX_WITHOUT_ALLOCATION {
        let mut all: Vec<_> = entries.collect();
        all.sort_unstable_by_key(|entry| entry.0);
        return all.into_iter().try_for_each(|(key, value)| visit(key, value));
    }
    let Some(any) = entries.clone().next() else {
        return Ok(());
    };
    let (mut lowest, mut last_visited) = ([any; 2 * BATCH], None);
    for _ in 0..entries.len().div_ceil(BATCH) {
        let mut len = 0;
        for entry in entries.clone().filter(|entry| Some(entry.0) > last_visited) {
            if len == lowest.len() {
                lowest.select_nth_unstable_by_key(BATCH, |entry| entry.0);
                len = BATCH;
            }
            lowest[len] = entry;
            len += 1;
        }
        lowest[..len].sort_unstable_by_key(|entry| entry.0);
        for &(key, value) in &lowest[..len.min(BATCH)] {
            visit(key, value)?;
            last_visited = Some(key);
        }
    }
    Ok(())
}
