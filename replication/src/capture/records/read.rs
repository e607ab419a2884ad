use std::sync::Arc;

use tickwire_codec::NetId;

use super::{
    AGED, ATTACHED, CALL, COMPLETE, CUT, DESPAWN, EXTENSION, KIND, LEAVE, Origin, PRESENCE,
    SHIFTED, SPAWN, STATE, TICK, presence_of,
};
use crate::{
    base::{Tick, TickOffset},
    capture::{
        bytes::Input,
        edits,
        error::{Flaw, ensure},
        ledger::{Ledger, size_of_items},
        usage::Tally,
    },
    messages::RpcMessage,
    schema::{Protocol, Row, RpcIndex, TypeIndex},
    send::{Change, Identity},
    timeline::Timestamp,
    world::CloseReason,
};

/// Reads records, checks them, and keeps the world that they build on.
pub(in crate::capture) struct Decoder {
    pub origin: Origin,
    pub tally: Tally,
    ledger: Ledger,
    protocol: Protocol,
    /// A few bytes can stand for a large row, and a client keeps each for a while. So the memory of a
    /// second's changes counts against the limit, with the world's.
    recent_size: usize,
    second: u64,
    limit: usize,
}

impl Decoder {
    pub fn new(protocol: &Protocol, limit: usize) -> Self {
        let (origin, ledger, recent_size, second) = Default::default();
        Self {
            origin,
            tally: Tally::new(protocol),
            ledger,
            protocol: protocol.clone(),
            recent_size,
            second,
            limit,
        }
    }

    pub fn forget_world(&mut self) {
        (self.ledger, self.recent_size) = Default::default();
    }

    /// The tick that the next record starts, if it starts one.
    pub fn peek_tick(&self, mut input: Input) -> Result<Option<Tick>, Flaw> {
        if input.byte()? != TICK {
            return Ok(None);
        }
        let tick = self.origin.tick.get().checked_add(input.unsigned()?);
        tick.map(|tick| Some(Tick::new(tick)))
            .ok_or_else(|| Flaw::invalid("runs past the last tick that there is"))
    }

    /// Nothing for a record that means nothing to this release.
    pub fn read(&mut self, input: &mut Input) -> Result<Option<Change>, Flaw> {
        let change = match self.peek_tick(*input)? {
            Some(tick) => {
                input.byte().and_then(|_| input.unsigned())?;
                self.start_tick(tick)
            }
            None => match input.byte()? {
                EXTENSION => return input.bytes().map(|_| None),
                first => self.read_change(first, input)?,
            },
        };
        self.ledger.apply(&change)?;
        self.spend(change.size())?;
        Ok(Some(change))
    }

    fn start_tick(&mut self, tick: Tick) -> Change {
        self.origin = Origin::at(tick);
        let second = tick.get() / self.protocol.tick_rate().ceil() as u64;
        if std::mem::replace(&mut self.second, second) != second {
            self.recent_size = 0;
        }
        Change::Tick(tick)
    }

    fn read_change(&mut self, first: u8, input: &mut Input) -> Result<Change, Flaw> {
        let allowed = match first & KIND {
            SPAWN => AGED | SHIFTED | CUT | ATTACHED,
            STATE => AGED | SHIFTED | CUT,
            CALL => AGED | ATTACHED,
            PRESENCE | DESPAWN | LEAVE | COMPLETE => AGED,
            _ => return Err(Flaw::Unknown("a record that starts with the byte", first.into())),
        };
        if first & !(KIND | allowed) != 0 {
            return Err(Flaw::Unknown("a record that starts with the byte", first.into()));
        }
        let age = if first & AGED != 0 { input.unsigned()? } else { 0 };
        let tick = self.origin.tick.get().checked_sub(age);
        let tick = Tick::new(tick.ok_or_else(|| Flaw::invalid("goes back before the first tick"))?);
        Ok(match first & KIND {
            SPAWN => self.read_spawn(first, tick, input)?,
            STATE => {
                let (id, timestamp) = (self.read_id(input)?, read_stamp(first, tick, input)?);
                let entry = self.ledger.get(id)?;
                let (kind, (last, lanes, parts)) = (entry.identity.kind, entry.states.newest());
                ensure(last.tick < tick, "has a state that is no newer than the one before")?;
                let row = Row { lanes: lanes.to_vec(), parts: parts.to_vec() };
                Change::State { id, timestamp, row: self.read_row(kind, row, input)? }
            }
            PRESENCE => {
                Change::Flags { id: self.read_id(input)?, flags: presence_of(input.byte()?), tick }
            }
            DESPAWN => {
                Change::End { id: self.read_id(input)?, reason: CloseReason::Despawned, tick }
            }
            LEAVE => Change::End { id: self.read_id(input)?, reason: CloseReason::Left, tick },
            CALL => Change::Rpc { call: self.read_call(first, input)?, tick },
            _ => Change::Complete(tick),
        })
    }

    fn read_id(&mut self, input: &mut Input) -> Result<NetId, Flaw> {
        input.id(self.origin.id).inspect(|id| self.origin.id = id.to_bits())
    }

    fn read_spawn(&mut self, first: u8, tick: Tick, input: &mut Input) -> Result<Change, Flaw> {
        let (id, timestamp) = (self.read_id(input)?, read_stamp(first, tick, input)?);
        let parent = (first & ATTACHED != 0).then(|| input.id(id.to_bits())).transpose()?;
        let kind = self.protocol.checked_index(input.unsigned()?);
        let kind = kind.ok_or_else(|| Flaw::invalid("spawns a type that the schema lacks"))?;
        let identity = Identity { kind, parent, flags: presence_of(input.byte()?) };
        let row = self.read_row(kind, Row::blank(self.protocol.schema_at(kind)), input)?;
        Ok(Change::Spawn { id, identity, timestamp, row })
    }

    fn read_call(&mut self, first: u8, input: &mut Input) -> Result<RpcMessage, Flaw> {
        let target = (first & ATTACHED != 0).then(|| self.read_id(input)).transpose()?;
        let (number, payload) = (input.small()?, input.bytes()?);
        ensure(number < self.protocol.rpcs().len(), "has a call that the schema lacks")?;
        self.tally.count_call(number, payload.len());
        Ok(RpcMessage { rpc: RpcIndex(number), target, payload: payload.into() })
    }

    fn read_row(&mut self, kind: TypeIndex, mut row: Row, input: &mut Input) -> Result<Row, Flaw> {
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
                        return Err(Flaw::invalid(format!(
                            "gives `{path}` the code {code}, which is outside its range"
                        )));
                    }
                }
            }
            for part in &mut row.parts[field.parts.clone()] {
                *part = Arc::new(edits::read(part, input)?);
                self.recent_size += size_of_items(part);
                if self.recent_size > self.limit {
                    return Err(Flaw::TooLarge(self.limit));
                }
            }
            self.tally.count_field(kind, index, left - input.0.len());
        }
        Ok(row)
    }

    fn spend(&mut self, size: usize) -> Result<(), Flaw> {
        self.recent_size += size;
        if self.recent_size + self.ledger.size > self.limit {
            Err(Flaw::TooLarge(self.limit))
        } else {
            Ok(())
        }
    }
}

fn read_stamp(first: u8, tick: Tick, input: &mut Input) -> Result<Timestamp, Flaw> {
    let offset = (first & SHIFTED != 0).then(|| input.signed()).transpose()?;
    let offset = offset
        .map(i32::try_from)
        .transpose()
        .map_err(|_| Flaw::invalid("has a date that is too far off"))?;
    Ok(Timestamp {
        offset: offset.map(TickOffset),
        is_teleport: first & CUT != 0,
        ..Timestamp::at(tick)
    })
}
