//! The list of a tick's changes, which the world fills once and every connection reads.
//!
//! Most clients see an object in one of two ways: whole, or as its *public row*, which is what a
//! client sees that has no relation to it. The world stores both. A connection makes any other view
//! for itself.

use tickwire_codec::NetId;

use super::{
    moved_actors::MovedActors,
    object::{Object, ObjectIndex},
    rows::RowId,
};
use crate::{
    base::ClientId,
    schema::{Field, Relation, Row, RowRef, Schema, Visibility},
};

/// What has happened to objects since the last tick. An object may be listed more than once, and
/// may have been despawned since.
#[derive(Default)]
pub(crate) struct Changes {
    pub changed: Vec<RowChange>,
    /// The actors that each connection has to review: they are new, or their relevancy, audiences
    /// or dormancy may have changed.
    pub reviewed: Vec<ObjectIndex>,
    pub moved: MovedActors,
    pub despawned: Vec<Despawn>,
}

impl Changes {
    /// Lists an object whose row or timing has changed.
    #[inline]
    pub(super) fn push_row(&mut self, index: ObjectIndex, object: &Object) {
        let Object { actor, row, public_row, .. } = *object;
        self.changed.push(RowChange { object: index, actor, row, public_row });
    }
}

/// An object's new rows. They are copied here so that a connection need not read the object itself.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowChange {
    pub object: ObjectIndex,
    pub actor: ObjectIndex,
    pub row: RowId,
    pub public_row: RowId,
}

/// An object that has been despawned. No other object takes its index before the tick ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Despawn {
    pub object: ObjectIndex,
    pub id: NetId,
    pub is_actor: bool,
    /// The client that last owned the object's actor.
    pub owner: Option<ClientId>,
}

/// What a client without a relation to an object sees of its type.
pub(crate) struct PublicView {
    /// The visibility of each field. A field that is sent on request counts as hidden.
    pub visibilities: Vec<Visibility>,
    /// Whether every field is live, so that the public row is the whole row.
    pub(super) is_whole: bool,
}

impl PublicView {
    pub(super) fn new(schema: &Schema) -> Self {
        let all = schema.visibilities(&[], Relation::default(), Visibility::Live);
        let unrequested = |(field, visibility): (&Field, _)| {
            if field.on_request { Visibility::Hidden } else { visibility }
        };
        let visibilities: Vec<_> = schema.fields().iter().zip(all).map(unrequested).collect();
        let is_whole = visibilities.iter().all(|&visibility| visibility == Visibility::Live);
        Self { visibilities, is_whole }
    }

    /// Turns a row into its public row.
    pub(super) fn blank_hidden_fields(&self, schema: &Schema, row: &mut Row) {
        self.fields(schema, Visibility::Hidden).for_each(|field| row.blank_field(schema, field));
    }

    /// Whether two rows differ in a field that such a client is sent only at the spawn.
    #[inline]
    pub(super) fn initial_field_differs(&self, schema: &Schema, old: RowRef, new: RowRef) -> bool {
        let mut initial = self.fields(schema, Visibility::Initial);
        !self.is_whole && initial.any(|field| old.field(field) != new.field(field))
    }

    fn fields<'a>(
        &self,
        schema: &'a Schema,
        wanted: Visibility,
    ) -> impl Iterator<Item = &'a Field> {
        let all = schema.fields().iter().zip(&self.visibilities);
        all.filter(move |(_, visibility)| **visibility == wanted).map(|(field, _)| field)
    }
}
