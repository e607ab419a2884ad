//! Puts an owner's timestamps on the server's timeline.

use super::{glide::Glide, needs::Needs, plan::SHORT_GAP};
use crate::base::{Moment, Tick, TickOffset};

const TICK: i128 = 1 << 32;

/// A client's states keep their spacing, and are all moved by one offset: far enough ahead that each
/// is passed on as early as a state of the server's own would be. Other clients then need no clock
/// and no back time for each owner.
#[derive(Debug, Default)]
pub(crate) struct OwnerClock {
    needs: Needs,
    glide: Option<Glide>,
    last_need: Option<Tick>,
}

impl OwnerClock {
    /// A state of the owner's `date` has come in time for `tick`. `previous` is the date of its
    /// object's last one, unless that has rested since.
    pub fn observe(&mut self, date: Moment, previous: Option<Moment>, tick: Tick, tick_rate: f64) {
        let previous =
            previous.filter(|&previous| date.ticks_since(previous) <= SHORT_GAP * tick_rate);
        let need = Moment::from(tick).raw()
            - previous.map_or(date.raw(), |previous| previous.raw() + TICK);
        let second = (tick_rate * TICK as f64) as i128;
        if self
            .glide
            .is_some_and(|glide| (glide.at(date.raw()) - need).abs() > second / 2 + 2 * TICK)
        {
            *self = Self::default();
        }
        if self.last_need.replace(tick) != Some(tick) {
            self.needs.push(need);
        }
        let target = self.needs.usual_worst().unwrap_or(need);
        self.glide.get_or_insert(Glide::new(second, date.raw(), target)).steer(date.raw(), target);
    }

    /// The server's moment for one of the owner's.
    pub fn translate(&self, date: Moment) -> Moment {
        let offset = self.glide.map_or(0, |glide| glide.at(date.raw()));
        Moment::from_raw(
            date.raw()
                + (offset + TickOffset::RAW / 2).div_euclid(TickOffset::RAW) * TickOffset::RAW,
        )
    }
}
