//! The store in which rows live for as long as any connection may need them.
//!
//! A row never changes. When an object changes, its old row is *released*, but a connection may
//! still have that as a baseline or in flight. So released rows are collected by mark and sweep,
//! which costs the connections nothing while they encode.

use std::borrow::Cow;

use crate::{
    base::{BitSet, ShortTick, Tick, growth},
    schema::{
        DetailLevel, Part, Protocol, RowRef, Schema, TypeIndex, empty_part, is_large, size_of_part,
    },
};

/// A reader may take this many lanes at once from anywhere in a row, so the store ends in as many
/// more.
pub(crate) const BLOCK_LANES: usize = 8;

/// Rows start at multiples of this many lanes, which leaves their ids room for a detail level.
const ALIGNMENT: usize = 2;

/// A stored row, and the detail level at which it is meant. One stored row serves every level.
///
/// From the lowest bit up it has the level, whether the store is a connection's own, and the row's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RowId(u32);

impl RowId {
    /// No row. An `Option` would be twice as large, and connections hold many of these.
    pub const NONE: Self = Self(!Self::LEVEL);

    const LEVEL: u32 = DetailLevel::COUNT as u32 - 1;

    /// The bit that is set in the ids of a connection's own store.
    const LOCAL: u32 = Self::LEVEL + 1;

    const PLACE_SHIFT: u32 = Self::LOCAL.ilog2() + 1;

    #[inline(always)]
    pub fn level(self) -> DetailLevel {
        DetailLevel::new((self.0 & Self::LEVEL).into()).unwrap_or_default()
    }

    /// The same stored row at another level.
    #[inline(always)]
    pub fn at(self, level: DetailLevel) -> Self {
        Self(self.0 & !Self::LEVEL | level.get() as u32)
    }

    #[inline(always)]
    fn place(self) -> usize {
        (self.0 >> Self::PLACE_SHIFT) as usize
    }

    /// Where its lanes start in its store, after its origin.
    #[inline(always)]
    fn start(self) -> usize {
        self.place() * ALIGNMENT + 1
    }
}

/// Rows of all types, in one flat array. The world has a store, and each connection has a *local*
/// one.
#[derive(Debug, Default)]
pub(crate) struct RowStore {
    /// Zero in the world's store, and [`RowId::LOCAL`] in a connection's.
    tag: u32,
    /// Before each row is a lane for its [origin](Rows::follows). After a row with parts is a lane
    /// that says where they start.
    lanes: Vec<i64>,
    parts: Vec<Part>,
    /// The rows whose memory can be used again, by type.
    free: Vec<Vec<RowId>>,
    /// How many lanes the free rows take.
    free_lanes: usize,
    /// The rows that are freed once no connection refers to them, oldest first.
    released: Vec<(RowId, TypeIndex, ShortTick)>,
    /// How many of the oldest released rows the collection that is under way may free.
    candidates: usize,
    /// The rows that this collection must keep, by their place.
    marks: BitSet,
    /// The size of the rows released since a collector last reset this count, in words of eight
    /// bytes.
    pub released_words: usize,
}

impl RowStore {
    /// A store for the rows that only one connection has.
    pub fn local() -> Self {
        Self { tag: RowId::LOCAL, ..Self::default() }
    }

    /// The bytes that the lanes of its rows take, those of released rows included.
    pub fn size(&self) -> usize {
        (self.lanes.len().saturating_sub(BLOCK_LANES) - self.free_lanes) * size_of::<i64>()
    }

    #[inline(always)]
    pub fn insert(&mut self, kind: TypeIndex, row: RowRef) -> RowId {
        let reused = self.free.get_mut(kind.get()).and_then(Vec::pop);
        self.free_lanes -= reused.map_or(0, |_| stored_lanes(row));
        let id = reused.unwrap_or_else(|| self.grow(row));
        let end = id.start() + row.lanes.len();
        self.lanes[id.start() - 1] = origin(RowId::NONE, Tick::default());
        self.lanes[id.start()..end].copy_from_slice(row.lanes);
        if !row.parts.is_empty() {
            self.parts[self.lanes[end] as usize..][..row.parts.len()].clone_from_slice(row.parts);
        }
        id
    }

    /// Adds a row that lives only as long as its connection refers to it.
    #[inline(always)]
    pub fn insert_collectable(&mut self, kind: TypeIndex, row: RowRef) -> RowId {
        let id = self.insert(kind, row);
        self.released.push((id, kind, ShortTick(0)));
        self.released_words += words(row);
        id
    }

    /// Releases an object's row, and adds the one that it has from `tick` on.
    #[inline]
    pub fn replace(
        &mut self,
        old: RowId,
        kind: TypeIndex,
        row: RowRef,
        schema: &Schema,
        tick: Tick,
    ) -> RowId {
        self.release(old, kind, schema, tick);
        let id = self.insert(kind, row);
        self.lanes[id.start() - 1] = origin(old, tick);
        id
    }

    /// Lets a collection free a row that is no longer its object's current one. Its large parts are
    /// dropped at once, since no connection refers to a shared row that has any.
    #[inline]
    pub fn release(&mut self, id: RowId, kind: TypeIndex, schema: &Schema, tick: Tick) {
        self.parts_mut(id, schema)
            .iter_mut()
            .filter(|part| is_large(part))
            .for_each(|part| *part = empty_part());
        growth::push(&mut self.released, (id, kind, tick.into()));
        self.released_words += words(self.get(id, schema));
    }

    #[inline(always)]
    pub fn get(&self, id: RowId, schema: &Schema) -> RowRef<'_> {
        let (lanes, rest) = self.lanes[id.start()..].split_at(schema.lane_count());
        match schema.part_count() {
            0 => RowRef { lanes, parts: &[] },
            count => RowRef { lanes, parts: &self.parts[rest[0] as usize..][..count] },
        }
    }

    /// Starts a collection of the rows that were released at least `min_age` ticks before `now`,
    /// and returns whether there are any.
    pub fn begin_collection(&mut self, now: Tick, min_age: u64) -> bool {
        self.candidates =
            self.released.partition_point(|(.., tick)| now.since(tick.near(now)) >= min_age);
        self.released[..self.candidates].iter().for_each(|(id, ..)| self.marks.remove(id.place()));
        self.candidates > 0
    }

    /// Whether enough has been released to pay for a collection that marks so many `references`.
    #[inline]
    pub fn is_collection_due(&self, references: usize) -> bool {
        self.released_words >= 4 * references + 4096
    }

    /// Does a whole collection at once. `mark` must mark every row that is still in use.
    pub fn collect(&mut self, protocol: &Protocol, mark: impl FnOnce(&mut Self)) {
        self.released_words = 0;
        self.begin_collection(Tick::default(), 0);
        mark(self);
        self.sweep(protocol);
    }

    /// Keeps a row from being freed by this collection. A row of another store is ignored.
    #[inline(always)]
    pub fn mark(&mut self, id: RowId) {
        if id.0 & RowId::LOCAL == self.tag && id != RowId::NONE {
            self.marks.insert(id.place());
        }
    }

    /// Ends the collection, and frees the rows that were not marked.
    pub fn sweep(&mut self, protocol: &Protocol) {
        self.free.resize_with(protocol.schemas().len(), Vec::new);
        let candidates = ..std::mem::take(&mut self.candidates);
        let mut released = std::mem::take(&mut self.released);
        let marks = std::mem::take(&mut self.marks);
        for (id, kind, _) in released.extract_if(candidates, |(id, ..)| !marks.contains(id.place()))
        {
            self.parts_mut(id, protocol.schema_at(kind)).fill_with(empty_part);
            self.free_lanes += stored_lanes(self.get(id, protocol.schema_at(kind)));
            self.free[kind.get()].push(id);
        }
        (self.released, self.marks) = (released, marks);
    }

    #[inline]
    fn parts_mut(&mut self, id: RowId, schema: &Schema) -> &mut [Part] {
        match schema.part_count() {
            0 => &mut [],
            count => {
                &mut self.parts[self.lanes[id.start() + schema.lane_count()] as usize..][..count]
            }
        }
    }

    /// Makes room at the end of the store for a row of the size of `row`.
    #[cold]
    fn grow(&mut self, row: RowRef) -> RowId {
        let (start, width) = (self.lanes.len().saturating_sub(BLOCK_LANES) + 1, row.lanes.len());
        let place = start / ALIGNMENT;
        assert!(place < RowId::NONE.place(), "the rows take more than 4 GiB");
        let end = start - 1 + stored_lanes(row);
        growth::resize(&mut self.lanes, end + BLOCK_LANES, 0);
        self.lanes[start + width] = self.parts.len() as i64;
        self.parts.resize_with(self.parts.len() + row.parts.len(), empty_part);
        self.marks.insert(place);
        RowId((place as u32) << RowId::PLACE_SHIFT | self.tag)
    }
}

/// The row that another replaced and the tick at which it did, as one lane.
#[inline(always)]
fn origin(previous: RowId, tick: Tick) -> i64 {
    (tick.get() << 32 | u64::from(previous.0)) as i64
}

/// The lanes that a row takes in a store: its origin, its own, and where its parts start.
#[inline(always)]
fn stored_lanes(row: RowRef) -> usize {
    (1 + row.lanes.len() + usize::from(!row.parts.is_empty())).next_multiple_of(ALIGNMENT)
}

/// The memory that a row takes, in words of eight bytes.
#[inline(always)]
fn words(row: RowRef) -> usize {
    1 + row.lanes.len() + row.parts.iter().map(|part| size_of_part(part) / 8).sum::<usize>()
}

/// The rows that one connection can name: the world's, and its own.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub shared: &'a RowStore,
    pub local: &'a RowStore,
}

impl<'a> Rows<'a> {
    /// The rows of an end that has only one store.
    #[inline(always)]
    pub fn of(store: &'a RowStore) -> Self {
        Self { shared: store, local: store }
    }

    /// A row as it is stored, whatever the level of `id`.
    #[inline(always)]
    pub fn get(self, id: RowId, schema: &Schema) -> RowRef<'a> {
        self.store_of(id).get(id, schema)
    }

    /// A row's lanes as a client has them, which is rounded to the level of `id`.
    #[inline]
    pub fn rounded(self, id: RowId, schema: &Schema) -> Cow<'a, [i64]> {
        schema.rounded(self.get(id, schema).lanes, id.level())
    }

    /// Whether a client would have the same from `old`, which may be no row, as from `new`.
    #[inline]
    pub fn are_equal(self, old: RowId, new: RowId, schema: &Schema) -> bool {
        if old == RowId::NONE {
            return false;
        }
        let (old_row, new_row) = (self.get(old, schema), self.get(new, schema));
        if old.level().max(new.level()) == DetailLevel::FULL {
            return old_row == new_row;
        }
        let mut lanes = schema.roundings().iter().zip(old_row.lanes.iter().zip(new_row.lanes));
        lanes.all(|(lane, (&a, &b))| lane.round(a, old.level()) == lane.round(b, new.level()))
            && old_row.parts == new_row.parts
    }

    /// The `count` lanes of a row, followed by [`BLOCK_LANES`] more whose values mean nothing.
    #[inline(always)]
    pub fn padded(self, id: RowId, count: usize) -> &'a [i64] {
        &self.store_of(id).lanes[id.start()..id.start() + count + BLOCK_LANES]
    }

    /// Whether the row `id` replaced `previous` in the world at `tick`, and is at the same level.
    #[inline(always)]
    pub fn follows(self, id: RowId, previous: RowId, tick: Tick) -> bool {
        let level = id.0 & RowId::LEVEL;
        self.store_of(id).lanes[id.start() - 1] == origin(RowId(previous.0 ^ level), tick)
    }

    /// The row that `id` replaced. It is kept only for the rewind window, unless something refers
    /// to it.
    pub fn previous(self, id: RowId) -> RowId {
        RowId(self.store_of(id).lanes[id.start() - 1] as u32).at(id.level())
    }

    #[inline(always)]
    fn store_of(self, id: RowId) -> &'a RowStore {
        if id.0 & RowId::LOCAL == 0 { self.shared } else { self.local }
    }
}

#[cfg(test)]
mod tests {
    use tickwire_codec::Lossless;

    use super::*;
    use crate::schema::Field;

    #[test]
    fn a_collected_row_no_longer_counts_toward_the_size_and_its_room_is_reused() {
        let field = Field::of::<[i32; 3], _>("cell", &Lossless);
        let schema = Schema::builder("Tile").field(field).build().unwrap();
        let protocol = Protocol::builder().schema(&schema).build().unwrap();
        let (mut store, row) = (RowStore::default(), RowRef { lanes: &[1, 2, 3], parts: &[] });
        let [kept, dropped] = [(); 2].map(|()| store.insert_collectable(TypeIndex(0), row));
        assert_eq!(store.size(), 64);

        store.collect(&protocol, |store| store.mark(kept));
        assert_eq!(store.size(), 32);
        assert_eq!((store.insert(TypeIndex(0), row), store.size()), (dropped, 64));
    }
}
