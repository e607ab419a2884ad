//! QUIC's settings.

use std::{sync::Arc, time::Duration};

use quinn_proto::{
    AckFrequencyConfig, EndpointConfig, MtuDiscoveryConfig, RandomConnectionIdGenerator, Side,
    TransportConfig,
};

use crate::{
    ack_timing::held_packets,
    congestion::CongestionConfig,
    limits::{MAX_CAPACITY, MAX_QUIC_STREAM_BYTES},
};

/// The size of QUIC's send queue. It never holds more than one datagram.
const SEND_BUFFER: usize = 2048;

/// The size of QUIC's receive queue, which is emptied after every UDP datagram.
const RECEIVE_BUFFER: usize = 8192;

/// The round trip that QUIC assumes at first. A lost handshake is then repeated after 300 ms, not a second.
const FIRST_ROUND_TRIP: Duration = Duration::from_millis(100);

/// What one end assumes of the network between it and a peer.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct PathConfig {
    assured: usize,
    discovers_size: bool,
}

impl PathConfig {
    /// The defaults, which each method states.
    pub fn new() -> Self {
        Self { assured: 1200, discovers_size: false }
    }

    /// The UDP bytes a tick below which random loss does not slow a connection: 1,200 unless set, which
    /// is one full datagram. A link that is full, or silent, still does. Zero leaves it all to CUBIC.
    pub fn assured_bytes_per_tick(mut self, bytes: usize) -> Self {
        self.assured = bytes.min(MAX_CAPACITY);
        self
    }

    /// Probes whether the path carries datagrams of over 1,200 bytes, up to 1,452. It is off unless
    /// set: the probes cost about 5 kB, and pay only if ticks often take several packets.
    pub fn discover_datagram_size(mut self, discover: bool) -> Self {
        self.discovers_size = discover;
        self
    }

    pub(crate) fn quic(&self, tick: Duration, side: Side) -> TransportConfig {
        // Nothing is resent by QUIC, so a gap is no reason for an early ack.
        let mut acknowledgements = AckFrequencyConfig::default();
        acknowledgements.ack_eliciting_threshold(held_packets(!side).into());
        acknowledgements.reordering_threshold(0u8.into());
        let mut config = TransportConfig::default();
        config
            .max_concurrent_bidi_streams(0u8.into())
            .max_concurrent_uni_streams(0u8.into())
            .receive_window(0u8.into())
            // tickwire has keep-alives and time-outs of its own, which the game sets.
            .max_idle_timeout(None)
            // Jitter reorders the packets of a tick. Nothing is resent by QUIC, so it can wait to be sure
            // of a loss, where a false one would slow the connection.
            .packet_threshold(64)
            .time_threshold(1.5)
            .initial_rtt(FIRST_ROUND_TRIP)
            .ack_frequency_config(Some(acknowledgements))
            .mtu_discovery_config(self.discovers_size.then(MtuDiscoveryConfig::default))
            .datagram_send_buffer_size(SEND_BUFFER)
            .datagram_receive_buffer_size(Some(RECEIVE_BUFFER))
            .congestion_controller_factory(Arc::new(CongestionConfig {
                tick,
                side,
                assured: self.assured as u64,
            }));
        config
    }
}

impl Default for PathConfig {
    fn default() -> Self {
        Self::new()
    }
}

/// Lets a peer open the streams that HTTP/3 needs: one request, and a few for its settings. A server must
/// allow them before it knows whether the peer is a browser.
pub(crate) fn allow_http3_streams(config: &mut TransportConfig) {
    config
        .max_concurrent_bidi_streams(1u8.into())
        .max_concurrent_uni_streams(8u8.into())
        .receive_window(MAX_QUIC_STREAM_BYTES.into());
}

/// The settings of an endpoint whose connection ids have this many bytes.
pub(crate) fn endpoint_config(id_length: usize) -> Arc<EndpointConfig> {
    let mut config = EndpointConfig::default();
    config.cid_generator(move || Box::new(RandomConnectionIdGenerator::new(id_length)));
    config.into()
}
