//! What each library's usual encrypted transport, UDP and IPv4 add to its packets. The layouts are
//! those of the versions that `README.md` names.

use anyhow::{Result, bail};

use crate::{
    cli::measure::wire::{UDP_IP_BYTES, WireMeter, varint_bytes},
    ends::Channel,
    session::Link,
};

/// The most bytes of messages that renet puts in a packet, and the size of a slice of a longer one.
const RENET_PAYLOAD: u64 = 1200;

/// A DTLS 1.2 record with AES-GCM: its header, its explicit nonce and its tag.
const DTLS_BYTES: u64 = 13 + 8 + 16;

/// SCTP's common header, and that of a DATA chunk, which is padded to four bytes.
const SCTP_BYTES: u64 = 12 + 16;

/// Counts the wire bytes of one connection. Each pair is the server's and then the client's.
pub enum Transport {
    /// tickwire's own.
    Quic(WireMeter),
    /// renet over netcode.
    Renet([Netcode; 2]),
    /// netcode alone, for what needs no channels and no acks.
    Netcode([Netcode; 2]),
    /// An unreliable data channel.
    WebRtc([u64; 2]),
}

impl Transport {
    /// The transport of the contestant with this name.
    pub fn of(name: &str, tick_rate: f64, link: Link) -> Result<Self> {
        Ok(match name.split('-').next() {
            Some("tickwire") => {
                Self::Quic(WireMeter::new(tick_rate, link.round_trip.as_secs_f64(), link.loss))
            }
            Some("bevy_replicon") => Self::Renet(Default::default()),
            Some("bitcode") => Self::Netcode(Default::default()),
            Some("naia") => Self::WebRtc([0; 2]),
            _ => bail!("`{name}` has no transport"),
        })
    }

    /// Takes the channel and the length of everything that each end sent in a tick.
    pub fn tick(&mut self, sent: &[Vec<(Channel, usize)>; 2]) {
        let lengths = |end: usize| sent[end].iter().map(|&(_, length)| length);
        match self {
            Self::Quic(meter) => meter.tick(lengths(0), lengths(1)),
            Self::Renet(ends) => {
                for end in 0..2 {
                    let received = ends[1 - end].packets;
                    ends[end].send_renet(&sent[end], received);
                }
            }
            Self::Netcode(ends) => (0..2)
                .for_each(|end| lengths(end).for_each(|it| ends[end].send_slices(it as u64, 0))),
            Self::WebRtc(ends) => {
                let datagram = |length: usize| {
                    UDP_IP_BYTES + DTLS_BYTES + SCTP_BYTES + length.next_multiple_of(4) as u64
                };
                (0..2).for_each(|end| ends[end] += lengths(end).map(datagram).sum::<u64>());
            }
        }
    }

    pub fn wire_bytes(&self) -> [u64; 2] {
        match self {
            Self::Quic(meter) => meter.wire_bytes(),
            Self::Renet(ends) | Self::Netcode(ends) => ends.each_ref().map(|end| end.wire_bytes),
            Self::WebRtc(ends) => *ends,
        }
    }
}

/// What one end has sent through netcode.
#[derive(Default)]
pub struct Netcode {
    packets: u64,
    reliable_messages: u64,
    wire_bytes: u64,
}

impl Netcode {
    /// A datagram has a prefix, the sequence number without its leading zeros, and a tag.
    fn send(&mut self, length: u64) {
        let sequence = u64::from(u64::BITS - self.packets.leading_zeros()).div_ceil(8);
        self.wire_bytes += UDP_IP_BYTES + 1 + sequence + length + 16;
        self.packets += 1;
    }

    fn send_slices(&mut self, length: u64, header: u64) {
        for start in (0..length).step_by(RENET_PAYLOAD as usize) {
            self.send(header + RENET_PAYLOAD.min(length - start));
        }
    }

    /// One update of renet: each channel's messages share packets, and then an ack gets its own.
    fn send_renet(&mut self, messages: &[(Channel, usize)], received: u64) {
        let mut messages = messages.to_vec();
        messages.sort_by_key(|(channel, _)| channel.number);
        for channel in messages.chunk_by(|one, next| one.0 == next.0) {
            // The packet's type, its number and its channel.
            let header = 1 + varint_bytes(self.packets) + 1;
            let mut packed = 0;
            for &(Channel { is_reliable, .. }, length) in channel {
                let (length, id) = (length as u64, varint_bytes(self.reliable_messages));
                self.reliable_messages += u64::from(is_reliable);
                if length > RENET_PAYLOAD {
                    // A slice has its message's id, its index, their count and its length.
                    self.send_slices(length, header + id + 1 + 1 + 2);
                    continue;
                }
                let size = u64::from(is_reliable) * id + varint_bytes(length) + length;
                if packed > 0 && packed + size > RENET_PAYLOAD {
                    self.send(header + 2 + std::mem::take(&mut packed));
                }
                packed += size;
            }
            if packed > 0 {
                self.send(header + 2 + packed);
            }
        }
        // Acks are acknowledged too, so one is pending in every update. It has its type and number, the
        // newest packet, the length of the run up to that, and a count of further runs.
        if received > 0 {
            self.send(1 + varint_bytes(self.packets) + varint_bytes(received - 1) + 1 + 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_of_ten_bytes_takes_what_each_layout_says() {
        for (name, expected) in [
            ("tickwire", [28 + 20 + 10, 0]),
            ("naia-floats", [28 + 37 + 28 + 12, 0]),
            ("bitcode-floats", [28 + 17 + 10, 0]),
            ("bevy_replicon-floats", [28 + 17 + 5 + 1 + 10, 28 + 17 + 5]),
        ] {
            let mut transport = Transport::of(name, 30.0, Link::CLEAN).unwrap();
            transport.tick(&[vec![(Channel::DATAGRAMS, 10)], Vec::new()]);
            assert_eq!(transport.wire_bytes(), expected, "{name}");
        }
    }
}
