//! Decodes records into changes.

use std::sync::Arc;

use tickwire_codec::NetId;

use super::{
    ACTOR_FLAGS, COMPLETE, DESPAWN, DeltaBase, EXTENSION, HAS_AGE, HAS_OFFSET,
    HAS_PARENT_OR_TARGET, IS_TELEPORT, KIND_MASK, LEAVE, RPC, SPAWN, STATE, TICK, flags_from_byte,
};
use crate::{
    base::{Tick, TickOffset},
    capture::{
        bytes::Input,
        edits,
        error::{ChunkError, ensure},
        live_objects::{LiveObjects, memory_of_part},
        usage::UsageCounter,
    },
    messages::RpcMessage,
    schema::{Protocol, Row, RpcIndex, TypeIndex},
    send::{Change, Identity},
    timeline::Timestamp,
    world::CloseReason,
};

/// Reads records, checks them, and keeps the world that they build on.
pub(in crate::capture) struct ChangeDecoder {
    pub base: DeltaBase,
    pub usage: UsageCounter,
    objects: LiveObjects,
    protocol: Protocol,
    /// The memory of the changes in the present `second` of the capture. It counts against the
    /// limit with the world's, because a few bytes can stand for a large row, which a client keeps
    /// for a while.
    recent_size: usize,
    second: u64,
    /// The memory limit, in bytes.
    pub limit: usize,
}

impl ChangeDecoder {
    pub fn new(protocol: &Protocol, limit: usize) -> Self {
        let (usage, protocol) = (UsageCounter::new(protocol), protocol.clone());
        let (base, objects) = Default::default();
        Self { base, usage, objects, protocol, recent_size: 0, second: 0, limit }
    }

    pub fn forget_world(&mut self) {
        (self.objects, self.recent_size) = Default::default();
    }

    /// The tick that the next record starts, if it starts one.
    pub fn peek_tick(&self, mut input: Input) -> Result<Option<Tick>, ChunkError> {
        (input.byte()? == TICK).then(|| self.read_tick(&mut input)).transpose()
    }

    /// Reads one record. Returns `None` for one that means nothing to this release.
    pub fn read(&mut self, input: &mut Input) -> Result<Option<Change>, ChunkError> {
        let change = match input.byte()? {
            TICK => self.start_tick(self.read_tick(input)?),
            EXTENSION => return input.bytes().map(|_| None),
            first => self.read_change(first, input)?,
        };
        self.objects.apply(&change)?;
        self.recent_size += change.size();
        if self.recent_size + self.objects.size > self.limit {
            return Err(ChunkError::TooLarge(self.limit));
        }
        Ok(Some(change))
    }

    fn read_tick(&self, input: &mut Input) -> Result<Tick, ChunkError> {
        let tick = self.base.tick.get().checked_add(input.unsigned()?).map(Tick::new);
        tick.ok_or_else(|| ChunkError::invalid("runs past the last tick that there is"))
    }

    fn start_tick(&mut self, tick: Tick) -> Change {
        self.base = DeltaBase::at(tick);
        let second = tick.get() / self.protocol.tick_rate().ceil() as u64;
        if std::mem::replace(&mut self.second, second) != second {
            self.recent_size = 0;
        }
        Change::Tick(tick)
    }

    /// Reads the rest of a record whose `first` byte, with its kind and flags, has been read.
    fn read_change(&mut self, first: u8, input: &mut Input) -> Result<Change, ChunkError> {
        let unknown = ChunkError::Unknown("a record that starts with the byte", first.into());
        let allowed = match first & KIND_MASK {
            SPAWN => HAS_AGE | HAS_OFFSET | IS_TELEPORT | HAS_PARENT_OR_TARGET,
            STATE => HAS_AGE | HAS_OFFSET | IS_TELEPORT,
            RPC => HAS_AGE | HAS_PARENT_OR_TARGET,
            ACTOR_FLAGS | DESPAWN | LEAVE | COMPLETE => HAS_AGE,
            _ => return Err(unknown),
        };
        if first & !(KIND_MASK | allowed) != 0 {
            return Err(unknown);
        }
        let age = if first & HAS_AGE != 0 { input.unsigned()? } else { 0 };
        ensure(age <= self.base.tick.get(), "goes back before the first tick")?;
        let tick = Tick::new(self.base.tick.get() - age);
        Ok(match first & KIND_MASK {
            SPAWN => self.read_spawn(first, tick, input)?,
            STATE => {
                let (id, timestamp) = (self.read_id(input)?, read_timestamp(first, tick, input)?);
                let object = self.objects.get(id)?;
                let (kind, (last, lanes, parts)) = (object.identity.kind, object.states.newest());
                ensure(last.tick < tick, "has a state that is no newer than the one before")?;
                let row = Row { lanes: lanes.to_vec(), parts: parts.to_vec() };
                Change::State { id, timestamp, row: self.read_row(kind, row, input)? }
            }
            ACTOR_FLAGS => {
                let id = self.read_id(input)?;
                Change::Flags { id, flags: flags_from_byte(input.byte()?), tick }
            }
            DESPAWN => {
                Change::End { id: self.read_id(input)?, reason: CloseReason::Despawned, tick }
            }
            LEAVE => Change::End { id: self.read_id(input)?, reason: CloseReason::Left, tick },
            RPC => Change::Rpc { rpc: self.read_rpc(first, input)?, tick },
            _ => Change::Complete(tick),
        })
    }

    fn read_id(&mut self, input: &mut Input) -> Result<NetId, ChunkError> {
        input.id(self.base.id).inspect(|id| self.base.id = id.to_bits())
    }

    fn read_spawn(
        &mut self,
        first: u8,
        tick: Tick,
        input: &mut Input,
    ) -> Result<Change, ChunkError> {
        let (id, timestamp) = (self.read_id(input)?, read_timestamp(first, tick, input)?);
        let parent =
            (first & HAS_PARENT_OR_TARGET != 0).then(|| input.id(id.to_bits())).transpose()?;
        let kind = self.protocol.checked_index(input.unsigned()?);
        let kind =
            kind.ok_or_else(|| ChunkError::invalid("spawns a type that the schema lacks"))?;
        let identity = Identity { kind, parent, flags: flags_from_byte(input.byte()?) };
        let row = self.read_row(kind, Row::blank(self.protocol.schema_at(kind)), input)?;
        Ok(Change::Spawn { id, identity, timestamp, row })
    }

    fn read_rpc(&mut self, first: u8, input: &mut Input) -> Result<RpcMessage, ChunkError> {
        let target =
            (first & HAS_PARENT_OR_TARGET != 0).then(|| self.read_id(input)).transpose()?;
        let (number, payload) = (input.bounded()?, input.bytes()?);
        ensure(number < self.protocol.rpcs().len(), "has an RPC that the schema lacks")?;
        self.usage.count_rpc(number, payload.len());
        Ok(RpcMessage { rpc: RpcIndex(number), target, payload: payload.into() })
    }

    /// Reads the fields that differ from `row`, and returns it with those changed.
    fn read_row(
        &mut self,
        kind: TypeIndex,
        mut row: Row,
        input: &mut Input,
    ) -> Result<Row, ChunkError> {
        let schema = self.protocol.schema_at(kind);
        let mask = input.take(schema.fields().len().div_ceil(8))?;
        let fields = schema.fields().iter().enumerate();
        for (index, field) in fields.filter(|(index, _)| mask[index / 8] >> (index % 8) & 1 == 1) {
            let left = input.0.len();
            for (at, encoding) in field.encodings_by_lane() {
                for (lane, code) in row.lanes[at..][..encoding.lanes()].iter_mut().enumerate() {
                    *code = code.wrapping_add(input.signed()?);
                    if !encoding.codes(lane).contains(*code) {
                        let path = schema.path_of_lane(at);
                        let problem = format!("gives `{path}` the code {code}, outside its range");
                        return Err(ChunkError::Invalid(problem));
                    }
                }
            }
            for part in &mut row.parts[field.parts.clone()] {
                *part = Arc::new(edits::read(part, input)?);
                self.recent_size += memory_of_part(part);
                if self.recent_size > self.limit {
                    return Err(ChunkError::TooLarge(self.limit));
                }
            }
            self.usage.count_field(kind, index, left - input.0.len());
        }
        Ok(row)
    }
}

fn read_timestamp(first: u8, tick: Tick, input: &mut Input) -> Result<Timestamp, ChunkError> {
    let mut timestamp = Timestamp { is_teleport: first & IS_TELEPORT != 0, ..Timestamp::at(tick) };
    if first & HAS_OFFSET != 0 {
        let too_far = |_| ChunkError::invalid("has a timestamp that is too far from its tick");
        timestamp.offset = Some(TickOffset(input.signed()?.try_into().map_err(too_far)?));
    }
    Ok(timestamp)
}
