//! What packets cost on the wire: the bytes that `tickwire-transport`, UDP and IPv4 add to them.
//!
//! It follows QUIC's layout (RFC 9000 and 9221) and the transport's timing of acks.
//! `tests/measure/wire_bytes.rs` holds it against real sockets.

use std::collections::VecDeque;

/// The IPv4 and UDP headers of each datagram.
pub const UDP_IP_BYTES: u64 = 28;

/// A short header's flags, the type of the DATAGRAM frame, and the encryption's tag.
const FIXED_BYTES: u64 = 1 + 1 + 16;

/// The connection id in a client's datagrams. A server's have none.
const CONNECTION_ID_BYTES: u64 = 4;

/// An ACK frame's type, delay, count of gaps and first range, and then each of its gaps.
const ACK_BYTES: u64 = 4;
const GAP_BYTES: f64 = 2.0;

/// A server's packet has an ACK frame once so many packets wait for one, or one has waited so many
/// seconds. A client's has one if any waits.
const ACK_INTERVAL: usize = 4;
const ACK_DELAY: f64 = 0.09;

/// The bytes of one of QUIC's variable-length integers.
pub fn varint_bytes(value: u64) -> u64 {
    match value {
        ..0x40 => 1,
        0x40..0x4000 => 2,
        0x4000..0x4000_0000 => 4,
        _ => 8,
    }
}

/// The packets that one end has sent. Times are in ticks.
#[derive(Default)]
struct Flow {
    packets: u64,
    wire_bytes: u64,
    /// When those arrive that the other end has not acknowledged.
    unacked: VecDeque<f64>,
    /// When those left that an ACK frame may still cover.
    recent: VecDeque<f64>,
}

/// Counts both directions of one connection.
pub struct WireMeter {
    /// From the server, and from the client.
    flows: [Flow; 2],
    tick: f64,
    /// Half the round trip, and [`ACK_DELAY`], in ticks.
    latency: f64,
    ack_delay: f64,
    loss: f64,
    /// The share of a packet that is still to be lost in each flow. Losses are spread evenly.
    loss_due: [f64; 2],
}

impl WireMeter {
    /// For a link with a round trip in seconds, which loses a share of its packets.
    pub fn new(tick_rate: f64, round_trip: f64, loss: f64) -> Self {
        let (latency, ack_delay) = (round_trip / 2.0 * tick_rate, ACK_DELAY * tick_rate);
        Self { flows: Default::default(), tick: 0.0, latency, ack_delay, loss, loss_due: [0.0; 2] }
    }

    /// Takes the lengths of the packets that the server and the client sent in the next tick.
    pub fn tick(&mut self, down: impl Iterator<Item = usize>, up: impl Iterator<Item = usize>) {
        // A client answers a packet when it arrives, and a server reads its socket once a tick.
        let (answered, read) = (self.latency.fract(), (self.latency.fract() + self.latency).ceil());
        let (tick, delivered) = (self.tick, self.tick + self.latency.trunc() + answered);
        down.for_each(|length| self.send(0, length as u64, tick, delivered));
        up.for_each(|length| self.send(1, length as u64, tick + answered, tick + read));
        self.tick += 1.0;
    }

    /// The bytes so far, from the server and from the client.
    pub fn wire_bytes(&self) -> [u64; 2] {
        self.flows.each_ref().map(|flow| flow.wire_bytes)
    }

    fn send(&mut self, end: usize, length: u64, now: f64, arrival: f64) {
        // A packet stays in ACK frames until one of them has been acknowledged in turn.
        let forgotten = now - 2.0 * self.latency - self.ack_delay;
        for Flow { recent, .. } in &mut self.flows {
            recent.drain(..recent.partition_point(|&sent| sent < forgotten));
        }
        let peer = &mut self.flows[1 - end];
        let waiting = peer.unacked.partition_point(|&arrived| arrived <= now);
        let has_waited = peer.unacked.front().is_some_and(|first| first + self.ack_delay <= now);
        let mut ack_bytes = 0;
        if waiting >= [ACK_INTERVAL, 1][end] || has_waited {
            peer.unacked.drain(..waiting);
            let gaps = peer.recent.len() as f64 * self.loss * (1.0 - self.loss);
            ack_bytes = ACK_BYTES + varint_bytes(peer.packets) + (GAP_BYTES * gaps).round() as u64;
        }

        let own = &mut self.flows[end];
        let number_bytes = if own.recent.len() < 128 { 1 } else { 2 };
        let header = FIXED_BYTES + number_bytes + CONNECTION_ID_BYTES * end as u64;
        own.wire_bytes += UDP_IP_BYTES + header + ack_bytes + varint_bytes(length) + length;
        own.packets += 1;
        own.recent.push_back(now);
        self.loss_due[end] += self.loss;
        own.unacked.extend((self.loss_due[end] < 1.0).then_some(arrival));
        self.loss_due[end] = self.loss_due[end].fract();
    }
}
