//! Packets that arrived ahead of their turn, and how long they wait for the ones before them.

use std::time::Duration;

use super::header::Header;
use crate::base::{PacketNumber, Tick, TickRate, Time};

/// A packet that would take the held ones past this is dropped, and counts as lost.
const MAX_HELD_BYTES: usize = 1024 * 1024;

const MIN_WAIT: Duration = Duration::from_millis(2);
const MAX_WAIT: Duration = Duration::from_millis(500);

/// The jitter assumed until it has been measured, in nanoseconds.
const FIRST_JITTER: i128 = 25_000_000;

#[derive(Debug)]
struct Held {
    /// A probe was sent before the packet whose number it carries, and sorts before it.
    turn: (PacketNumber, bool),
    arrived: Time,
    /// How much earlier the packets before it are thought to have left.
    head_start: Duration,
    bytes: Vec<u8>,
}

#[derive(Debug)]
pub(super) struct Hold {
    /// The next in turn is last.
    held: Vec<Held>,
    held_bytes: usize,
    spare: Vec<Vec<u8>>,
    rate: TickRate,
    /// The mean change in transit time from one tick's packet to another's, in nanoseconds.
    jitter: i128,
    last_transit: Option<(Tick, i128)>,
}

impl Hold {
    pub fn new(rate: TickRate) -> Self {
        Self {
            held: Vec::new(),
            held_bytes: 0,
            spare: Vec::new(),
            rate,
            jitter: FIRST_JITTER,
            last_transit: None,
        }
    }

    /// Notes that a packet of `tick` arrived at `now`.
    pub fn measure(&mut self, now: Time, tick: Tick) {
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

    /// `next` is the first packet missing, and `newest` the tick of the one before that.
    pub fn keep(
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
        let turn = (header.number, header.numbered);
        if let Err(at) = self.held.binary_search_by(|held| turn.cmp(&held.turn))
            && self.held_bytes + packet.len() <= MAX_HELD_BYTES
        {
            let mut bytes = self.spare.pop().unwrap_or_default();
            bytes.extend_from_slice(packet);
            self.held_bytes += packet.len();
            self.held.insert(at, Held { turn, arrived: now, head_start, bytes });
        }
    }

    /// The first held packet and its arrival, if `next` is its turn or the wait is over.
    pub fn release(&mut self, now: Time, next: PacketNumber) -> Option<(Vec<u8>, Time)> {
        // Transit times spread evenly over a range differ by a third of it on average.
        let wait = (Duration::from_nanos(4 * self.jitter as u64) + MIN_WAIT).min(MAX_WAIT);
        let due = self.held.last()?.turn.0 <= next
            || self.held.iter().any(|held| {
                now >= held.arrived + wait.saturating_sub(held.head_start).max(MIN_WAIT)
            });
        let held = self.held.pop_if(|_| due)?;
        self.held_bytes -= held.bytes.len();
        Some((held.bytes, held.arrived))
    }

    /// Takes a released packet's memory back.
    pub fn recycle(&mut self, mut bytes: Vec<u8>) {
        if self.spare.len() < 64 {
            bytes.clear();
            self.spare.push(bytes);
        }
    }
}
