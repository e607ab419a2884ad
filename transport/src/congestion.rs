//! How many bytes a connection may send in its next tick.
//!
//! QUIC's own window and pacer would hold packets back after they are made, and those would be stale
//! when they went. So QUIC is shown a window without end, and the real one limits what is made.
//!
//! The real one is CUBIC's, which here backs off from delay as well as from loss, and has a floor.
//! CUBIC takes every loss for congestion, so on a radio link it sinks to two datagrams a round trip.
//! A link that really is full, at any rate, is found by [`bottleneck`], whose limit overrides the floor.

mod bottleneck;
mod delay;
mod overload;
mod round;

use std::{
    any::Any,
    sync::Arc,
    time::{Duration, Instant},
};

use quinn_proto::{
    Connection, RttEstimator, Side,
    congestion::{Controller, ControllerFactory, ControllerMetrics, Cubic},
};

use crate::ack_timing::{ack_delay, held_packets};
use bottleneck::Bottleneck;
use delay::Delay;
use round::Ack;

/// The window that QUIC is shown. It is above 32 bits, where QUIC also stops pacing.
const UNLIMITED_WINDOW: u64 = 1 << 40;

/// The ticks that an ack may wait at the two ends, or take to be repeated if it is lost.
const SLACK_TICKS: u32 = 4;

/// Up to so many of a path's first packets may not have been backdated, and seem faster than they were.
const HANDSHAKE_PACKETS: u32 = 64;

/// The UDP bytes that the connection may send in its next tick.
pub(crate) fn capacity(connection: &Connection) -> usize {
    connection.congestion_state().metrics().congestion_window.try_into().unwrap_or(usize::MAX)
}

/// The UDP bytes per tick to which the connection is held, if its link has proved to be full.
pub(crate) fn congested_rate(connection: &Connection) -> Option<usize> {
    connection.congestion_state().metrics().pacing_rate.map(|rate| rate as usize)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct CongestionConfig {
    pub tick: Duration,
    pub side: Side,
    /// The floor under CUBIC's rate, in UDP bytes per tick.
    pub assured: u64,
}

impl ControllerFactory for CongestionConfig {
    fn build(self: Arc<Self>, now: Instant, mtu: u16) -> Box<dyn Controller> {
        Box::new(TickController {
            config: *self,
            cubic: Cubic::new(Arc::default(), now, mtu),
            mtu,
            bottleneck: Bottleneck::new(now, self.tick, self.assured as f64, ack_delay(self.side)),
            min_rtt: Duration::ZERO,
            acked_packets: 0,
            delay: Delay::default(),
            in_flight: 0,
            burst: (now, 0),
            last_busy: None,
        })
    }
}

#[derive(Clone, Debug)]
struct TickController {
    config: CongestionConfig,
    cubic: Cubic,
    mtu: u16,
    bottleneck: Bottleneck,
    min_rtt: Duration,
    acked_packets: u32,
    delay: Delay,
    /// The bytes in flight, too high by the bare acks sent since QUIC last reported them.
    in_flight: u64,
    /// When the last tick's sending began, and its bytes.
    burst: (Instant, u64),
    /// When a tick last used half of CUBIC's capacity. A window that is not used proves nothing, and must
    /// not grow.
    last_busy: Option<Instant>,
}

impl TickController {
    /// When a packet was really sent, from the [backdated](crate::ack_timing) time that QUIC has for it.
    fn real_time(&self, sent: Instant) -> Instant {
        sent + ack_delay(self.config.side)
    }

    /// The round-trip time without a queue. Unlike QUIC's minimum, it can rise when the path changes.
    fn base_rtt(&self) -> Duration {
        self.min_rtt.max(self.bottleneck.unloaded_rtt())
    }

    /// The longest that an ack takes if there is no queue. It has half as much again for jitter.
    fn queueing_rtt(&self) -> Duration {
        self.base_rtt() * 3 / 2 + self.config.tick * SLACK_TICKS
    }

    /// The most ticks for which a packet is in flight if there is no queue.
    fn ticks_in_flight(&self) -> f64 {
        (self.queueing_rtt() + ack_delay(!self.config.side)).div_duration_f64(self.config.tick)
    }

    /// The bytes that CUBIC and the floor allow in the next tick.
    fn cubic_capacity(&self) -> u64 {
        let CongestionConfig { tick, side, assured } = self.config;
        let floor = assured as f64 * self.ticks_in_flight();
        // The window is spread over the round trip, so that every tick has its share.
        let share = self.cubic.window() as f64 / (self.base_rtt() + tick).div_duration_f64(tick);
        // Packets that only wait for their ack are not in the network, and so not in CUBIC's window.
        let awaiting_ack = (share * ack_delay(!side).div_duration_f64(tick))
            .min(f64::from(self.mtu) * f64::from(held_packets(!side)));
        let window = (self.cubic.window() + awaiting_ack as u64).max(floor as u64);
        (share as u64).max(assured).min(window.saturating_sub(self.in_flight))
    }

    /// The bytes that a full link allows in the next tick.
    fn bottleneck_capacity(&self) -> u64 {
        let Some(limit) = self.bottleneck.limit() else { return u64::MAX };
        if !self.bottleneck.is_congested() {
            return limit as u64;
        }
        // The window keeps the queue short until the acks of a failed probe are back.
        let window = limit * self.ticks_in_flight();
        (limit as u64).min((window as u64).saturating_sub(self.in_flight))
    }
}

impl Controller for TickController {
    fn on_sent(&mut self, now: Instant, bytes: u64, _: u64) {
        let now = self.real_time(now);
        if now.saturating_duration_since(self.burst.0) >= self.config.tick / 2 {
            self.burst = (now, 0);
            self.delay.on_sent(now);
        }
        self.burst.1 += bytes;
        if self.burst.1 * 2 >= self.cubic_capacity() {
            self.last_busy = Some(now);
        }
        self.bottleneck.on_sent(self.burst.1);
        self.in_flight += bytes;
    }

    fn on_ack(&mut self, now: Instant, sent: Instant, bytes: u64, _: bool, rtt: &RttEstimator) {
        let sent = self.real_time(sent);
        self.acked_packets = self.acked_packets.saturating_add(1);
        self.min_rtt = if self.acked_packets <= HANDSHAKE_PACKETS {
            rtt.min()
        } else {
            self.min_rtt.min(now.saturating_duration_since(sent))
        };
        self.delay.on_ack(sent);
        // A router with a deep buffer delays for seconds before it loses anything.
        let shows_queue = self.delay.smoothed() > self.queueing_rtt();
        self.bottleneck.on_ack(Ack { sent, received: now }, bytes, shows_queue);
        if shows_queue {
            self.cubic.on_congestion_event(now, sent, false, 0);
        } else {
            let was_idle = self.last_busy.is_none_or(|busy| busy < sent);
            self.cubic.on_ack(now, sent, bytes, was_idle, rtt);
        }
    }

    fn on_end_acks(&mut self, now: Instant, in_flight: u64, _: bool, _: Option<u64>) {
        self.in_flight = in_flight;
        self.delay.on_end_acks(now, self.config.tick);
        let was_limited = self.bottleneck.limit().is_some();
        self.bottleneck.on_end_acks(now);
        if was_limited && self.bottleneck.limit().is_none() {
            // What CUBIC has learned no longer holds, and a slow start finds the new rate soonest.
            self.cubic = Cubic::new(Arc::default(), now, self.mtu);
        }
    }

    fn on_congestion_event(&mut self, now: Instant, sent: Instant, persistent: bool, lost: u64) {
        let sent = self.real_time(sent);
        self.in_flight = self.in_flight.saturating_sub(lost);
        self.bottleneck.on_loss(sent, lost);
        self.cubic.on_congestion_event(now, sent, persistent, lost);
    }

    fn on_mtu_update(&mut self, mtu: u16) {
        self.mtu = mtu;
        self.cubic.on_mtu_update(mtu);
    }

    fn window(&self) -> u64 {
        UNLIMITED_WINDOW
    }

    fn initial_window(&self) -> u64 {
        UNLIMITED_WINDOW
    }

    /// QUIC only logs the metrics, and they are the one way to read a controller without copying it.
    /// [`capacity`] and [`congested_rate`] read them.
    fn metrics(&self) -> ControllerMetrics {
        let mut metrics = ControllerMetrics::default();
        metrics.congestion_window = self.cubic_capacity().min(self.bottleneck_capacity());
        metrics.pacing_rate = self
            .bottleneck
            .limit()
            .filter(|_| self.bottleneck.is_congested())
            .map(|limit| limit as u64);
        metrics
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(self.clone())
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}
