//! The server's actors and subobjects, their rows, levels, and the spatial grid.
//!
//! [`World`] holds them all. [`snapshot`] is the way of a change: from `get_mut` to a stored row
//! that every connection can send.

mod authority;
mod changes;
mod claim;
mod config;
mod delegation;
mod flags;
mod grid;
mod level;
mod level_digest;
mod level_loading;
mod level_object;
mod moved_actors;
mod object;
mod objects;
mod position;
mod rows;
mod settings;
mod snapshot;
mod space;
mod spawn;
mod uplink;
mod validation;

use std::{
    any::{Any, TypeId},
    collections::{BTreeMap, BTreeSet},
};

use foldhash::HashMap;
use smallvec::SmallVec;
use tickwire_codec::{NetId, lanes::RowWriter};

use self::{
    changes::{Changes, PublicView},
    claim::Validator,
    grid::Grid,
    level::LoadedLevel,
    objects::Objects,
};
pub(crate) use self::{
    changes::{Despawn, RowChange},
    flags::{ActorFlags, CloseReason, Grant},
    level_digest::LevelDigests,
    level_object::LevelObject,
    object::{ActorData, Object, ObjectIndex, Timing, has_turn},
    rows::{BLOCK_LANES, RowId, RowStore, Rows},
    space::{Point, Space, distance_squared, point_of},
    validation::ClientWrite,
};
pub use self::{
    claim::{Claim, Verdict},
    config::{ActorConfig, Authority, Dormancy, Group, Owner, OwnerLeft, Relevancy},
    flags::Role,
    level::Level,
    space::Axis,
};
use crate::{
    base::{ClientId, Error, LevelId, Tick},
    schema::{Protocol, Relation, Row, RowRef, State, Visibility},
};

/// The game's callback that refreshes an object's value just before a snapshot.
type Hook = Box<dyn FnMut(NetId, Tick, &mut dyn Any) + Send + Sync>;

/// The objects that one end sends. Each is quantised once when it changes, for all connections.
pub(crate) struct World {
    pub protocol: Protocol,
    pub space: Space,
    /// The tick that changes belong to: the next to be sent.
    pub tick: Tick,
    /// For how many ticks the states that clients were sent are kept, for lag compensation.
    pub rewind_ticks: u64,
    objects: Objects,
    /// The serial number of the next id that a spawn takes.
    next_serial: u64,
    /// The settings that a new actor starts with, by type.
    pub defaults: Vec<ActorConfig>,
    /// Every level that was ever loaded. One that was unloaded is `None`, and cannot be loaded
    /// again.
    levels: HashMap<LevelId, Option<LoadedLevel>>,

    /// The objects whose values may have changed since the last snapshot.
    touched: Vec<ObjectIndex>,
    /// The hook of each type.
    hooks: Vec<Option<Hook>>,
    /// The objects whose type has a hook.
    hooked: BTreeSet<ObjectIndex>,
    /// Working memory for an object's value before it is quantised.
    lowered: RowWriter,
    /// Working memory for an object's value after it is quantised.
    new_row: Row,
    pub rows: RowStore,
    /// What a client without a relation to an object sees of it, by type.
    pub public_views: Vec<PublicView>,
    pub changes: Changes,
    /// The game's mistakes that have been found since the last tick.
    pub errors: Vec<Error>,
    /// How often a value was clamped, by type and field.
    pub clamped: BTreeMap<(usize, usize), u64>,

    pub grid: Grid,
    /// Whether any client has ever had a viewer.
    pub has_viewers: bool,
    /// The least full-detail distance that any actor has ever had.
    pub least_full_detail_distance: Option<f64>,
    /// The actors whose relevancy the game's own rule decides.
    pub custom_relevancy: BTreeSet<ObjectIndex>,
    /// The groups of each actor that is revealed to any.
    revealed: HashMap<ObjectIndex, SmallVec<[Group; 4]>>,
    /// Each client, with each actor that it owns.
    owned: BTreeSet<(ClientId, ObjectIndex)>,

    /// The validators of states that clients write, by the Rust type of the value.
    validators: HashMap<TypeId, Validator>,
    /// The objects that were given [`Authority::Owner`] since the last tick.
    needing_validator: Vec<NetId>,
    /// The objects that a client has ceased to write since the last tick, each with that client.
    handed_over: Vec<(NetId, ClientId)>,
    /// The delegated objects whose [`Timing`] the next snapshot has to update.
    pending_timing: BTreeSet<ObjectIndex>,
}

impl World {
    pub fn new(protocol: &Protocol, space: Space, tick: Tick) -> Self {
        let schemas = protocol.schemas();
        Self {
            protocol: protocol.clone(),
            space,
            tick,
            rewind_ticks: 0,
            objects: Objects::default(),
            next_serial: 1,
            defaults: vec![ActorConfig::new(); schemas.len()],
            levels: HashMap::default(),
            touched: Vec::new(),
            hooks: schemas.iter().map(|_| None).collect(),
            hooked: BTreeSet::new(),
            lowered: RowWriter::default(),
            new_row: Row::default(),
            rows: RowStore::default(),
            public_views: schemas.iter().map(PublicView::new).collect(),
            changes: Changes::default(),
            errors: Vec::new(),
            clamped: BTreeMap::new(),
            grid: Grid::default(),
            has_viewers: false,
            least_full_detail_distance: None,
            custom_relevancy: BTreeSet::new(),
            revealed: HashMap::default(),
            owned: BTreeSet::new(),
            validators: HashMap::default(),
            needing_validator: Vec::new(),
            handed_over: Vec::new(),
            pending_timing: BTreeSet::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.objects.count() == 0
    }

    /// The most objects that there have been at once, counting those despawned in the same tick.
    pub fn peak_count(&self) -> usize {
        self.objects.peak_count()
    }

    pub fn index_of(&self, id: NetId) -> Result<ObjectIndex, Error> {
        self.objects.index_of(id)
    }

    /// The index of the actor that is the object `id`, or has it as a subobject.
    pub fn actor_index_of(&self, id: NetId) -> Result<ObjectIndex, Error> {
        Ok(self[self.index_of(id)?].actor)
    }

    /// The index of an object that must be an actor.
    pub fn require_actor(&self, id: NetId) -> Result<ObjectIndex, Error> {
        let index = self.index_of(id)?;
        match self[index].parent {
            None => Ok(index),
            Some(_) => {
                Err(Error::NotAllowed(id, "is a subobject, and shares its actor's settings"))
            }
        }
    }

    /// The actor at an index. Nothing if it has been despawned, or if a subobject is there.
    #[inline]
    pub fn actor(&self, index: ObjectIndex) -> Option<(&Object, &ActorData)> {
        let object = self.objects.get(index)?;
        Some((object, object.actor_data.as_deref()?))
    }

    pub fn actors(&self) -> impl Iterator<Item = ObjectIndex> {
        self.objects.indices().filter(|&index| self[index].parent.is_none())
    }

    /// # Panics
    /// Unless an actor is at the index.
    #[inline]
    pub fn actor_data(&self, actor: ObjectIndex) -> &ActorData {
        self[actor].actor_data.as_deref().expect("the index is an actor's")
    }

    fn actor_data_mut(&mut self, actor: ObjectIndex) -> &mut ActorData {
        self.objects[actor].actor_data.as_deref_mut().expect("the index is an actor's")
    }

    /// An actor and its subobjects, in the order in which they were added.
    pub fn family(&self, actor: ObjectIndex) -> impl Iterator<Item = ObjectIndex> {
        std::iter::once(actor).chain(self.actor_data(actor).subobjects.iter().copied())
    }

    /// An object, its parent, and so on up to its actor.
    #[inline]
    fn ancestors(&self, index: ObjectIndex) -> impl Iterator<Item = ObjectIndex> {
        std::iter::successors(Some(index), |&child| self[child].parent)
    }

    /// The subobjects below an actor or a subobject, at any depth, each after its parent.
    pub fn descendants(&self, index: ObjectIndex) -> impl Iterator<Item = ObjectIndex> {
        let is_below =
            move |&other: &ObjectIndex| self.ancestors(other).skip(1).any(|above| above == index);
        self.family(self[index].actor).filter(is_below)
    }

    /// The most that a client may see of any field of an object, by its audience and its
    /// ancestors'.
    #[inline]
    pub fn visibility_limit(&self, index: ObjectIndex, relation: Relation) -> Visibility {
        self.ancestors(index)
            .map(|ancestor| self[ancestor].audience.visibility(relation))
            .fold(Visibility::Live, Visibility::min)
    }

    /// The first tick of the rewind window.
    pub fn oldest_rewound(&self) -> Tick {
        Tick::new(self.tick.get().saturating_sub(self.rewind_ticks))
    }

    /// An object's exact value, as the game left it.
    pub fn get<T: State>(&self, id: NetId) -> Result<&T, Error> {
        self.objects.value(id, &self.protocol)
    }

    /// An object's quantised value, as of the last snapshot.
    #[inline]
    pub fn row(&self, index: ObjectIndex) -> RowRef<'_> {
        self.rows.get(self[index].row, self.protocol.schema_at(self[index].kind))
    }
}

/// Panics if no object is at the index.
impl std::ops::Index<ObjectIndex> for World {
    type Output = Object;

    #[inline]
    fn index(&self, index: ObjectIndex) -> &Object {
        &self.objects[index]
    }
}
