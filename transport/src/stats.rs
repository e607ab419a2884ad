//! Counts of what has crossed a socket.

use std::{net::SocketAddr, ops::Add};

/// What one end has sent and received so far, handshake included.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// What went into the network, whether or not that lost it.
    pub sent: Flow,
    /// What came out of it, duplicates too.
    pub received: Flow,
    /// Datagrams that the system would not send, as when its buffer is full or the network is
    /// unreachable. They are not in `sent`, and are made up for like any that is lost.
    pub unsent_datagrams: u64,
}

/// The traffic in one direction, from the inside out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Flow {
    /// tickwire's packets.
    pub packets: u64,
    /// Their bytes, which is what a budget counts.
    pub payload_bytes: u64,
    /// UDP datagrams.
    pub datagrams: u64,
    /// The bytes in those: the payload, QUIC's framing and the encryption.
    pub udp_bytes: u64,
    /// The bytes on TCP streams: the payload, WebSocket's framing and TLS.
    pub tcp_bytes: u64,
    /// Both of those, with the UDP and IP headers: 28 bytes a datagram in IPv4, and 48 in IPv6. The system
    /// does not tell what TCP's headers take.
    pub wire_bytes: u64,
}

impl Flow {
    pub(crate) fn count_packet(&mut self, length: usize) {
        self.packets += 1;
        self.payload_bytes += length as u64;
    }

    pub(crate) fn count_tcp(&mut self, length: usize) {
        self.tcp_bytes += length as u64;
        self.wire_bytes += length as u64;
    }

    pub(crate) fn count_datagram(&mut self, peer: SocketAddr, length: usize) {
        // A socket for both versions shows an IPv4 peer under a mapped IPv6 address.
        let headers = if peer.ip().to_canonical().is_ipv4() { 28 } else { 48 };
        self.datagrams += 1;
        self.udp_bytes += length as u64;
        self.wire_bytes += length as u64 + headers;
    }
}

impl Stats {
    pub(crate) fn count_send(&mut self, peer: SocketAddr, length: usize, was_sent: bool) {
        if was_sent {
            self.sent.count_datagram(peer, length);
        } else {
            self.unsent_datagrams += 1;
        }
    }
}

impl Add for Flow {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            packets: self.packets + other.packets,
            payload_bytes: self.payload_bytes + other.payload_bytes,
            datagrams: self.datagrams + other.datagrams,
            udp_bytes: self.udp_bytes + other.udp_bytes,
            tcp_bytes: self.tcp_bytes + other.tcp_bytes,
            wire_bytes: self.wire_bytes + other.wire_bytes,
        }
    }
}

impl Add for Stats {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            sent: self.sent + other.sent,
            received: self.received + other.received,
            unsent_datagrams: self.unsent_datagrams + other.unsent_datagrams,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ipv4_peer_of_an_ipv6_socket_costs_ipv4_headers() {
        let mut flow = Flow::default();
        flow.count_datagram("[::ffff:127.0.0.1]:1".parse().unwrap(), 100);
        assert_eq!(flow.wire_bytes, 128);
    }
}
