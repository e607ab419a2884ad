//! The server's report to one client of one tick, and its encoding.
//!
//! The bodies' states travel by replication. A report says which bodies the client predicts, who sits in
//! them and with what input, and what happened to them. It is coded against the report before.

use std::collections::BTreeMap;

use tickwire_replication::{
    NetId, Tick, Wire,
    codec::{BitReader, BitWriter, DecodeError, EncodeError, Lossless, unzigzag, zigzag},
};

use super::seat::Seat;
use crate::{
    limits::MAX_PREDICTED_BODIES,
    spawn::{BodyKey, SpawnKey},
    wire::{golomb, input::PackedInput, moves::MoveCoder, prefix::is_cut_short},
};

/// The most seats whose inputs one client is sent.
pub(super) const MAX_SEATS: usize = 1024;

/// The most events in a report.
pub(super) const MAX_EVENTS: usize = 1024;

/// A change in what a client predicts.
#[derive(Wire, Clone, Copy, Debug, PartialEq)]
pub(super) enum Change {
    /// The client predicts this body from now on. It has a key if a step spawned it.
    Joined(NetId, Option<SpawnKey>),
    Left {
        actor: NetId,
        is_despawned: bool,
    },
    /// Reports have an input for this seat from now on.
    Occupied(Seat),
    Vacated(Seat),
    /// The client's own seat.
    Seated(Option<Seat>),
}

pub(super) struct Report<E> {
    pub tick: Tick,
    /// The tick of the newest input that had reached the server.
    pub newest_input: Tick,
    /// By how many ticks the slowest input since the last report was late, which is below zero if it
    /// was early.
    pub lateness: i64,
    pub changes: Vec<Change>,
    pub events: Vec<(NetId, E)>,
    /// The input of each seat that is taken, in order.
    pub inputs: Vec<PackedInput>,
}

/// What the reports so far have said. Both ends keep one, in the same state.
#[derive(Clone)]
pub(super) struct ReportCoder {
    pub tick: Tick,
    newest_input: Tick,
    pub lateness: i64,
    /// The predicted bodies.
    pub bodies: BTreeMap<NetId, BodyKey>,
    pub seats: BTreeMap<Seat, MoveCoder>,
    pub own_seat: Option<Seat>,
    /// The coder of a seat that has had no input.
    blank: MoveCoder,
}

impl ReportCoder {
    pub fn new(blank: MoveCoder) -> Self {
        let (tick, newest_input, lateness, bodies, seats, own_seat) = Default::default();
        Self { tick, newest_input, lateness, bodies, seats, own_seat, blank }
    }

    /// Encodes a report in whole bytes.
    pub fn write<E: Wire>(&mut self, report: &Report<E>) -> Result<Vec<u8>, EncodeError> {
        let mut bytes = Vec::new();
        let mut owned_writer = BitWriter::appending(&mut bytes);
        let writer = &mut owned_writer;
        // Each tick is usually the one after the last.
        for (new, old) in
            [(report.tick, &mut self.tick), (report.newest_input, &mut self.newest_input)]
        {
            let step = new.get().wrapping_sub(std::mem::replace(old, new).get());
            golomb::write(zigzag(step.wrapping_sub(1) as i64), 0, writer);
        }
        let earlier = std::mem::replace(&mut self.lateness, report.lateness);
        golomb::write(zigzag(report.lateness.wrapping_sub(earlier)), 0, writer);
        golomb::write(report.changes.len() as u64, 0, writer);
        for &change in &report.changes {
            change.write_wire(&Lossless, writer)?;
            self.apply(change);
        }
        golomb::write(report.events.len() as u64, 0, writer);
        report.events.iter().try_for_each(|event| event.write_wire(&Lossless, writer))?;
        for (coder, input) in self.seats.values_mut().zip(&report.inputs) {
            coder.write_input(input, writer)?;
        }
        owned_writer.finish()?;
        Ok(bytes)
    }

    /// Decodes the first report and gives its length in bytes, or `None` until all of it has arrived.
    pub fn read<E: Wire>(
        &mut self,
        bytes: &[u8],
    ) -> Result<Option<(Report<E>, usize)>, DecodeError> {
        if bytes.is_empty() {
            return Ok(None);
        }
        let (mut coder, mut reader) = (self.clone(), BitReader::new(bytes));
        match coder.read_report(&mut reader) {
            Ok(report) => {
                *self = coder;
                Ok(Some((report, reader.position().div_ceil(8))))
            }
            Err(error) if is_cut_short(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn read_report<E: Wire>(
        &mut self,
        reader: &mut BitReader<'_>,
    ) -> Result<Report<E>, DecodeError> {
        let last_tick = self.tick;
        for tick in [&mut self.tick, &mut self.newest_input] {
            let step = unzigzag(golomb::read(0, reader)?).wrapping_add(1);
            *tick = Tick::new(tick.get().wrapping_add_signed(step));
        }
        self.lateness = self.lateness.wrapping_add(unzigzag(golomb::read(0, reader)?));
        let changes: Vec<Change> = read_list(reader, 2 * (MAX_PREDICTED_BODIES + MAX_SEATS) + 1)?;
        changes.iter().for_each(|&change| self.apply(change));
        if self.tick < last_tick
            || self.bodies.len() > MAX_PREDICTED_BODIES
            || self.seats.len() > MAX_SEATS
        {
            return Err(DecodeError::new(
                reader.position(),
                "a report goes back in time, or is too large",
            ));
        }
        let events = read_list(reader, MAX_EVENTS)?;
        let inputs = self
            .seats
            .values_mut()
            .map(|coder| coder.read_input(reader))
            .collect::<Result<_, _>>()?;
        let &mut Self { tick, newest_input, lateness, .. } = self;
        Ok(Report { tick, newest_input, lateness, changes, events, inputs })
    }

    fn apply(&mut self, change: Change) {
        match change {
            Change::Joined(actor, key) => {
                _ = self.bodies.insert(actor, key.map_or(actor.into(), BodyKey::Spawn))
            }
            Change::Left { actor, .. } => _ = self.bodies.remove(&actor),
            Change::Occupied(seat) => _ = self.seats.insert(seat, self.blank.clone()),
            Change::Vacated(seat) => _ = self.seats.remove(&seat),
            Change::Seated(seat) => self.own_seat = seat,
        }
    }
}

fn read_list<T: Wire>(reader: &mut BitReader<'_>, limit: usize) -> Result<Vec<T>, DecodeError> {
    let count = golomb::read(0, reader)?;
    if count > limit as u64 {
        return Err(DecodeError::new(reader.position(), "a report has too long a list"));
    }
    (0..count).map(|_| T::read_wire(&Lossless, reader)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::input::InputFormat;

    #[test]
    fn any_bytes_are_reports_within_the_limits_or_an_error() {
        let blank = MoveCoder::new(&InputFormat::<(u8, bool)>::new(), 0);
        let mut reports = 0;
        for seed in 0..2000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let bytes: Vec<_> = (0..200).map(|_| random.u8(..) | random.u8(..)).collect();
            let (mut coder, mut rest) = (ReportCoder::new(blank.clone()), &bytes[..]);
            while let Ok(Some((report, length))) = coder.read::<u8>(rest) {
                assert_eq!(report.inputs.len(), coder.seats.len());
                (rest, reports) = (&rest[length..], reports + 1);
            }
        }
        assert!(reports > 1000, "{reports}");
    }
}
