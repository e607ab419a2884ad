//! Translates the timestamps of a client that writes objects to the server's timeline.

use super::{delays::Delays, plan::SHORT_GAP, slew::Slew};
use crate::base::{Moment, Tick, TickOffset};

/// One tick in the unit of [`Moment::raw`], which is that of all times here.
const TICK: i128 = 1 << 32;

/// The offset that the server adds to all timestamps of one client, so that they keep their
/// spacing.
///
/// It is large enough that each state is passed on as early as one of the server's own would be.
/// Other clients then need no clock and no back time for each owner.
#[derive(Debug, Default)]
pub(crate) struct OwnerClock {
    delays: Delays,
    offset: Option<Slew>,
    /// The tick of the last delay that was recorded. Each tick records one.
    last_observed: Option<Tick>,
}

impl OwnerClock {
    /// Notes that a state with the owner's timestamp `moment` has arrived in time for `tick`.
    /// `previous` is the timestamp of the object's last state, unless it has stood still since.
    pub fn observe(
        &mut self,
        moment: Moment,
        previous: Option<Moment>,
        tick: Tick,
        tick_rate: f64,
    ) {
        let is_recent = |previous: &Moment| moment.ticks_since(*previous) <= SHORT_GAP * tick_rate;
        let (now, second) = (moment.raw(), (tick_rate * TICK as f64) as i128);
        let needed_from = previous.filter(is_recent).map_or(now, |previous| previous.raw() + TICK);
        let delay = Moment::from(tick).raw() - needed_from;
        // An error of over half a second is a jump of the owner's clock, so the estimate starts
        // again.
        let error = self.offset.map_or(0, |offset| offset.offset_at(now) - delay);
        if error.abs() > second / 2 + 2 * TICK {
            *self = Self::default();
        }
        if self.last_observed.replace(tick) != Some(tick) {
            self.delays.push(delay);
        }
        let target = self.delays.high_percentile().unwrap_or(delay);
        self.offset.get_or_insert(Slew::new(second, now, target)).set_target(now, target);
    }

    /// The server's moment for one of the owner's. The offset is rounded to a [`TickOffset`]'s
    /// steps.
    pub fn translate(&self, moment: Moment) -> Moment {
        let offset = self.offset.map_or(0, |offset| offset.offset_at(moment.raw()));
        let steps = (offset + TickOffset::RAW / 2).div_euclid(TickOffset::RAW);
        Moment::from_raw(moment.raw() + steps * TickOffset::RAW)
    }
}
