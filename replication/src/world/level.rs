//! Actors that both ends know before any packet.

use std::{fmt, sync::Arc};

use tickwire_codec::{NetId, lanes::RowWriter};

use super::{level_digest::LevelDigests, level_object::LevelObject, object::first_row};
use crate::{
    base::{Actor, Error, LevelId, limits::MAX_ACTORS},
    schema::{DynState, Protocol, Row, State, TypeIndex},
};

/// What the world keeps of a level that it has loaded.
#[derive(Debug, Default)]
pub(crate) struct LoadedLevel {
    /// The digest of the whole level.
    pub digest: u64,
    pub digests: LevelDigests,
    /// The static actors that have been despawned. A client that loads the level must be told of
    /// them.
    pub despawned: Vec<NetId>,
    /// The rows that the level gives its objects, in its order. Empty unless the server can rewind.
    pub(super) rows: Vec<Row>,
}

/// The static actors of a map, which the server and each client build alike and load.
///
/// A static actor's id is its level and its index in that, and it costs no bytes until it changes.
/// The two ends compare a digest of their levels; a client whose level differs gets nothing of it.
///
/// ```
/// # use tickwire_replication::*;
/// #[derive(Replicate, Clone)]
/// struct Door {
///     open: bool,
/// }
///
/// let protocol = Protocol::builder().actor::<Door>().build()?;
/// let mut castle = Level::new(&protocol, LevelId::new(1));
/// let gate = castle.place(Door { open: false })?;
///
/// let mut client = Client::new(Time::ZERO, &protocol, ClientConfig::new())?;
/// client.load_level(&castle)?;
/// assert!(!client.get(gate)?.open);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Level {
    id: LevelId,
    protocol: Protocol,
    /// A parent comes before its subobjects. A client shares them while it waits to join.
    objects: Arc<Vec<LevelObject>>,
}

impl Level {
    /// A level with no actors yet.
    pub fn new(protocol: &Protocol, id: LevelId) -> Self {
        Self { id, protocol: protocol.clone(), objects: Arc::default() }
    }

    /// The level's id.
    pub fn id(&self) -> LevelId {
        self.id
    }

    /// Adds an actor, with its static subobjects. Both ends must add the same values in the same
    /// order.
    pub fn place<T: State>(&mut self, value: T) -> Result<Actor<T>, Error> {
        Error::check("the number of actors", self.objects.len() + 1, 1, MAX_ACTORS)?;
        let kind = value.type_index(&self.protocol)?;
        let count = self.objects.len();
        self.add(None, kind, Box::new(value)).map(Actor::from).inspect_err(|_| {
            // The default value of a static subobject may be what does not fit.
            Arc::make_mut(&mut self.objects).truncate(count);
        })
    }

    /// The level's objects, if it was built for `protocol`.
    pub(crate) fn objects(&self, protocol: &Protocol) -> Result<&[LevelObject], Error> {
        let is_ours = self.protocol.description_text() == protocol.description_text();
        if is_ours { Ok(&self.objects) } else { Err(Error::ForeignLevel(self.id)) }
    }

    fn add(
        &mut self,
        parent: Option<NetId>,
        kind: TypeIndex,
        value: Box<dyn DynState>,
    ) -> Result<NetId, Error> {
        let protocol = self.protocol.clone();
        let row = first_row(protocol.schema_at(kind), &*value, &mut RowWriter::default())?;
        let id = NetId::in_level(self.id.0, self.objects.len() as u32);
        Arc::make_mut(&mut self.objects).push(LevelObject { id, parent, kind, row, value });
        for &(kind, make) in protocol.static_subobjects(kind) {
            self.add(Some(id), kind, make())?;
        }
        Ok(id)
    }
}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Level")
            .field("id", &self.id)
            .field("objects", &self.objects.len())
            .finish_non_exhaustive()
    }
}
