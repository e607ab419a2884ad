//! A turn to send: numbered packets while there is content and room, else perhaps a probe.

use std::time::Duration;

use super::{
    endpoint::Link,
    header::{Header, Lead, Sections},
    queue::PacketQueue,
    receive::short_digest,
};
use crate::{
    base::{PacketNumber, Tick, Time},
    entropy::{Cost, RangeEncoder, SymbolSink},
};

/// One packet in this many carries a digest of agreed history, as every keep-alive does.
const DIGEST_INTERVAL: u32 = 64;

const KEEP_ALIVE: Duration = Duration::from_secs(1);

/// Below this, what is left of a tick's budget is not worth another header.
const MIN_FURTHER_PACKET: usize = 24;

/// What a packet will carry.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PacketPlan {
    pub sections: Sections,
    /// Whether every change will have been sent once this packet has.
    pub caught_up: bool,
    /// Whether it can be read only if the packets in flight arrive.
    pub is_optimistic: bool,
}

/// Fills the sections of outgoing packets.
pub(crate) trait PacketWriter {
    /// A digest of the agreed history that the sections are coded against.
    fn digest(&self) -> u64;

    fn has_content(&self) -> bool;

    /// Chooses what goes into `room`, replacing the last choice. If `roomy`, waiting would not
    /// bring a larger packet.
    fn plan(&mut self, room: Cost, roomy: bool) -> PacketPlan;

    fn write(&self, encoder: &mut RangeEncoder);

    /// The plan went out as packet `number`.
    fn commit(&mut self, number: PacketNumber);
}

/// The terms of one turn.
pub(crate) struct Turn<'a> {
    pub now: Time,
    pub tick: Tick,
    /// Whether the peer follows this end's clock, and so needs the tick in probes too.
    pub probes_have_tick: bool,
    /// What is left of the tick's budget.
    pub budget: Option<usize>,
    /// How long after a packet a probe that only repeats it may go.
    pub repeat_after: Duration,
    /// How long after a packet with state or a registered section its verdicts wait for the next, to
    /// travel in it.
    pub ack_delay: Duration,
    /// Bytes that start each packet, and count toward its size.
    pub prefix: &'a [u8],
    pub encoder: &'a mut RangeEncoder,
    pub queue: &'a mut PacketQueue,
}

impl Link {
    /// Sends what there is to send, and returns the bytes that it took.
    pub fn send(&mut self, mut turn: Turn, writer: &mut impl PacketWriter) -> usize {
        self.pace.advance(turn.now, self.total());
        let budget = turn.budget.unwrap_or(usize::MAX);
        let mut spent = 0;
        let needs_verdict = self.outgoing.restarting || self.misses_peer(turn.now);
        while (writer.has_content() || (needs_verdict && spent == 0))
            && self.outgoing.window_left() > 0
            && (spent == 0
                || budget - spent >= MIN_FURTHER_PACKET.min(self.config.max_packet_size()))
        {
            let size = self.config.max_packet_size().min(budget - spent);
            match self.send_numbered(&mut turn, size, spent == 0, writer) {
                Some((length, sections)) if sections == Sections::NONE => return spent + length,
                Some((length, _)) => spent += length,
                None => break,
            }
        }
        let owes_probe = std::mem::take(&mut self.owes_probe);
        if spent == 0 && !turn.queue.is_full() && (owes_probe || self.needs_probe(&turn)) {
            let caught_up = writer.plan(Cost::ZERO, false).caught_up;
            spent = self.send_probe(&mut turn, writer.digest(), caught_up).unwrap_or(0);
        }
        if spent == 0 && writer.plan(Cost::ZERO, false).caught_up {
            self.outgoing.last_idle = Some(turn.tick);
        }
        spent
    }

    /// Whether this end has had nothing to say but verdicts.
    pub fn is_idle(&self) -> bool {
        !self.outgoing.last.numbered && self.outgoing.waiting_since().is_none()
    }

    /// Sends the verdicts that are news at once, in a probe without a tick. Returns the bytes that it took.
    pub fn acknowledge(&mut self, mut turn: Turn, digest: u64) -> Option<usize> {
        if !self.incoming.has_news || turn.queue.is_full() {
            return None;
        }
        self.send_probe(&mut turn, digest, false)
    }

    /// The first packet of a turn goes even if no section fits: once it is confirmed, headers are
    /// coded against it and shrink.
    fn send_numbered(
        &mut self,
        turn: &mut Turn,
        size: usize,
        first: bool,
        writer: &mut impl PacketWriter,
    ) -> Option<(usize, Sections)> {
        let room = Cost::bytes(size.checked_sub(turn.prefix.len())?);
        let wants_digest = self.outgoing.since_digest >= DIGEST_INTERVAL;
        let digest = wants_digest.then(|| writer.digest());
        let (lead, mut header) = self.draft_header(true, Some(turn.tick), first, digest, room);
        let mut room = room - self.header_cost(&lead, &header);
        loop {
            // A digest must not be what sends an update off in fragments.
            let plan = writer
                .plan(room, (first || size == self.config.max_packet_size()) && !wants_digest);
            (header.sections, header.caught_up) = (plan.sections, plan.caught_up);
            header.is_optimistic = plan.is_optimistic;
            if plan.sections == Sections::NONE && !first {
                return None;
            }
            self.write_header(&lead, &header, turn.encoder);
            writer.write(turn.encoder);
            match self.finish(turn, size, &lead, header) {
                Ok(length) => {
                    writer.commit(header.number);
                    return Some((length, plan.sections));
                }
                Err(_) if plan.sections == Sections::NONE => return None,
                Err(excess) => room = room - Cost::bits(excess as u64 * 8 - 4),
            }
        }
    }

    /// Leaves out more and more of what a probe can do without, until it fits.
    fn send_probe(&mut self, turn: &mut Turn, digest: u64, caught_up: bool) -> Option<usize> {
        let size = self.config.max_packet_size().min(turn.budget.unwrap_or(usize::MAX));
        let wants_digest =
            self.outgoing.since_digest >= DIGEST_INTERVAL || self.is_keep_alive_due(turn.now);
        let (digest, tick) =
            (wants_digest.then_some(digest), turn.probes_have_tick.then_some(turn.tick));
        let forms =
            [(digest, tick, true), (digest, None, true), (None, None, true), (None, None, false)];
        forms.into_iter().find_map(|(digest, tick, with_verdicts)| {
            let (lead, mut header) =
                self.draft_header(false, tick, with_verdicts, digest, Cost::bytes(size));
            header.caught_up = caught_up && tick.is_some();
            self.write_header(&lead, &header, turn.encoder);
            self.finish(turn, size, &lead, header).ok()
        })
    }

    fn needs_probe(&self, turn: &Turn) -> bool {
        let quiet = self.last_sent.map_or(Duration::MAX, |sent| turn.now.since(sent));
        let flows = [Sections::STATE, Sections::REGISTERED]
            .map(|section| self.outgoing.last.sections.has(section));
        if flows.contains(&true) && self.outgoing.last.numbered && quiet < turn.ack_delay {
            return false;
        }
        let answered = self.outgoing.last.confirmed == self.outgoing.confirmed();
        let news = self.incoming.has_news || (self.owes_answer && !answered);
        let repeats = if self.config.reliable {
            // One probe after the last packet tells the peer that things have come to rest.
            self.outgoing.last.numbered
        } else {
            self.outgoing.waiting_since().is_some()
                || self.incoming.deliveries().len() > 0
                // Verdicts that left before the last answer arrived need no answer of their own.
                || (self.owes_answer && quiet > self.round_trip().unwrap_or_default())
        };
        let repeats = repeats || self.incoming.diverged.is_some();
        news || (repeats && quiet >= turn.repeat_after) || self.is_keep_alive_due(turn.now)
    }

    /// Keep-alives are few, so one burst of loss can take all that a time-out has room for. An empty
    /// numbered packet has both ends repeat themselves every tick until it is confirmed.
    fn misses_peer(&self, now: Time) -> bool {
        self.outgoing.waiting_since().is_none()
            && now.since(self.last_heard) > self.config.timeout / 3
    }

    fn is_keep_alive_due(&self, now: Time) -> bool {
        self.last_sent
            .is_none_or(|sent| now.since(sent) >= KEEP_ALIVE.min(self.config.timeout / 10))
    }

    /// Drafts a header whose verdicts take no more than half of `room`, if that can be.
    fn draft_header(
        &mut self,
        numbered: bool,
        tick: Option<Tick>,
        with_verdicts: bool,
        digest: Option<u64>,
        room: Cost,
    ) -> (Lead, Header) {
        let (outgoing, width) = (&self.outgoing, self.pace.width(self.total()));
        let confirmed = outgoing.confirmed();
        let restart = outgoing.origin.filter(|_| outgoing.restarting);
        let lead = Lead {
            numbered,
            width,
            confirmed: confirmed.0,
            digest: digest
                .filter(|_| restart.is_none())
                .map(|digest| short_digest(&outgoing.history, digest)),
            restart: restart.map(|origin| origin.0.wrapping_sub(confirmed.0) as i64),
            diverged: self.incoming.diverged.map(|point| point.0),
        };

        let has_acks = with_verdicts && self.incoming.deliveries().len() > 0;
        let mut max_runs = usize::MAX;
        while has_acks && max_runs > 0 {
            self.acks.report(self.incoming.confirmed, self.incoming.deliveries(), max_runs);
            let cost = Cost::of(|meter| self.acks.write(width, meter));
            max_runs = if cost + cost <= room { 0 } else { self.acks.run_count() / 2 };
        }
        let sections = outgoing.last.sections;
        (
            lead,
            Header {
                numbered,
                confirmed,
                number: outgoing.next,
                tick,
                caught_up: false,
                was_idle: numbered && tick.is_some_and(|tick| outgoing.idle_before(tick).is_some()),
                is_optimistic: numbered && outgoing.last.is_optimistic,
                has_acks,
                sections,
            },
        )
    }

    /// The less of what the header costs with and without catching up; an overflow corrects it.
    fn header_cost(&self, lead: &Lead, header: &Header) -> Cost {
        let cost = |caught_up| {
            Cost::of(|meter| self.write_header(lead, &Header { caught_up, ..*header }, meter))
        };
        cost(false).min(cost(true))
    }

    fn write_header(&self, lead: &Lead, header: &Header, sink: &mut impl SymbolSink) {
        lead.write(sink);
        self.outgoing.history.write(header, &self.acks, lead.width, sink);
    }

    /// Queues the packet in the encoder and returns its length, or else by how much it is too long.
    fn finish(
        &mut self,
        turn: &mut Turn,
        size: usize,
        lead: &Lead,
        header: Header,
    ) -> Result<usize, usize> {
        let body = turn.encoder.finish();
        let length = turn.prefix.len() + body.len();
        if length > size {
            return Err(length - size);
        }
        turn.queue.push(turn.prefix, body);
        self.outgoing.record(turn.now, header);
        self.outgoing.since_digest =
            if lead.digest.is_some() { 0 } else { self.outgoing.since_digest.saturating_add(1) };
        self.incoming.has_news &= !header.has_acks;
        (self.last_sent, self.owes_answer) = (Some(turn.now), false);
        self.counts.packets += 1;
        self.counts.bytes += length as u64;
        Ok(length)
    }
}
