//! The registered sections of one end of one connection.
//!
//! They come last in a packet, each after a bit that says whether it is there, unless there is only
//! one. A section has no length: its bits are coded one by one, so that the receiver can decode all
//! that follows as bits, and see how many the section reads.

use crate::{
    base::{Error, PacketError, PacketNumber, Tick, Time, require},
    entropy::{Cost, RangeDecoder, RangeEncoder, SymbolSink},
    link::Delivery,
    schema::{Offer, Protocol, Section, Side},
};
use std::{
    any::{Any, type_name},
    collections::VecDeque,
};

use tickwire_codec::{BitReader, BitWriter};

struct Slot {
    section: Box<dyn Section>,
    /// What it has written for the next packet, and how many bits of that count.
    bytes: Vec<u8>,
    bits: usize,
    has_had_turn: bool,
    is_staged: bool,
    in_flight: VecDeque<PacketNumber>,
    spent: Cost,
}

pub(crate) struct SectionSet {
    protocol: Protocol,
    slots: Vec<Slot>,
    /// The time and the tick of the present turn.
    turn: (Time, Tick),
    /// The room of the planned packet.
    room: Cost,
    /// Whether the sections took over half of a packet in the last turn, and in this one.
    were_greedy: [bool; 2],
    peeked: Vec<u8>,
}

impl SectionSet {
    pub fn new(protocol: &Protocol, end: Side) -> Self {
        let slots = protocol.sections().iter().map(|kind| Slot {
            section: kind.make(end),
            bytes: Vec::new(),
            bits: 0,
            has_had_turn: true,
            is_staged: false,
            in_flight: VecDeque::new(),
            spent: Cost::ZERO,
        });
        let (turn, room, were_greedy, peeked) = Default::default();
        Self { protocol: protocol.clone(), slots: slots.collect(), turn, room, were_greedy, peeked }
    }

    pub fn get<S: Section>(&self) -> Result<&S, Error> {
        let found = self.slots.iter().find_map(|slot| (&*slot.section as &dyn Any).downcast_ref());
        found.ok_or_else(|| Error::Unregistered(type_name::<S>().into()))
    }

    pub fn get_mut<S: Section>(&mut self) -> Result<&mut S, Error> {
        let found = self
            .slots
            .iter_mut()
            .find_map(|slot| (&mut *slot.section as &mut dyn Any).downcast_mut());
        found.ok_or_else(|| Error::Unregistered(type_name::<S>().into()))
    }

    pub fn all<S: Section>(&self) -> impl Iterator<Item = (&str, &S)> {
        self.protocol.sections().iter().zip(&self.slots).filter_map(|(kind, slot)| {
            Some((kind.name.as_str(), (&*slot.section as &dyn Any).downcast_ref()?))
        })
    }

    pub fn named_mut<S: Section>(&mut self, name: &str) -> Result<&mut S, Error> {
        let index = self.protocol.sections().iter().position(|kind| kind.name == name);
        index
            .and_then(|index| (&mut *self.slots[index].section as &mut dyn Any).downcast_mut())
            .ok_or_else(|| Error::Unregistered(format!("section {name}")))
    }

    /// What each has cost so far, in the protocol's order.
    pub fn spent(&self) -> impl Iterator<Item = Cost> {
        self.slots.iter().map(|slot| slot.spent)
    }

    /// Unless `is_open`, they sit this turn out.
    pub fn begin_turn(&mut self, now: Time, tick: Tick, is_open: bool) {
        (self.turn, self.were_greedy) = ((now, tick), [self.were_greedy[1], false]);
        self.slots.iter_mut().for_each(|slot| slot.has_had_turn = !is_open);
    }

    pub fn has_content(&self) -> bool {
        self.slots.iter().any(|slot| !slot.has_had_turn && slot.section.is_due(self.turn.0))
    }

    /// Plans their part of the next packet, and returns its cost if there is one. They choose before
    /// state and calls do, but take over half the room only in every other turn if those are waiting.
    pub fn plan(&mut self, room: Cost, others_wait: bool) -> Option<Cost> {
        self.room = room;
        let room = if others_wait && self.were_greedy[0] { Cost(room.0 / 2) } else { room };
        let (mut left, (now, tick)) = ((room - self.presence()).as_bits() as usize, self.turn);
        for slot in &mut self.slots {
            slot.bytes.clear();
            let mut writer = BitWriter::appending(&mut slot.bytes);
            if !slot.has_had_turn && left > 0 {
                slot.section.write(Offer { now, tick, bits: left }, &mut writer);
            }
            let bits = writer.position();
            slot.bits = if writer.finish().is_ok() && bits <= left { bits } else { 0 };
            left -= slot.bits;
        }
        Some(self.planned()).filter(|&cost| cost > Cost::ZERO).map(|cost| cost + self.presence())
    }

    pub fn write(&self, encoder: &mut RangeEncoder) {
        for slot in &self.slots {
            encoder.bits((slot.bits > 0).into(), self.presence_width());
            (0..slot.bits)
                .for_each(|at| encoder.bits((slot.bytes[at / 8] >> (at % 8) & 1).into(), 1));
        }
    }

    pub fn commit_sent(&mut self, number: PacketNumber) {
        self.were_greedy[1] |= self.planned() + self.planned() > self.room;
        for slot in self.slots.iter_mut().filter(|slot| slot.bits > 0) {
            slot.section.sent(self.turn.0, number);
            slot.in_flight.push_back(number);
            slot.spent += Cost::bits(slot.bits as u64);
            slot.has_had_turn = true;
        }
    }

    pub fn on_ack(&mut self, number: PacketNumber, delivery: Delivery) {
        for slot in self.slots.iter_mut().filter(|slot| slot.in_flight.front() == Some(&number)) {
            slot.in_flight.pop_front();
            slot.section.on_ack(number, delivery == Delivery::Received);
        }
    }

    pub fn stage(&mut self, tick: Tick, decoder: &mut RangeDecoder) -> Result<(), PacketError> {
        require(!self.slots.is_empty(), "has a section of no known kind")?;
        let width = self.presence_width();
        for (slot, kind) in self.slots.iter_mut().zip(self.protocol.sections()) {
            slot.is_staged = decoder.bits(width)? == width.into();
            if slot.is_staged {
                let count = peek(decoder.clone(), &mut self.peeked);
                let mut reader = BitReader::with_bit_len(&self.peeked, count);
                slot.section
                    .stage(tick, &mut reader)
                    .map_err(|error| PacketError::BadSection(kind.name.clone(), error))?;
                (0..reader.position()).try_for_each(|_| decoder.bits(1).map(drop))?;
            }
        }
        Ok(())
    }

    pub fn commit_received(&mut self, arrived: Time) {
        self.slots
            .iter_mut()
            .filter(|slot| slot.is_staged)
            .for_each(|slot| slot.section.commit(arrived));
        self.abort();
    }

    pub fn abort(&mut self) {
        self.slots.iter_mut().for_each(|slot| slot.is_staged = false);
    }

    fn planned(&self) -> Cost {
        Cost::bits(self.slots.iter().map(|slot| slot.bits as u64).sum())
    }

    fn presence_width(&self) -> u32 {
        (self.slots.len() > 1).into()
    }

    fn presence(&self) -> Cost {
        Cost::bits(u64::from(self.presence_width()) * self.slots.len() as u64)
    }
}

/// Decodes the rest of a packet as single bits, and returns how many there are.
fn peek(mut decoder: RangeDecoder, bytes: &mut Vec<u8>) -> usize {
    bytes.clear();
    let mut count = 0;
    while let Ok(bit) = decoder.bits(1) {
        bytes.resize(count / 8 + 1, 0);
        bytes[count / 8] |= (bit as u8) << (count % 8);
        count += 1;
    }
    count
}
