//! Finds the rate of a full link by experiment, and limits the sender to it.
//!
//! When the link may be full, the sender *drains*: it sends well under the rate that was arriving. The
//! loss and delay that remain are the link's own. If they are as before, the link was not full, and
//! the limit is lifted. Otherwise the sender *cruises* just under the link's rate, and now and then
//! *probes* with rising rates, until one overloads the link or the limit is no longer needed.
//!
//! Rates are in UDP bytes per tick.

use std::{
    ops::RangeInclusive,
    time::{Duration, Instant},
};

use super::{
    overload::{OverloadDetector, SMALL_LOSS},
    round::{Ack, Round},
};
use crate::limits::MIN_RATE;

/// A round lasts at least this long, and at least `ROUND_TICKS`.
const ROUND_TIME: Duration = Duration::from_millis(500);
const ROUND_TICKS: u32 = 15;

/// A round has at least this many acked packets, however rarely they are sent.
const ROUND_PACKETS: u32 = 4;

/// The share of the link's rate at which the sender drains.
const DRAIN_GAIN: f64 = 0.6;

/// The share of the link's rate at which the sender cruises. The rest empties the queue that a probe left.
const CRUISE_GAIN: f64 = 0.9;

/// The rounds from one probe to the next. The longest wait is for a sender that stays under its limit,
/// whose probes would pass without testing the link.
const CRUISE_ROUNDS: RangeInclusive<u32> = 3..=32;

/// The share of all bytes that probes may lose. After a costly probe the next one comes later.
const PROBE_LOSS: f64 = 0.025;

/// The rates that a probe tries in turn, as multiples of the link's rate.
const PROBE_GAINS: [f64; 6] = [1.1, 1.35, 2.0, 4.0, 8.0, 16.0];

#[derive(Clone, Copy, Debug)]
enum State {
    Unlimited,
    /// `overloaded` is what was measured before, and `peak_rtt` the longest mean of a round since.
    Draining {
        overloaded: Round,
        peak_rtt: Duration,
    },
    /// `rounds` have passed, and `earlier_rate` is the estimate from before the last probe.
    Cruising {
        rounds: u32,
        earlier_rate: f64,
    },
    /// `step` is an index into `PROBE_GAINS`, and `rtt` the round-trip time before the probe.
    Probing {
        step: usize,
        rtt: Duration,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Bottleneck {
    tick: Duration,
    /// A limit above this rate is lifted.
    assured: f64,
    /// By how much QUIC overrates the round trip.
    backdating: Duration,
    state: State,
    /// When `state` began. Packets sent earlier say nothing about its rate.
    since: Instant,
    /// The estimate of the link's rate, unless the state is `Unlimited`.
    rate: f64,
    /// The share that the link loses when it is not full.
    random_loss: f64,
    /// The mean round-trip time when the link is not full; zero until a drain has measured it.
    unloaded_rtt: Duration,
    /// Whether a probe has overloaded the link since the limit was set.
    is_confirmed: bool,
    /// The bytes that probes have lost beyond their share.
    probe_debt: f64,
    /// Whether a tick in this round has used most of the limit.
    was_used: bool,
    detector: OverloadDetector,
    last_ack: Ack,
    /// The round under way, the one before it, and all the finished ones of this state.
    round: Round,
    previous: Round,
    total: Round,
}

impl Bottleneck {
    pub fn new(now: Instant, tick: Duration, assured: f64, backdating: Duration) -> Self {
        Self {
            tick,
            assured,
            backdating,
            state: State::Unlimited,
            since: now,
            rate: 0.0,
            random_loss: 0.0,
            unloaded_rtt: Duration::ZERO,
            is_confirmed: false,
            probe_debt: 0.0,
            was_used: false,
            detector: OverloadDetector::default(),
            last_ack: Ack { sent: now, received: now },
            round: Round::default(),
            previous: Round::default(),
            total: Round::default(),
        }
    }

    /// The most bytes that a tick may send, if there is a limit.
    pub fn limit(&self) -> Option<f64> {
        let gain = match self.state {
            State::Unlimited => return None,
            State::Draining { .. } => DRAIN_GAIN,
            State::Cruising { .. } => CRUISE_GAIN,
            State::Probing { step, .. } => PROBE_GAINS[step],
        };
        Some((self.rate * gain).max(MIN_RATE as f64))
    }

    pub fn is_congested(&self) -> bool {
        self.is_confirmed
    }

    pub fn unloaded_rtt(&self) -> Duration {
        self.unloaded_rtt
    }

    /// Takes the bytes that the present tick has sent so far.
    pub fn on_sent(&mut self, tick_bytes: u64) {
        self.was_used |= self.limit().is_some_and(|limit| tick_bytes as f64 >= 0.75 * limit);
    }

    pub fn on_ack(&mut self, ack: Ack, bytes: u64, shows_queue: bool) {
        // A loss shows about half of QUIC's round trip after an ack would have. A drain waits for both, or
        // it would underrate the random loss.
        let is_draining = matches!(self.state, State::Draining { .. });
        let lag = if is_draining {
            (ack.received - ack.sent + self.backdating) / 2
        } else {
            Duration::ZERO
        };
        if ack.sent >= self.since + lag {
            self.round.count_ack(self.last_ack, ack, bytes);
            self.detector.on_ack(ack.sent, bytes, shows_queue);
        }
        self.last_ack = Ack { sent: ack.sent.max(self.last_ack.sent), ..ack };
    }

    pub fn on_loss(&mut self, sent: Instant, bytes: u64) {
        let is_probing = matches!(self.state, State::Probing { .. });
        // The losses of one step of a probe may show only during the next.
        if sent >= self.since || matches!(self.state, State::Probing { step: 1.., .. }) {
            self.round.count_loss(bytes);
            self.detector.on_loss(sent, bytes);
        }
        if self.is_confirmed && (is_probing || sent < self.since) {
            self.probe_debt += bytes as f64;
        }
    }

    /// Ends an ack frame. If that completes a round, changes the state by what the round measured.
    pub fn on_end_acks(&mut self, now: Instant) {
        if self.round.acked_packets > 0 && self.last_ack.received == now {
            self.round.sample_rtt(self.last_ack);
        }
        let round = self.round;
        let is_over = round.send_time >= self.round_time()
            || matches!(self.state, State::Probing { rtt, .. } if self.is_overloaded(round, rtt));
        if !is_over || round.acked_packets < ROUND_PACKETS {
            return;
        }
        let next = match self.state {
            State::Unlimited => self.watch(round),
            State::Draining { overloaded, peak_rtt } => self.drain(round, overloaded, peak_rtt),
            State::Cruising { rounds, earlier_rate } => {
                self.watch(round).or_else(|| self.cruise(round, rounds + 1, earlier_rate))
            }
            State::Probing { step, rtt } => self.probe(round, step, rtt),
        };
        (self.round, self.previous, self.was_used) = (Round::default(), round, false);
        self.total = self.total.merge(round);
        if let Some(next) = next {
            self.is_confirmed &= !matches!(next, State::Unlimited);
            (self.state, self.since) = (next, now);
            (self.total, self.detector) = Default::default();
        }
    }

    fn round_time(&self) -> Duration {
        ROUND_TIME.max(self.tick * ROUND_TICKS)
    }

    /// The difference between two rounds' mean round-trip times that chance may cause.
    fn jitter(&self) -> Duration {
        self.round_time() / 8
    }

    /// Whether the round-trip time `longer` exceeds `shorter` by more than jitter explains.
    fn is_clearly_longer(&self, longer: Duration, shorter: Duration) -> bool {
        longer > shorter + self.jitter()
    }

    /// Whether a round shows more than random loss, more delay than the round-trip time `rtt`, or a
    /// growing queue.
    fn is_overloaded(&self, round: Round, rtt: Duration) -> bool {
        round.loses_more_than(self.random_loss)
            || self.is_clearly_longer(round.mean_rtt(), rtt)
            || round.rtt_growth() > self.jitter() * 3 / 2
    }

    /// The link's rate, from a round in which it was full.
    fn measured_rate(&self, round: Round) -> f64 {
        round.delivery_rate(self.tick) / (1.0 - self.random_loss)
    }

    /// Starts a drain if the link may be full.
    fn watch(&mut self, round: Round) -> Option<State> {
        // What the last drain measured may have improved since.
        self.unloaded_rtt = self.unloaded_rtt.min(round.mean_rtt());
        self.random_loss -= (self.random_loss - round.loss()).max(0.0) / 64.0;
        if !self.detector.end_round(&round, self.random_loss, self.jitter()) {
            return None;
        }
        let overloaded = self.previous.merge(round);
        if overloaded.send_rate(self.tick) < MIN_RATE as f64 && self.limit().is_none() {
            // There is no lower rate to try.
            (self.unloaded_rtt, self.random_loss) = (round.mean_rtt(), overloaded.loss());
            return Some(State::Unlimited);
        }
        // A full congestion window may have held the earlier round below the link's rate.
        self.rate = overloaded.delivery_rate(self.tick).max(round.delivery_rate(self.tick));
        Some(State::Draining { overloaded, peak_rtt: round.mean_rtt() })
    }

    /// Goes on for two rounds, and for as long as the round-trip time falls.
    fn drain(&mut self, round: Round, overloaded: Round, peak_rtt: Duration) -> Option<State> {
        let (rtt, peak_rtt) = (round.mean_rtt(), peak_rtt.max(round.mean_rtt()));
        if self.total.acked_packets == 0 || self.is_clearly_longer(self.previous.mean_rtt(), rtt) {
            self.state = State::Draining { overloaded, peak_rtt };
            return None;
        }
        (self.unloaded_rtt, self.random_loss) = (rtt, self.previous.merge(round).loss());
        let was_full =
            self.is_clearly_longer(peak_rtt, rtt) || self.random_loss < overloaded.loss() * 0.6;
        self.rate /= 1.0 - self.random_loss;
        Some(if was_full { State::Probing { step: 0, rtt } } else { State::Unlimited })
    }

    /// Corrects the estimate, learns the random loss, and starts the next probe when that is due.
    fn cruise(&mut self, round: Round, rounds: u32, earlier_rate: f64) -> Option<State> {
        let total = self.total.merge(round);
        let is_queue_growing = self.is_clearly_longer(round.mean_rtt(), self.total.mean_rtt());
        if rounds > 1 && (is_queue_growing || total.loses_more_than(self.random_loss)) {
            // A buffer took in some of the last probe, which raised the estimate too far.
            self.rate = self.rate.min(self.measured_rate(total).max(earlier_rate));
        }
        // The debt includes a probe's random losses, so a lossy link pays it off sooner.
        self.probe_debt =
            (self.probe_debt - (PROBE_LOSS + self.random_loss / 4.0) * round.bytes()).max(0.0);
        let is_due = rounds >= *CRUISE_ROUNDS.start() && self.was_used && self.probe_debt == 0.0;
        if !is_due && rounds < *CRUISE_ROUNDS.end() {
            self.state = State::Cruising { rounds, earlier_rate };
            return None;
        }
        self.probe_debt = 0.0;
        self.random_loss = self.random_loss.midpoint(total.loss());
        Some(State::Probing { step: 0, rtt: round.mean_rtt() })
    }

    /// Goes on to the next step, lifts the limit, or returns to cruising at the rate that arrived.
    fn probe(&mut self, round: Round, step: usize, rtt: Duration) -> Option<State> {
        let tried = self.rate * PROBE_GAINS[step];
        if !self.is_overloaded(round, rtt) {
            let is_last =
                step + 1 == PROBE_GAINS.len() || tried >= self.assured.max(2.0 * self.rate);
            return Some(if is_last {
                State::Unlimited
            } else {
                State::Probing { step: step + 1, rtt }
            });
        }
        // On a link with random loss one bad round may be chance, so a step has to fail twice.
        if self.random_loss > SMALL_LOSS && self.total.acked_packets == 0 {
            return None;
        }
        let (earlier_rate, measured) = (self.rate, self.measured_rate(self.previous.merge(round)));
        self.rate = measured.clamp(earlier_rate * CRUISE_GAIN, tried).max(MIN_RATE as f64);
        self.is_confirmed = true;
        Some(State::Cruising { rounds: 0, earlier_rate })
    }
}
