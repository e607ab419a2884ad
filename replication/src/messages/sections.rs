//! The registered sections of one end of one connection.
//!
//! They come last in a packet, each after a bit that says whether it is there, unless there is only
//! one. A section has no length: its bits are coded one by one, so that the receiver can decode all
//! that follows as bits, and see how many the section reads.

use std::{
    any::{Any, type_name},
    collections::VecDeque,
};

use tickwire_codec::{BitReader, BitWriter};

use crate::{
    base::{Error, PacketError, PacketNumber, Tick, Time, require},
    entropy::{Cost, RangeDecoder, RangeEncoder, SymbolSink},
    link::Delivery,
    schema::{Offer, Protocol, Section, Side},
};

struct Registered {
    section: Box<dyn Section>,
    /// What it has written for the next packet, and how many bits of that count.
    bytes: Vec<u8>,
    bits: usize,
    /// Whether it may not write again in this turn.
    has_had_turn: bool,
    is_staged: bool,
    /// The packets that it has written in, and whose acks have not come.
    in_flight: VecDeque<PacketNumber>,
    spent: Cost,
}

pub(crate) struct SectionSet {
    protocol: Protocol,
    registered: Vec<Registered>,
    /// The time and the tick of the present turn.
    turn: (Time, Tick),
    /// The room of the planned packet.
    room: Cost,
    /// Whether the sections took over half of a packet in the last turn, and in this one.
    took_over_half: [bool; 2],
    /// The rest of the packet being read, as plain bits.
    peeked: Vec<u8>,
}

impl SectionSet {
    pub fn new(protocol: &Protocol, end: Side) -> Self {
        let registered = protocol.sections().iter().map(|kind| Registered {
            section: kind.make(end),
            bytes: Vec::new(),
            bits: 0,
            has_had_turn: true,
            is_staged: false,
            in_flight: VecDeque::new(),
            spent: Cost::ZERO,
        });
        let (turn, room, took_over_half, peeked) = Default::default();
        Self {
            protocol: protocol.clone(),
            registered: registered.collect(),
            turn,
            room,
            took_over_half,
            peeked,
        }
    }

    pub fn get<S: Section>(&self) -> Result<&S, Error> {
        let found = self.all().next().map(|(_, section)| section);
        found.ok_or_else(|| Error::Unregistered(type_name::<S>().into()))
    }

    pub fn get_mut<S: Section>(&mut self) -> Result<&mut S, Error> {
        let found = self.all_mut().next().map(|(_, section)| section);
        found.ok_or_else(|| Error::Unregistered(type_name::<S>().into()))
    }

    /// The sections of type `S`, with their names.
    pub fn all<S: Section>(&self) -> impl Iterator<Item = (&str, &S)> {
        self.protocol.sections().iter().zip(&self.registered).filter_map(|(kind, entry)| {
            Some((kind.name.as_str(), (&*entry.section as &dyn Any).downcast_ref()?))
        })
    }

    pub fn named_mut<S: Section>(&mut self, name: &str) -> Result<&mut S, Error> {
        let found = self.all_mut().find_map(|(other, section)| (other == name).then_some(section));
        found.ok_or_else(|| Error::Unregistered(format!("section {name}")))
    }

    fn all_mut<S: Section>(&mut self) -> impl Iterator<Item = (&str, &mut S)> {
        self.protocol.sections().iter().zip(&mut self.registered).filter_map(|(kind, entry)| {
            Some((kind.name.as_str(), (&mut *entry.section as &mut dyn Any).downcast_mut()?))
        })
    }

    /// What each section has cost so far, in the protocol's order.
    pub fn spent(&self) -> impl Iterator<Item = Cost> {
        self.registered.iter().map(|entry| entry.spent)
    }

    /// Starts a turn, in which the sections may write only if `is_joined`.
    pub fn begin_turn(&mut self, now: Time, tick: Tick, is_joined: bool) {
        (self.turn, self.took_over_half) = ((now, tick), [self.took_over_half[1], false]);
        self.registered.iter_mut().for_each(|entry| entry.has_had_turn = !is_joined);
    }

    /// Whether a section asks for a turn ahead of the send rate.
    pub fn is_urgent(&self) -> bool {
        self.registered.iter().any(|entry| entry.section.is_urgent())
    }

    pub fn is_gathering(&self) -> bool {
        self.registered.iter().any(|entry| entry.section.is_gathering())
    }

    pub fn has_content(&self) -> bool {
        self.registered.iter().any(|entry| !entry.has_had_turn && entry.section.is_due(self.turn.0))
    }

    /// Plans the sections' part of the next packet, and returns its cost if there is one. They choose
    /// before state and RPCs do. While those wait, they take over half the room only in every other turn.
    pub fn plan(&mut self, room: Cost, others_wait: bool) -> Option<Cost> {
        self.room = room;
        let room = if others_wait && self.took_over_half[0] { Cost(room.0 / 2) } else { room };
        let (mut left, (now, tick)) = ((room - self.presence()).as_bits() as usize, self.turn);
        for entry in &mut self.registered {
            entry.bytes.clear();
            let mut writer = BitWriter::appending(&mut entry.bytes);
            if !entry.has_had_turn && left > 0 {
                entry.section.write(Offer { now, tick, bits: left }, &mut writer);
            }
            let bits = writer.position();
            entry.bits = if writer.finish().is_ok() && bits <= left { bits } else { 0 };
            left -= entry.bits;
        }
        Some(self.planned()).filter(|&cost| cost > Cost::ZERO).map(|cost| cost + self.presence())
    }

    pub fn write(&self, encoder: &mut RangeEncoder) {
        for entry in &self.registered {
            encoder.bits((entry.bits > 0).into(), self.presence_width());
            (0..entry.bits)
                .for_each(|at| encoder.bits((entry.bytes[at / 8] >> (at % 8) & 1).into(), 1));
        }
    }

    pub fn commit_sent(&mut self, number: PacketNumber) {
        self.took_over_half[1] |= self.planned() + self.planned() > self.room;
        for entry in self.registered.iter_mut().filter(|entry| entry.bits > 0) {
            entry.section.sent(self.turn.0, number);
            entry.in_flight.push_back(number);
            entry.spent += Cost::bits(entry.bits as u64);
            entry.has_had_turn = true;
        }
    }

    pub fn on_ack(&mut self, number: PacketNumber, delivery: Delivery) {
        for entry in
            self.registered.iter_mut().filter(|entry| entry.in_flight.front() == Some(&number))
        {
            entry.in_flight.pop_front();
            entry.section.settle(number, delivery == Delivery::Received);
        }
    }

    pub fn stage(&mut self, tick: Tick, decoder: &mut RangeDecoder) -> Result<(), PacketError> {
        require(!self.registered.is_empty(), "has a section of no known kind")?;
        let width = self.presence_width();
        for (entry, kind) in self.registered.iter_mut().zip(self.protocol.sections()) {
            entry.is_staged = decoder.bits(width)? == u64::from(width);
            if entry.is_staged {
                let count = peek(decoder.clone(), &mut self.peeked);
                let mut reader = BitReader::with_bit_len(&self.peeked, count);
                entry
                    .section
                    .stage(tick, &mut reader)
                    .map_err(|error| PacketError::BadSection(kind.name.clone(), error))?;
                (0..reader.position()).try_for_each(|_| decoder.bits(1).map(drop))?;
            }
        }
        Ok(())
    }

    pub fn commit_received(&mut self, arrived: Time) {
        for entry in self.registered.iter_mut().filter(|entry| entry.is_staged) {
            entry.section.commit(arrived);
        }
        self.abort();
    }

    pub fn commit_early(&mut self) {
        let staged = self.registered.iter_mut().filter(|entry| entry.is_staged);
        staged.for_each(|entry| entry.section.commit_early());
    }

    pub fn abort(&mut self) {
        self.registered.iter_mut().for_each(|entry| entry.is_staged = false);
    }

    fn planned(&self) -> Cost {
        Cost::bits(self.registered.iter().map(|entry| entry.bits as u64).sum())
    }

    /// The bits that say whether a section is there: none if there is only one.
    fn presence_width(&self) -> u32 {
        (self.registered.len() > 1).into()
    }

    fn presence(&self) -> Cost {
        Cost::bits(u64::from(self.presence_width()) * self.registered.len() as u64)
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
