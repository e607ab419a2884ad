//! The server's actors and subobjects. Each is quantised once when it changes, for all connections.

mod claim;
mod config;
mod delegation;
mod grid;
mod levels;
mod links;
mod mirror;
mod moves;
mod object;
mod snapshot;
mod space;
mod spawn;
mod writing;

use std::{
    any::{Any, TypeId},
    collections::BTreeSet,
};

use foldhash::HashMap;
use smallvec::SmallVec;
use tickwire_codec::{NetId, lanes::RowWriter};

pub use claim::{Claim, Verdict};
pub(crate) use claim::{Particulars, Validator, erase};
pub use config::{ActorConfig, Authority, Dormancy, Group, Owner, OwnerLeft, Relevancy};
pub(crate) use grid::{Grid, Sphere};
pub(crate) use levels::LoadedLevel;
pub(crate) use object::{Dating, Object, Place, Root, has_turn};
pub use space::Axis;
pub(crate) use space::{Point, Space, distance_squared, point_of};
pub(crate) use writing::Writing;

use crate::{Audience, ClientId, Error, Field, LevelId, Protocol, State, Tick};
use moves::Moves;
use snapshot::Hook;

/// What happened to actors since the last tick. An actor may be listed more than once, and may be
/// gone by now.
#[derive(Default)]
pub(crate) struct Changes {
    /// Its row changed, or that of a subobject.
    pub changed: Vec<Place>,
    /// It is new, or who gets how much of it may have changed.
    pub reviewed: Vec<Place>,
    pub moved: Moves,
    /// Each with the client that owned it last.
    pub despawned: Vec<(Place, NetId, Option<ClientId>)>,
}

pub(crate) struct World {
    pub protocol: Protocol,
    pub space: Space,
    /// The tick that changes belong to.
    pub tick: Tick,
    pub changes: Changes,
    pub grid: Grid,
    /// The actors that the server's own rule decides on.
    pub custom: BTreeSet<Place>,
    /// Every level that was ever loaded; nothing for one that was unloaded.
    pub levels: HashMap<LevelId, Option<LoadedLevel>>,
    /// The game's mistakes that have been found since the last tick.
    pub errors: Vec<Error>,
    /// By type and field, the times that a value was clamped.
    pub clamped: std::collections::BTreeMap<(usize, usize), u64>,
    /// Whether any client has ever had a viewer.
    pub has_viewers: bool,
    /// The objects that were given `Authority::Owner` since the last tick.
    unchecked: Vec<NetId>,
    /// The objects that a client has ceased to write since the last tick, each with that client.
    handed_over: Vec<(NetId, ClientId)>,
    /// By type.
    pub defaults: Vec<ActorConfig>,
    /// By the Rust type of the value.
    pub validators: HashMap<TypeId, Validator>,
    /// For how many ticks what clients were sent is kept.
    pub rewind_ticks: u64,
    /// Each client, with each actor that it owns.
    owned: BTreeSet<(ClientId, Place)>,
    /// The groups of each actor that is revealed to any.
    revealed: HashMap<Place, SmallVec<[Group; 4]>>,
    /// The delegated objects whose date may change.
    stirring: BTreeSet<Place>,
    hooks: Vec<Option<Hook>>,
    /// The objects whose type has a hook.
    hooked: BTreeSet<Place>,
    objects: Vec<Option<Object>>,
    places: HashMap<NetId, Place>,
    free: Vec<Place>,
    /// Free once every connection has seen this tick's changes.
    vacated: Vec<Place>,
    next_serial: u64,
    touched: Vec<Place>,
    writer: RowWriter,
}

impl World {
    pub fn new(protocol: &Protocol, space: Space, tick: Tick) -> Self {
        Self {
            protocol: protocol.clone(),
            space,
            tick,
            changes: Changes::default(),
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
            places: HashMap::default(),
            free: Vec::new(),
            vacated: Vec::new(),
            next_serial: 1,
            touched: Vec::new(),
            writer: RowWriter::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// The most objects that there have been at once, counting those despawned in the same tick.
    pub fn peak_count(&self) -> usize {
        self.objects.len()
    }

    pub fn place(&self, id: NetId) -> Result<Place, Error> {
        self.places.get(&id).copied().ok_or(Error::UnknownActor(id))
    }

    /// The place of the actor that is the object, or holds it.
    pub fn actor_place(&self, id: NetId) -> Result<Place, Error> {
        Ok(self[self.place(id)?].actor)
    }

    /// The actor at a place, unless it has been despawned.
    #[inline]
    pub fn actor(&self, place: Place) -> Option<(&Object, &Root)> {
        let object = self.objects[place.index()].as_ref()?;
        Some((object, object.root.as_deref()?))
    }

    pub fn actors(&self) -> impl Iterator<Item = Place> {
        (0..self.objects.len() as u32).map(Place).filter(|&place| self.actor(place).is_some())
    }

    /// # Panics
    /// Unless an actor is at the place.
    #[inline]
    pub fn root(&self, place: Place) -> &Root {
        self[place].root.as_deref().expect("the place is an actor's")
    }

    fn root_mut(&mut self, place: Place) -> &mut Root {
        self[place].root.as_deref_mut().expect("the place is an actor's")
    }

    /// The actors whose chains of owners end at `client`.
    pub fn owned_by(&self, client: ClientId) -> impl Iterator<Item = Place> {
        self.owned.range((client, Place(0))..=(client, Place(u32::MAX))).map(|&(_, actor)| actor)
    }

    /// An actor and its subobjects, in the order in which they were added.
    pub fn family(&self, actor: Place) -> impl Iterator<Item = Place> {
        std::iter::once(actor).chain(self.root(actor).subobjects.iter().copied())
    }

    /// The subobjects below an actor or a subobject, at any depth, each after its parent.
    pub fn descendants(&self, holder: Place) -> impl Iterator<Item = Place> {
        let is_below = move |place: &Place| {
            std::iter::successors(self[*place].parent, |&above| self[above].parent)
                .any(|above| above == holder)
        };
        self.root(self[holder].actor).subobjects.iter().copied().filter(is_below)
    }

    pub fn get<T: State>(&self, id: NetId) -> Result<&T, Error> {
        let object = &self[self.place(id)?];
        object.downcast().ok_or_else(|| self.protocol.wrong_type::<T>(id, object.kind))
    }

    pub fn get_mut<T: State>(&mut self, id: NetId) -> Result<&mut T, Error> {
        let place = self.place(id)?;
        self.touch(place);
        let object = self.objects[place.index()].as_mut().expect("a listed place is taken");
        let value: &mut dyn Any = &mut *object.value;
        value.downcast_mut().ok_or_else(|| self.protocol.wrong_type::<T>(id, object.kind))
    }

    pub fn set<T: State>(&mut self, id: NetId, value: &T) -> Result<(), Error> {
        // One Rust type holds records of every schema.
        let kind = self[self.place(id)?].kind;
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
        let place = self.place(id)?;
        let (object, schema) = (&self[place], self.protocol.schema_at(self[place].kind));
        // A dynamic subobject outside its audience is absent, not blank.
        let may_hide = |other: &Field| field.map_or(object.is_static, |name| name == other.name());
        object.row.check_hiding(schema, &*object.value, may_hide)?;
        match field.map(|name| self.protocol.schema_at(self[place].kind).find(name)).transpose()? {
            Some(field) => {
                self[place].field_audiences.retain(|&(other, _)| other != field);
                self[place].field_audiences.push((field, audience));
            }
            None if self[place].parent.is_some() => self[place].audience = audience,
            None => {
                return Err(Error::NotAllowed(id, "is an actor, whose relevancy says who gets it"));
            }
        }
        self.find_position_audience(self[place].actor);
        self.changes.reviewed.push(self[place].actor);
        Ok(())
    }

    /// Marks this tick's change of an object, and of those below it, as a jump.
    pub fn teleport(&mut self, id: NetId) -> Result<(), Error> {
        let place = self.place(id)?;
        for place in self.descendants(place).chain([place]).collect::<Vec<_>>() {
            self[place].teleported_at = self.tick;
        }
        self.flush(self[place].actor);
        Ok(())
    }

    /// Every connection has seen the changes.
    pub fn finish_tick(&mut self) {
        let Changes { changed, reviewed, moved, despawned } = &mut self.changes;
        changed.clear();
        reviewed.clear();
        moved.clear();
        despawned.clear();
        self.free.append(&mut self.vacated);
        self.tick = self.tick + 1;
    }
}

/// Panics if nothing is at the place.
impl std::ops::Index<Place> for World {
    type Output = Object;

    #[inline]
    fn index(&self, place: Place) -> &Object {
        self.objects[place.index()].as_ref().expect("the place is taken")
    }
}

impl std::ops::IndexMut<Place> for World {
    #[inline]
    fn index_mut(&mut self, place: Place) -> &mut Object {
        self.objects[place.index()].as_mut().expect("the place is taken")
    }
}
