use tickwire_codec::NetId;

use super::{
    AGED, ATTACHED, CALL, COMPLETE, CUT, DESPAWN, LEAVE, Origin, PRESENCE, SHIFTED, SPAWN, STATE,
    TICK, flag, presence_byte,
};
use crate::{
    base::{Tick, write_varint},
    capture::{
        bytes::{put_bytes, put_id},
        edits,
        error::Flaw,
        ledger::Ledger,
    },
    schema::{Direction, Part, Protocol, Row, Schema},
    send::Change,
    timeline::Timestamp,
    world::CloseReason,
};

/// Collects the records of one chunk.
pub(in crate::capture) struct Encoder {
    pub bytes: Vec<u8>,
    pub origin: Origin,
    protocol: Protocol,
    /// By call, its number among those that go to clients, which are all that a capture lists.
    call_numbers: Vec<usize>,
}

impl Encoder {
    pub fn new(protocol: &Protocol, tick: Tick) -> Self {
        let call_numbers = protocol.rpcs().iter().scan(0, |next, call| {
            Some(std::mem::replace(next, *next + usize::from(call.allows(Direction::ToClients))))
        });
        Self {
            bytes: Vec::new(),
            origin: Origin::at(tick),
            protocol: protocol.clone(),
            call_numbers: call_numbers.collect(),
        }
    }

    /// Writes a change, and applies it to the world that it is a change of.
    pub fn write(&mut self, change: &Change, ledger: &mut Ledger) -> Result<(), Flaw> {
        match *change {
            Change::Joined(_) => {}
            Change::Tick(tick) => {
                self.bytes.push(TICK);
                write_varint(&mut self.bytes, tick.since(self.origin.tick));
                self.origin = Origin::at(tick);
            }
            Change::Spawn { id, identity, timestamp, ref row } => {
                self.start_state(SPAWN | flag(identity.parent.is_some(), ATTACHED), id, timestamp);
                identity
                    .parent
                    .into_iter()
                    .for_each(|parent| put_id(&mut self.bytes, parent, id.to_bits()));
                write_varint(&mut self.bytes, identity.kind.0);
                self.bytes.push(presence_byte(identity.flags));
                let schema = self.protocol.schema_at(identity.kind);
                write_row(schema, schema.blank(), &Row::blank(schema).parts, row, &mut self.bytes);
            }
            Change::State { id, timestamp, ref row } => {
                let entry = ledger.get(id)?;
                let (_, lanes, parts) = entry.states.newest();
                self.start_state(STATE, id, timestamp);
                write_row(
                    self.protocol.schema_at(entry.identity.kind),
                    lanes,
                    parts,
                    row,
                    &mut self.bytes,
                );
            }
            Change::Flags { id, flags, tick } => {
                self.start(PRESENCE, tick, Some(id));
                self.bytes.push(presence_byte(flags));
            }
            Change::End { id, reason: CloseReason::Despawned, tick } => {
                self.start(DESPAWN, tick, Some(id))
            }
            Change::End { id, reason: CloseReason::Left, tick } => {
                self.start(LEAVE, tick, Some(id))
            }
            Change::Rpc { ref call, tick } => {
                self.start(CALL | flag(call.target.is_some(), ATTACHED), tick, call.target);
                write_varint(&mut self.bytes, self.call_numbers[call.rpc.0]);
                put_bytes(&mut self.bytes, &call.payload);
            }
            Change::Complete(tick) => self.start(COMPLETE, tick, None),
        }
        ledger.apply(change)
    }

    fn start(&mut self, first: u8, tick: Tick, id: Option<NetId>) {
        let age = self.origin.tick.since(tick);
        self.bytes.push(first | flag(age > 0, AGED));
        if age > 0 {
            write_varint(&mut self.bytes, age);
        }
        if let Some(id) = id {
            put_id(&mut self.bytes, id, std::mem::replace(&mut self.origin.id, id.to_bits()));
        }
    }

    fn start_state(&mut self, first: u8, id: NetId, timestamp: Timestamp) {
        self.start(
            first | flag(timestamp.offset.is_some(), SHIFTED) | flag(timestamp.is_teleport, CUT),
            timestamp.tick,
            Some(id),
        );
        timestamp.offset.into_iter().for_each(|offset| write_varint(&mut self.bytes, offset.0));
    }
}

/// A bit for each field, and then the differences of those whose bit is set.
fn write_row(schema: &Schema, lanes: &[i64], parts: &[Part], new: &Row, out: &mut Vec<u8>) {
    let mask = out.len();
    out.resize(mask + schema.fields().len().div_ceil(8), 0);
    for (index, field) in schema.fields().iter().enumerate() {
        let lanes = field.lanes.clone().map(|lane| new.lanes[lane].wrapping_sub(lanes[lane]));
        let parts = field.parts.clone().map(|part| (&parts[part], &new.parts[part]));
        if lanes.clone().any(|difference| difference != 0)
            || parts.clone().any(|(old, new)| old != new)
        {
            out[mask + index / 8] |= 1 << (index % 8);
            lanes.for_each(|difference| write_varint(out, difference));
            parts.for_each(|(old, new)| edits::write(old, new, out));
        }
    }
}
