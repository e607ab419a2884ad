//! The rows that clients may see of objects, each made once for all the clients that see the same.

use std::sync::Arc;

use crate::{
    Schema,
    delta::{Snapshot, SnapshotPool, WirePart},
    schema::{TypeIndex, empty_part},
    world::Place,
};

/// Each thread has its own: counting references to one row from two cores costs more than making it
/// twice.
#[derive(Debug, Default)]
pub(crate) struct Views {
    /// The row that is being put together.
    pub(super) lanes: Vec<i64>,
    pub(super) parts: Vec<WirePart>,
    /// By place, the last row made. It is used only after a comparison, so it may be out of date.
    newest: Vec<Option<Arc<Snapshot>>>,
    /// By type.
    blanks: Vec<Option<Arc<Snapshot>>>,
    pool: SnapshotPool,
}

impl Views {
    pub(super) fn blank(&mut self, kind: TypeIndex, schema: &Schema) -> Arc<Snapshot> {
        let make = || {
            let parts = vec![Some(empty_part()); schema.part_count()];
            Arc::new(Snapshot::new(kind, schema.blank(), &parts))
        };
        entry(&mut self.blanks, kind.get()).get_or_insert_with(make).clone()
    }

    /// The row of an object that has no parts, and hides nothing.
    #[inline]
    pub(super) fn whole(&mut self, place: Place, kind: TypeIndex, lanes: &[i64]) -> &Arc<Snapshot> {
        let newest = entry(&mut self.newest, place.index());
        newest.take_if(|newest| !newest.holds(kind, lanes, &[]));
        newest.get_or_insert_with(|| self.pool.make(kind, lanes, &[]))
    }

    /// The row that was put together. An owner's is not kept for others, who may see less.
    pub(super) fn finish(
        &mut self,
        place: Place,
        kind: TypeIndex,
        is_owners: bool,
    ) -> Arc<Snapshot> {
        let newest = entry(&mut self.newest, place.index());
        if let Some(equal) = newest.as_ref().filter(|row| row.holds(kind, &self.lanes, &self.parts))
        {
            return equal.clone();
        }
        let row = self.pool.make(kind, &self.lanes, &self.parts);
        if !is_owners {
            *newest = Some(row.clone());
        }
        row
    }
}

#[inline]
fn entry<T: Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    if list.len() <= index {
        list.resize_with(index + 1, T::default);
    }
    &mut list[index]
}
