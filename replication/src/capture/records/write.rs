//! Encodes changes as records.

use std::iter::zip;

use tickwire_codec::NetId;

use super::{
    ACTOR_FLAGS, COMPLETE, DESPAWN, DeltaBase, HAS_AGE, HAS_OFFSET, HAS_PARENT_OR_TARGET,
    IS_TELEPORT, LEAVE, RPC, SPAWN, STATE, TICK, flag, flags_to_byte,
};
use crate::{
    base::{Tick, write_varint},
    capture::{
        bytes::{write_bytes, write_id},
        edits,
        error::ChunkError,
        live_objects::LiveObjects,
    },
    schema::{Direction, Protocol, Row, RowRef, Schema},
    send::Change,
    timeline::Timestamp,
    world::CloseReason,
};

/// Collects the records of one chunk, and keeps the world that they build on.
pub(in crate::capture) struct ChangeEncoder {
    pub bytes: Vec<u8>,
    pub base: DeltaBase,
    pub objects: LiveObjects,
    pub protocol: Protocol,
    /// For each type of RPC, its number among those that go to clients. A capture lists only those.
    rpc_numbers: Vec<usize>,
}

impl ChangeEncoder {
    pub fn new(protocol: &Protocol, tick: Tick) -> Self {
        let numbers = protocol.rpcs().iter().scan(0, |next, rpc| {
            Some(std::mem::replace(next, *next + usize::from(rpc.allows(Direction::ToClients))))
        });
        Self {
            bytes: Vec::new(),
            base: DeltaBase::at(tick),
            objects: LiveObjects::default(),
            protocol: protocol.clone(),
            rpc_numbers: numbers.collect(),
        }
    }

    /// Writes a change as a record, and applies it to the objects.
    pub fn write(&mut self, change: &Change) -> Result<(), ChunkError> {
        match *change {
            Change::Adopted(_) | Change::Joined(_) => {}
            Change::Tick(tick) => {
                self.bytes.push(TICK);
                write_varint(&mut self.bytes, tick.since(self.base.tick));
                self.base = DeltaBase::at(tick);
            }
            Change::Spawn { id, identity, timestamp, ref row } => {
                let first = SPAWN | flag(identity.parent.is_some(), HAS_PARENT_OR_TARGET);
                self.start_state(first, id, timestamp);
                if let Some(parent) = identity.parent {
                    write_id(&mut self.bytes, parent, id.to_bits());
                }
                write_varint(&mut self.bytes, identity.kind.0);
                self.bytes.push(flags_to_byte(identity.flags));
                let schema = self.protocol.schema_at(identity.kind);
                write_row(schema, Row::blank(schema).as_ref(), row, &mut self.bytes);
            }
            Change::State { id, timestamp, ref row } => {
                self.start_state(STATE, id, timestamp);
                let object = self.objects.get(id)?;
                let (_, lanes, parts) = object.states.newest();
                let schema = self.protocol.schema_at(object.identity.kind);
                write_row(schema, RowRef { lanes, parts }, row, &mut self.bytes);
            }
            Change::Flags { id, flags, tick } => {
                self.start(ACTOR_FLAGS, tick, Some(id));
                self.bytes.push(flags_to_byte(flags));
            }
            Change::End { id, reason, tick } => match reason {
                CloseReason::Despawned => self.start(DESPAWN, tick, Some(id)),
                CloseReason::Left => self.start(LEAVE, tick, Some(id)),
            },
            Change::Rpc { ref rpc, tick } => {
                self.start(
                    RPC | flag(rpc.target.is_some(), HAS_PARENT_OR_TARGET),
                    tick,
                    rpc.target,
                );
                write_varint(&mut self.bytes, self.rpc_numbers[rpc.rpc.0]);
                write_bytes(&mut self.bytes, &rpc.payload);
            }
            Change::Complete(tick) => self.start(COMPLETE, tick, None),
        }
        self.objects.apply(change)
    }

    /// Starts a record with its `first` byte, its age and its id.
    fn start(&mut self, first: u8, tick: Tick, id: Option<NetId>) {
        let age = self.base.tick.since(tick);
        self.bytes.push(first | flag(age > 0, HAS_AGE));
        if age > 0 {
            write_varint(&mut self.bytes, age);
        }
        if let Some(id) = id {
            write_id(&mut self.bytes, id, std::mem::replace(&mut self.base.id, id.to_bits()));
        }
    }

    /// Starts a record that has a row, and so a whole timestamp.
    fn start_state(&mut self, first: u8, id: NetId, timestamp: Timestamp) {
        let Timestamp { tick, offset, is_teleport, .. } = timestamp;
        let flags = flag(offset.is_some(), HAS_OFFSET) | flag(is_teleport, IS_TELEPORT);
        self.start(first | flags, tick, Some(id));
        if let Some(offset) = offset {
            write_varint(&mut self.bytes, offset.0);
        }
    }
}

/// Writes a bit for each field, and then the differences of the fields whose bit is set.
fn write_row(schema: &Schema, old: RowRef, new: &Row, out: &mut Vec<u8>) {
    let mask = out.len();
    out.resize(mask + schema.fields().len().div_ceil(8), 0);
    for (index, field) in schema.fields().iter().enumerate() {
        let (old, new) = (old.field(field), new.as_ref().field(field));
        if old != new {
            out[mask + index / 8] |= 1 << (index % 8);
            zip(old.lanes, new.lanes)
                .for_each(|(old, new)| write_varint(out, new.wrapping_sub(*old)));
            zip(old.parts, new.parts).for_each(|(old, new)| edits::write(old, new, out));
        }
    }
}
