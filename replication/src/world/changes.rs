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
    base::{BitSet, ClientId},
    schema::{Field, Relation, Row, RowRef, Schema, Visibility},
};

/// What has happened to objects since the last tick. An object may be listed more than once until
/// the snapshot is taken, and may have been despawned since.
#[derive(Default)]
pub(crate) struct Changes {
    pub changed: Vec<RowChange>,
    /// The `word` and the `bits` of each [`ChangeGroup`], once the snapshot is taken.
    pub(super) group_bits: Vec<(usize, u64)>,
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

    /// Sorts the changed objects and keeps each one's newest rows, once the tick has no more changes.
    pub(super) fn index_changed(&mut self) {
        self.group_bits.clear();
        self.changed.sort_by_key(|change| change.object);
        self.changed.dedup_by(|newer, kept| {
            let is_same = newer.object == kept.object;
            *kept = if is_same { *newer } else { *kept };
            is_same
        });
        let word = |change: &RowChange| change.object.index() / 64;
        for group in self.changed.chunk_by(|a, b| word(a) == word(b)) {
            let bits = group.iter().map(|change| 1 << (change.object.index() % 64)).sum();
            self.group_bits.push((word(&group[0]), bits));
        }
    }

    /// The changes in groups of 64 consecutive objects. A client in a large world has few of the
    /// changed objects, and a group can be compared with those in one step.
    #[inline(always)]
    pub fn groups(&self) -> impl Iterator<Item = ChangeGroup<'_>> {
        let mut rest = &self.changed[..];
        self.group_bits.iter().map(move |&(word, bits)| {
            let changes = rest.split_off(..bits.count_ones() as usize).unwrap_or_default();
            ChangeGroup { word, bits, changes }
        })
    }
}

/// The changes among the 64 objects from the index `64 * word` on.
pub(crate) struct ChangeGroup<'a> {
    word: usize,
    /// A bit for each of those objects that has changed.
    bits: u64,
    changes: &'a [RowChange],
}

impl<'a> ChangeGroup<'a> {
    /// The changes of those of `objects` that have one.
    #[inline(always)]
    pub fn among(self, objects: &BitSet) -> impl Iterator<Item = &'a RowChange> + use<'a> {
        let mut common = self.bits & objects.word(self.word);
        std::iter::from_fn(move || {
            let below = common.checked_sub(1)? & !common;
            common &= common - 1;
            Some(&self.changes[(self.bits & below).count_ones() as usize])
        })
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
