//! Actors that both ends know before any packet.

use std::{fmt, hash::Hasher};

use siphasher::sip::SipHasher13;
use tickwire_codec::{NetId, lanes::RowWriter};

use super::object::first_row;
use crate::{
    base::{Actor, Error, LevelId, limits::MAX_ACTORS},
    schema::{DynState, Protocol, Row, State, TypeIndex},
};

/// What the world keeps of a level that it has loaded.
#[derive(Debug, Default)]
pub(crate) struct LoadedLevel {
    pub digest: u64,
    /// The static actors that have been despawned. A client that loads the level must be told of
    /// them.
    pub despawned: Vec<NetId>,
    /// The rows that the level gives its objects, in its order. Empty unless the server can rewind.
    pub(super) rows: Vec<Row>,
}

/// A static actor, or one of its static subobjects, as its level has it.
pub(crate) struct LevelObject {
    pub id: NetId,
    pub parent: Option<NetId>,
    pub kind: TypeIndex,
    pub row: Row,
    pub value: Box<dyn DynState>,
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
pub struct Level {
    id: LevelId,
    protocol: Protocol,
    /// A parent comes before its subobjects.
    objects: Vec<LevelObject>,
}

impl Level {
    /// A level with no actors yet.
    pub fn new(protocol: &Protocol, id: LevelId) -> Self {
        Self { id, protocol: protocol.clone(), objects: Vec::new() }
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
            self.objects.truncate(count);
        })
    }

    /// The level's objects, if it was built for `protocol`.
    pub(crate) fn objects(&self, protocol: &Protocol) -> Result<&[LevelObject], Error> {
        let is_ours = self.protocol.description().text() == protocol.description().text();
        if is_ours { Ok(&self.objects) } else { Err(Error::ForeignLevel(self.id)) }
    }

    /// A hash of the types and rows of the level's objects, which the two ends compare.
    pub(crate) fn digest(&self) -> u64 {
        let mut digest = SipHasher13::new();
        for LevelObject { kind, row, .. } in &self.objects {
            digest.write(&kind.0.to_le_bytes());
            row.lanes.iter().for_each(|lane| digest.write(&lane.to_le_bytes()));
            for part in &row.parts {
                digest.write(&(part.len() as u64).to_le_bytes());
                for item in part.iter() {
                    digest.write(&(item.len() as u64).to_le_bytes());
                    digest.write(item);
                }
            }
        }
        digest.finish()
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
        self.objects.push(LevelObject { id, parent, kind, row, value });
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
