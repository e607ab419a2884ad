//! How many bytes a connection may send in its next tick.
//!
//! QUIC's own window and pacer would hold packets back after they are made, and those would be stale
//! when they went. So QUIC is shown a window without end, and the real one limits what is made.
//!
//! The real one is CUBIC's, which here backs off from delay as well as from loss, and has a floor.
//! CUBIC takes every loss for congestion, so on a radio link it sinks to two datagrams a round trip.
//! The floor follows the least round trip seen, so a queue on the path still slows the sender.

use std::{
    any::Any,
    sync::Arc,
    time::{Duration, Instant},
};

use quinn_proto::{
    Connection, RttEstimator,
    congestion::{Controller, ControllerFactory, ControllerMetrics, Cubic},
};

/// Above 32 bits, where QUIC also stops pacing.
const ENDLESS: u64 = 1 << 40;

/// The ticks that an acknowledgement may wait at the two ends, or take to be repeated if it is lost.
const SLACK_TICKS: u32 = 4;

/// The UDP bytes that the connection may send in its next tick.
pub(crate) fn room(connection: &Connection) -> usize {
    connection.congestion_state().metrics().congestion_window.try_into().unwrap_or(usize::MAX)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Terms {
    pub tick: Duration,
    /// In bytes per tick.
    pub assured: u64,
}

impl ControllerFactory for Terms {
    fn build(self: Arc<Self>, now: Instant, mtu: u16) -> Box<dyn Controller> {
        Box::new(Window {
            terms: *self,
            cubic: Cubic::new(Arc::default(), now, mtu),
            least_round_trip: Duration::ZERO,
            in_flight: 0,
            burst: (now, 0),
            last_busy: None,
        })
    }
}

#[derive(Clone, Debug)]
struct Window {
    terms: Terms,
    cubic: Cubic,
    least_round_trip: Duration,
    /// Too high by the bare acknowledgements sent since QUIC last told it.
    in_flight: u64,
    /// When the last tick's sending began, and its bytes.
    burst: (Instant, u64),
    /// When a tick last used half of its room. A window that is not used proves nothing, and must
    /// not grow.
    last_busy: Option<Instant>,
}

impl Window {
    /// The longest that an acknowledgement takes if there is no queue. It has half as much again for
    /// jitter, which the least round trip leaves out.
    fn longest_clear_trip(&self) -> Duration {
        self.least_round_trip * 3 / 2 + self.terms.tick * SLACK_TICKS
    }

    fn room(&self) -> u64 {
        let Terms { tick, assured } = self.terms;
        let in_ticks = |span: Duration| span.div_duration_f64(tick);
        let floor = assured as f64 * in_ticks(self.longest_clear_trip());
        let window = self.cubic.window().max(floor as u64);
        // Spread over the round trip, so that every tick has its share.
        let share = self.cubic.window() as f64 / in_ticks(self.least_round_trip + tick);
        (share as u64).max(assured).min(window.saturating_sub(self.in_flight))
    }
}

impl Controller for Window {
    fn on_sent(&mut self, now: Instant, bytes: u64, _: u64) {
        if now.saturating_duration_since(self.burst.0) >= self.terms.tick / 2 {
            self.burst = (now, 0);
        }
        self.burst.1 += bytes;
        if self.burst.1 * 2 >= self.room() {
            self.last_busy = Some(now);
        }
        self.in_flight += bytes;
    }

    fn on_ack(&mut self, now: Instant, sent: Instant, bytes: u64, _: bool, rtt: &RttEstimator) {
        self.least_round_trip = rtt.min();
        let was_idle = self.last_busy.is_none_or(|busy| busy < sent);
        // A router with a deep buffer delays for seconds before it loses anything.
        if rtt.get() > self.longest_clear_trip() {
            self.cubic.on_congestion_event(now, sent, false, 0);
        } else {
            self.cubic.on_ack(now, sent, bytes, was_idle, rtt);
        }
    }

    fn on_end_acks(&mut self, _: Instant, in_flight: u64, _: bool, _: Option<u64>) {
        self.in_flight = in_flight;
    }

    fn on_congestion_event(&mut self, now: Instant, sent: Instant, persistent: bool, lost: u64) {
        self.in_flight = self.in_flight.saturating_sub(lost);
        self.cubic.on_congestion_event(now, sent, persistent, lost);
    }

    fn on_mtu_update(&mut self, mtu: u16) {
        self.cubic.on_mtu_update(mtu);
    }

    fn window(&self) -> u64 {
        ENDLESS
    }

    fn initial_window(&self) -> u64 {
        ENDLESS
    }

    /// QUIC only logs these, and they are the one way to read a controller without copying it.
    fn metrics(&self) -> ControllerMetrics {
        let mut metrics = ControllerMetrics::default();
        metrics.congestion_window = self.room();
        metrics
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(self.clone())
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}
