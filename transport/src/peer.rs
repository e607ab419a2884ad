//! One QUIC connection, as either end drives it.

use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::{Connection, ConnectionHandle, Endpoint, Event, VarInt};
use tickwire_replication::{Capacity, DisconnectReason};

use crate::{
    Stats,
    closing::{self, Close},
    congestion,
    limits::{MAX_ROOM, MAX_UNACKNOWLEDGED, MIN_ROOM},
    socket::Route,
};

/// Left free in a full datagram, for an acknowledgement with a few gaps.
const ACKNOWLEDGEMENT: usize = 12;

/// The longest that QUIC's own frames wait for a packet to ride on, at any tick rate.
const MAX_WAIT: Duration = Duration::from_millis(250);

/// Added to the three round trips in which QUIC repeats a close, which on a short link may pass
/// before the peer's next packet asks for that.
const CLOSE_LINGER: Duration = Duration::from_millis(500);

/// Takes a datagram to the network, and returns whether it went.
pub(crate) trait Wire: FnMut(Route, &[u8]) -> bool {}

impl<F: FnMut(Route, &[u8]) -> bool> Wire for F {}

pub(crate) enum News {
    Connected,
    Packet(Bytes),
    Lost(DisconnectReason),
}

pub(crate) struct Peer {
    pub quic: Connection,
    pub stats: Stats,
    handle: ConnectionHandle,
    pub was_connected: bool,
    /// How long QUIC's own frames wait for a packet to ride on.
    wait: Duration,
    /// When QUIC was last let send; nothing if it must not wait.
    flushed: Option<Instant>,
    /// What QUIC's queue has free when it is empty.
    empty_queue: usize,
    /// The challenges of a new path that have arrived.
    challenges: u64,
    /// The packets in a row that were sent into a full window.
    overdrawn: u32,
    datagram: Vec<u8>,
}

impl Peer {
    pub fn new(handle: ConnectionHandle, mut quic: Connection, tick: Duration) -> Self {
        Self {
            empty_queue: quic.datagrams().send_buffer_space(),
            quic,
            stats: Stats::default(),
            handle,
            was_connected: false,
            // A client answers within a tick and a half.
            wait: (tick * 5 / 2).min(MAX_WAIT),
            flushed: None,
            challenges: 0,
            overdrawn: 0,
            datagram: Vec::new(),
        }
    }

    pub fn is_open(&self) -> bool {
        self.was_connected && !self.quic.is_closed()
    }

    pub fn handle(&mut self, event: quinn_proto::ConnectionEvent, route: Route, length: usize) {
        self.stats.received.count_datagram(route.peer, length);
        let address = self.quic.remote_address();
        self.quic.handle_event(event);
        let challenges = self.quic.stats().frame_rx.path_challenge;
        // A new path has only a few round trips in which to prove itself.
        if std::mem::replace(&mut self.challenges, challenges) != challenges
            || self.quic.remote_address() != address
        {
            self.flushed = None;
        }
    }

    /// A connection's packets come after its start and before its end.
    pub fn poll(&mut self, endpoint: &mut Endpoint) -> Option<News> {
        while let Some(event) = self.quic.poll_endpoint_events() {
            // It is for the owner to free the handle, when it drops the peer.
            if !event.is_drained()
                && let Some(answer) = endpoint.handle_event(self.handle, event)
            {
                self.quic.handle_event(answer);
            }
        }
        if self.was_connected
            && let Some(packet) = self.quic.datagrams().recv()
        {
            self.stats.received.count_packet(packet.len());
            return Some(News::Packet(packet));
        }
        loop {
            match self.quic.poll()? {
                Event::Connected => {
                    (self.was_connected, self.flushed) = (true, None);
                    return Some(News::Connected);
                }
                Event::ConnectionLost { reason } => {
                    tracing::debug!(%reason, peer = %self.quic.remote_address(), "connection lost");
                    return Some(News::Lost(closing::reason(
                        &reason,
                        self.quic.side(),
                        self.was_connected,
                    )));
                }
                _ => {}
            }
        }
    }

    /// What tickwire may send in its next tick.
    pub fn capacity(&mut self) -> Capacity {
        let datagram_size = usize::from(self.quic.current_mtu());
        let packet_size =
            self.quic.datagrams().max_size().unwrap_or(0).saturating_sub(ACKNOWLEDGEMENT);
        let payload = |udp_bytes: usize| {
            let overhead = udp_bytes.div_ceil(datagram_size) * (datagram_size - packet_size);
            udp_bytes.saturating_sub(overhead).clamp(MIN_ROOM, MAX_ROOM)
        };
        Capacity::new()
            .packet_size(packet_size)
            .bytes_per_tick(payload(congestion::room(&self.quic)))
            .congested(congestion::congested_rate(&self.quic).map(payload))
    }

    /// Whether the peer has for so long acknowledged nothing to QUIC that its record of the packets
    /// must not grow further. tickwire's time-out misses a peer that answers only tickwire.
    pub fn is_deaf(&self) -> bool {
        self.overdrawn >= MAX_UNACKNOWLEDGED
    }

    /// Sends a packet now or never.
    pub fn send(&mut self, now: Instant, packet: &[u8], wire: &mut impl Wire) {
        // QUIC holds a packet back only while a new path is being proved. None joins it.
        if self.quic.datagrams().send_buffer_space() < self.empty_queue {
            self.flush(now, wire);
        }
        if self.quic.datagrams().send_buffer_space() == self.empty_queue
            && self.quic.datagrams().send(Bytes::copy_from_slice(packet), false).is_ok()
        {
            self.overdrawn = if congestion::room(&self.quic) == 0 {
                self.overdrawn.saturating_add(1)
            } else {
                0
            };
            self.stats.sent.count_packet(packet.len());
            self.flush(now, wire);
        }
    }

    /// Runs QUIC's timers, and sends what of its own can wait no longer. Call it after the packets.
    pub fn finish_turn(&mut self, now: Instant, wire: &mut impl Wire) {
        let wait = if self.is_open() { self.wait } else { Duration::ZERO };
        // The timers take a late acknowledgement for a lost one, so they allow for the peer's wait.
        let delay = if self.quic.is_closed() { CLOSE_LINGER } else { wait * 2 };
        if self.quic.poll_timeout().is_some_and(|due| due + delay <= now) {
            self.quic.handle_timeout(now);
        }
        if self.flushed.is_none_or(|flushed| flushed + wait <= now) {
            self.flush(now, wire);
        }
    }

    /// QUIC repeats the close for a while, to a peer that goes on sending.
    pub fn close(&mut self, now: Instant, close: Close) {
        self.quic.close(now, VarInt::from_u32(close as u32), Bytes::new());
    }

    pub fn flush(&mut self, now: Instant, wire: &mut impl Wire) {
        self.flushed = Some(now);
        self.datagram.clear();
        while let Some(transmit) = self.quic.poll_transmit(now, 1, &mut self.datagram) {
            let went = wire(Route::from(&transmit), &self.datagram[..transmit.size]);
            self.stats.count_send(transmit.destination, transmit.size, went);
            self.datagram.clear();
        }
    }
}
