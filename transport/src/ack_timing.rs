//! Keeps QUIC's acks out of most of a server's packets.
//!
//! An ack frame takes 6 bytes or more, a quarter of a match's payload, and only congestion control
//! reads it. Whatever ack frequency is agreed, quinn adds one to each packet that it sends later than
//! the first unacknowledged one arrived. So a server tells quinn a time of sending that is [`ACK_DELAY`]
//! in the past. quinn then adds an ack only once that has waited so long, or once [`ACK_INTERVAL`]
//! packets have come. Every round trip that it measures is too long by as much, which congestion
//! control takes off. The handshake is not backdated, since its packets would be repeated later.
//!
//! A client puts an ack in every packet. With fewer, the server more often takes a link that loses
//! heavily for a full one.

use std::time::Duration;

use quinn_proto::Side;

/// It is no multiple of a usual tick, so that the tick in which an ack goes does not hang on jitter.
pub(crate) const ACK_DELAY: Duration = Duration::from_millis(90);

const ACK_INTERVAL: u8 = 4;

/// How long an end holds an ack back, which is also how far it backdates its packets.
pub(crate) fn ack_delay(side: Side) -> Duration {
    if side.is_server() { ACK_DELAY } else { Duration::ZERO }
}

/// The most packets for which an end holds an ack back.
pub(crate) fn held_packets(side: Side) -> u8 {
    if side.is_server() { ACK_INTERVAL - 1 } else { 0 }
}
