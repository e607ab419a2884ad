//! The rows that clients may see of objects, each made once for all the clients that see the same.

use std::sync::Arc;

use crate::{
    Schema,
    delta::{Snapshot, SnapshotPool, WirePart},
    schema::{TypeIndex, empty_part},
    world::{Dating, Place, World},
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
    /// For each of this tick's changes that has been looked at, the row if all clients follow it alike.
    changed: Vec<Option<Option<Arc<Snapshot>>>>,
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

    /// The row of the tick's change at `index`, if that is of a lone actor which all see whole, as it is.
    #[inline]
    pub(super) fn plain_change(&mut self, world: &World, index: usize) -> Option<&Arc<Snapshot>> {
        if entry(&mut self.changed, index).is_none() {
            let place = world.changes.changed[index];
            let plain = world.actor(place).filter(|(actor, root)| {
                root.subobjects.is_empty()
                    && actor.hides_nothing(world.protocol.schema_at(actor.kind))
                    && actor.dating == Dating::Tick
                    && actor.teleported_at < world.tick
            });
            let row =
                plain.map(|(actor, _)| self.whole(place, actor.kind, &actor.row.lanes).clone());
            self.changed[index] = Some(row);
        }
        self.changed[index].as_ref()?.as_ref()
    }

    pub fn finish_tick(&mut self) {
        self.changed.clear();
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
