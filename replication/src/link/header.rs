//! What comes before a packet's sections.
//!
//! The [`FixedHeader`] is coded with fixed probabilities, because it says which history the rest is
//! coded against, and must stay readable when the two ends' histories differ. The [`Header`] that
//! follows is coded with learned probabilities. After it come the runs of lost packets, if it has acks.

use tickwire_codec::{unzigzag, zigzag};

use super::{
    cadence::{AckRate, TickStep},
    packet_numbers::{MAX_UNACKED, Width},
};
use crate::{
    base::{PacketError, PacketNumber, Tick, require},
    entropy::{Model, RangeDecoder, Seen, SymbolSink, length_symbol},
};

/// The first symbol of a packet. Symbol zero is never written, and is wide enough that no packet
/// starts with a zero byte: that is left to the handshake's version mark.
const KINDS: Model = Model::new(&[5, 910, 80, 29]);
const NUMBERED: u8 = 1;
const PROBE: u8 = 2;
const EXTENDED: u8 = 3;

const DIGEST_BITS: u32 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct FixedHeader {
    /// Whether the packet uses up a number, and so gets an ack. If not, it is a probe.
    pub numbered: bool,
    pub width: Width,
    /// The low bits of the *confirmed point*: the first packet whose ack the sender has not read.
    pub confirmed: u64,
    /// A digest of the sender's history up to there.
    pub digest: Option<u16>,
    /// The sender's history starts again this far past the confirmed point (or before it).
    pub restart: Option<i64>,
    /// The low bits of the confirmed point at which the *other* direction's digests differed.
    pub diverged: Option<u64>,
}

impl FixedHeader {
    pub fn write(&self, sink: &mut impl SymbolSink) {
        let extras = [
            self.width == Width::Wide,
            self.digest.is_some(),
            self.restart.is_some(),
            self.diverged.is_some(),
        ];
        if extras.contains(&true) {
            sink.symbol(&KINDS, EXTENDED);
            sink.bits(self.numbered.into(), 1);
            extras.into_iter().for_each(|flag| sink.bits(flag.into(), 1));
        } else {
            sink.symbol(&KINDS, if self.numbered { NUMBERED } else { PROBE });
        }
        sink.bits(self.confirmed, self.width.bits());
        if let Some(digest) = self.digest {
            sink.bits(digest.into(), DIGEST_BITS);
        }
        if let Some(offset) = self.restart {
            sink.small(zigzag(offset));
        }
        if let Some(point) = self.diverged {
            sink.bits(point, self.width.bits());
        }
    }

    pub fn read(decoder: &mut RangeDecoder) -> Result<Self, PacketError> {
        let mut flags = [false; 5];
        match decoder.symbol(&KINDS)? {
            NUMBERED => flags[0] = true,
            PROBE => {}
            EXTENDED => {
                for flag in &mut flags {
                    *flag = decoder.bits(1)? == 1;
                }
            }
            _ => return Err(PacketError::Invalid("is of no known kind")),
        }
        let [numbered, wide, digest, restart, diverged] = flags;
        let width = if wide { Width::Wide } else { Width::Narrow };
        Ok(Self {
            numbered,
            width,
            confirmed: decoder.bits(width.bits())?,
            digest: digest.then(|| decoder.bits(DIGEST_BITS)).transpose()?.map(|bits| bits as u16),
            restart: restart.then(|| decoder.small()).transpose()?.map(unzigzag),
            diverged: diverged.then(|| decoder.bits(width.bits())).transpose()?,
        })
    }
}

/// Which sections follow the header, in the order of their bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sections(u8);

impl Sections {
    pub const NONE: Self = Self(0);
    pub const CONTROL: Self = Self(1);
    pub const STATE: Self = Self(2);
    pub const MESSAGES: Self = Self(4);
    /// Those that other crates register.
    pub const REGISTERED: Self = Self(8);

    pub fn has(self, section: Self) -> bool {
        self.0 & section.0 != 0
    }

    pub fn with(self, section: Self, present: bool) -> Self {
        Self(self.0 | if present { section.0 } else { 0 })
    }

    /// Whether every section here is one of `allowed`.
    pub fn is_within(self, allowed: Self) -> bool {
        self.0 & !allowed.0 == 0
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Header {
    pub numbered: bool,
    /// The confirmed point. The packet is coded against the history of the packets before it.
    pub confirmed: PacketNumber,
    /// The packet's number; a probe carries that of the next packet.
    pub number: PacketNumber,
    /// Always there in a numbered packet.
    pub tick: Option<Tick>,
    /// With this packet, every change up to its tick has been sent.
    pub caught_up: bool,
    /// The same was so at the tick before, which had no packet to say it. Never set in a probe.
    pub was_idle: bool,
    /// Its states are coded against all the packets before it, confirmed or not. Never set in a probe.
    pub is_optimistic: bool,
    /// If it has acks, the first packet that they do not cover. A receiver has only the low bits.
    pub acks_end: Option<u64>,
    pub sections: Sections,
}

impl Header {
    /// How many packets were in flight when this one was sent.
    fn lag(&self) -> u64 {
        self.number.0 - self.confirmed.0
    }

    fn flags(&self) -> u8 {
        u8::from(self.caught_up)
            | u8::from(self.acks_end.is_some()) << 1
            | u8::from(self.was_idle) << 2
            | u8::from(self.is_optimistic) << 3
    }

    /// What a packet that cannot be read amounts to: a probe that follows its loss.
    pub(super) fn as_lost(&self) -> Self {
        let Self { confirmed, number, tick, acks_end, .. } = *self;
        Self { confirmed, number: PacketNumber(number.0 + 1), tick, acks_end, ..Self::default() }
    }
}

/// What both ends have learned from the headers of confirmed packets.
#[derive(Clone, Copy, Debug)]
pub(super) struct HeaderHistory {
    /// The newest confirmed packet that was received.
    newest: Header,
    tick_step: TickStep,
    ack_rate: AckRate,
    lag: Model,
    tick: Model,
    flags: Model,
    sections: Model,
    seen: Seen,
}

const NEAR_ZERO: Model = Model::new(&[96, 16, 16, 12, 6, 4, 2, 2, 2, 2, 2, 1, 1, 1, 1, 4]);

/// A probe's flags are not learned, since a probe gets no ack. The likely ones are those of a bare ack,
/// and of a server with nothing new. The bit of `was_idle` says here that there is a tick.
const PROBE_FLAGS: Model = Model::new(&[3, 1, 28, 1, 3, 20, 2, 6]);
const PROBE_HAS_TICK: u8 = 4;

impl Default for HeaderHistory {
    fn default() -> Self {
        Self {
            newest: Header::default(),
            tick_step: TickStep::default(),
            ack_rate: AckRate::default(),
            lag: NEAR_ZERO,
            tick: NEAR_ZERO,
            flags: Model::new(&[16, 16, 16, 16, 2, 4, 2, 4, 2, 4, 1, 2, 1, 1, 1, 1]),
            seen: Seen::PRIOR,
            sections: Model::new(&[4, 24, 48, 4, 16, 2, 8, 2, 4, 1, 4, 1, 2, 1, 2, 1]),
        }
    }
}

impl HeaderHistory {
    pub fn learn(&mut self, header: &Header) {
        let seen = self.seen.advance();
        self.lag.learn(length_symbol(self.lag_residual(header)), seen);
        self.tick.learn(length_symbol(self.tick_residual(header).unwrap_or(0)), seen);
        self.flags.learn(header.flags(), seen);
        self.sections.learn(header.sections.0, seen);
        let tick = header.tick.unwrap_or_default();
        if header.number.0 == self.newest.number.0 + 1 {
            self.tick_step.learn(tick.since(self.newest.tick.unwrap_or_default()));
        }
        if let Some(end) = header.acks_end {
            self.ack_rate.learn(tick, end);
        }
        self.newest = *header;
    }

    /// The digest that a packet carries, of this history and the digest of its sections' history.
    pub fn digest(&self, sections: u64) -> u16 {
        let own = self.newest.number.0.rotate_left(32) ^ self.newest.tick.unwrap_or_default().get();
        ((own ^ sections).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as u16
    }

    pub fn write(&self, header: &Header, width: Width, sink: &mut impl SymbolSink) {
        if header.numbered {
            sink.number(&self.lag, self.lag_residual(header));
            sink.symbol(&self.flags, header.flags());
            sink.symbol(&self.sections, header.sections.0);
        } else {
            sink.small(header.lag());
            sink.symbol(&PROBE_FLAGS, header.flags() | header.tick.map_or(0, |_| PROBE_HAS_TICK));
        }
        if let Some(residual) = self.tick_residual(header) {
            if header.numbered { sink.number(&self.tick, residual) } else { sink.small(residual) }
        }
        match (header.acks_end, header.tick.filter(|_| header.numbered)) {
            (Some(end), Some(tick)) => self.ack_rate.write(tick, end, width, sink),
            (Some(end), None) => sink.bits(end, width.bits()),
            (None, _) => {}
        }
    }

    pub fn read(
        &self,
        &FixedHeader { numbered, width, .. }: &FixedHeader,
        confirmed: PacketNumber,
        decoder: &mut RangeDecoder,
    ) -> Result<Header, PacketError> {
        let (lag, flags, sections) = if numbered {
            let lag = self.newest.lag().wrapping_add_signed(unzigzag(decoder.number(&self.lag)?));
            (lag, decoder.symbol(&self.flags)?, Sections(decoder.symbol(&self.sections)?))
        } else {
            (decoder.small()?, decoder.symbol(&PROBE_FLAGS)?, Sections::NONE)
        };
        require(lag <= MAX_UNACKED - u64::from(numbered), "is beyond the window of packets")?;
        let number = PacketNumber(confirmed.0 + lag);

        let mut tick = None;
        if numbered || flags & PROBE_HAS_TICK != 0 {
            let residual = if numbered { decoder.number(&self.tick)? } else { decoder.small()? };
            tick =
                Some(Tick::new(self.expected_tick(number).wrapping_add_signed(unzigzag(residual))));
        }
        let acks_end = (flags & 2 != 0).then(|| match tick.filter(|_| numbered) {
            Some(tick) => self.ack_rate.read(tick, width, decoder),
            None => decoder.bits(width.bits()),
        });
        Ok(Header {
            numbered,
            confirmed,
            number,
            tick,
            caught_up: flags & 1 != 0,
            acks_end: acks_end.transpose()?,
            was_idle: numbered && flags & 4 != 0,
            is_optimistic: flags & 8 != 0,
            sections,
        })
    }

    fn lag_residual(&self, header: &Header) -> u64 {
        zigzag(header.lag() as i64 - self.newest.lag() as i64)
    }

    /// The predicted tick of packet `number`.
    fn expected_tick(&self, number: PacketNumber) -> u64 {
        let ticks = self.tick_step.ticks_for(number.0 - self.newest.number.0);
        self.newest.tick.unwrap_or_default().get().wrapping_add(ticks)
    }

    fn tick_residual(&self, header: &Header) -> Option<u64> {
        Some(zigzag(header.tick?.get().wrapping_sub(self.expected_tick(header.number)) as i64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sections_are_within_those_that_include_them_all() {
        let control_and_state = Sections::CONTROL.with(Sections::STATE, true);
        assert!(Sections::NONE.is_within(Sections::CONTROL));
        assert!(Sections::CONTROL.is_within(control_and_state));
        assert!(!control_and_state.is_within(Sections::CONTROL));
    }
}
