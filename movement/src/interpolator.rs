//! Draws a pose that changes once a move at any frame rate.

use std::time::Duration;

use tickwire_replication::Time;

use crate::{pose::Pose, smoother::Smoother};

/// A pose that changes once a move, drawn at any frame rate: on its way through the last move.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trail {
    /// The poses before and after the last move.
    ends: Option<[Pose; 2]>,
    start: Time,
    duration: Duration,
    smoother: Smoother,
}

impl Trail {
    pub fn new(smoother: Smoother, duration: Duration) -> Self {
        Self { ends: None, start: Time::ZERO, duration, smoother }
    }

    /// Goes on to a move that is drawn from `start`. Any gap after the last one is smoothed.
    pub fn advance(&mut self, start: Time, ends: Option<[Pose; 2]>) {
        if let (Some([_, last]), Some([first, _])) = (self.ends, ends) {
            self.smoother.absorb(start, last, first);
        }
        (self.ends, self.start) = (ends, start);
    }

    /// Puts another move in the place of the last.
    pub fn replace(&mut self, now: Time, ends: Option<[Pose; 2]>) {
        let before = self.unsmoothed(now);
        self.ends = ends;
        if let (Some(before), Some(after)) = (before, self.unsmoothed(now)) {
            self.smoother.absorb(now, before, after);
        }
    }

    pub fn clear(&mut self) {
        self.ends = None;
        self.smoother.snap();
    }

    pub fn last(&self) -> Option<Pose> {
        self.ends.map(|[_, last]| last)
    }

    pub fn share(&self, now: Time) -> f64 {
        now.since(self.start).div_duration_f64(self.duration).min(1.0)
    }

    pub fn drawn(&self, now: Time) -> Option<Pose> {
        self.unsmoothed(now).map(|pose| self.smoother.drawn(now, pose))
    }

    fn unsmoothed(&self, now: Time) -> Option<Pose> {
        self.ends.map(|[from, to]| from.blend(&to, self.share(now)))
    }
}
