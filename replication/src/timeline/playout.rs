//! A client's render time.

use std::time::Duration;

use super::{back_time::BackTime, clock::Clock, glide::Glide, needs::Needs};
use crate::base::{Moment, Tick, TickRate, Time};

const SECOND: i128 = 1_000_000_000;
/// The back time until the link has shown what it needs.
const FIRST_BACK_TIME: i128 = SECOND / 10;
const MARGIN: i128 = SECOND / 200;

/// Follows the sender's clock at a distance, in a line that has no step back and no step forward
/// short of a jump of that clock. All numbers are nanoseconds.
#[derive(Debug)]
pub(crate) struct Playout {
    rate: TickRate,
    limits: BackTime,
    clock: Clock,
    needs: Needs,
    last_need: Option<Time>,
    /// Render time less local time.
    glide: Option<Glide>,
    /// Where render time was when the clock last jumped. It waits there rather than go back.
    floor: i128,
    /// It goes no further than the time-out past the newest tick, which bounds that wait.
    ceiling: i128,
    timeout: i128,
}

impl Playout {
    pub fn new(rate: TickRate, limits: BackTime, timeout: Duration) -> Self {
        let (clock, needs, last_need, glide, floor, ceiling) = Default::default();
        Self {
            rate,
            limits,
            clock,
            needs,
            last_need,
            glide,
            floor,
            ceiling,
            timeout: timeout.as_nanos() as i128,
        }
    }

    /// Takes in a packet of `tick`. Returns the jump of the estimate in seconds, if it made one.
    pub fn observe(&mut self, tick: Tick, arrived: Time, now: Time) -> Option<f64> {
        let sent = self.rate.nanos(tick.get());
        let jump = self.clock.observe(sent, arrived);
        if jump.is_some() {
            (self.floor, self.glide, self.needs) =
                (self.render_nanos(now)?, None, Needs::default());
        }
        self.ceiling = self.ceiling.max(sent + self.timeout);
        self.steer(now);
        jump.map(|nanos| nanos as f64 / SECOND as f64)
    }

    /// A state came at `now` that was needed to draw the moments from `start` on. Packets that are
    /// read together count once, so that one long frame does not pass for many late packets.
    pub fn observe_needed(&mut self, start: Moment, now: Time) {
        let Some(arriving) = self.arriving(now) else { return };
        if self.last_need.replace(now) != Some(now) {
            self.needs.push(
                (arriving.ticks_since(start) / self.rate.per_second() * SECOND as f64) as i128,
            );
            self.steer(now);
        }
    }

    /// The sender's moment whose packets are arriving at `now`.
    pub fn arriving(&self, now: Time) -> Option<Moment> {
        Some(self.rate.moment(i128::from(now.as_nanos()) + self.clock.offset?))
    }

    pub fn render_time(&self, now: Time) -> Option<Moment> {
        self.render_nanos(now).map(|nanos| self.rate.moment(nanos))
    }

    fn render_nanos(&self, now: Time) -> Option<i128> {
        let now = i128::from(now.as_nanos());
        Some((now + self.glide?.at(now)).min(self.ceiling).max(self.floor))
    }

    fn steer(&mut self, now: Time) {
        let Some(offset) = self.clock.offset else { return };
        let least = if self.needs.are_few() { FIRST_BACK_TIME } else { 0 };
        let wanted = self.needs.usual_worst().map_or(least, |need| (need + MARGIN).max(least));
        let back_time =
            wanted.clamp(self.limits.least.as_nanos() as i128, self.limits.most.as_nanos() as i128);
        let (now, target) = (now.as_nanos().into(), offset - back_time);
        self.glide.get_or_insert(Glide::new(SECOND, now, target)).steer(now, target);
    }
}
