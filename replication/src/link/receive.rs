//! A packet's way in: validated whole, then applied in its turn.

use super::{
    acks::Acks,
    endpoint::{Delivery, Link, LinkEvent},
    header::{Header, HeaderHistory, Lead},
    pace::Placed,
};
use crate::{
    base::{PacketError, PacketNumber, Time, limits::MAX_PACKET_SIZE, require},
    entropy::RangeDecoder,
};

/// Reads the sections of incoming packets. For each packet the link calls `begin`, perhaps
/// `stage`, and then one of `commit` and `abort`; until `commit`, nothing may show.
pub(crate) trait PacketReader {
    /// Brings agreed history up to `confirmed`, or sets it aside for an empty one if the packet
    /// `restarts` it. Returns its digest.
    fn begin(&mut self, confirmed: PacketNumber, restarts: bool) -> u64;

    fn stage(&mut self, header: &Header, decoder: &mut RangeDecoder) -> Result<(), PacketError>;

    /// `unbroken` says that no packet was lost since the header's confirmed point.
    fn commit(&mut self, header: &Header, arrived: Time, unbroken: bool);

    fn abort(&mut self);
}

/// A packet that is valid, and whose sections are staged.
struct Staged {
    header: Header,
    history: HeaderHistory,
    /// The point from which the packet starts history again.
    origin: Option<PacketNumber>,
    /// The end of its verdicts, if they are not stale.
    verdicts_end: Option<PacketNumber>,
    /// Whether it assumes a packet that is missing, so that only its header was read. Its verdicts still
    /// count: if both ends dropped those too, neither would ever learn of the loss.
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

pub(super) fn short_digest(headers: &HeaderHistory, sections: u64) -> u16 {
    ((headers.digest() ^ sections).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as u16
}

impl Link {
    /// Takes a packet from the peer. Returns whether it was news, and not a stale one.
    pub fn receive(
        &mut self,
        now: Time,
        packet: &[u8],
        reader: &mut impl PacketReader,
    ) -> Result<bool, PacketError> {
        let mut acks = std::mem::take(&mut self.acks);
        let result = self.receive_with(now, packet, &mut acks, reader);
        self.acks = acks;
        if result == Ok(true) {
            self.apply_reordered(now, reader);
        }
        result
    }

    /// Applies the held packets whose turn has come, or whose wait is over.
    pub fn apply_reordered(&mut self, now: Time, reader: &mut impl PacketReader) {
        let mut acks = std::mem::take(&mut self.acks);
        while let Some((packet, arrived)) = self.hold.release(now, self.incoming.next()) {
            if let Ok((_, Outcome::Staged(staged))) = self.validate(&packet, &mut acks, reader) {
                self.apply(staged, arrived, reader);
            }
            self.hold.recycle(packet);
        }
        self.acks = acks;
    }

    fn receive_with(
        &mut self,
        now: Time,
        packet: &[u8],
        acks: &mut Acks,
        reader: &mut impl PacketReader,
    ) -> Result<bool, PacketError> {
        let (lead, outcome) = self.validate(packet, acks, reader)?;
        match outcome {
            Outcome::Stale => return Ok(false),
            Outcome::Diverged(point) => {
                if self.incoming.diverged.replace(point).is_none() {
                    tracing::error!(
                        point = point.0,
                        "the two ends' histories differ; starting again"
                    );
                    self.counts.restarts += 1;
                }
            }
            Outcome::Staged(staged) => {
                self.read_verdicts(now, &staged, acks);
                if let Some(tick) = staged.header.tick {
                    self.hold.measure(now, tick);
                }
                if staged.header.number == self.incoming.next() {
                    self.apply(staged, now, reader);
                } else {
                    reader.abort();
                    self.hold.keep(
                        now,
                        &staged.header,
                        packet,
                        self.incoming.next(),
                        self.incoming.newest_tick,
                    );
                }
            }
        }
        self.last_heard = now;
        self.restart_if_asked(&lead);
        Ok(true)
    }

    /// Leaves the reader with staged sections if the outcome says so, and as it was otherwise.
    fn validate(
        &self,
        packet: &[u8],
        acks: &mut Acks,
        reader: &mut impl PacketReader,
    ) -> Result<(Lead, Outcome), PacketError> {
        require(packet.len() <= MAX_PACKET_SIZE, "is larger than any packet may be")?;
        let mut decoder = RangeDecoder::new(packet);
        let lead = Lead::read(&mut decoder)?;
        let confirmed =
            match lead.width.place(lead.confirmed, self.incoming.confirmed, self.incoming.next()) {
                Placed::Within(confirmed) if self.pace.is_unambiguous(lead.width, self.total()) => {
                    confirmed
                }
                Placed::Within(_) | Placed::Before => return Ok((lead, Outcome::Stale)),
                Placed::Beyond => {
                    return Err(PacketError::Invalid("confirms verdicts that were never given"));
                }
            };
        let origin =
            lead.restart.map(|offset| PacketNumber(confirmed.0.wrapping_add_signed(offset)));
        let origin = origin.filter(|&origin| Some(origin) != self.incoming.origin);

        let digest = reader.begin(confirmed, origin.is_some());
        let history = origin
            .map_or_else(|| self.incoming.history_at(confirmed), |_| HeaderHistory::default());
        let agrees = lead.digest.is_none_or(|theirs| theirs == short_digest(&history, digest));
        let outcome = if !agrees || (self.incoming.diverged.is_some() && origin.is_none()) {
            Ok(Outcome::Diverged(confirmed))
        } else {
            history.read(&lead, confirmed, acks, &mut decoder).and_then(|header| {
                self.stage(
                    &lead,
                    Staged { header, history, origin, verdicts_end: None, is_unreadable: false },
                    acks,
                    decoder,
                    reader,
                )
            })
        };
        if !matches!(outcome, Ok(Outcome::Staged(_))) {
            reader.abort();
        }
        Ok((lead, outcome?))
    }

    fn stage(
        &self,
        lead: &Lead,
        mut staged: Staged,
        acks: &Acks,
        mut decoder: RangeDecoder,
        reader: &mut impl PacketReader,
    ) -> Result<Outcome, PacketError> {
        if staged.header.number < self.incoming.next() {
            return Ok(Outcome::Stale);
        }
        require(
            staged.origin.is_none_or(|origin| origin <= staged.header.number),
            "restarts history in the future",
        )?;
        require(
            lead.restart.is_none() || !staged.header.is_optimistic,
            "assumes a history that it restarts",
        )?;
        if staged.header.has_acks {
            match lead.width.place(acks.end, self.outgoing.confirmed(), self.outgoing.next) {
                Placed::Within(end) => staged.verdicts_end = Some(end),
                Placed::Before => {}
                Placed::Beyond => {
                    return Err(PacketError::Invalid("acknowledges packets that were never sent"));
                }
            }
        }
        staged.is_unreadable =
            staged.header.is_optimistic && !self.incoming.has_all_before(&staged.header);
        if !staged.is_unreadable {
            reader.stage(&staged.header, &mut decoder)?;
            decoder.finish()?;
        }
        Ok(Outcome::Staged(staged))
    }

    fn apply(&mut self, mut staged: Staged, arrived: Time, reader: &mut impl PacketReader) {
        if staged.is_unreadable {
            staged.header = staged.header.as_lost();
        }
        self.incoming.date(&mut staged.header);
        if staged.origin.is_some() {
            (self.incoming.origin, self.incoming.diverged) = (staged.origin, None);
        }
        let unbroken = self.incoming.accept(&staged.header, staged.history);
        reader.commit(&staged.header, arrived, unbroken);
    }

    fn read_verdicts(&mut self, now: Time, staged: &Staged, acks: &Acks) {
        self.owes_answer |= staged.header.has_acks;
        let Some(end) = staged.verdicts_end else { return };
        for number in self.outgoing.confirmed().0..end.0 {
            let delivery = acks.delivery(end.0 - number);
            let sent = self.outgoing.on_ack(delivery);
            match delivery {
                Delivery::Received => self.counts.received += 1,
                Delivery::Lost => self.counts.lost += 1,
            }
            if number + 1 == end.0 && delivery == Delivery::Received {
                self.outgoing.measure(now.since(sent));
            }
            self.notices.push_back(LinkEvent::Acked(PacketNumber(number), delivery));
        }
    }

    /// A request names a confirmed point. One from before the last restart was already answered.
    fn restart_if_asked(&mut self, lead: &Lead) {
        let Some(low_bits) = lead.diverged else { return };
        let back = self.outgoing.next.0.wrapping_sub(low_bits) % lead.width.span();
        let point = PacketNumber(self.outgoing.next.0.saturating_sub(back));
        if !self.outgoing.restarting && self.outgoing.origin.is_none_or(|origin| point > origin) {
            self.outgoing.restart();
            self.counts.restarts += 1;
            self.notices.push_back(LinkEvent::Restart);
        }
    }
}
