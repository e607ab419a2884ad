//! One QUIC connection, as either end drives it.

use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::{
    Connection, ConnectionHandle, Endpoint, Event, VarInt, crypto::rustls::HandshakeData,
};
use tickwire_replication::{Capacity, DisconnectReason};

use crate::{
    ack_timing::ack_delay,
    close_code::CloseCode,
    closing, congestion,
    limits::{MAX_CAPACITY, MAX_PACKETS_PAST_WINDOW, MIN_CAPACITY, PING_INTERVAL},
    socket::Route,
    stats::Stats,
    tls::HTTP3,
};

/// The bytes left free in a full datagram, so that an ack frame with a few gaps fits beside the packet.
const ACK_RESERVE: usize = 12;

/// How long QUIC's own frames, such as acks, wait to share a datagram with a packet. Even an idle end
/// sends one each second.
const PIGGYBACK_WAIT: Duration = Duration::from_millis(1500);

/// They do not wait once this many bytes have arrived, so that a low send rate does not hold up a
/// download in the other direction. A datagram of their own adds about 1% to that.
const MAX_UNACKED_BYTES: usize = 4800;

/// How much longer than QUIC's three round trips a closed connection repeats its close. On a short link
/// those may pass before the peer's next packet prompts a repeat.
const CLOSE_LINGER: Duration = Duration::from_millis(500);

/// What starts each datagram of a WebTransport session: a quarter of its request's stream id (RFC 9297).
const FIRST_SESSION: &[u8] = &[0];

/// Sends a datagram, and returns whether the system took it.
pub(crate) trait SendDatagram: FnMut(Route, &[u8]) -> bool {}

impl<F: FnMut(Route, &[u8]) -> bool> SendDatagram for F {}

/// What a QUIC connection has to tell its owner.
pub(crate) enum QuicEvent {
    Connected,
    Packet(Bytes),
    Lost(DisconnectReason),
}

/// A quinn connection that carries tickwire's packets as datagrams, and never queues them.
pub(crate) struct QuicConnection {
    pub inner: Connection,
    pub stats: Stats,
    handle: ConnectionHandle,
    /// Whether the handshake has ever finished.
    pub was_connected: bool,
    /// Whether the handshake has shown that the peer is a browser.
    pub is_webtransport: bool,
    /// When a packet or a ping was last sent, which the peer must ack.
    last_ack_eliciting: Option<Instant>,
    /// How many ACK frames had arrived at the last call of `take_has_acked`.
    acks: u64,
    /// The bytes that have arrived since QUIC last sent what it had.
    bytes_since_flush: usize,
    /// When QUIC last sent what it had. `None` makes it send at the next chance, without the wait.
    last_flush: Option<Instant>,
    /// The free space in QUIC's send queue when that is empty.
    empty_queue: usize,
    /// How many PATH_CHALLENGE frames have arrived.
    challenges: u64,
    /// The packets in a row that were sent while the congestion window was full.
    packets_past_window: u32,
    /// The buffer for the datagram that is being sent.
    datagram: Vec<u8>,
}

impl QuicConnection {
    pub fn new(handle: ConnectionHandle, mut inner: Connection) -> Self {
        Self {
            empty_queue: inner.datagrams().send_buffer_space(),
            inner,
            stats: Stats::default(),
            handle,
            was_connected: false,
            is_webtransport: false,
            last_ack_eliciting: None,
            acks: 0,
            bytes_since_flush: 0,
            last_flush: None,
            challenges: 0,
            packets_past_window: 0,
            datagram: Vec::new(),
        }
    }

    pub fn is_open(&self) -> bool {
        self.was_connected && !self.inner.is_closed()
    }

    /// Until a packet has come from the peer, that may still lack the end of the handshake.
    fn is_established(&self) -> bool {
        self.is_open() && self.stats.received.packets > 0
    }

    /// What comes before the packet in a datagram.
    fn prefix(&self) -> &'static [u8] {
        if self.is_webtransport { FIRST_SESSION } else { &[] }
    }

    /// Whether the peer has sent a QUIC ack since the last call.
    pub fn take_has_acked(&mut self) -> bool {
        let acks = self.inner.stats().frame_rx.acks;
        std::mem::replace(&mut self.acks, acks) != acks
    }

    /// Takes a datagram of `length` bytes that the endpoint has routed here.
    pub fn handle(&mut self, event: quinn_proto::ConnectionEvent, route: Route, length: usize) {
        self.stats.received.count_datagram(route.peer, length);
        self.bytes_since_flush += length;
        let address = self.inner.remote_address();
        self.inner.handle_event(event);
        let challenges = self.inner.stats().frame_rx.path_challenge;
        // Path validation times out after a few round trips, so its frames must not wait.
        if std::mem::replace(&mut self.challenges, challenges) != challenges
            || self.inner.remote_address() != address
            || self.bytes_since_flush >= MAX_UNACKED_BYTES
        {
            self.last_flush = None;
        }
    }

    /// The next event. Every packet comes after `Connected` and before `Lost`.
    pub fn poll(&mut self, endpoint: &mut Endpoint) -> Option<QuicEvent> {
        while let Some(event) = self.inner.poll_endpoint_events() {
            // The owner frees the handle when it drops this connection, so `drained` is not passed on.
            if !event.is_drained()
                && let Some(reply) = endpoint.handle_event(self.handle, event)
            {
                self.inner.handle_event(reply);
            }
        }
        while self.was_connected
            && let Some(datagram) = self.inner.datagrams().recv()
        {
            if let Some(packet) = datagram.strip_prefix(self.prefix()) {
                self.stats.received.count_packet(packet.len());
                return Some(QuicEvent::Packet(datagram.slice_ref(packet)));
            }
        }
        loop {
            match self.inner.poll()? {
                Event::Connected => {
                    (self.was_connected, self.last_flush) = (true, None);
                    let handshake = self.inner.crypto_session().handshake_data();
                    let handshake =
                        handshake.and_then(|data| data.downcast::<HandshakeData>().ok());
                    self.is_webtransport =
                        handshake.is_some_and(|data| data.protocol.as_deref() == Some(HTTP3));
                    return Some(QuicEvent::Connected);
                }
                Event::ConnectionLost { reason } => {
                    tracing::debug!(%reason, peer = %self.inner.remote_address(), "connection lost");
                    return Some(QuicEvent::Lost(closing::reason(
                        &reason,
                        self.inner.side(),
                        self.was_connected,
                    )));
                }
                _ => {}
            }
        }
    }

    /// What tickwire may send in its next tick.
    pub fn capacity(&mut self) -> Capacity {
        let datagram_size = usize::from(self.inner.current_mtu());
        let packet_size = self
            .inner
            .datagrams()
            .max_size()
            .unwrap_or(0)
            .saturating_sub(ACK_RESERVE + self.prefix().len());
        let payload = |udp_bytes: usize| {
            let overhead = udp_bytes.div_ceil(datagram_size) * (datagram_size - packet_size);
            udp_bytes.saturating_sub(overhead).clamp(MIN_CAPACITY, MAX_CAPACITY)
        };
        Capacity::new()
            .packet_size(packet_size)
            .bytes_per_tick(payload(congestion::capacity(&self.inner)))
            .congested(congestion::congested_rate(&self.inner).map(payload))
    }

    /// Whether the peer has sent no QUIC ack for so long that the record of sent packets must stop growing.
    /// tickwire's own time-out does not catch a peer that acks only tickwire's packets.
    pub fn has_stopped_acking(&self) -> bool {
        self.packets_past_window >= MAX_PACKETS_PAST_WINDOW
    }

    /// Sends a packet at once, or drops it. A queued one would be stale when it left.
    pub fn send(&mut self, now: Instant, packet: &[u8], send: &mut impl SendDatagram) {
        // QUIC holds a packet back only while it validates a new path. No second one is queued behind it.
        if self.inner.datagrams().send_buffer_space() < self.empty_queue {
            self.flush(now, send);
        }
        let datagram = Bytes::from([self.prefix(), packet].concat());
        if self.inner.datagrams().send_buffer_space() == self.empty_queue
            && self.inner.datagrams().send(datagram, false).is_ok()
        {
            self.last_ack_eliciting = Some(now);
            self.packets_past_window = if congestion::capacity(&self.inner) == 0 {
                self.packets_past_window.saturating_add(1)
            } else {
                0
            };
            self.stats.sent.count_packet(packet.len());
            self.flush(now, send);
        }
    }

    /// Runs QUIC's timers, and sends its own frames if they have waited long enough. Call it after `send`.
    pub fn finish_send(&mut self, now: Instant, send: &mut impl SendDatagram) {
        // The acks of pings show that a browser is still there while its page does not run.
        if self.is_webtransport
            && *self.last_ack_eliciting.get_or_insert(now) + PING_INTERVAL <= now
        {
            self.inner.ping();
            self.last_ack_eliciting = Some(now);
        }
        // A browser takes an ack that is late for a sign of loss.
        let piggyback_wait = if self.is_established() && !self.is_webtransport {
            PIGGYBACK_WAIT
        } else {
            Duration::ZERO
        };
        // The peer delays its acks too. The timers run late, or they would take that delay for loss.
        let delay = if self.inner.is_closed() { CLOSE_LINGER } else { piggyback_wait };
        if self.inner.poll_timeout().is_some_and(|due| due + delay <= now) {
            self.inner.handle_timeout(now);
        }
        if self.last_flush.is_none_or(|last_flush| last_flush + piggyback_wait <= now) {
            self.flush(now, send);
        }
    }

    /// Closes the connection. QUIC repeats the close for a while if the peer goes on sending.
    pub fn close(&mut self, now: Instant, close: CloseCode) {
        self.inner.close(now, VarInt::from_u32(close as u32), Bytes::new());
    }

    /// Sends every datagram that QUIC has ready.
    pub fn flush(&mut self, now: Instant, send: &mut impl SendDatagram) {
        (self.last_flush, self.bytes_since_flush) = (Some(now), 0);
        self.datagram.clear();
        let time = if self.is_established() { now - ack_delay(self.inner.side()) } else { now };
        while let Some(transmit) = self.inner.poll_transmit(time, 1, &mut self.datagram) {
            let was_sent = send(Route::from(&transmit), &self.datagram[..transmit.size]);
            self.stats.count_send(transmit.destination, transmit.size, was_sent);
            self.datagram.clear();
        }
    }
}
