//! What a player would see: how far behind it is drawn, and how much of it is extrapolated.

use std::{ops::Range, time::Duration};

use tickwire::{Moment, Motion, Tick, Time};

use super::options::Options;

pub struct RenderStats {
    /// The ticks of the trace. Frames that show any other do not count.
    ticks: Range<Tick>,
    tick_rate: f64,
    latency: Duration,
    frames: u64,
    back_seconds: f64,
    /// The times that an entity was drawn moving, and of those the times that it was extrapolated.
    moving: u64,
    extrapolated: u64,
}

impl RenderStats {
    pub fn new(ticks: Range<Tick>, options: &Options) -> Self {
        let (frames, back_seconds, moving, extrapolated) = Default::default();
        Self {
            ticks,
            tick_rate: options.tick_rate,
            latency: options.round_trip() / 2,
            frames,
            back_seconds,
            moving,
            extrapolated,
        }
    }

    /// The frame rate. It is no multiple of the tick rate, so that frames fall on all parts of a tick.
    pub fn frame_rate(&self) -> f64 {
        2.4 * self.tick_rate
    }

    pub fn latency(&self) -> Duration {
        self.latency
    }

    /// The times of the frames from `start` to before `end`.
    pub fn frames(&self, start: Time, end: Time) -> impl Iterator<Item = Time> + use<> {
        let rate = self.frame_rate();
        let [first, last] =
            [start, end].map(|time| (time.since(Time::ZERO).as_secs_f64() * rate).ceil() as u64);
        (first..last).map(move |frame| Duration::from_secs_f64(frame as f64 / rate).into())
    }

    /// The frame at `now` shows the owner's moment `shown`. Both ends count ticks from time zero.
    pub fn frame(&mut self, now: Time, shown: Moment, motions: impl Iterator<Item = Motion>) {
        if !self.ticks.contains(&shown.tick()) {
            return;
        }
        self.frames += 1;
        self.back_seconds += now.since(Time::ZERO).as_secs_f64()
            - shown.ticks_since(Tick::default()) / self.tick_rate
            - self.latency.as_secs_f64();
        for motion in motions.filter(|&motion| motion != Motion::Resting) {
            self.moving += 1;
            self.extrapolated += u64::from(motion != Motion::Interpolated);
        }
    }

    pub fn mean_back_time_ms(&self) -> f64 {
        (1000.0 * self.back_seconds / self.frames.max(1) as f64).max(0.0)
    }

    pub fn extrapolated_share(&self) -> f64 {
        self.extrapolated as f64 / self.moving.max(1) as f64
    }
}
