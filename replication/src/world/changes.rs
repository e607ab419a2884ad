//! Stores each change of an object once, and lists it for all connections to follow.
//!
//! Most clients see an object in one of two ways: whole, or as its *public row*, which is what a client
//! sees that has no relation to it. Both are made here. A connection makes any other view for itself.

use super::{
    moves::Moves,
    object::{Object, ObjectIndex},
    objects::World,
    rows::RowId,
};
use crate::{
    base::ClientId,
    schema::{Field, Relation, Row, RowRef, Schema, TypeIndex, Visibility, is_large},
};
use tickwire_codec::NetId;

/// What has happened to objects since the last tick. One may be listed more than once, and may be gone
/// by now.
#[derive(Default)]
pub(crate) struct Changes {
    pub changed: Vec<RowChange>,
    /// The actors that are new, or of which it may have changed who gets how much.
    pub reviewed: Vec<ObjectIndex>,
    pub moved: Moves,
    pub despawned: Vec<Despawn>,
}

/// An object's row or its timing has changed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowChange {
    pub object: ObjectIndex,
    pub actor: ObjectIndex,
    pub row: RowId,
    pub public_row: RowId,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Despawn {
    pub object: ObjectIndex,
    pub id: NetId,
    pub is_actor: bool,
    /// The client that owned its actor last.
    pub owner: Option<ClientId>,
}

/// What a client without a relation to an object sees of its type.
pub(crate) struct PublicView {
    /// By field. One that is sent on request counts as hidden.
    pub visibilities: Vec<Visibility>,
    /// Whether every field is live, so that the public row is the row.
    is_whole: bool,
}

impl PublicView {
    pub(super) fn new(schema: &Schema) -> Self {
        let all = schema.visibilities(&[], Relation::default(), Visibility::Live);
        let unrequested = |(field, visibility): (&Field, _)| {
            if field.on_request { Visibility::Hidden } else { visibility }
        };
        let visibilities: Vec<_> = schema.fields().iter().zip(all).map(unrequested).collect();
        Self {
            is_whole: visibilities.iter().all(|&visibility| visibility == Visibility::Live),
            visibilities,
        }
    }

    fn fields<'a>(
        &'a self,
        schema: &'a Schema,
        visibility: Visibility,
    ) -> impl Iterator<Item = &'a Field> {
        let all = schema.fields().iter().zip(&self.visibilities);
        all.filter(move |(_, other)| **other == visibility).map(|(field, _)| field)
    }

    /// Turns a row into its public row.
    fn hide(&self, schema: &Schema, row: &mut Row) {
        self.fields(schema, Visibility::Hidden).for_each(|field| row.blank_field(schema, field));
    }
}

impl World {
    /// The object's quantised value, as of the last snapshot.
    #[inline]
    pub fn row(&self, index: ObjectIndex) -> RowRef<'_> {
        self.rows.get(self[index].row, self.protocol.schema_at(self[index].kind))
    }

    /// Stores a new object's row and its public row.
    pub(super) fn store_first_rows(&mut self, kind: TypeIndex, mut row: Row) -> (RowId, RowId) {
        let (view, whole) = (&self.public_views[kind.get()], self.rows.insert(kind, row.as_ref()));
        if view.is_whole {
            return (whole, whole);
        }
        view.hide(self.protocol.schema_at(kind), &mut row);
        (whole, self.rows.insert(kind, row.as_ref()))
    }

    /// Makes `new_row` the row of an object.
    pub(super) fn store_new_row(&mut self, index: ObjectIndex) {
        let Self { objects, rows, new_row: new, changes, tick, .. } = self;
        let object = objects[index.index()].as_mut().expect("the object exists");
        let (schema, view) =
            (self.protocol.schema_at(object.kind), &self.public_views[object.kind.get()]);

        // A client cannot follow these changes by taking one of the two rows.
        let old = rows.get(object.row, schema);
        if new.parts.iter().zip(old.parts).any(|(new, old)| is_large(new) && !is_large(old))
            || (!view.is_whole
                && view
                    .fields(schema, Visibility::Initial)
                    .any(|field| old.field(field) != new.as_ref().field(field)))
        {
            changes.reviewed.push(object.actor);
        }

        object.row = rows.replace(object.row, object.kind, new.as_ref(), schema, *tick);
        if view.is_whole {
            object.public_row = object.row;
        } else {
            view.hide(schema, new);
            if rows.get(object.public_row, schema) != new.as_ref() {
                object.public_row =
                    rows.replace(object.public_row, object.kind, new.as_ref(), schema, *tick);
            }
        }
        object.changed_at = *tick;
        self.list_change(index);
    }

    pub(super) fn list_change(&mut self, index: ObjectIndex) {
        let Object { actor, row, public_row, .. } = self[index];
        self.changes.changed.push(RowChange { object: index, actor, row, public_row });
    }

    /// Releases the rows of an object that is gone.
    pub(super) fn release_rows(&mut self, object: &Object) {
        let schema = self.protocol.schema_at(object.kind);
        self.rows.release(object.row, object.kind, schema, self.tick);
        if object.public_row != object.row {
            self.rows.release(object.public_row, object.kind, schema, self.tick);
        }
    }

    /// Every connection has seen the changes.
    pub fn finish_tick(&mut self) {
        let Changes { changed, reviewed, moved, despawned } = &mut self.changes;
        changed.clear();
        reviewed.clear();
        moved.clear();
        self.free.extend(despawned.drain(..).map(|despawn| despawn.object));
        self.tick = self.tick + 1;
    }
}
