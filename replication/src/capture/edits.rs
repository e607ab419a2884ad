//! A list of items as edits of its last version.
//!
//! The live protocol has a more compact form, which may change. This one is stored, and leaves
//! repeats to the compressor.

use std::ops::Range;

use tickwire_codec::lanes::Items;

use super::{
    bytes::{Input, write_bytes},
    error::{ChunkError, ensure},
};
use crate::{
    base::{limits::MAX_VALUE, write_varint},
    schema::size_of_part,
};

/// Writes the number of edits, and for each the items to keep, to drop and to insert.
pub(super) fn write(old: &Items, new: &Items, out: &mut Vec<u8>) {
    let edits = changed_runs(old, new);
    write_varint(out, edits.len());
    let mut at = 0;
    for (dropped, inserted) in edits {
        for count in [dropped.start - at, dropped.len(), inserted.len()] {
            write_varint(out, count);
        }
        inserted.filter_map(|index| new.get(index)).for_each(|item| write_bytes(out, item));
        at = dropped.end;
    }
}

/// Each run of the old items with the run of the new that replaces it.
fn changed_runs(old: &Items, new: &Items) -> Vec<(Range<usize>, Range<usize>)> {
    if old.len() != new.len() {
        let start = old.iter().zip(new.iter()).take_while(|(a, b)| a == b).count();
        let ends = old.iter().rev().zip(new.iter().rev()).take(old.len().min(new.len()) - start);
        let end = ends.take_while(|(a, b)| a == b).count();
        return vec![(start..old.len() - end, start..new.len() - end)];
    }
    let mut runs: Vec<Range<usize>> = Vec::new();
    for index in (0..old.len()).filter(|&index| old.get(index) != new.get(index)) {
        match runs.last_mut() {
            Some(run) if run.end == index => run.end += 1,
            _ => runs.push(index..index + 1),
        }
    }
    runs.into_iter().map(|run| (run.clone(), run)).collect()
}

/// Reads edits, and returns the list that they make of `old`.
pub(super) fn read(old: &Items, input: &mut Input) -> Result<Items, ChunkError> {
    let (mut items, mut at) = (Items::default(), 0usize);
    let mut push = |item: &[u8]| {
        let size = size_of_part(&items) + item.len();
        ensure(size < MAX_VALUE, "has a value that is larger than its limit")?;
        items.push(item);
        Ok(())
    };
    for _ in 0..input.unsigned()? {
        let (kept, dropped): (usize, usize) = (input.bounded()?, input.bounded()?);
        let end = at.saturating_add(kept).saturating_add(dropped);
        ensure(at < end || input.0.first() != Some(&0), "has an edit that does nothing")?;
        ensure(end <= old.len(), "edits more of a list than there is")?;
        (at..at + kept).filter_map(|index| old.get(index)).try_for_each(&mut push)?;
        (0..input.unsigned()?).try_for_each(|_| push(input.bytes()?))?;
        at = end;
    }
    (at..old.len()).filter_map(|index| old.get(index)).try_for_each(push)?;
    Ok(items)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_list_comes_back_from_its_edits_of_any_other() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut list = || {
            let mut items = Items::default();
            (0..random.usize(..6)).for_each(|_| items.push(&[random.u8(..2)][..random.usize(..2)]));
            items
        };
        for _ in 0..5000 {
            let (old, new, mut bytes) = (list(), list(), Vec::new());
            write(&old, &new, &mut bytes);
            let mut input = Input(&bytes);
            assert_eq!(read(&old, &mut input).unwrap(), new);
            assert!(input.0.is_empty());
        }
    }
}
