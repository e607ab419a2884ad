//! The objects that are live at a point of a capture, which is what the next record builds on.

use foldhash::HashMap;
use tickwire_codec::NetId;

use super::error::{ChunkError, ensure};
use crate::{
    base::{Tick, limits::MAX_SUBOBJECTS},
    schema::{Part, Row, RowRef},
    send::{Change, Identity},
    timeline::{States, Timestamp},
};

/// The most subobjects of one actor in a capture. A client may have an actor's new subobjects
/// before it has learnt that the old ones are gone.
const MAX_RECORDED_SUBOBJECTS: usize = 4 * MAX_SUBOBJECTS;

/// About how many bytes an object takes beside its row, here and on the client together.
const OBJECT_SIZE: usize = 512;

pub(super) struct LiveObject {
    pub identity: Identity,
    pub states: States,
    /// The actor that the object belongs to, or its own id if it is one.
    actor: NetId,
    /// How many spawns came before this one, so that a key frame can keep their order.
    spawn_number: u64,
}

#[derive(Default)]
pub(super) struct LiveObjects {
    by_id: HashMap<NetId, LiveObject>,
    /// The number of subobjects of each actor that has any.
    subobject_counts: HashMap<NetId, usize>,
    spawns: u64,
    /// The last two complete ticks. With an object's last two states, they decide how it is drawn.
    complete: [Option<Tick>; 2],
    /// About how much memory the objects take.
    pub size: usize,
}

/// About how much memory a part takes.
pub(super) fn memory_of_part(part: &Part) -> usize {
    part.byte_len() + 8 * part.len()
}

/// About how much memory an object takes, by its newest state.
fn memory_of_object(states: &States) -> usize {
    let (_, lanes, parts) = states.newest();
    OBJECT_SIZE + 8 * lanes.len() + parts.iter().map(|part| 8 + memory_of_part(part)).sum::<usize>()
}

impl LiveObjects {
    pub fn get(&self, id: NetId) -> Result<&LiveObject, ChunkError> {
        self.by_id.get(&id).ok_or_else(|| no_such_object(id))
    }

    /// Applies a change, unless it is impossible for the objects that there are.
    pub fn apply(&mut self, change: &Change) -> Result<(), ChunkError> {
        match *change {
            Change::Spawn { id, identity, timestamp, ref row } => {
                self.spawn(id, identity, timestamp, row)?
            }
            Change::State { id, timestamp, ref row } => {
                let states = &mut self.by_id.get_mut(&id).ok_or_else(|| no_such_object(id))?.states;
                self.size -= memory_of_object(states);
                states.push(timestamp, &row.lanes, &row.parts, 0);
                self.size += memory_of_object(states);
            }
            Change::Flags { id, flags, .. } => {
                self.by_id.get_mut(&id).ok_or_else(|| no_such_object(id))?.identity.flags = flags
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
    ) -> Result<(), ChunkError> {
        ensure(!self.by_id.contains_key(&id), "spawns an object that is already there")?;
        let parent = identity.parent.and_then(|parent| self.by_id.get(&parent));
        let actor = parent.map_or(id, |parent| parent.actor);
        if actor != id {
            let count = self.subobject_counts.entry(actor).or_default();
            let has_room = *count < MAX_RECORDED_SUBOBJECTS;
            ensure(has_room, "gives an actor more subobjects than it can have")?;
            *count += 1;
        }
        let states = States::new(timestamp, &row.lanes, &row.parts);
        self.size += memory_of_object(&states);
        self.by_id.insert(id, LiveObject { identity, states, actor, spawn_number: self.spawns });
        self.spawns += 1;
        Ok(())
    }

    fn end(&mut self, id: NetId) -> Result<(), ChunkError> {
        let LiveObject { states, actor, .. } =
            self.by_id.remove(&id).ok_or_else(|| no_such_object(id))?;
        self.size -= memory_of_object(&states);
        if let Some(count) = self.subobject_counts.get_mut(&actor).filter(|_| actor != id) {
            *count -= 1;
            if *count == 0 {
                self.subobject_counts.remove(&actor);
            }
        }
        Ok(())
    }

    /// The changes that build these objects from an empty world, with the last two states of each.
    pub fn key_frame(&self) -> impl Iterator<Item = Change> {
        let mut objects: Vec<_> = self.by_id.iter().collect();
        objects.sort_unstable_by_key(|(_, object)| object.spawn_number);
        let states = objects.into_iter().flat_map(|(&id, LiveObject { identity, states, .. })| {
            let first = states.len().saturating_sub(2);
            (first..states.len()).map(move |index| {
                let timestamp = states.timestamp(index);
                let row = RowRef { lanes: states.row(index), parts: states.parts(index) }.to_row();
                if index == first {
                    Change::Spawn { id, identity: *identity, timestamp, row }
                } else {
                    Change::State { id, timestamp, row }
                }
            })
        });
        states.chain(self.complete.into_iter().flatten().map(Change::Complete))
    }
}

fn no_such_object(id: NetId) -> ChunkError {
    ChunkError::invalid(format!("changes the object {id}, which is not there"))
}
