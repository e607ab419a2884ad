//! How fast a header's tick and acks advance, learned from confirmed headers so as to predict the next.

use tickwire_codec::{unzigzag, zigzag};

use super::packet_numbers::Width;
use crate::{
    base::{PacketError, Tick, require},
    entropy::{Model, RangeDecoder, SymbolSink},
};

/// A step becomes the usual one once it has come this many times in a row.
const STEADY_STEPS: u8 = 4;

/// A longer gap between two packets is a pause, and says nothing of a rate.
const MAX_STEP: u64 = 64;

/// The running sums of an [`AckRate`] follow about this many of the last packets.
const RATE_MEMORY: u64 = 32;

/// One packet or tick, in the fixed-point unit of those sums.
const ONE: u64 = 256;

/// The end of the acks is predicted in these low bits, which a header of either width has.
const SPAN: u64 = Width::Narrow.span();

/// The length in bits of that prediction's residual. It is not learned, so that no surprise can make
/// a header too large for the least budget.
const END_RESIDUAL: Model = Model::new(&[110, 50, 60, 12, 6, 4, 3, 2, 2, 2, 2, 2, 2]);

/// The usual number of ticks from one packet to the next, which a send rate makes more than one.
#[derive(Clone, Copy, Debug)]
pub(super) struct TickStep {
    usual: u64,
    last: u64,
    /// How many times in a row `last` has come.
    run: u8,
}

impl Default for TickStep {
    fn default() -> Self {
        Self { usual: 1, last: 1, run: 0 }
    }
}

impl TickStep {
    pub fn learn(&mut self, step: u64) {
        self.run = if step == self.last { self.run.saturating_add(1) } else { 1 };
        self.last = step;
        if self.run >= STEADY_STEPS && step <= MAX_STEP {
            self.usual = step;
        }
    }

    pub fn ticks_for(&self, packets: u64) -> u64 {
        self.usual * packets
    }
}

/// How many of the peer's packets an end acknowledges in a tick, and where its acks last ended.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct AckRate {
    last_tick: Tick,
    last_end: u64,
    packets: u64,
    ticks: u64,
}

impl AckRate {
    pub fn learn(&mut self, tick: Tick, end: u64) {
        let (ticks, packets) = (tick.since(self.last_tick), end.wrapping_sub(self.last_end) % SPAN);
        // Acks that were cut short to fit may end before the last ones did.
        if ticks <= MAX_STEP && packets < SPAN / 2 {
            self.packets = self.packets - self.packets / RATE_MEMORY + packets * ONE;
            self.ticks = self.ticks - self.ticks / RATE_MEMORY + ticks * ONE;
        }
        (self.last_tick, self.last_end) = (tick, end % SPAN);
    }

    /// Writes the low bits of where the acks in a packet of `tick` end.
    pub fn write(&self, tick: Tick, end: u64, width: Width, sink: &mut impl SymbolSink) {
        let from_lowest = (end + SPAN / 2).wrapping_sub(self.expected_end(tick)) % SPAN;
        sink.number(&END_RESIDUAL, zigzag(from_lowest as i64 - SPAN as i64 / 2));
        sink.bits(end / SPAN, width.bits() - SPAN.ilog2());
    }

    pub fn read(
        &self,
        tick: Tick,
        width: Width,
        decoder: &mut RangeDecoder,
    ) -> Result<u64, PacketError> {
        let residual = decoder.number(&END_RESIDUAL)?;
        require(residual < SPAN, "has acks of no known form")?;
        let low = self.expected_end(tick).wrapping_add_signed(unzigzag(residual)) % SPAN;
        Ok(decoder.bits(width.bits() - SPAN.ilog2())? * SPAN + low)
    }

    fn expected_end(&self, tick: Tick) -> u64 {
        let ticks = tick.since(self.last_tick).min(SPAN);
        self.last_end + (ticks * self.packets + self.ticks / 2) / self.ticks.max(1)
    }
}
