//! A client's render time.

use std::time::Duration;

use super::{back_time::BackTime, delays::Delays, remote_clock::RemoteClock, slew::Slew};
use crate::base::{Moment, Tick, TickRate, Time};

const SECOND: i128 = 1_000_000_000;
/// The least back time until enough packets have shown what the link needs.
const INITIAL_BACK_TIME: i128 = SECOND / 10;
/// What is added to the delay that packets have needed.
const MARGIN: i128 = SECOND / 200;

/// The playout clock, which runs the back time behind the sender's. It never goes back, and jumps
/// forward only when the sender's clock does. All times are in nanoseconds.
#[derive(Debug)]
pub(crate) struct Playout {
    rate: TickRate,
    limits: BackTime,
    timeout: i128,
    clock: RemoteClock,
    delays: Delays,
    /// When the last delay was recorded.
    last_observed: Option<Time>,
    /// Render time less local time.
    offset: Option<Slew>,
    /// The render time when the sender's clock last jumped. Render time waits there, and does not
    /// go back.
    floor: i128,
    /// The time-out after the newest tick. Render time stops there, which bounds its wait at
    /// `floor`.
    ceiling: i128,
}

impl Playout {
    pub fn new(rate: TickRate, limits: BackTime, timeout: Duration) -> Self {
        let timeout = timeout.as_nanos() as i128;
        let (clock, delays, last_observed, offset, floor, ceiling) = Default::default();
        Self { rate, limits, timeout, clock, delays, last_observed, offset, floor, ceiling }
    }

    /// Updates the estimate of the sender's clock with a packet of `tick`. Returns by how many
    /// seconds the estimate has jumped, if it has.
    pub fn observe(&mut self, tick: Tick, arrived: Time, now: Time) -> Option<f64> {
        let sent = self.rate.nanos(tick.get());
        let jump = self.clock.observe(sent, arrived);
        if jump.is_some() {
            self.floor = self.render_nanos(now)?;
            (self.offset, self.delays) = (None, Delays::default());
        }
        self.ceiling = self.ceiling.max(sent + self.timeout);
        self.update_target(now);
        jump.map(|nanos| nanos as f64 / SECOND as f64)
    }

    /// Notes that a state has arrived at `now` which was needed to draw from `start` on. Packets
    /// that are read together count once, so that one long frame does not look like many late
    /// packets.
    pub fn observe_needed(&mut self, start: Moment, now: Time) {
        let Some(arriving) = self.arriving(now) else { return };
        if self.last_observed.replace(now) != Some(now) {
            let seconds = arriving.ticks_since(start) / self.rate.per_second();
            self.delays.push((seconds * SECOND as f64) as i128);
            self.update_target(now);
        }
    }

    /// The sender's moment whose packets are arriving at `now`.
    pub fn arriving(&self, now: Time) -> Option<Moment> {
        Some(self.rate.moment(i128::from(now.as_nanos()) + self.clock.offset?))
    }

    /// The moment to draw at `now`. There is none before the first packet.
    pub fn render_time(&self, now: Time) -> Option<Moment> {
        self.render_nanos(now).map(|nanos| self.rate.moment(nanos))
    }

    fn render_nanos(&self, now: Time) -> Option<i128> {
        let now = i128::from(now.as_nanos());
        Some((now + self.offset?.offset_at(now)).min(self.ceiling).max(self.floor))
    }

    /// Chooses the back time, and has render time slew toward that far behind the sender's clock.
    fn update_target(&mut self, now: Time) {
        let Some(offset) = self.clock.offset else { return };
        let least = if self.delays.has_enough_samples() { 0 } else { INITIAL_BACK_TIME };
        let wanted = self.delays.high_percentile().map_or(0, |delay| delay + MARGIN).max(least);
        let back_time =
            wanted.clamp(self.limits.least.as_nanos() as i128, self.limits.most.as_nanos() as i128);
        let (now, target) = (now.as_nanos().into(), offset - back_time);
        self.offset.get_or_insert(Slew::new(SECOND, now, target)).set_target(now, target);
    }
}
