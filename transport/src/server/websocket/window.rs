//! How many bytes a WebSocket may have on their way, so that no queue grows behind a slow link.
//!
//! TCP takes whatever fits into its buffers, and so do proxies, which can be many seconds of state. So the
//! server puts pings between its packets. A pong shows that all before its ping has reached the browser, and
//! how long that took. The window is then set to what the link delivers in a little more than its round trip.

use std::{collections::VecDeque, time::Duration};

use tickwire_replication::{Capacity, Time};

use crate::limits::{MAX_CAPACITY, PING_INTERVAL};

/// About what WebSocket, TLS, TCP and IP add to a packet. It counts toward the window.
const PACKET_OVERHEAD: u64 = 64;

const MIN_WINDOW: u64 = 1024;
const FIRST_WINDOW: u64 = 4096;
const MAX_WINDOW: u64 = 4 << 20;

/// The delay that a queue may add to the round trip: half of that, and this or two ticks.
const QUEUE_DELAY: Duration = Duration::from_millis(50);

/// A window's worth of bytes has this many pings, so that it opens in as many steps.
const PINGS_PER_WINDOW: u64 = 4;

const MAX_PINGS: usize = 64;

/// How long a link counts as congested after the last sign of it.
const CONGESTION_HOLD: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
struct Ping {
    number: u8,
    time: Time,
    /// The bytes sent before it, and how many of those were still on their way.
    sent: u64,
    in_flight: u64,
}

pub(super) struct SendWindow {
    tick: Duration,
    size: u64,
    /// The bytes sent so far, and how many of those have arrived.
    sent: u64,
    confirmed: u64,
    /// The pings without a pong, oldest first.
    pings: VecDeque<Ping>,
    last_ping: Option<Ping>,
    /// The round trip without a queue.
    base_rtt: Duration,
    latest_rtt: Duration,
    /// When the link last proved to be full, and the bytes that it carried in a tick.
    congestion: Option<(Time, usize)>,
}

impl SendWindow {
    pub fn new(tick: Duration) -> Self {
        let (sent, confirmed, pings, last_ping, congestion) = Default::default();
        let (size, base_rtt) = (FIRST_WINDOW, Duration::MAX);
        Self {
            tick,
            size,
            sent,
            confirmed,
            pings,
            last_ping,
            base_rtt,
            latest_rtt: tick,
            congestion,
        }
    }

    pub fn on_sent(&mut self, packet_length: usize) {
        self.sent += packet_length as u64 + PACKET_OVERHEAD;
    }

    /// The payload of a ping, if one is due.
    pub fn poll_ping(&mut self, now: Time) -> Option<u8> {
        let is_due = self.last_ping.is_none_or(|last| {
            self.sent - last.sent >= self.size / PINGS_PER_WINDOW
                || now.since(last.time) >= PING_INTERVAL
        });
        (is_due && self.pings.len() < MAX_PINGS).then(|| {
            let number = self.last_ping.map_or(0, |last| last.number.wrapping_add(1));
            let ping =
                Ping { number, time: now, sent: self.sent, in_flight: self.sent - self.confirmed };
            self.pings.push_back(*self.last_ping.insert(ping));
            number
        })
    }

    /// Returns whether the pong answers a ping. A peer may answer only the newest of several.
    pub fn on_pong(&mut self, now: Time, payload: &[u8]) -> bool {
        let Some(index) = self.pings.iter().position(|ping| [ping.number] == payload) else {
            return false;
        };
        let ping = self.pings[index];
        self.pings.drain(..=index);
        self.confirmed = ping.sent;
        self.resize(now, now.since(ping.time).max(Duration::from_millis(1)), ping.in_flight);
        true
    }

    /// Takes the news that `delivered` bytes got through in the round trip `rtt`.
    fn resize(&mut self, now: Time, rtt: Duration, delivered: u64) {
        self.latest_rtt = rtt;
        // A ping with little before it has met no queue of ours, so it may also show that the path is longer.
        self.base_rtt = if delivered <= MIN_WINDOW { rtt } else { self.base_rtt.min(rtt) };
        let queue_delay = self.base_rtt / 2 + QUEUE_DELAY.max(2 * self.tick);
        let delivered_in = |time: Duration| (delivered as f64 * time.div_duration_f64(rtt)) as u64;

        if rtt > self.base_rtt + queue_delay / 2 && delivered >= self.size * 3 / 4 {
            self.congestion = Some((now, delivered_in(self.tick) as usize));
        }
        let fitting = delivered_in(self.base_rtt + queue_delay);
        let size = if fitting < delivered {
            self.size.min(self.size.midpoint(fitting))
        } else {
            self.size.max(fitting.min(2 * delivered))
        };
        self.size = size.clamp(MIN_WINDOW, MAX_WINDOW);
    }

    pub fn capacity(&self, now: Time) -> Capacity {
        let congestion = self.congestion.filter(|&(since, _)| now.since(since) < CONGESTION_HOLD);
        let capacity = Capacity::new().congested(congestion.map(|(_, rate)| rate));
        // The window is spread over the round trip, so that the newest state does not wait behind a burst.
        let share = (2 * self.tick).div_duration_f64(self.latest_rtt);
        let most = ((self.size as f64 * share) as u64).max(self.size / PINGS_PER_WINDOW);
        match self.size.saturating_sub(self.sent - self.confirmed + PACKET_OVERHEAD) {
            room if room < PACKET_OVERHEAD => capacity.blocked(),
            room => capacity.bytes_per_tick(MAX_CAPACITY.min(room.min(most) as usize)),
        }
    }
}
