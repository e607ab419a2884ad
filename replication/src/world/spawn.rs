//! Spawning and despawning actors and subobjects.

use tickwire_codec::NetId;

use super::{
    World,
    changes::Despawn,
    config::ActorConfig,
    object::{ActorData, Object, ObjectIndex, Timing, first_row},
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
        let actor = self.insert_family(None, kind, Box::new(value), row);
        self.apply_config(actor, config);
        self.force_update(actor);
        Ok(self[actor].id)
    }

    pub fn add_subobject<T: State>(&mut self, parent: NetId, value: T) -> Result<NetId, Error> {
        let parent = self.index_of(parent)?;
        let (kind, row) = self.check_new(&value)?;
        let actor = self[parent].actor;
        let count = self.actor_data(actor).subobjects.len() + self.family_size(kind);
        Error::check("the number of subobjects", count, 0, MAX_SUBOBJECTS)?;
        let index = self.insert_family(Some(parent), kind, Box::new(value), row);
        self.mark_modified(actor);
        self.force_update(actor);
        Ok(self[index].id)
    }

    pub fn despawn(&mut self, id: NetId) -> Result<(), Error> {
        let index = self.index_of(id)?;
        if self[index].is_static {
            let problem = "is a static subobject, and goes only with its parent";
            return Err(Error::NotAllowed(id, problem));
        }
        let removed: Vec<_> = self.descendants(index).chain([index]).collect();
        let actor = self[index].actor;
        let owner = self.actor_data(actor).client;
        if index == actor {
            self.clear_config(actor);
            self.grid.set(actor, None);
            if let Some(Some(level)) = LevelId::of(id).and_then(|id| self.levels.get_mut(&id)) {
                level.despawned.push(id);
            }
        } else {
            self.actor_data_mut(actor).subobjects.retain(|other| !removed.contains(other));
            self.force_update(actor);
        }
        removed.into_iter().for_each(|object| {
            let id = self.remove(object);
            self.changes.despawned.push(Despawn { object, id, is_actor: object == actor, owner });
        });
        Ok(())
    }

    /// Adds one object, whose value quantises to `row`. An actor has yet to be given its settings.
    pub(super) fn insert(
        &mut self,
        id: NetId,
        parent: Option<ObjectIndex>,
        kind: TypeIndex,
        value: Box<dyn DynState>,
        mut row: Row,
    ) -> ObjectIndex {
        let view = &self.public_views[kind.get()];
        let whole_row = self.rows.insert(kind, row.as_ref());
        let mut public_row = whole_row;
        if !view.is_whole {
            view.blank_hidden_fields(self.protocol.schema_at(kind), &mut row);
            public_row = self.rows.insert(kind, row.as_ref());
        }
        let actor = parent.map(|parent| self[parent].actor);
        let index = self.objects.insert(|index| Object {
            id,
            kind,
            row: whole_row,
            public_row,
            actor: actor.unwrap_or(index),
            parent,
            is_static: false,
            audience: Audience::ALL,
            field_audiences: Vec::new(),
            timing: Timing::Tick,
            changed_at: self.tick,
            teleported_at: Tick::default(),
            epoch: 0,
            delegation: None,
            actor_data: parent.is_none().then(|| Box::new(ActorData::new(id))),
            value,
            is_touched: false,
            stale_since: None,
        });
        if self.hooks[kind.get()].is_some() {
            self.hooked.insert(index);
        }
        if let Some(actor) = actor {
            self.actor_data_mut(actor).subobjects.push(index);
        }
        index
    }

    /// Takes one object out, releases its rows, and returns its id.
    fn remove(&mut self, index: ObjectIndex) -> NetId {
        let Object { id, kind, row, public_row, .. } = self.objects.remove(index);
        self.hooked.remove(&index);
        self.pending_timing.remove(&index);
        let schema = self.protocol.schema_at(kind);
        self.rows.release(row, kind, schema, self.tick);
        if public_row != row {
            self.rows.release(public_row, kind, schema, self.tick);
        }
        id
    }

    /// Adds an object under a new id, with the static subobjects of its type.
    fn insert_family(
        &mut self,
        parent: Option<ObjectIndex>,
        kind: TypeIndex,
        value: Box<dyn DynState>,
        row: Row,
    ) -> ObjectIndex {
        let index = self.insert(NetId::dynamic(self.next_serial), parent, kind, value, row);
        self.next_serial += 1;
        self.touch(index);
        for &(kind, make) in self.protocol.clone().static_subobjects(kind) {
            let row = Row::blank(self.protocol.schema_at(kind));
            let subobject = self.insert_family(Some(index), kind, make(), row);
            self.objects[subobject].is_static = true;
        }
        index
    }

    /// How many objects a new one of this type makes, with its static subobjects.
    fn family_size(&self, kind: TypeIndex) -> usize {
        let subobjects = self.protocol.static_subobjects(kind).iter();
        1 + subobjects.map(|&(kind, _)| self.family_size(kind)).sum::<usize>()
    }

    /// Fails unless the world has room for `more` objects.
    pub(super) fn check_room(&self, more: usize) -> Result<(), Error> {
        Error::check("the size of all actors' rows in bytes", self.rows.size(), 0, MAX_ROW_BYTES)?;
        Error::check("the number of actors", self.objects.count() + more, 0, MAX_ACTORS)
    }

    /// The type and the row of a value, unless it cannot be spawned.
    fn check_new<T: State>(&mut self, value: &T) -> Result<(TypeIndex, Row), Error> {
        let kind = value.type_index(&self.protocol)?;
        self.check_room(self.family_size(kind))?;
        Ok((kind, first_row(self.protocol.schema_at(kind), value, &mut self.lowered)?))
    }
}
