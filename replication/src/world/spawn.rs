//! Actors and subobjects come and go.

use tickwire_codec::NetId;

use super::{
    changes::Despawn,
    config::ActorConfig,
    object::{ActorData, Object, ObjectIndex, Timing},
    objects::World,
};
use crate::{
    base::{
        Error, LevelId, Tick,
        limits::{MAX_ACTORS, MAX_ROW_BYTES, MAX_SUBOBJECTS},
    },
    schema::{Audience, DynState, Row, State, TypeIndex},
};

impl World {
    pub fn spawn<T: State>(
        &mut self,
        value: T,
        configure: impl FnOnce(ActorConfig) -> ActorConfig,
    ) -> Result<NetId, Error> {
        let (kind, row) = self.check_new(&value)?;
        let config = configure(self.defaults[kind.get()].clone());
        self.check_config(None, &config)?;
        let index = self.add_family(None, kind, Box::new(value), row);
        self.apply_config(index, config);
        self.send_changes(index);
        Ok(self[index].id)
    }

    pub fn add_subobject<T: State>(&mut self, parent: NetId, value: T) -> Result<NetId, Error> {
        let (parent, (kind, row)) = (self.index_of(parent)?, self.check_new(&value)?);
        let actor = self[parent].actor;
        let count = self.actor_data(actor).subobjects.len() + self.family_size(kind);
        Error::check("the number of subobjects", count, 0, MAX_SUBOBJECTS)?;
        let index = self.add_family(Some(parent), kind, Box::new(value), row);
        self.disturb(actor);
        self.send_changes(actor);
        Ok(self[index].id)
    }

    pub fn despawn(&mut self, id: NetId) -> Result<(), Error> {
        let index = self.index_of(id)?;
        if self[index].is_static {
            return Err(Error::NotAllowed(
                id,
                "is a static subobject, and goes only with its parent",
            ));
        }
        let (actor, doomed): (_, Vec<_>) = (self[index].actor, self.descendants(index).collect());
        let owner = self.actor_data(actor).client;
        if index == actor {
            self.unlink(index);
            self.grid.set(index, None);
            self.custom.remove(&index);
            self.revealed.remove(&index);
            owner.map(|client| self.owned.remove(&(client, index)));

            if let Some(Some(level)) = LevelId::of(id).and_then(|level| self.levels.get_mut(&level))
            {
                level.despawned.push(id);
            }
        } else {
            self.actor_data_mut(actor)
                .subobjects
                .retain(|other| *other != index && !doomed.contains(other));
            self.send_changes(actor);
        }
        for index in doomed.into_iter().chain([index]) {
            let object = self.objects[index.index()].take().expect("the object exists");
            self.indices.remove(&object.id);
            self.hooked.remove(&index);
            self.release_rows(&object);
            self.changes.despawned.push(Despawn {
                object: index,
                id: object.id,
                is_actor: index == actor,
                owner,
            });
        }
        Ok(())
    }

    /// Adds one object.
    pub(super) fn insert(
        &mut self,
        id: NetId,
        parent: Option<ObjectIndex>,
        kind: TypeIndex,
        value: Box<dyn DynState>,
        row: Row,
    ) -> ObjectIndex {
        let index = self.free.pop().unwrap_or_else(|| {
            self.objects.push(None);
            ObjectIndex(self.objects.len() as u32 - 1)
        });
        let actor = parent.map_or(index, |parent| self[parent].actor);
        let actor_data = parent.is_none().then(|| ActorData {
            config: ActorConfig::new(),
            client: None,
            subobjects: Vec::new(),
            position: None,
            position_audience: Audience::ALL,
            sphere: None,
            dependents: Vec::new(),
            pristine: id.serial().is_none(),
            flushed_at: None,
        });
        let (row, public_row) = self.store_first_rows(kind, row);
        self.objects[index.index()] = Some(Object {
            id,
            kind,
            row,
            public_row,
            actor,
            parent,
            is_static: false,
            audience: Audience::ALL,
            field_audiences: Vec::new(),
            timing: Timing::Tick,
            changed_at: self.tick,
            teleported_at: Tick::default(),
            epoch: 0,
            delegation: None,
            actor_data: actor_data.map(Box::new),
            value,
            touched: false,
            stale_since: None,
        });
        self.indices.insert(id, index);
        self.hooked.extend(self.hooks[kind.get()].is_some().then_some(index));
        if parent.is_some() {
            self.actor_data_mut(actor).subobjects.push(index);
        }
        index
    }

    pub(super) fn check_room(&self, more: usize) -> Result<(), Error> {
        Error::check("the size of all actors' rows in bytes", self.rows.size(), 0, MAX_ROW_BYTES)?;
        Error::check("the number of actors", self.indices.len() + more, 0, MAX_ACTORS)
    }

    fn add_family(
        &mut self,
        parent: Option<ObjectIndex>,
        kind: TypeIndex,
        value: Box<dyn DynState>,
        row: Row,
    ) -> ObjectIndex {
        let id = NetId::dynamic(self.next_serial);
        self.next_serial += 1;
        let index = self.insert(id, parent, kind, value, row);
        self.touch(index);
        for &(kind, make) in self.protocol.clone().static_subobjects(kind) {
            let subobject = self.add_family(
                Some(index),
                kind,
                make(),
                Row::blank(self.protocol.schema_at(kind)),
            );
            self[subobject].is_static = true;
        }
        index
    }

    fn family_size(&self, kind: TypeIndex) -> usize {
        1 + self
            .protocol
            .static_subobjects(kind)
            .iter()
            .map(|&(kind, _)| self.family_size(kind))
            .sum::<usize>()
    }

    fn check_new<T: State>(&mut self, value: &T) -> Result<(TypeIndex, Row), Error> {
        let kind = value.type_index(&self.protocol)?;
        self.check_room(self.family_size(kind))?;
        self.writer.clear();
        value.lower_row(&mut self.writer);
        let schema = self.protocol.schema_at(kind);
        let row = Row::of(schema, &self.writer)?;
        row.check_hiding(schema, value, |field| {
            field.on_request || field.audience != Audience::ALL
        })?;
        Ok((kind, row))
    }
}
