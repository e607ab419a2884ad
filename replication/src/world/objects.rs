//! The server's actors and subobjects. Each is quantised once when it changes, for all connections.

use std::{
    any::{Any, TypeId},
    collections::BTreeSet,
};

use foldhash::HashMap;
use smallvec::SmallVec;
use tickwire_codec::{NetId, lanes::RowWriter};

use super::{
    changes::{Changes, PublicView},
    claim::Validator,
    config::{ActorConfig, Group},
    grid::Grid,
    levels::LoadedLevel,
    object::{ActorData, Object, ObjectIndex},
    rows::RowStore,
    snapshot::Hook,
    space::Space,
};
use crate::{
    base::{ClientId, Error, LevelId, Tick},
    schema::{Audience, Field, Protocol, Relation, Row, State, Visibility},
};

pub(crate) struct World {
    pub protocol: Protocol,
    pub space: Space,
    /// The tick that changes belong to.
    pub tick: Tick,
    pub changes: Changes,
    pub rows: RowStore,
    /// By type.
    pub public_views: Vec<PublicView>,
    pub grid: Grid,
    /// The actors that the server's own rule decides on.
    pub custom: BTreeSet<ObjectIndex>,
    /// Every level that was ever loaded; nothing for one that was unloaded.
    pub levels: HashMap<LevelId, Option<LoadedLevel>>,
    /// The game's mistakes that have been found since the last tick.
    pub errors: Vec<Error>,
    /// By type and field, the times that a value was clamped.
    pub clamped: std::collections::BTreeMap<(usize, usize), u64>,
    /// Whether any client has ever had a viewer.
    pub has_viewers: bool,
    /// The objects that were given `Authority::Owner` since the last tick.
    pub(super) unchecked: Vec<NetId>,
    /// The objects that a client has ceased to write since the last tick, each with that client.
    pub(super) handed_over: Vec<(NetId, ClientId)>,
    /// By type.
    pub defaults: Vec<ActorConfig>,
    /// By the Rust type of the value.
    pub validators: HashMap<TypeId, Validator>,
    /// For how many ticks what clients were sent is kept.
    pub rewind_ticks: u64,
    /// Each client, with each actor that it owns.
    pub(super) owned: BTreeSet<(ClientId, ObjectIndex)>,
    /// The groups of each actor that is revealed to any.
    pub(super) revealed: HashMap<ObjectIndex, SmallVec<[Group; 4]>>,
    /// The delegated objects whose date may change.
    pub(super) stirring: BTreeSet<ObjectIndex>,
    pub(super) hooks: Vec<Option<Hook>>,
    /// The objects whose type has a hook.
    pub(super) hooked: BTreeSet<ObjectIndex>,
    pub(super) objects: Vec<Option<Object>>,
    pub(super) indices: HashMap<NetId, ObjectIndex>,
    pub(super) free: Vec<ObjectIndex>,
    pub(super) next_serial: u64,
    pub(super) touched: Vec<ObjectIndex>,
    /// Working memory: a value before it is quantised, and after.
    pub(super) writer: RowWriter,
    pub(super) new_row: Row,
}

impl World {
    pub fn new(protocol: &Protocol, space: Space, tick: Tick) -> Self {
        Self {
            protocol: protocol.clone(),
            space,
            tick,
            changes: Changes::default(),
            rows: RowStore::default(),
            public_views: protocol.schemas().iter().map(PublicView::new).collect(),
            grid: Grid::default(),
            custom: BTreeSet::new(),
            levels: HashMap::default(),
            errors: Vec::new(),
            clamped: Default::default(),
            has_viewers: false,
            unchecked: Vec::new(),
            handed_over: Vec::new(),
            defaults: vec![ActorConfig::new(); protocol.schemas().len()],
            hooks: protocol.schemas().iter().map(|_| None).collect(),
            hooked: BTreeSet::new(),
            validators: HashMap::default(),
            rewind_ticks: 0,
            owned: BTreeSet::new(),
            revealed: HashMap::default(),
            stirring: BTreeSet::new(),
            objects: Vec::new(),
            indices: HashMap::default(),
            free: Vec::new(),

            next_serial: 1,
            touched: Vec::new(),
            writer: RowWriter::default(),
            new_row: Row::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.indices.is_empty()
    }

    /// The most objects that there have been at once, counting those despawned in the same tick.
    pub fn peak_count(&self) -> usize {
        self.objects.len()
    }

    pub fn index_of(&self, id: NetId) -> Result<ObjectIndex, Error> {
        self.indices.get(&id).copied().ok_or(Error::UnknownActor(id))
    }

    /// The index of the actor that is the object, or holds it.
    pub fn actor_index_of(&self, id: NetId) -> Result<ObjectIndex, Error> {
        Ok(self[self.index_of(id)?].actor)
    }

    /// The actor at an index, unless it has been despawned.
    #[inline]
    pub fn actor(&self, index: ObjectIndex) -> Option<(&Object, &ActorData)> {
        let object = self.objects[index.index()].as_ref()?;
        Some((object, object.actor_data.as_deref()?))
    }

    pub fn actors(&self) -> impl Iterator<Item = ObjectIndex> {
        (0..self.objects.len() as u32).map(ObjectIndex).filter(|&index| self.actor(index).is_some())
    }

    /// # Panics
    /// Unless an actor is at the index.
    #[inline]
    pub fn actor_data(&self, index: ObjectIndex) -> &ActorData {
        self[index].actor_data.as_deref().expect("the index is an actor's")
    }

    pub(super) fn actor_data_mut(&mut self, index: ObjectIndex) -> &mut ActorData {
        self[index].actor_data.as_deref_mut().expect("the index is an actor's")
    }

    /// The actors whose chains of owners end at `client`.
    pub fn owned_by(&self, client: ClientId) -> impl Iterator<Item = ObjectIndex> {
        self.owned
            .range((client, ObjectIndex(0))..=(client, ObjectIndex(u32::MAX)))
            .map(|&(_, actor)| actor)
    }

    /// An actor and its subobjects, in the order in which they were added.
    pub fn family(&self, actor: ObjectIndex) -> impl Iterator<Item = ObjectIndex> {
        std::iter::once(actor).chain(self.actor_data(actor).subobjects.iter().copied())
    }

    /// The subobjects below an actor or a subobject, at any depth, each after its parent.
    pub fn descendants(&self, holder: ObjectIndex) -> impl Iterator<Item = ObjectIndex> {
        let is_below = move |index: &ObjectIndex| {
            std::iter::successors(self[*index].parent, |&above| self[above].parent)
                .any(|above| above == holder)
        };
        self.actor_data(self[holder].actor).subobjects.iter().copied().filter(is_below)
    }

    /// The most that a client may see of any field of an object, by its audience and those above it.
    #[inline]
    pub fn visibility_limit(&self, object: ObjectIndex, relation: Relation) -> Visibility {
        let holders = std::iter::successors(Some(object), |&below| self[below].parent);
        holders
            .map(|holder| self[holder].audience.visibility(relation))
            .fold(Visibility::Live, Visibility::min)
    }

    /// The first tick of the rewind window.
    pub fn oldest_rewound(&self) -> Tick {
        Tick::new(self.tick.get().saturating_sub(self.rewind_ticks))
    }

    pub fn get<T: State>(&self, id: NetId) -> Result<&T, Error> {
        let object = &self[self.index_of(id)?];
        object.downcast().ok_or_else(|| self.protocol.wrong_type::<T>(id, object.kind))
    }

    pub fn get_mut<T: State>(&mut self, id: NetId) -> Result<&mut T, Error> {
        let index = self.index_of(id)?;
        self.touch(index);
        let object = self.objects[index.index()].as_mut().expect("the object exists");
        let value: &mut dyn Any = &mut *object.value;
        value.downcast_mut().ok_or_else(|| self.protocol.wrong_type::<T>(id, object.kind))
    }

    pub fn set<T: State>(&mut self, id: NetId, value: &T) -> Result<(), Error> {
        // One Rust type holds records of every schema.
        let kind = self[self.index_of(id)?].kind;
        if value.type_index(&self.protocol)? != kind {
            return Err(self.protocol.wrong_type::<T>(id, kind));
        }
        self.get_mut::<T>(id)?.clone_from(value);
        Ok(())
    }

    /// Sets the audience of a field, or with none named of a whole subobject.
    pub fn set_audience(
        &mut self,
        id: NetId,
        field: Option<&str>,
        audience: Audience,
    ) -> Result<(), Error> {
        let index = self.index_of(id)?;
        let (object, schema) = (&self[index], self.protocol.schema_at(self[index].kind));
        // A dynamic subobject outside its audience is absent, not blank.
        let may_hide = |other: &Field| field.map_or(object.is_static, |name| name == other.name());
        self.row(index).to_row().check_hiding(schema, &*object.value, may_hide)?;
        match field.map(|name| self.protocol.schema_at(self[index].kind).find(name)).transpose()? {
            Some(field) => {
                self[index].field_audiences.retain(|&(other, _)| other != field);
                self[index].field_audiences.push((field, audience));
            }
            None if self[index].parent.is_some() => self[index].audience = audience,
            None => {
                return Err(Error::NotAllowed(id, "is an actor, whose relevancy says who gets it"));
            }
        }
        self.find_position_audience(self[index].actor);
        self.changes.reviewed.push(self[index].actor);
        Ok(())
    }

    /// Marks this tick's change of an object, and of those below it, as a jump.
    pub fn teleport(&mut self, id: NetId) -> Result<(), Error> {
        let index = self.index_of(id)?;
        for index in self.descendants(index).chain([index]).collect::<Vec<_>>() {
            self[index].teleported_at = self.tick;
        }
        self.flush(self[index].actor);
        Ok(())
    }
}

/// Panics if nothing is at the index.
impl std::ops::Index<ObjectIndex> for World {
    type Output = Object;

    #[inline]
    fn index(&self, index: ObjectIndex) -> &Object {
        self.objects[index.index()].as_ref().expect("the object exists")
    }
}

impl std::ops::IndexMut<ObjectIndex> for World {
    #[inline]
    fn index_mut(&mut self, index: ObjectIndex) -> &mut Object {
        self.objects[index.index()].as_mut().expect("the object exists")
    }
}
