//! Which row a client should have of an object: the fields that it may see, and blanks for the rest.

use super::{
    channel::{Channel, Exposure, Phase, RowSource},
    detail::DetailRange,
};
use crate::{
    schema::{EMPTY_PART, Field, Part, Row, RowRef, Schema, Visibility, is_large},
    world::{Grant, RowId, RowStore, Rows, Timing, World},
};

/// The rows that only one connection has.
#[derive(Debug)]
pub(super) struct PrivateRows {
    pub store: RowStore,
    /// The row that is being put together.
    new: Row,
}

impl Default for PrivateRows {
    fn default() -> Self {
        Self { store: RowStore::local(), new: Row::default() }
    }
}

impl PrivateRows {
    /// All the rows that the connection can name: these, and the world's.
    #[inline(always)]
    pub fn rows<'a>(&'a self, world: &'a World) -> Rows<'a> {
        Rows { shared: &world.rows, local: &self.store }
    }

    /// Starts a new row as a copy of the one that the channel wants.
    fn begin(&mut self, channel: &Channel, world: &World) {
        let schema = world.protocol.schema_at(channel.kind);
        let rows = Rows { shared: &world.rows, local: &self.store };
        match channel.wanted {
            RowId::NONE => self.new = Row::blank(schema),
            wanted => self.new.set(rows.get(wanted, schema)),
        }
    }
}

impl Channel {
    /// Takes from the object what the client may see, and decides how to follow its next changes. The
    /// client that writes the object gets nothing back but what the server has overruled.
    pub(super) fn follow(
        &mut self,
        world: &World,
        mut exposure: Exposure,
        range: DetailRange,
        private: &mut PrivateRows,
    ) {
        let (object, schema) = (&world[self.object], world.protocol.schema_at(self.kind));
        let limit = world.visibility_limit(self.object, exposure.relation);
        let rate = world.actor_data(object.actor).config.update_rate;
        self.is_throttled = rate.or(schema.update_rate()).is_some() || schema.has_tolerance();

        let mut grant = Grant::default();
        if exposure.relation.owner && limit == Visibility::Live && object.epoch != 0 {
            grant = Grant {
                epoch: object.epoch,
                rate: rate.map_or(0, |rate| (rate * 1000.0).round().max(1.0) as u32),
            };
            exposure.is_live = grant.epoch != self.extra().metadata.grant.epoch
                || matches!(object.timing, Timing::Own(_));
        }
        let (row, source) =
            match exposure.is_live && limit == Visibility::Live && object.hides_nothing(schema) {
                true => (object.row, RowSource::Whole),
                false => self.visible_row(world, exposure, limit, private),
            };
        self.take_row(row, range, world, private.rows(world));

        if object.is_delegated() || object.teleported_at == world.tick {
            self.follow_timing(world, grant, exposure);
        }
        self.source = match () {
            () if exposure.is_last => RowSource::Frozen,
            () if object.is_delegated() => RowSource::Private,
            () => source,
        };
    }

    /// Puts together the row that the client should have, field by field.
    fn visible_row(
        &mut self,
        world: &World,
        exposure: Exposure,
        limit: Visibility,
        private: &mut PrivateRows,
    ) -> (RowId, RowSource) {
        let (object, schema) = (&world[self.object], world.protocol.schema_at(self.kind));
        let (current, is_unsent) = (world.row(self.object), self.phase == Phase::Unsent);
        let mut visibilities =
            schema.visibilities(&object.field_audiences, exposure.relation, limit);
        private.begin(self, world);
        for (index, (field, visibility)) in
            schema.fields().iter().zip(&mut visibilities).enumerate()
        {
            let is_taken = match *visibility {
                Visibility::Hidden => true,
                seen if field.on_request => {
                    self.extra().requests.contains(&index)
                        && (seen == Visibility::Live || is_unsent)
                }
                Visibility::Live if exposure.is_live => true,
                _ => {
                    is_unsent
                        && (exposure.is_live || exposure.is_new)
                        && !self.extra().large.is_sending(&field.parts)
                }
            };
            if is_taken {
                let from = if *visibility == Visibility::Hidden { None } else { Some(current) };
                self.take_field(field, from, schema, &mut private.new);
            }
            *visibility = if field.on_request { Visibility::Hidden } else { *visibility };
        }
        self.set(|extra| &mut extra.requests, Vec::new());

        // A change of a field that is initial in the public row has the actor reviewed.
        let public = &world.public_views[self.kind.get()].visibilities[..];
        let sees_whole = visibilities.iter().zip(public).all(|pair| {
            matches!(pair, (Visibility::Live, _) | (Visibility::Initial, Visibility::Initial))
        });
        let is_same = |row| {
            row != RowId::NONE && private.rows(world).get(row, schema) == private.new.as_ref()
        };
        match self.extra().large.is_empty() {
            true if sees_whole && is_same(object.row) => (object.row, RowSource::Whole),
            true if visibilities[..] == *public && is_same(object.public_row) => {
                (object.public_row, RowSource::Public)
            }
            _ if is_same(self.wanted) => (self.wanted, RowSource::Private),
            _ => (
                private.store.insert_collectable(self.kind, private.new.as_ref()),
                RowSource::Private,
            ),
        }
    }

    /// Copies a field into `row`, or without a row to copy from blanks it. A large part goes ahead by
    /// itself, and the row keeps its older version meanwhile.
    fn take_field(&mut self, field: &Field, from: Option<RowRef>, schema: &Schema, row: &mut Row) {
        row.lanes[field.lanes.clone()]
            .copy_from_slice(&from.map_or(schema.blank(), |from| from.lanes)[field.lanes.clone()]);
        for index in field.parts.clone() {
            let part = from.map_or(&*EMPTY_PART, |from| &from.parts[index]);
            if is_large(part) {
                self.extra_mut().large.send(index, part);
            } else {
                if !self.extra().large.is_empty() {
                    self.extra_mut().large.cancel(index);
                }
                row.parts[index] = part.clone();
            }
        }
    }

    /// A large part has arrived, so the row can name it.
    pub(super) fn show_large(
        &mut self,
        index: usize,
        part: Part,
        world: &World,
        private: &mut PrivateRows,
    ) {
        private.begin(self, world);
        private.new.parts[index] = part;
        let row = private.store.insert_collectable(self.kind, private.new.as_ref());
        self.wanted = row.at(self.wanted.level());
        self.make_urgent(world.tick);
    }
}
