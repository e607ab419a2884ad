//! A moving body's pose at every tick.

use std::{collections::VecDeque, fmt, sync::Arc};

use tickwire_replication::Tick;

use crate::pose::Pose;

/// How many poses a recorded body keeps.
pub(super) const MAX_POSES: usize = 256;

#[derive(Clone)]
pub(super) enum Path {
    Function(Arc<dyn Fn(Tick) -> Pose + Send + Sync>),
    Recorded(PoseHistory),
}

impl Path {
    pub fn pose(&self, tick: Tick) -> Pose {
        match self {
            Self::Function(function) => function(tick),
            Self::Recorded(history) => history.pose(tick),
        }
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Function(_) => f.write_str("Function"),
            Self::Recorded(history) => history.fmt(f),
        }
    }
}

/// At least one pose, by ascending tick.
#[derive(Clone, Debug)]
pub(super) struct PoseHistory(VecDeque<(Tick, Pose)>);

impl PoseHistory {
    pub fn new(tick: Tick, pose: Pose) -> Self {
        Self([(tick, pose)].into())
    }

    pub fn record(&mut self, tick: Tick, pose: Pose) {
        match self.0.binary_search_by_key(&tick, |entry| entry.0) {
            Ok(at) => self.0[at].1 = pose,
            Err(at) => self.0.insert(at, (tick, pose)),
        }
        if self.0.len() > MAX_POSES {
            self.0.pop_front();
        }
    }

    pub fn poses(&self) -> impl Iterator<Item = &Pose> {
        self.0.iter().map(|(_, pose)| pose)
    }

    fn pose(&self, tick: Tick) -> Pose {
        let next = self.0.partition_point(|entry| entry.0 <= tick);
        let (from, before) = &self.0[next.saturating_sub(1)];
        match self.0.get(next) {
            Some((to, after)) if *from < tick => {
                before.blend(after, tick.since(*from) as f64 / to.since(*from) as f64)
            }
            _ => *before,
        }
    }
}
