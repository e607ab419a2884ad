//! Packets that arrived out of order, and how long they wait for the ones before them.

use std::time::Duration;

use super::header::Header;
use crate::base::{PacketNumber, Tick, TickRate, Time};

/// A packet that would take the buffered ones past this is dropped, and counts as lost.
const MAX_BUFFERED_BYTES: usize = 1024 * 1024;

const MIN_WAIT: Duration = Duration::from_millis(2);
const MAX_WAIT: Duration = Duration::from_millis(500);

/// The jitter assumed until it has been measured, in nanoseconds.
const FIRST_JITTER: i128 = 25_000_000;

#[derive(Debug)]
struct Buffered {
    /// Its number, and whether it uses that up. So a probe sorts before the packet whose number it has.
    order: (PacketNumber, bool),
    arrived: Time,
    /// How much earlier the packets before it are thought to have left.
    head_start: Duration,
    bytes: Vec<u8>,
}

#[derive(Debug)]
pub(super) struct ReorderBuffer {
    /// Sorted so that the next to be applied is last.
    buffered: Vec<Buffered>,
    buffered_bytes: usize,
    /// Empty buffers, so that steady jitter causes no allocation.
    spare: Vec<Vec<u8>>,
    rate: TickRate,
    /// The mean change in transit time from one tick's packet to another's, in nanoseconds.
    jitter: i128,
    last_transit: Option<(Tick, i128)>,
}

impl ReorderBuffer {
    pub fn new(rate: TickRate) -> Self {
        Self {
            buffered: Vec::new(),
            buffered_bytes: 0,
            spare: Vec::new(),
            rate,
            jitter: FIRST_JITTER,
            last_transit: None,
        }
    }

    /// Updates the jitter with a packet of `tick` that arrived at `now`.
    pub fn measure_jitter(&mut self, now: Time, tick: Tick) {
        let transit = i128::from(now.as_nanos()) - self.rate.nanos(tick.get());
        if let Some((last_tick, last)) = self.last_transit {
            // A tick's packets may travel together, and must not hide the jitter between ticks.
            if last_tick == tick && (transit - last).abs() < self.jitter {
                return;
            }
            let change = (transit - last).abs().min(MAX_WAIT.as_nanos() as i128);
            self.jitter += (change - self.jitter) / if change > self.jitter { 16 } else { 32 };
        }
        self.last_transit = Some((tick, transit));
    }

    /// Buffers a packet. `next` is the first one missing, and `newest` the tick of the one before that.
    pub fn push(
        &mut self,
        now: Time,
        header: &Header,
        packet: &[u8],
        next: PacketNumber,
        newest: Option<Tick>,
    ) {
        let is_one_a_tick = newest
            .is_some_and(|newest| Some(newest + (header.number.0 - next.0 + 1)) == header.tick);
        let head_start = self.rate.duration(is_one_a_tick.into());
        let order = (header.number, header.numbered);
        if let Err(at) = self.buffered.binary_search_by(|buffered| order.cmp(&buffered.order))
            && self.buffered_bytes + packet.len() <= MAX_BUFFERED_BYTES
        {
            let mut bytes = self.spare.pop().unwrap_or_default();
            bytes.extend_from_slice(packet);
            self.buffered_bytes += packet.len();
            self.buffered.insert(at, Buffered { order, arrived: now, head_start, bytes });
        }
    }

    /// The first packet and when it arrived, if none before it is missing or the wait is over.
    pub fn pop(&mut self, now: Time, next: PacketNumber) -> Option<(Vec<u8>, Time)> {
        // Transit times spread evenly over a range differ by a third of it on average.
        let wait = (Duration::from_nanos(4 * self.jitter as u64) + MIN_WAIT).min(MAX_WAIT);
        let due = self.buffered.last()?.order.0 <= next
            || self.buffered.iter().any(|buffered| {
                now >= buffered.arrived + wait.saturating_sub(buffered.head_start).max(MIN_WAIT)
            });
        let buffered = self.buffered.pop_if(|_| due)?;
        self.buffered_bytes -= buffered.bytes.len();
        Some((buffered.bytes, buffered.arrived))
    }

    /// Takes a popped packet's memory back.
    pub fn recycle(&mut self, mut bytes: Vec<u8>) {
        if self.spare.len() < 64 {
            bytes.clear();
            self.spare.push(bytes);
        }
    }
}
