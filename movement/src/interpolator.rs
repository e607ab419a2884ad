//! Draws a pose that changes once a move at any frame rate.

use std::time::Duration;

use tickwire_replication::Time;

use crate::{pose::Pose, smoother::Smoother};

/// Interpolates between the poses before and after the last move, and smooths any jump in them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PoseInterpolator {
    /// The poses before and after the last move.
    poses: Option<[Pose; 2]>,
    start: Time,
    duration: Duration,
    smoother: Smoother,
}

impl PoseInterpolator {
    pub fn new(smoother: Smoother, duration: Duration) -> Self {
        Self { poses: None, start: Time::ZERO, duration, smoother }
    }

    /// Goes on to a move that is drawn from the time `start`. A gap from the end of the last move
    /// is smoothed.
    pub fn advance(&mut self, start: Time, poses: Option<[Pose; 2]>) {
        if let (Some([_, last]), Some([first, _])) = (self.poses, poses) {
            self.smoother.absorb(start, last, first);
        }
        (self.poses, self.start) = (poses, start);
    }

    /// Replaces the last move's poses, as after a correction. The jump is smoothed.
    pub fn replace(&mut self, now: Time, poses: Option<[Pose; 2]>) {
        let before = self.unsmoothed(now);
        self.poses = poses;
        if let (Some(before), Some(after)) = (before, self.unsmoothed(now)) {
            self.smoother.absorb(now, before, after);
        }
    }

    pub fn clear(&mut self) {
        self.poses = None;
        self.smoother.snap();
    }

    pub fn last(&self) -> Option<Pose> {
        self.poses.map(|[_, last]| last)
    }

    /// How much of the last move is drawn at `now`, from 0 to 1.
    pub fn fraction(&self, now: Time) -> f64 {
        now.since(self.start).div_duration_f64(self.duration).min(1.0)
    }

    pub fn drawn(&self, now: Time) -> Option<Pose> {
        self.unsmoothed(now).map(|pose| self.smoother.drawn(now, pose))
    }

    fn unsmoothed(&self, now: Time) -> Option<Pose> {
        self.poses.map(|[from, to]| from.blend(&to, self.fraction(now)))
    }
}
