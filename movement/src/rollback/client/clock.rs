//! When a client makes the input of each tick, and when it predicts that tick.
//!
//! Each report says which inputs had reached the server, so the client learns how long one takes. Its
//! clock then runs up to a tenth fast or slow, until even the slow ones arrive a margin early.

use std::{collections::VecDeque, time::Duration};

use tickwire_replication::{Client, Moment, Tick, Time};

use crate::rollback::settings::RollbackSettings;

/// How long an input's delay counts.
const WINDOW: Duration = Duration::from_secs(4);

/// A delay that is this much longer than the median is a stall, which is not made up for.
const LONGEST_JITTER: Duration = Duration::from_millis(100);

/// If every input for this long has been slow, the link has become slower.
const RECENT: Duration = Duration::from_millis(300);

/// The most by which a clock runs fast or slow.
const MAX_STRETCH: f64 = 0.1;

/// A clock makes up for its error in about this time.
const SETTLING: Duration = Duration::from_millis(500);

/// A clock that is this far behind jumps, and one that is this far ahead waits.
const SNAP: Duration = Duration::from_millis(200);

/// An input that fell `due` at some time, and was there for the server's step of the tick `arrived`.
#[derive(Clone, Copy)]
struct Delivery {
    due: Time,
    arrived: Tick,
}

pub(super) struct PredictionClock {
    duration: Duration,
    margin: Duration,
    max_prediction: Duration,
    /// The input of a tick is due once this has passed the tick before.
    pub input: Moment,
    /// The moment that is drawn. It is behind `input` only if the latency is over the longest prediction.
    pub prediction: Moment,
    /// The times of this frame and of the one before, once the server has been heard from.
    frames: Option<[Time; 2]>,
    /// The inputs that are on their way, each with when it fell due.
    in_flight: VecDeque<(Tick, Time)>,
    deliveries: VecDeque<Delivery>,
    /// Working memory.
    sorted: Vec<f64>,
}

impl PredictionClock {
    pub fn new(duration: Duration, settings: &RollbackSettings) -> Self {
        let (input, prediction, frames, in_flight, deliveries, sorted) = Default::default();
        let (margin, max_prediction) = (settings.input_margin, settings.max_prediction);
        Self {
            duration,
            margin,
            max_prediction,
            input,
            prediction,
            frames,
            in_flight,
            deliveries,
            sorted,
        }
    }

    /// Notes that the input of `tick` has been made in this frame.
    pub fn on_input(&mut self, tick: Tick) {
        let Some([now, before]) = self.frames else { return };
        let overdue = self.duration.mul_f64((self.input.ticks_since(tick) + 1.0).clamp(0.0, 1e3));
        let due = Time::from_nanos(now.as_nanos().saturating_sub(overdue.as_nanos() as u64));
        // What a jump of the clock has made due was not late.
        self.in_flight.push_back((tick, due.max(before)));
    }

    /// Takes a report that the inputs up to `newest` have arrived, at worst so many ticks late.
    pub fn on_report(&mut self, newest: Tick, lateness: i64) {
        let count = self.in_flight.partition_point(|&(tick, _)| tick <= newest);
        let oldest = self.in_flight.drain(..count).next();
        let arrived =
            |tick: Tick| Tick::new(tick.get().saturating_add_signed(lateness.min(1 << 20)));
        self.deliveries.extend(oldest.map(|(tick, due)| Delivery { due, arrived: arrived(tick) }));
    }

    /// Moves on to the frame at `now`.
    pub fn advance(&mut self, now: Time, client: &Client) {
        let (Some(server_tick), Some(render_time), Some(back_time)) =
            (client.server_tick(now), client.render_time(now), client.back_time(now))
        else {
            return;
        };
        // After a server's stall, render time waits at a tick that the server has yet to reach.
        let arriving = render_time.offset(self.ticks(back_time)).min(Moment::from(server_tick + 1));
        // Until inputs have been timed, one is taken to need as long as a packet from the server, a tick
        // more at each end, and some jitter.
        let one_way = Moment::from(server_tick).ticks_since(arriving);
        let estimate =
            Moment::from(server_tick).offset(one_way + 2.0 + self.ticks(LONGEST_JITTER) / 2.0);
        let input =
            self.arrival(now, arriving).unwrap_or(estimate).offset(self.ticks(self.margin) - 1.0);
        let prediction = input.min(arriving.offset(self.ticks(self.max_prediction)));

        let before = self.frames.map_or(now, |[last, _]| last);
        (self.input, self.prediction) = match self.frames.replace([now, before]) {
            Some(_) => (
                self.slew(self.input, input, now.since(before)),
                self.slew(self.prediction, prediction, now.since(before)),
            ),
            None => (input, prediction),
        };
        self.prediction = self.prediction.min(self.input);
    }

    /// Keeps both clocks from passing `tick`. If they ran on while the server is stalled, they would have
    /// to wait as long again afterwards.
    pub fn hold_at(&mut self, tick: Tick) {
        self.input = self.input.min(tick.into());
        self.prediction = self.prediction.min(self.input);
    }

    /// The server's tick for which an input that falls due `now` will be there, even if it is slow.
    fn arrival(&mut self, now: Time, reference: Moment) -> Option<Moment> {
        let newest = self.deliveries.back()?.due;
        let is_stale = now.since(newest) > 2 * WINDOW;
        self.deliveries.retain(|it| !is_stale && newest.since(it.due) <= WINDOW);
        if is_stale {
            return None;
        }
        let duration = self.duration;
        let ticks = |it: &Delivery| {
            Moment::from(it.arrived).ticks_since(reference)
                + now.since(it.due).div_duration_f64(duration)
        };
        let recent = self.deliveries.iter().rev().take_while(|it| newest.since(it.due) <= RECENT);
        let least_recent = recent.map(ticks).fold(f64::INFINITY, f64::min);

        self.sorted.clear();
        self.sorted.extend(self.deliveries.iter().map(ticks));
        let (_, &mut median, slower) =
            self.sorted.select_nth_unstable_by(self.deliveries.len() / 2, f64::total_cmp);
        let slowest = slower.iter().copied().fold(median, f64::max);
        Some(reference.offset(slowest.min(median + self.ticks(LONGEST_JITTER)).max(least_recent)))
    }

    /// Where a clock is after `elapsed`, on its way from `moment` to `target`.
    fn slew(&self, moment: Moment, target: Moment, elapsed: Duration) -> Moment {
        let steady = moment.offset(self.ticks(elapsed));
        let (error, most) = (target.ticks_since(steady), MAX_STRETCH * self.ticks(elapsed));
        match error {
            _ if error > self.ticks(SNAP) => target,
            _ if error < -self.ticks(SNAP) => moment,
            _ => steady
                .offset((error * elapsed.div_duration_f64(SETTLING).min(1.0)).clamp(-most, most)),
        }
    }

    fn ticks(&self, time: Duration) -> f64 {
        time.div_duration_f64(self.duration)
    }
}

/// The tick whose step ends at or after a moment.
pub(super) fn tick_reached(moment: Moment) -> Tick {
    moment.tick() + u64::from(moment.fraction() > 0.0)
}
