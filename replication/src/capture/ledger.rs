//! The objects that are live at a point of a capture, which is what the next record builds on.

use foldhash::HashMap;
use tickwire_codec::NetId;

use super::error::{Flaw, ensure};
use crate::{
    base::{Tick, limits::MAX_SUBOBJECTS},
    schema::{Part, Row},
    send::{Change, Identity},
    timeline::{States, Timestamp},
};

/// A client may have an actor's new subobjects before it has heard that the old ones are gone.
const MAX_FAMILY: usize = 4 * MAX_SUBOBJECTS;

/// What an object counts as in memory beside its row, here and on the client together.
const OBJECT_SIZE: usize = 512;

pub(super) struct Entry {
    pub identity: Identity,
    pub states: States,
    actor: NetId,
    /// Counts spawns, so that a key frame can keep their order.
    number: u64,
}

#[derive(Default)]
pub(super) struct Ledger {
    entries: HashMap<NetId, Entry>,
    /// By actor, for those that have subobjects.
    family_sizes: HashMap<NetId, usize>,
    spawns: u64,
    /// The last two complete ticks. With an object's last two states, they decide how it is drawn.
    complete: [Option<Tick>; 2],
    /// About how much memory the objects take.
    pub size: usize,
}

/// About how much memory a part takes.
pub(super) fn size_of_items(part: &Part) -> usize {
    part.byte_len() + 8 * part.len()
}

fn size_of_object(lanes: &[i64], parts: &[Part]) -> usize {
    OBJECT_SIZE + 8 * lanes.len() + parts.iter().map(|part| 8 + size_of_items(part)).sum::<usize>()
}

impl Ledger {
    pub fn get(&self, id: NetId) -> Result<&Entry, Flaw> {
        self.entries.get(&id).ok_or_else(|| unknown(id))
    }

    pub fn apply(&mut self, change: &Change) -> Result<(), Flaw> {
        match *change {
            Change::Spawn { id, identity, timestamp, ref row } => {
                self.spawn(id, identity, timestamp, row)?
            }
            Change::State { id, timestamp, ref row } => {
                let states = &mut self.entries.get_mut(&id).ok_or_else(|| unknown(id))?.states;
                let (_, lanes, parts) = states.newest();
                self.size = self.size - size_of_object(lanes, parts)
                    + size_of_object(&row.lanes, &row.parts);
                states.push(timestamp, &row.lanes, &row.parts, 0);
            }
            Change::Flags { id, flags, .. } => {
                self.entries.get_mut(&id).ok_or_else(|| unknown(id))?.identity.flags = flags
            }
            Change::End { id, .. } => self.end(id)?,
            Change::Complete(tick) if self.complete[1] < Some(tick) => {
                self.complete = [self.complete[1], Some(tick)]
            }
            _ => {}
        }
        Ok(())
    }

    fn spawn(
        &mut self,
        id: NetId,
        identity: Identity,
        timestamp: Timestamp,
        row: &Row,
    ) -> Result<(), Flaw> {
        ensure(!self.entries.contains_key(&id), "spawns an object that is already there")?;
        let holder = identity.parent.and_then(|parent| self.entries.get(&parent));
        let actor = holder.map_or(id, |holder| holder.actor);
        if actor != id {
            let size = self.family_sizes.entry(actor).or_default();
            ensure(*size < MAX_FAMILY, "gives an actor more subobjects than it can have")?;
            *size += 1;
        }
        let states = States::new(timestamp, &row.lanes, &row.parts);
        self.entries.insert(id, Entry { identity, states, actor, number: self.spawns });
        self.spawns += 1;
        self.size += size_of_object(&row.lanes, &row.parts);
        Ok(())
    }

    fn end(&mut self, id: NetId) -> Result<(), Flaw> {
        let Entry { states, actor, .. } = self.entries.remove(&id).ok_or_else(|| unknown(id))?;
        let (_, lanes, parts) = states.newest();
        self.size -= size_of_object(lanes, parts);
        if let Some(size) = self.family_sizes.get_mut(&actor).filter(|_| actor != id) {
            *size -= 1;
            if *size == 0 {
                self.family_sizes.remove(&actor);
            }
        }
        Ok(())
    }

    /// The changes that lead here from an empty world.
    pub fn key_frame(&self) -> impl Iterator<Item = Change> {
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_unstable_by_key(|(_, entry)| entry.number);
        let objects = entries.into_iter().flat_map(|(&id, Entry { identity, states, .. })| {
            let first = states.len().saturating_sub(2);
            (first..states.len()).map(move |index| {
                let timestamp = states.timestamp(index);
                let row =
                    Row { lanes: states.row(index).to_vec(), parts: states.parts(index).to_vec() };
                if index == first {
                    Change::Spawn { id, identity: *identity, timestamp, row }
                } else {
                    Change::State { id, timestamp, row }
                }
            })
        });
        objects.chain(self.complete.into_iter().flatten().map(Change::Complete))
    }
}

fn unknown(id: NetId) -> Flaw {
    Flaw::invalid(format!("changes the object {id}, which is not there"))
}
