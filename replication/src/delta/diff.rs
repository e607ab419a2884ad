//! A list of items as its changes against another.
//!
//! The changes are runs, each a varint `count << 1 | copied`. A copied run then says how far its
//! first item in the base is from the end of the last copied run; a new run holds its items, each
//! after its length.

use foldhash::HashMap;
use tickwire_codec::lanes::Items;

use crate::{
    base::{PacketError, read_bytes, read_varint, require, write_varint},
    schema::size_of_part,
};

/// A longer base is searched through an index.
const MAX_SCANNED: usize = 32;

/// Naming an item elsewhere in the base costs about as much as writing this many bytes.
const MIN_MOVED_BYTES: usize = 4;

pub(crate) fn write(base: &Items, new: &Items, changes: &mut Vec<u8>) {
    let mut finder = Finder { base, index: None };
    // `at` runs through the new items, and `copied` is where the last copy ended in the base.
    let (mut at, mut fresh, mut copied) = (0, 0, 0);
    while at < new.len() {
        let run_from = |start: usize| {
            (0..)
                .take_while(|n| at + n < new.len() && new.get(at + n) == base.get(start + n))
                .count()
        };
        // The usual edits leave the rest where it was, shifted by what was replaced or inserted, or
        // at the same distance from the end.
        let from_end = (base.len() + at).checked_sub(new.len());
        let mut best = [Some(copied + at - fresh), Some(copied), from_end]
            .into_iter()
            .flatten()
            .map(|start| (run_from(start), start))
            .max();
        if best.is_none_or(|(count, _)| count == 0) {
            best = new
                .get(at)
                .and_then(|item| finder.find(item))
                .map(|start| (run_from(start), start));
        }
        let bytes_in = |count: usize| {
            (at..at + count.min(MIN_MOVED_BYTES))
                .filter_map(|at| new.get(at))
                .map(|item| item.len() + 1)
                .sum::<usize>()
        };
        let Some((count, start)) = best.filter(|&(count, _)| bytes_in(count) >= MIN_MOVED_BYTES)
        else {
            at += 1;
            continue;
        };
        write_new(new, fresh..at, changes);
        write_varint(changes, count << 1 | 1);
        write_varint(changes, start as i64 - copied as i64);
        (at, fresh, copied) = (at + count, at + count, start + count);
    }
    write_new(new, fresh..at, changes);
}

fn write_new(new: &Items, run: std::ops::Range<usize>, changes: &mut Vec<u8>) {
    if !run.is_empty() {
        write_varint(changes, run.len() << 1);
        for item in run.filter_map(|at| new.get(at)) {
            write_varint(changes, item.len());
            changes.extend_from_slice(item);
        }
    }
}

/// The list that `changes` make of `base`, unless its size would pass `limit`.
pub(crate) fn apply(base: &Items, mut changes: &[u8], limit: usize) -> Result<Items, PacketError> {
    let (mut items, mut copied) = (Items::default(), 0u64);
    while !changes.is_empty() {
        let run: u64 = read_varint(&mut changes)?;
        if run & 1 == 1 {
            copied = copied.wrapping_add_signed(read_varint(&mut changes)?);
        }
        for _ in 0..run >> 1 {
            let item = if run & 1 == 1 {
                let item = usize::try_from(copied).ok().and_then(|index| base.get(index));
                copied = copied.wrapping_add(1);
                item.ok_or(PacketError::Invalid("copies an element that does not exist"))?
            } else {
                let length = read_varint(&mut changes)?;
                read_bytes(&mut changes, length)?
            };
            require(
                size_of_part(&items) + item.len() < limit,
                "has a value that is larger than its limit",
            )?;
            items.push(item);
        }
    }
    Ok(items)
}

struct Finder<'a> {
    base: &'a Items,
    index: Option<HashMap<&'a [u8], usize>>,
}

impl Finder<'_> {
    /// The first position of `item` in the base.
    fn find(&mut self, item: &[u8]) -> Option<usize> {
        if self.base.len() <= MAX_SCANNED {
            return self.base.iter().position(|other| other == item);
        }
        self.index
            .get_or_insert_with(|| {
                self.base.iter().enumerate().rev().map(|(at, item)| (item, at)).collect()
            })
            .get(item)
            .copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn items(numbers: &[u32]) -> Items {
        let mut items = Items::default();
        numbers.iter().for_each(|number| items.push(&number.to_le_bytes()[..*number as usize % 5]));
        items
    }

    fn changes(base: &Items, new: &Items) -> Vec<u8> {
        let mut changes = Vec::new();
        write(base, new, &mut changes);
        assert_eq!(apply(base, &changes, size_of_part(new)).as_ref(), Ok(new));
        changes
    }

    #[test]
    fn an_edit_costs_bytes_for_the_edit_and_not_for_the_list() {
        let base: Vec<u32> = (0..5000).map(|n| n * 5 + 4).collect();
        let edits: [fn(&mut Vec<u32>); 5] = [
            |list| list[2500] = 99_999,
            |list| list.insert(7, 99_999),
            |list| drop(list.drain(100..900)),
            |list| list.push(99_999),
            |list| list.rotate_left(1234),
        ];
        for edit in edits {
            let mut new = base.clone();
            edit(&mut new);
            assert!(changes(&items(&base), &items(&new)).len() <= 14);
        }
    }

    #[test]
    fn any_two_lists_differ_by_at_most_twice_the_new_one() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let variety = random.u32(1..40);
            let [base, new] = [(); 2].map(|()| {
                items(&(0..random.usize(..80)).map(|_| random.u32(..variety)).collect::<Vec<_>>())
            });
            assert!(changes(&base, &new).len() <= 2 * size_of_part(&new));
        }
    }

    #[test]
    fn a_copy_cannot_grow_a_value_past_its_limit() {
        let base = items(&[4, 9]);
        assert!(apply(&base, &[5, 0], 10).is_ok());
        assert!(apply(&base, &[5, 0, 5, 3], 10).is_err());
        assert!(apply(&base, &[7, 0], 100).is_err());
    }
}
