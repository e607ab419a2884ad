//! Sending: numbered packets while there is content and room, or else perhaps a probe.
//!
//! A *turn* is one call to send: a server has one in each tick, and a client in each update.

use std::time::Duration;

use super::{
    acks::Acks,
    endpoint::Link,
    header::{FixedHeader, Header, Sections},
    queue::PacketQueue,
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

    /// Chooses what goes into `room`, replacing the last choice. If `is_largest`, waiting would not
    /// bring a larger packet.
    fn plan(&mut self, room: Cost, is_largest: bool) -> PacketPlan;

    fn write(&self, encoder: &mut RangeEncoder);

    /// The plan went out as packet `number`.
    fn commit(&mut self, number: PacketNumber);
}

/// The time, the limits and the buffers for one turn.
pub(crate) struct Turn<'a> {
    pub now: Time,
    pub tick: Tick,
    /// Whether the peer follows this end's clock, and so needs the tick in probes too.
    pub probes_have_tick: bool,
    /// What is left of the tick's budget.
    pub budget: Option<usize>,
    /// How long after a packet a probe that only repeats it may go.
    pub repeat_after: Duration,
    /// How long after a packet with state or a registered section acks wait for the next such packet,
    /// in place of a probe of their own.
    pub ack_delay: Duration,
    /// Bytes that start each packet, and count toward its size.
    pub prefix: &'a [u8],
    pub encoder: &'a mut RangeEncoder,
    pub queue: &'a mut PacketQueue,
}

/// All that comes before a packet's sections.
struct Preamble {
    fixed: FixedHeader,
    header: Header,
    acks: Option<Acks>,
}

impl Link {
    /// Sends what there is to send, and returns the bytes that it took.
    pub fn send(&mut self, mut turn: Turn, writer: &mut impl PacketWriter) -> usize {
        self.packet_rate.advance(turn.now, self.packet_count());
        let budget = turn.budget.unwrap_or(usize::MAX);
        let mut spent = 0;
        let needs_ack = self.outgoing.restarting || self.is_peer_silent(turn.now);
        let least_size = MIN_FURTHER_PACKET.min(self.config.max_packet_size());
        while (writer.has_content() || (needs_ack && spent == 0))
            && self.outgoing.window_left() > 0
            && (spent == 0 || budget - spent >= least_size)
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

    /// Whether this end has had nothing to send but acks.
    pub fn is_idle(&self) -> bool {
        !self.outgoing.last.numbered && self.outgoing.waiting_since().is_none()
    }

    /// Sends new acks at once, in a probe without a tick, unless a send rate holds them back. Returns
    /// the bytes that it took.
    pub fn acknowledge(&mut self, mut turn: Turn, digest: u64) -> Option<usize> {
        if !self.incoming.has_unsent_acks || turn.queue.is_full() || self.send_interval() > 1 {
            return None;
        }
        self.send_probe(&mut turn, digest, false)
    }

    /// Sends a packet of at most `size` bytes, and returns its length and sections. The `first` of a turn
    /// goes even if no section fits: once it is confirmed, headers are coded against it and shrink.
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
        let mut preamble = self.preamble(true, Some(turn.tick), first, digest, room);
        // The plan decides this flag. Assume the cheaper value: a packet that overflows is planned again.
        let [behind, caught_up] = [false, true].map(|caught_up| {
            preamble.header.caught_up = caught_up;
            Cost::of(|cost| self.write_preamble(&preamble, cost))
        });
        let mut room = room - behind.min(caught_up);
        // A digest must not be what makes an update go in fragments.
        let is_largest = (first || size == self.config.max_packet_size()) && !wants_digest;
        loop {
            let plan = writer.plan(room, is_largest);
            if plan.sections == Sections::NONE && !first {
                return None;
            }
            let PacketPlan { sections, caught_up, is_optimistic } = plan;
            preamble.header = Header { sections, caught_up, is_optimistic, ..preamble.header };
            self.write_preamble(&preamble, turn.encoder);
            writer.write(turn.encoder);
            match self.finish(turn, size, &preamble) {
                Ok(length) => {
                    writer.commit(preamble.header.number);
                    return Some((length, plan.sections));
                }
                Err(_) if plan.sections == Sections::NONE => return None,
                Err(excess) => room = room - Cost::bits(excess as u64 * 8 - 4),
            }
        }
    }

    /// Sends the fullest probe that fits, and returns its length.
    fn send_probe(&mut self, turn: &mut Turn, digest: u64, caught_up: bool) -> Option<usize> {
        let size = self.config.max_packet_size().min(turn.budget.unwrap_or(usize::MAX));
        let wants_digest =
            self.outgoing.since_digest >= DIGEST_INTERVAL || self.is_keep_alive_due(turn.now);
        let digest = wants_digest.then_some(digest);
        let tick = turn.probes_have_tick.then_some(turn.tick);
        let forms =
            [(digest, tick, true), (digest, None, true), (None, None, true), (None, None, false)];
        forms.into_iter().find_map(|(digest, tick, with_acks)| {
            let mut preamble = self.preamble(false, tick, with_acks, digest, Cost::bytes(size));
            preamble.header.caught_up = caught_up && tick.is_some();
            self.write_preamble(&preamble, turn.encoder);
            self.finish(turn, size, &preamble).ok()
        })
    }

    fn needs_probe(&self, turn: &Turn) -> bool {
        let quiet = self.last_sent.map_or(Duration::MAX, |sent| turn.now.since(sent));
        let last = &self.outgoing.last;
        let is_flowing =
            last.sections.has(Sections::STATE) || last.sections.has(Sections::REGISTERED);
        if last.numbered && is_flowing && quiet < turn.ack_delay {
            return false;
        }
        let has_news = self.incoming.has_unsent_acks
            || (self.owes_confirmation && last.confirmed != self.outgoing.confirmed());
        let repeats = if self.config.reliable {
            // One probe after the last packet tells the peer that nothing more has changed.
            last.numbered
        } else {
            self.outgoing.waiting_since().is_some()
                || self.incoming.deliveries().len() > 0
                // Acks that left before the last confirmation arrived need none of their own.
                || (self.owes_confirmation && quiet > self.round_trip().unwrap_or_default())
        };
        let repeats = repeats || self.incoming.diverged.is_some();
        has_news || (repeats && quiet >= turn.repeat_after) || self.is_keep_alive_due(turn.now)
    }

    /// Whether to send an empty numbered packet, which makes both ends send in every tick until it is
    /// acknowledged. Keep-alives are so few that one burst of loss could take all of those in a time-out.
    fn is_peer_silent(&self, now: Time) -> bool {
        self.outgoing.waiting_since().is_none()
            && now.since(self.last_heard) > self.config.timeout / 3
    }

    fn is_keep_alive_due(&self, now: Time) -> bool {
        self.last_sent
            .is_none_or(|sent| now.since(sent) >= KEEP_ALIVE.min(self.config.timeout / 10))
    }

    /// The next packet's preamble, before it is known what the packet carries.
    fn preamble(
        &self,
        numbered: bool,
        tick: Option<Tick>,
        with_acks: bool,
        digest: Option<u64>,
        room: Cost,
    ) -> Preamble {
        let (outgoing, width) = (&self.outgoing, self.packet_rate.width(self.packet_count()));
        let confirmed = outgoing.confirmed();
        let restart = outgoing.origin.filter(|_| outgoing.restarting);
        let fixed = FixedHeader {
            numbered,
            width,
            confirmed: confirmed.0,
            digest: digest.filter(|_| restart.is_none()).map(|it| outgoing.history.digest(it)),
            restart: restart.map(|origin| origin.0.wrapping_sub(confirmed.0) as i64),
            diverged: self.incoming.diverged.map(|point| point.0),
        };
        let has_acks = with_acks && self.incoming.deliveries().len() > 0;
        let acks = has_acks.then(|| self.incoming.acks(room));
        let header = Header {
            numbered,
            confirmed,
            number: outgoing.next,
            tick,
            caught_up: false,
            was_idle: numbered && tick.is_some_and(|tick| outgoing.idle_before(tick).is_some()),
            is_optimistic: numbered && outgoing.last.is_optimistic,
            acks_end: acks.as_ref().map(|acks| acks.end),
            sections: outgoing.last.sections,
        };
        Preamble { fixed, header, acks }
    }

    fn write_preamble(&self, preamble: &Preamble, sink: &mut impl SymbolSink) {
        preamble.fixed.write(sink);
        self.outgoing.history.write(&preamble.header, preamble.fixed.width, sink);
        if let Some(acks) = &preamble.acks {
            acks.write_runs(sink);
        }
    }

    /// Queues the packet in the encoder and returns its length, or else by how much it exceeds `size`.
    fn finish(
        &mut self,
        turn: &mut Turn,
        size: usize,
        preamble: &Preamble,
    ) -> Result<usize, usize> {
        let Preamble { fixed, header, .. } = *preamble;
        let body = turn.encoder.finish();
        let length = turn.prefix.len() + body.len();
        if length > size {
            return Err(length - size);
        }
        turn.queue.push(turn.prefix, body);
        self.outgoing.on_sent(turn.now, header);
        self.outgoing.since_digest =
            if fixed.digest.is_some() { 0 } else { self.outgoing.since_digest.saturating_add(1) };
        self.incoming.has_unsent_acks &= header.acks_end.is_none();
        (self.last_sent, self.owes_confirmation) = (Some(turn.now), false);
        self.last_sent_tick = Some(turn.tick);
        self.counts.packets += 1;
        self.counts.bytes += length as u64;
        Ok(length)
    }
}
