//! Receiving a packet: it is validated whole, and then applied in order.

use super::{
    acks::{Acks, Delivery},
    endpoint::{Link, LinkEvent},
    header::{FixedHeader, Header, HeaderHistory},
};
use crate::{
    base::{PacketError, PacketNumber, Time, limits::MAX_PACKET_SIZE, require},
    entropy::RangeDecoder,
};

/// Reads the sections of incoming packets. For each packet the link calls `begin`, perhaps
/// `stage`, and then one of `commit` and `abort`; nothing may change for the game until `commit`.
pub(crate) trait PacketReader {
    /// Brings agreed history up to `confirmed`, or sets it aside for an empty one if the packet
    /// `restarts` it. Returns its digest.
    fn begin(&mut self, confirmed: PacketNumber, restarts: bool) -> u64;

    /// Decodes and validates the sections, and keeps the result aside.
    fn stage(&mut self, header: &Header, decoder: &mut RangeDecoder) -> Result<(), PacketError>;

    /// Applies what was staged. `unbroken` says that no packet was lost since the header's confirmed point.
    fn commit(&mut self, header: &Header, arrived: Time, unbroken: bool);

    /// Applies what need not wait of a packet that came early. `abort` follows.
    fn commit_early(&mut self) {}

    fn abort(&mut self);
}

/// A packet that is valid, and whose sections are staged.
struct Staged {
    header: Header,
    history: HeaderHistory,
    /// The packet with which this one restarts history.
    origin: Option<PacketNumber>,
    /// Its acks and the first packet that they do not cover, unless they are stale.
    acks: Option<(Acks, PacketNumber)>,
    /// Whether it is optimistic about a packet that is missing, so that only its header was read. Its acks
    /// still count: if both ends dropped those too, neither would ever learn of the loss.
    is_unreadable: bool,
}

#[expect(clippy::large_enum_variant, reason = "a box would be an allocation for each packet")]
enum Outcome {
    Staged(Staged),
    /// A duplicate, or a packet that was already declared lost.
    Stale,
    /// The two ends' histories differ at this confirmed point.
    Diverged(PacketNumber),
}

impl Link {
    /// Takes a packet from the peer. Returns false if it was stale.
    pub fn receive(
        &mut self,
        now: Time,
        packet: &[u8],
        reader: &mut impl PacketReader,
    ) -> Result<bool, PacketError> {
        let (fixed, outcome) = self.validate(packet, reader)?;
        match outcome {
            Outcome::Stale => return Ok(false),
            Outcome::Diverged(point) => {
                if self.incoming.diverged.replace(point).is_none() {
                    tracing::error!(point = point.0, "the two ends' histories differ; restarting");
                    self.counts.restarts += 1;
                }
            }
            Outcome::Staged(staged) => {
                self.apply_acks(now, &staged);
                if let Some(tick) = staged.header.tick {
                    self.reordered.measure_jitter(now, tick);
                }
                let (next, newest_tick) = (self.incoming.next(), self.incoming.newest_tick);
                if staged.header.number == next {
                    self.apply(staged, now, reader);
                } else {
                    // The packet is valid, but early. It is decoded again when its turn comes.
                    reader.commit_early();
                    reader.abort();
                    self.reordered.push(now, &staged.header, packet, next, newest_tick);
                }
            }
        }
        self.last_heard = now;
        self.restart_if_asked(&fixed);
        self.apply_reordered(now, reader);
        Ok(true)
    }

    /// Applies the packets that came out of order, once the gap before them is filled or given up.
    pub fn apply_reordered(&mut self, now: Time, reader: &mut impl PacketReader) {
        while let Some((packet, arrived)) = self.reordered.pop(now, self.incoming.next()) {
            if let Ok((_, Outcome::Staged(staged))) = self.validate(&packet, reader) {
                self.apply(staged, arrived, reader);
            }
            self.reordered.recycle(packet);
        }
    }

    /// Leaves the reader with staged sections if the outcome says so, and as it was otherwise.
    fn validate(
        &self,
        packet: &[u8],
        reader: &mut impl PacketReader,
    ) -> Result<(FixedHeader, Outcome), PacketError> {
        require(packet.len() <= MAX_PACKET_SIZE, "is larger than any packet may be")?;
        let mut decoder = RangeDecoder::new(packet);
        let fixed = FixedHeader::read(&mut decoder)?;
        let expected = self.incoming.confirmed..=self.incoming.next();
        let confirmed = (fixed.width)
            .expand(fixed.confirmed, expected, "confirms acks that were never sent")?
            .filter(|_| self.packet_rate.is_unambiguous(fixed.width, self.packet_count()));
        let Some(confirmed) = confirmed else { return Ok((fixed, Outcome::Stale)) };

        let outcome = self.stage(&fixed, confirmed, decoder, reader);
        if !matches!(outcome, Ok(Outcome::Staged(_))) {
            reader.abort();
        }
        Ok((fixed, outcome?))
    }

    /// Reads what follows the fixed header. The reader must be committed or aborted afterward.
    fn stage(
        &self,
        fixed: &FixedHeader,
        confirmed: PacketNumber,
        mut decoder: RangeDecoder,
        reader: &mut impl PacketReader,
    ) -> Result<Outcome, PacketError> {
        let origin = (fixed.restart)
            .map(|offset| PacketNumber(confirmed.0.wrapping_add_signed(offset)))
            .filter(|&origin| Some(origin) != self.incoming.origin);
        let digest = reader.begin(confirmed, origin.is_some());
        let history = match origin {
            Some(_) => HeaderHistory::default(),
            None => self.incoming.history_at(confirmed),
        };
        let awaits_restart = self.incoming.diverged.is_some() && origin.is_none();
        if awaits_restart || fixed.digest.is_some_and(|theirs| theirs != history.digest(digest)) {
            return Ok(Outcome::Diverged(confirmed));
        }

        let header = history.read(fixed, confirmed, &mut decoder)?;
        let acks = header.acks_end.map(|end| Acks::read_runs(end, &mut decoder)).transpose()?;
        if header.number < self.incoming.next() {
            return Ok(Outcome::Stale);
        }
        require(origin <= Some(header.number), "restarts history in the future")?;
        let is_contradictory = fixed.restart.is_some() && header.is_optimistic;
        require(!is_contradictory, "assumes a history that it restarts")?;
        let in_flight = self.outgoing.confirmed()..=self.outgoing.next;
        let acks = match acks {
            Some(acks) => (fixed.width)
                .expand(acks.end, in_flight, "acknowledges packets that were never sent")?
                .map(|end| (acks, end)),
            None => None,
        };

        let is_unreadable = header.is_optimistic && !self.incoming.has_all_before(&header);
        if !is_unreadable {
            reader.stage(&header, &mut decoder)?;
            decoder.finish()?;
        }
        Ok(Outcome::Staged(Staged { header, history, origin, acks, is_unreadable }))
    }

    fn apply(&mut self, staged: Staged, arrived: Time, reader: &mut impl PacketReader) {
        let mut header = if staged.is_unreadable { staged.header.as_lost() } else { staged.header };
        self.incoming.filter_tick(&mut header);
        if staged.origin.is_some() {
            (self.incoming.origin, self.incoming.diverged) = (staged.origin, None);
        }
        let unbroken = self.incoming.accept(&header, staged.history);
        reader.commit(&header, arrived, unbroken);
    }

    fn apply_acks(&mut self, now: Time, staged: &Staged) {
        self.owes_confirmation |= staged.header.acks_end.is_some();
        let Some((acks, end)) = &staged.acks else { return };
        for number in self.outgoing.confirmed().0..end.0 {
            let delivery = acks.delivery(end.0 - number);
            let sent = self.outgoing.on_ack(delivery);
            match delivery {
                Delivery::Received => self.counts.received += 1,
                Delivery::Lost => self.counts.lost += 1,
            }
            // An ack that waited for a game to run again says nothing of the network.
            let has_waited = sent < self.excused_until;
            if number + 1 == end.0 && delivery == Delivery::Received && !has_waited {
                self.outgoing.measure_round_trip(now.since(sent));
            }
            self.events.push_back(LinkEvent::Acked(PacketNumber(number), delivery));
        }
    }

    /// Restarts history if the peer has found that it differs, unless that was before the last restart.
    fn restart_if_asked(&mut self, fixed: &FixedHeader) {
        let Some(low_bits) = fixed.diverged else { return };
        let back = self.outgoing.next.0.wrapping_sub(low_bits) % fixed.width.span();
        let point = PacketNumber(self.outgoing.next.0.saturating_sub(back));
        if !self.outgoing.restarting && self.outgoing.origin.is_none_or(|origin| point > origin) {
            self.outgoing.restart();
            self.counts.restarts += 1;
            self.events.push_back(LinkEvent::Restart);
        }
    }
}
